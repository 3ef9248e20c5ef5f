// Has a view ready for each animation frame. The Worker cannot answer within a frame's callback,
// so each view is asked for just before its frame, and for the time at which that will be shown.
import type { View } from './types.js';

/** How long before its frame a view is asked for. It grows with each that comes late. */
const LEAD_MIN_MS = 4;
const LEAD_GROWTH_MS = 2;
const LEAD_DECAY_MS = 0.002;

/** A longer wait between frames was a pause, and a view from before it is stale. */
const PAUSE_MS = 250;
const PERIOD_GAIN = 0.1;

export type RequestFrame = (callback: (timeMs: number) => void) => unknown;

export class Frames {
  private isWanted = false;
  private isRunning = false;
  /** Undefined while it is on its way; null if the library has none. */
  private view: View | null | undefined = null;
  private isOwed = false;
  private frameMs = 0;
  private periodMs = 1000 / 60;
  private leadMs = LEAD_MIN_MS + LEAD_GROWTH_MS;

  constructor(
    private readonly requestFrame: RequestFrame,
    private readonly requestView: (timeMs: number) => void,
    private readonly draw: (view: View) => void,
  ) {}

  setWanted(isWanted: boolean): void {
    this.isWanted = isWanted;
    if (isWanted && !this.isRunning) this.awaitFrame();
  }

  onView(view: View | null): void {
    this.view = view;
    if (this.isOwed) this.finishFrame();
  }

  /** Forgets a view that waits, as it is of a room that has gone. */
  discard(): void {
    this.view &&= null;
  }

  private awaitFrame(): void {
    this.isRunning = true;
    this.requestFrame((timeMs) => {
      this.isRunning = false;
      if (!this.isWanted) return;
      this.awaitFrame();
      this.beginFrame(timeMs);
    });
  }

  private beginFrame(timeMs: number): void {
    const sinceMs = timeMs - this.frameMs;
    this.frameMs = timeMs;
    if (sinceMs < PAUSE_MS) this.periodMs += PERIOD_GAIN * (sinceMs - this.periodMs);
    else if (this.view) return this.askAgain();

    this.isOwed = this.view === undefined;
    const leadMs = this.leadMs + (this.isOwed ? LEAD_GROWTH_MS : -LEAD_DECAY_MS);
    this.leadMs = Math.max(LEAD_MIN_MS, Math.min(leadMs, this.periodMs));
    if (!this.isOwed) this.finishFrame();
  }

  /** Draws late, and not never, where every frame is as slow as a pause. */
  private askAgain(): void {
    this.view = undefined;
    this.isOwed = true;
    this.requestView(performance.now());
  }

  private finishFrame(): void {
    const { view } = this;
    this.view = undefined;
    this.isOwed = false;
    if (view) this.draw(view);

    const nextMs = this.frameMs + this.periodMs;
    const ask = () => this.requestView(Math.max(nextMs, performance.now()));
    const waitMs = nextMs - this.leadMs - performance.now();
    if (waitMs >= 1) setTimeout(ask, waitMs);
    else ask();
  }
}
