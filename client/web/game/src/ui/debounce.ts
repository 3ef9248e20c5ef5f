/** Makes a double click count once: a press so soon after the buttons changed was not meant. */

const DOUBLE_CLICK_SECONDS = 0.5;

/** A slow frame counts for little, as nobody has seen the change during it. */
const FRAME_MAX_SECONDS = 0.05;

export class Debounce {
  private seconds = 0;

  get isDeaf(): boolean {
    return this.seconds > 0;
  }

  begin(): void {
    this.seconds = DOUBLE_CLICK_SECONDS;
  }

  end(): void {
    this.seconds = 0;
  }

  /** Call once a frame. */
  pass(elapsed: number): void {
    this.seconds -= Math.min(elapsed, FRAME_MAX_SECONDS);
  }
}
