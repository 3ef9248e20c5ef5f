/** The browser's storage. Where that is turned off or full, values last until the page closes. */

/** One site may serve several games, each in a folder of its own. */
const PREFIX = `nestd:${new URL('.', location.href).pathname}:`;

class Store {
  /** What the browser would not take. */
  private readonly unsaved = new Map<string, string | null>();

  /** Even to name `localStorage` may throw, hence the function. */
  constructor(private readonly open: () => Storage) {}

  get isWorking(): boolean {
    this.set('probe', 'x'.repeat(512));
    const isKept = [...this.unsaved.values()].every((value) => value === null);
    this.set('probe', null);
    return isKept;
  }

  get(key: string): string | null {
    if (this.unsaved.has(key)) return this.unsaved.get(key) ?? null;
    try {
      return this.open().getItem(PREFIX + key);
    } catch {
      return null;
    }
  }

  /** Null removes the key. */
  set(key: string, value: string | null): void {
    try {
      if (value === null) this.open().removeItem(PREFIX + key);
      else this.open().setItem(PREFIX + key, value);
      this.unsaved.delete(key);
    } catch {
      this.unsaved.set(key, value);
    }
  }

  keys(): string[] {
    return [...new Set([...this.savedKeys(), ...this.unsaved.keys()])];
  }

  private savedKeys(): string[] {
    try {
      const keys = Object.keys(this.open()).filter((key) => key.startsWith(PREFIX));
      return keys.map((key) => key.slice(PREFIX.length));
    } catch {
      return [];
    }
  }
}

/** Shared by every tab, and kept for good. */
export const local = new Store(() => localStorage);

/** This tab's own, which outlasts a reload. */
export const session = new Store(() => sessionStorage);
