// The package's entry in a browser, where each client's driver has a Worker to itself.
import type { Client, Options } from './api.js';
import { join } from './client.js';
import { NestError } from './errors.js';
import { NEST_SECRET_BYTES } from './header.js';
import { toHex } from './heap.js';
import type { Failure, Port, Receive, Report, Start } from './messages.js';
import { checkOptions } from './options.js';

export * from './api.js';

let compiling: Promise<WebAssembly.Module> | undefined;
let spare: Worker | undefined;

// Bundlers know these two uses of `new URL`, in just this form, and bring the files along.
async function compile(): Promise<WebAssembly.Module> {
  const response = await fetch(new URL('./nestclient.wasm', import.meta.url));
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

function startWorker(): Worker {
  return new Worker(new URL('./worker.js', import.meta.url), { type: 'module' });
}

/** What fails to load is forgotten, so that the next `connect` tries again. */
function load(): Promise<WebAssembly.Module> {
  if (!spare) {
    spare = startWorker();
    spare.onerror = () => (spare = undefined);
  }
  compiling ??= compile().catch((error: unknown) => {
    compiling = undefined;
    throw NestError.notLoaded(error);
  });
  return compiling;
}

function openWorker(start: Start, receive: Receive): Port {
  const worker = spare ?? startWorker();
  spare = undefined;
  worker.onmessage = ({ data }: MessageEvent<Report | Failure>) => receive(data);
  worker.onerror = (event: Partial<ErrorEvent>) => {
    const { code, message } = NestError.notLoaded(event.message ?? 'worker.js did not start');
    receive({ type: 'failure', code, message });
  };
  worker.postMessage(start);
  return { send: (command) => worker.postMessage(command), close: () => worker.terminate() };
}

/** Joins a room. Rejects with a NestError if the server refuses, or does not answer in time. */
export async function connect(options: Options): Promise<Client> {
  const start = { options: checkOptions(options), module: await load() };
  const open = (receive: Receive) => openWorker({ ...start, nowMs: performance.now() }, receive);
  return join(open, (callback) => requestAnimationFrame(callback), options.signal);
}

/** Starts to load the WebAssembly and the Worker, so that `connect` need not wait for them. */
export function preload(): void {
  load().catch(() => undefined); // `connect` will report it
}

/** A new secret, for `Options.nextSecret`. */
export function makeSecret(): string {
  return toHex(crypto.getRandomValues(new Uint8Array(NEST_SECRET_BYTES)));
}
