/** Gamepads, which have to be polled. All that are plugged in count as one. */
import { angle, clamp, length, towards, type Vector, ZERO } from '../geometry.js';
import { type Button, BUTTONS } from './bindings.js';

const DEAD_ZONE = 0.2;
const FULL_TILT = 0.9;

export interface PadState {
  down: Button[];
  /** Each of length 0 to 1. */
  left: Vector;
  right: Vector;
}

function readStick(pads: Gamepad[], firstAxis: number): Vector {
  const sticks = pads.map(({ axes }) => ({ x: axes[firstAxis] ?? 0, y: axes[firstAxis + 1] ?? 0 }));
  const stick = sticks.find((each) => length(each) > DEAD_ZONE);
  if (!stick) return ZERO;
  const tilt = (length(stick) - DEAD_ZONE) / (FULL_TILT - DEAD_ZONE);
  return towards(ZERO, angle(stick), clamp(tilt, 0, 1));
}

export function readGamepads(): PadState {
  // Some browsers have none of this on plain http.
  const found = (navigator as Partial<Navigator>).getGamepads?.() ?? [];
  const pads = found.filter((pad): pad is Gamepad => pad?.mapping === 'standard');
  return {
    down: BUTTONS.filter((_, index) => pads.some(({ buttons }) => buttons[index]?.pressed)),
    left: readStick(pads, 0),
    right: readStick(pads, 2),
  };
}

/** The d-pad's button that a stick stands for in a menu. */
export function asButton({ x, y }: Vector): Button | undefined {
  if (Math.hypot(x, y) < 0.6) return undefined;
  if (Math.abs(x) > Math.abs(y)) return x > 0 ? 'Right' : 'Left';
  return y > 0 ? 'Down' : 'Up';
}
