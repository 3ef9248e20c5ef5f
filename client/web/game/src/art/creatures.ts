/** Creatures: the statue, and the spirit that stands in for every other species. */
import type { Brush } from './brush.js';
import { DANGER, darken, INK, lighten } from './colour.js';
import type { Pose } from './pose.js';

const STONE = '#b4b8c4';
const SPIRIT = '#6d4bc0';
const ARMOUR = '#98a0b4';

function drawEyes(brush: Brush, { facing }: Pose, y: number, size: number, colour: string): void {
  for (const side of [-1, 1])
    brush.oval((side + facing.x * 0.7) * size * 2, y + facing.y * size, size, size * 1.3, colour);
}

/** It hides its face while it is frozen. */
export function drawStatue(brush: Brush, pose: Pose, isFrozen: boolean): void {
  const stone = isFrozen ? STONE : darken(STONE, 0.3);
  const wing = isFrozen
    ? 'M.2-1.6Q1.3-2.7 1.2-1.2L.8-.5Z'
    : 'M.2-1.6Q1-2.9 1.5-2.6L1.35-1.6 1.05-1.55.8-.8Z';
  brush.mirrored(() => brush.cutout(wing, darken(stone, 0.25)));
  brush.cutout('M-.75 0L-.35-1.75H.35L.75 0Q0 .25-.75 0Z', stone);
  brush.line('M-.25-.1L-.12-1M.25-.1L.12-1', darken(stone, 0.25), 0.07);
  brush.blob(0, -2.05, 0.5, 0.52, lighten(stone, 0.25));
  if (isFrozen) brush.mirrored(() => brush.blob(0.2, -1.92, 0.17, 0.26, stone));
  else drawEyes(brush, pose, -2.05, 0.1, DANGER);
}

/** The shell that a spirit wears, whether or not one is in it. */
export function drawChassis(brush: Brush): void {
  brush.cutout('M-.95.45V-.1C-.95-1.25.95-1.25.95-.1V.45Q0 .75-.95.45Z', ARMOUR);
  brush.line('M-.5-.1H.5', INK, 0.55);
  brush.line('M0-.9V-.55', lighten(ARMOUR, 0.5), 0.14);
}

export function drawSpirit(brush: Brush, pose: Pose, isArmoured: boolean, attacks: boolean): void {
  brush.at({ x: 0, y: -1.45 + 0.12 * brush.wave(3) }, 1, () => {
    brush.disc(0, 0, 1.35, '#b79cff40');
    brush.cutout('M-.85 0C-.85-1.2.85-1.2.85 0V1.1L.45.75 0 1.25-.45.75-.85 1.1Z', SPIRIT);
    if (isArmoured) drawChassis(brush);
    drawEyes(brush, pose, -0.1, 0.15, attacks ? DANGER : '#9ffcff');
  });
}
