// What the page last asked for, until it falls silent.
import type { Input } from './types.js';

/** For this long without a word from the page, the player is taken to have looked away. */
const LAPSE_MS = 500;

/** Any more between two steps is our own stall, which says nothing of the page. */
const STEP_MAX_MS = 50;

export class Controls {
  private input: Input = {};
  private quietMs = 0;

  /** The page is still there, with or without a new input. */
  hear(input = this.input): void {
    this.input = input;
    this.quietMs = 0;
  }

  after(elapsedMs: number): Input {
    this.quietMs += Math.min(elapsedMs, STEP_MAX_MS);
    return this.quietMs > LAPSE_MS ? { ...this.input, moveX: 0, moveZ: 0 } : this.input;
  }
}
