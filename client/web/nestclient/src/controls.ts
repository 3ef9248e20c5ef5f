// Turns what the page last asked for into one input for each tick.
import type { Core } from './core.js';
import type * as C from './header.js';
import type { Input } from './types.js';

/** For this long without a word from the page, the player is taken to have looked away. */
const LAPSE_MS = 500;

/** Any more between two steps is our own stall, which says nothing of the page. */
const STEP_MAX_MS = 50;

export class Controls {
  private input: Input = {};
  private quietMs = 0;
  private entity = 0;
  private hold: { id: number; ticksLeft: number } | null = null;

  constructor(private readonly core: Core) {}

  /** The page is still there, with or without a new input. */
  hear(input = this.input): void {
    this.input = input;
    this.quietMs = 0;
  }

  act(action: C.Action, egg: number): number {
    const id = this.core.act(action, egg);
    if (id && action === 'takeEgg') this.hold = { id, ticksLeft: this.core.rules().holdTicks };
    if (id && action === 'cancelTake') this.hold = null;
    return id;
  }

  onEvent({ kind, entity, result }: C.Event): void {
    if (kind === 'joined') this.entity = entity;
    if (kind === 'result' && result.id === this.hold?.id && result.outcome !== 'holding')
      this.hold = null;
  }

  sendInputs(elapsedMs: number): void {
    this.quietMs += Math.min(elapsedMs, STEP_MAX_MS);
    const due = this.core.inputsDue();
    if (due === 0) return;
    for (let left = due + this.missed(elapsedMs, due); left > 0; left--) {
      const isHolding = this.hold !== null && this.hold.ticksLeft-- > 0;
      const stands = isHolding || this.quietMs > LAPSE_MS;
      this.core.sendInput(stands ? { ...this.input, moveX: 0, moveZ: 0 } : this.input);
    }
  }

  /** The server waits for a thief's inputs, so one who skipped a stall's would stay behind. */
  private missed(elapsedMs: number, due: number): number {
    const { tickRate, maxWaitTicks } = this.core.rules();
    const missed = Math.min(Math.floor((elapsedMs * tickRate) / 1000) - due, maxWaitTicks);
    if (missed <= 0) return 0;
    return this.hold || this.core.attribute(this.entity, 'SAE_Carrying') ? missed : 0;
  }
}
