/** What lies flat on the ground, each of radius 1 round the origin. */
import { TURN, ZERO } from '../geometry.js';
import type { Brush } from './brush.js';
import { INK, SHADOW, STEEL } from './colour.js';

const TWIGS = `M-.95-.1Q-.7-.55-.2-.6M-.4-.52Q.2-.75.7-.42M.5-.45Q.95-.25.92.15M.85 0Q.75.5.25.58
  M.5.42Q-.1.72-.6.45M-.35.5Q-.9.35-.85-.05M.85.3L1.12.42M-.8-.42L-1.05-.55`;

/** A guardian's nest is golden. */
export function drawNest(brush: Brush, isGuarded: boolean): void {
  brush.oval(0, 0.18, 1.15, 0.8, SHADOW);
  brush.oval(0, 0.04, 1.06, 0.79, INK);
  brush.oval(0, 0.03, 1, 0.72, isGuarded ? '#e0a62e' : '#a9743f');
  brush.oval(0, -0.03, 0.66, 0.42, '#5c3b24');
  brush.line(TWIGS, isGuarded ? '#ffe58a' : '#dcb070', 0.08);
}

/** `armed` runs from 0 to 1, and then the teeth come out. */
export function drawTrap(brush: Brush, armed: number, ownerColour: string): void {
  const teeth = 8;
  brush.disc(0, 0, 1.08, '#1b1733a0');
  brush.ring(ZERO, 0.95, STEEL, 0.16, armed);
  for (let tooth = 0; armed >= 1 && tooth < teeth; tooth++)
    brush.at(ZERO, 1, () => brush.shape('M.92-.24L.45 0 .92.24Z', STEEL), (tooth * TURN) / teeth);
  brush.disc(0, 0, 0.25, ownerColour);
}

export function drawFlower(brush: Brush, colour: string): void {
  brush.line('M0-.5V.5M-.48-.25L.48.25M.48-.25L-.48.25', colour, 0.42);
  brush.disc(0, 0, 0.24, '#ffc94e');
}

/** It points along +x. */
export function drawArrow(brush: Brush, colour: string): void {
  brush.cutout('M1 0L-.5.85-.15 0-.5-.85Z', colour);
}
