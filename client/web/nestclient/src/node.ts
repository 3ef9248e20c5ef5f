// The package's entry in Node, which throttles no timer, so drivers share the caller's thread.
import { randomBytes, randomFillSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { WebSocket } from 'ws';
import type { Client, Options } from './api.js';
import { join } from './client.js';
import { startDriver, type Platform } from './driver.js';
import { NEST_SECRET_BYTES } from './header.js';
import type { Port, Receive } from './messages.js';
import { checkOptions } from './options.js';

export * from './api.js';

const FRAME_MS = 16;
const CLOSE_MAX_MS = 2000;

/** Left to itself, `ws` keeps the process for 30 s if the server does not answer a close. */
class PromptWebSocket extends WebSocket {
  override close(code?: number, reason?: string | Buffer): void {
    super.close(code, reason);
    setTimeout(() => this.terminate(), CLOSE_MAX_MS).unref();
  }
}

const platform: Platform = {
  openWebSocket: (url) => new PromptWebSocket(url, { perMessageDeflate: false }),
  fillRandomly: randomFillSync,
};

let compiled: WebAssembly.Module | undefined;

function load(): WebAssembly.Module {
  compiled ??= new WebAssembly.Module(readFileSync(new URL('./nestclient.wasm', import.meta.url)));
  return compiled;
}

/** Joins a room. Rejects with a NestError if the server refuses, or does not answer in time. */
export async function connect(options: Options): Promise<Client> {
  const start = { options: checkOptions(options), module: load(), nowMs: performance.now() };
  const open = (receive: Receive): Port => ({
    send: startDriver(start, platform, receive),
    close: () => undefined,
  });
  return join(open, (draw) => setTimeout(() => draw(performance.now()), FRAME_MS), options.signal);
}

/** Compiles the WebAssembly, so that `connect` need not. */
export function preload(): void {
  load();
}

/** A new secret, for `Options.nextSecret`. */
export function makeSecret(): string {
  return randomBytes(NEST_SECRET_BYTES).toString('hex');
}
