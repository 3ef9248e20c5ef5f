// The WebSocket under the library's transport, which polls it. wasm/host.h has the contract.

/** The browser's WebSocket, and that of `ws`, as far as they are used. */
export interface WebSocketLike {
  binaryType: string;
  readonly bufferedAmount: number;
  addEventListener(type: 'open' | 'error', listener: () => void): void;
  addEventListener(type: 'message', listener: (event: { data: unknown }) => void): void;
  addEventListener(type: 'close', listener: (event: { code: number }) => void): void;
  send(message: Uint8Array<ArrayBuffer>): void;
  close(code: number): void;
}

export type OpenWebSocket = (url: string) => WebSocketLike;

const NORMAL_CLOSURE = 1000;
const ABNORMAL_CLOSURE = 1006;

// Browsers put off a page's WebSockets, for seconds, once many have failed. A refusal is therefore
// kept from the library for a while, as it would try again at once.
const PAUSE_GROWTH_MS = 50;
const PAUSE_MAX_MS = 1000;

/** One try at a server, and the connection that comes of it. */
class Attempt {
  readonly inbox: Uint8Array[] = [];
  readonly webSocket: WebSocketLike | undefined;
  openingMs = -1;
  closeCode = 0;
  readonly beganMs = performance.now();

  constructor(
    readonly url: string,
    open: OpenWebSocket,
  ) {
    try {
      this.webSocket = open(url);
    } catch {
      this.closeCode = ABNORMAL_CLOSURE; // such as a redirect from wss:// to ws://
      return;
    }
    this.webSocket.binaryType = 'arraybuffer';
    this.webSocket.addEventListener('open', () => {
      this.openingMs = performance.now() - this.beganMs;
    });
    this.webSocket.addEventListener('message', ({ data }) => {
      if (data instanceof ArrayBuffer && data.byteLength > 0) this.inbox.push(new Uint8Array(data));
    });
    this.webSocket.addEventListener('close', ({ code }) => (this.closeCode = code));
    this.webSocket.addEventListener('error', () => undefined); // 'close' follows
  }
}

export class Socket {
  private attempt: Attempt | undefined;
  /** The library has yet to hear of the attempt's opening or failure. */
  private isUndecided = false;
  private failures = 0;

  constructor(private readonly open: OpenWebSocket) {}

  /** The library's patience is made for UDP, so a try that it gave up on is taken up again. */
  connect(url: string): void {
    if (this.isUndecided && this.attempt?.url === url) return;
    this.destroy();
    this.attempt = new Attempt(url, this.open);
    this.isUndecided = true;
  }

  openingMs(): number {
    const ms = this.attempt?.openingMs ?? -1;
    if (ms >= 0) {
      this.isUndecided = false;
      this.failures = 0;
    }
    return ms;
  }

  closeCode(): number {
    if (!this.attempt?.closeCode) return 0;
    if (this.isUndecided) {
      const pauseMs = Math.min(PAUSE_GROWTH_MS * (this.failures + 1), PAUSE_MAX_MS);
      if (performance.now() < this.attempt.beganMs + pauseMs) return 0;
      this.isUndecided = false;
      this.failures++;
    }
    return this.attempt.closeCode;
  }

  receive(): Uint8Array | undefined {
    return this.attempt?.inbox.shift();
  }

  send(message: Uint8Array<ArrayBuffer>): void {
    this.attempt?.webSocket?.send(message);
  }

  bufferedBytes(): number {
    return this.attempt?.webSocket?.bufferedAmount ?? 0;
  }

  close(code: number): void {
    if (!this.isUndecided) this.destroy(code);
  }

  destroy(code = NORMAL_CLOSURE): void {
    this.attempt?.webSocket?.close(code);
    this.attempt = undefined;
  }
}
