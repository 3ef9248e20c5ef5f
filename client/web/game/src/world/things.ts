/** What lies or stands in the room without moving: nests, traps, chassis, eggs and obstacles. */
import type { Egg, Obstacle, WorldMap } from 'nestclient';

import type { Brush } from '../art/brush.js';
import { fade, SHADOW, WHITE } from '../art/colour.js';
import { drawChassis } from '../art/creatures.js';
import { drawEgg, drawRays } from '../art/eggs.js';
import { drawObstacle, OVERHANG } from '../art/obstacles.js';
import { shirtOf } from '../art/players.js';
import { drawNest, drawTrap } from '../art/props.js';
import { clamp, grow, overlaps, type Rect, type Vector } from '../geometry.js';
import { petOf } from '../lookup.js';
import type { Frame } from '../part.js';
import { LIFT } from './camera.js';

/** Taller obstacles are drawn this tall, or they would hide the room. */
const TALLEST_STUDS = 22;

export function drawFlatThings(brush: Brush, { client, view, camera }: Frame): void {
  const { map, rules, traps, chassis } = client;
  const { zoom } = camera;
  for (const { position, guardian } of map.nests)
    if (camera.sees(position, 8))
      brush.at(camera.spot(position), zoom * (guardian ? 5.4 : 3.6), () => {
        drawNest(brush, guardian !== 0);
      });
  for (const { position, armedTick, owner } of traps) {
    const armed = 1 - (armedTick - view.drawnTick) / Math.max(1, rules.trapArmTicks);
    brush.at(camera.spot(position), zoom * rules.trapTriggerRadius, () => {
      drawTrap(brush, clamp(armed, 0, 1), shirtOf(owner));
    });
  }
  for (const { position, wearer } of chassis)
    if (!wearer) brush.at(camera.spot(position), zoom * 2.2, () => drawChassis(brush));
}

/** In studs. An egg's size shows its weight. */
export function eggRadius(map: WorldMap, egg: Egg): number {
  const usualGrams = Math.max(1, petOf(map, egg).usualWeightKg * 1000);
  return clamp(2 * Math.cbrt(egg.weightGrams / usualGrams), 1.6, 3.8);
}

/** Stands an egg on `foot`, with `scale` units to a stud. */
export function standEgg(brush: Brush, map: WorldMap, egg: Egg, foot: Vector, scale: number): void {
  const radius = eggRadius(map, egg) * scale;
  brush.at({ x: foot.x, y: foot.y - radius * 0.75 }, radius, () => {
    if (egg.mark) drawRays(brush);
    drawEgg(brush, petOf(map, egg).rarity);
  });
}

export function drawLyingEgg(brush: Brush, { client: { map }, camera }: Frame, egg: Egg): void {
  const foot = camera.spot(egg.position);
  const radius = eggRadius(map, egg) * camera.zoom;
  if (egg.state === 'dropped') {
    const pulse = brush.seconds % 1;
    brush.oval(foot.x, foot.y + radius * 0.2, radius * 0.8, radius * 0.35, SHADOW);
    brush.ring(foot, radius * (1 + pulse), fade(WHITE, 1 - pulse), 2);
  }
  standEgg(brush, map, egg, foot, camera.zoom);
}

/** It turns to glass while any of `mustShow` is behind it. */
export function drawStanding(
  brush: Brush, { camera }: Frame, { box, height, tag }: Obstacle, mustShow: Rect[],
): void {
  const { zoom } = camera;
  const lift = Math.min(height, TALLEST_STUDS) * LIFT;
  const base = camera.rect(box);
  const cover = grow({ ...base, y: base.y - lift * zoom, height: lift * zoom }, OVERHANG * zoom);
  const isBehind = (rect: Rect): boolean =>
    overlaps(rect, cover) && rect.y + rect.height < base.y + zoom;
  const cast = lift * zoom * 0.3;
  brush.box({ ...base, width: base.width + cast, height: base.height + cast / 2 }, SHADOW, zoom);
  brush.faded(mustShow.some(isBehind) ? 0.2 : 1, () => {
    const solid = { base: camera.turnBox(box), lift };
    brush.at(camera.origin, zoom, () => drawObstacle(brush, solid, tag));
  });
}
