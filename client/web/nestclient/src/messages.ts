// What passes between the client, on the page, and its driver, in the Worker.
import type { GameState } from './api.js';
import type { NestError } from './errors.js';
import type { Action, Input, NestEvent, Options, Order, OrderResult, View } from './types.js';

export type JoinOptions = Omit<Options, 'address' | 'signal'> & { address: string };

/** The first message. Every time is on the page's clock. */
export interface Start {
  module: WebAssembly.Module;
  options: JoinOptions;
  nowMs: number;
}

/** Each of these gets one answer. */
export type Request =
  | { type: 'act'; action: Action; egg: number }
  | { type: 'order'; order: Order; item?: string; number: number }
  | { type: 'useTool'; tool: string }
  | { type: 'buy'; item: string; price: number | undefined }
  | { type: 'sendToMod'; message: string; json: string }
  | { type: 'block'; player: number; blocked: boolean }
  | { type: 'sayPhrase'; phrase: string }
  | { type: 'say'; text: string }
  | { type: 'renewToken'; token: string };

export type Command =
  | (Request & { id: number })
  | { type: 'input'; input: Input }
  | { type: 'frame'; timeMs: number }
  | { type: 'acknowledge' }
  | { type: 'leaderboard' }
  | { type: 'leave' };

export interface Report {
  type: 'report';
  /** The parts that may have changed. */
  state: Partial<GameState>;
  events: NestEvent[];
  answers: [id: number, result: OrderResult][];
  /** When each tool's cooldown is over, by its id, if any may have changed. */
  toolsReadyMs?: ReadonlyMap<string, number>;
  /** Only in answer to a 'frame'. */
  view?: View | null;
}

/** The driver could not start, or has crashed. An Error would lose its fields on the way. */
export interface Failure extends Pick<NestError, 'code' | 'message'> {
  type: 'failure';
}

/** The page's end of a driver. */
export interface Port {
  send(command: Command): void;
  close(): void;
}

export type Receive = (message: Report | Failure) => void;
