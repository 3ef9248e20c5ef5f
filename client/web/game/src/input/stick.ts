/** The stick for a thumb. It appears wherever the room is touched, and trails a long drag. */
import { angle, between, clamp, length, towards, type Vector, ZERO } from '../geometry.js';
import { find, moveTo } from '../ui/dom.js';

const REACH_PIXELS = 44;
const DEAD_PIXELS = 6;

export class Stick {
  /** Of length 0 to 1. */
  tilt: Vector = ZERO;

  private readonly ring = find('#stick');
  private readonly knob = find('#knob');
  private finger: number | undefined;
  private centre: Vector = ZERO;

  constructor(surface: HTMLElement, private readonly onChange: () => void) {
    surface.addEventListener('pointerdown', (event) => {
      if (event.pointerType === 'mouse' || this.finger !== undefined) return;
      this.finger = event.pointerId;
      this.centre = { x: event.clientX, y: event.clientY };
      this.drag(this.centre);
    });
    addEventListener('pointermove', ({ pointerId, clientX, clientY }) => {
      if (pointerId === this.finger) this.drag({ x: clientX, y: clientY });
    });
    for (const ending of ['pointerup', 'pointercancel'] as const)
      addEventListener(ending, ({ pointerId }) => {
        if (pointerId === this.finger) this.release();
      });
  }

  release(): void {
    this.finger = undefined;
    this.tilt = ZERO;
    this.ring.classList.remove('held');
    this.ring.style.translate = this.knob.style.translate = '';
    this.onChange();
  }

  private drag(to: Vector): void {
    const pull = between(this.centre, to);
    const [radians, pixels] = [angle(pull), Math.min(length(pull), REACH_PIXELS)];
    this.centre = towards(to, radians, -pixels);
    this.tilt = towards(ZERO, radians, clamp((pixels - DEAD_PIXELS) / (REACH_PIXELS * 0.7), 0, 1));
    this.ring.classList.add('held');
    moveTo(this.ring, this.centre);
    moveTo(this.knob, towards(ZERO, radians, pixels));
    this.onChange();
  }
}
