/** What points the way: where you look, where to go, and a chaser that is out of sight. */
import type { Point } from 'nestclient';

import type { Brush } from '../art/brush.js';
import { DANGER, fade, GOLD, WHITE } from '../art/colour.js';
import { drawArrow } from '../art/props.js';
import { angle, between, clamp, grow, length, towards, type Vector } from '../geometry.js';
import type { Frame } from '../part.js';

/** The ring that tells you from the others. With no `look`, it points the way that you face. */
export function drawOwnRing(brush: Brush, { view: { me }, camera }: Frame, look: Vector): void {
  const spot = camera.spot(me.position);
  const radians = length(look) > 0 ? angle(look) : camera.turnAngle(me.facingRadians);
  const radius = 3.4 * camera.zoom;
  brush.ring(spot, radius, fade(WHITE, 0.9), 2.5);
  brush.at(spot, radius, () => brush.shape('M.97-.25L1.4 0 .97.25Z', WHITE), radians);
}

/** A line of arrows that runs from you towards the goal. */
export function drawTrail(brush: Brush, { view, camera }: Frame, goal: Point): void {
  const [arrows, firstStuds, gapStuds] = [3, 7, 5];
  const from = camera.spot(view.me.position);
  const way = between(from, camera.spot(goal));
  for (let arrow = 0; arrow < arrows; arrow++) {
    const along = arrow + ((brush.seconds * 1.2) % 1);
    const pixels = (firstStuds + along * gapStuds) * camera.zoom;
    if (pixels > length(way)) return;
    const size = 1.6 * camera.zoom * Math.sin((along / arrows) * Math.PI) ** 0.5;
    brush.at(towards(from, angle(way), pixels), size, () => drawArrow(brush, GOLD), angle(way));
  }
}

export function pointAtChaser(brush: Brush, { view: { chaser }, camera }: Frame): void {
  if (!chaser || camera.sees(chaser.position, 0)) return;
  const truly = camera.spot(chaser.position);
  const { x, y, width, height } = grow(camera.screen, -60);
  const belowHud = camera.isUpright ? 170 : 50;
  const spot = { x: clamp(truly.x, x, x + width), y: clamp(truly.y, y + belowHud, y + height) };
  const radians = angle(between(spot, truly));
  brush.at(towards(spot, radians, 24), 13, () => drawArrow(brush, WHITE), radians);
  brush.at(spot, 17, () => brush.blob(0, 0, 1, 1, DANGER));
  brush.label('!', spot, 22);
}
