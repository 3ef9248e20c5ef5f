/** Names the controls for the device in use, and fills in each <kbd data-for="command">. */
import { all, setText } from '../ui/dom.js';
import { BINDINGS, type Command, isCommand } from './bindings.js';

export type Device = 'keyboard' | 'gamepad' | 'touch';

/** Only Chromium has this, and only on https. */
interface KeyboardNavigator {
  keyboard?: { getLayoutMap?(): Promise<ReadonlyMap<string, string>> };
}

const SHORT_NAMES: Record<string, string> = { Escape: 'Esc', ShiftLeft: 'Shift' };

export class Hints {
  device: Device = matchMedia('(pointer: coarse)').matches ? 'touch' : 'keyboard';

  /** What is printed on the letter keys, by their codes. */
  private readonly letters = new Map<string, string>();

  constructor() {
    this.refresh();
    (navigator as KeyboardNavigator).keyboard?.getLayoutMap?.().then(
      (layout) => layout.forEach((key, code) => this.learn(code, key)),
      () => undefined, // refused, as in a frame; each key is then learnt as it is pressed
    );
  }

  use(device: Device): void {
    if (device === this.device) return;
    this.device = device;
    this.refresh();
  }

  learn(code: string, key: string): void {
    const letter = key.toUpperCase();
    if (!code.startsWith('Key') || key.length !== 1 || this.letters.get(code) === letter) return;
    this.letters.set(code, letter);
    this.refresh();
  }

  name(command: Command): string {
    const { keys: [code = ''], buttons: [button = ''] } = BINDINGS[command];
    if (this.device === 'gamepad') return button;
    if (this.device === 'touch') return command.charAt(0).toUpperCase() + command.slice(1);
    return this.letters.get(code) ?? SHORT_NAMES[code] ?? code.replace(/^Key/, '');
  }

  private refresh(): void {
    document.body.dataset.device = this.device;
    for (const hint of all('kbd[data-for]')) {
      const commands = hint.dataset.for?.split(' ').filter(isCommand) ?? [];
      setText(hint, commands.map((command) => this.name(command)).join(''));
    }
  }
}
