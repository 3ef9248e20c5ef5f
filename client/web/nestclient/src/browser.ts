// The package's entry in a browser.
import type { Client, Options } from './api.js';

export * from './api.js';

/** Joins a room. Rejects with a NestError if the server refuses, or does not answer in time. */
export declare function connect(options: Options): Promise<Client>;

/** Starts to load the WebAssembly and the Worker, so that `connect` need not wait for them. */
export declare function preload(): void;

/** A new secret, for `Options.nextSecret`. */
export declare function makeSecret(): string;
