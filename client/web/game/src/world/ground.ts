/** The ground: each biome's floor, the walls round the corridor, and the hazards. */
import type { Box, WorldMap } from 'nestclient';

import type { Brush } from '../art/brush.js';
import { DANGER, darken, fade, GOLD, lighten, mix, WHITE } from '../art/colour.js';
import { drawFlower } from '../art/props.js';
import { SAFE_GROUND, themeOf } from '../art/themes.js';
import { noise } from '../art/variety.js';
import { grow, middle } from '../geometry.js';
import { biomeAt } from '../lookup.js';
import type { Frame } from '../part.js';

const TILE_STUDS = 10;
const WALL_STUDS = 2;

/** Right across the corridor. */
export function band({ bounds }: WorldMap, fromX: number, toX: number): Box {
  return { min: { x: fromX, z: bounds.min.z }, max: { x: toX, z: bounds.max.z } };
}

function intersect(a: Box, b: Box): Box | undefined {
  const min = { x: Math.max(a.min.x, b.min.x), z: Math.max(a.min.z, b.min.z) };
  const max = { x: Math.min(a.max.x, b.max.x), z: Math.min(a.max.z, b.max.z) };
  return min.x < max.x && min.z < max.z ? { min, max } : undefined;
}

function widen({ min, max }: Box, by: number): Box {
  return { min: { x: min.x - by, z: min.z - by }, max: { x: max.x + by, z: max.z + by } };
}

/** The floor, the wall and the verge of the safe zone and of each biome. */
function drawStretches(brush: Brush, { client: { map }, camera }: Frame): void {
  const sight = camera.sight(1);
  const starts = [-Infinity, map.safeX, ...map.biomes.slice(1).map((biome) => biome.minX)];
  starts.forEach((start, index) => {
    const end = (starts[index + 1] ?? Infinity) + 0.2; // with no gap, which would show as a seam
    const strip = { min: { x: start, z: -Infinity }, max: { x: end, z: Infinity } };
    const stretch = intersect(sight, strip);
    if (!stretch) return;
    const ground = index === 0 ? SAFE_GROUND : themeOf(index - 1).ground;
    const layers: [Box, string][] = [
      [sight, darken(ground, 0.62)],
      [widen(map.bounds, WALL_STUDS), lighten(darken(ground, 0.4), 0.2)],
      [widen(map.bounds, 0.5), darken(ground, 0.3)],
      [map.bounds, ground],
    ];
    for (const [box, colour] of layers) {
      const part = intersect(stretch, box);
      if (part) brush.box(camera.rect(part), colour);
    }
  });
}

function drawTile(brush: Brush, frame: Frame, column: number, row: number): void {
  const { client: { map }, camera } = frame;
  const min = { x: column * TILE_STUDS, z: row * TILE_STUDS };
  const max = { x: min.x + TILE_STUDS, z: min.z + TILE_STUDS };
  const tile = intersect(map.bounds, { min, max });
  if (!tile) return;
  const rect = camera.rect(tile);
  if ((column + row) % 2) brush.box(rect, '#1b17330a');
  const chance = noise(column, row);
  if (tile.min.x < map.safeX || chance > 0.7) return;
  const theme = themeOf(biomeAt(map, tile.min.x));
  const spot = {
    x: rect.x + rect.width * (0.2 + 0.6 * noise(row, column + 1)),
    y: rect.y + rect.height * (0.2 + 0.6 * noise(row + 1, column)),
  };
  brush.at(spot, camera.zoom * (0.8 + chance * 0.6), () => {
    if (chance < 0.16) drawFlower(brush, theme.accent);
    else brush.shape(theme.litter, theme.detail);
  });
}

function drawTiles(brush: Brush, frame: Frame): void {
  const { min, max } = frame.camera.sight(2);
  const [firstColumn, firstRow] = [Math.floor(min.x / TILE_STUDS), Math.floor(min.z / TILE_STUDS)];
  for (let column = 0; column <= (max.x - min.x) / TILE_STUDS + 1; column++)
    for (let row = 0; row <= (max.z - min.z) / TILE_STUDS + 1; row++)
      drawTile(brush, frame, firstColumn + column, firstRow + row);
}

function drawHazard(brush: Brush, { client: { map }, camera }: Frame, hazard: Box): void {
  const bubbles = 7;
  const [pool, { zoom }] = [camera.rect(hazard), camera];
  const colour = themeOf(biomeAt(map, hazard.min.x)).hazard;
  brush.box(grow(pool, zoom / 2), mix(DANGER, GOLD, 0.3 + 0.3 * brush.wave(4)), zoom);
  brush.box(pool, darken(colour, 0.5), zoom * 0.6);
  brush.box({ ...pool, y: pool.y + zoom, height: pool.height - zoom }, colour, zoom * 0.6);
  const { x, y, width, height } = grow(pool, -2 * zoom);
  for (let bubble = 0; bubble < bubbles; bubble++) {
    const age = (brush.seconds * 0.6 + bubble / bubbles) % 1;
    const spot = { x: x + width * noise(bubble, 1), y: y + height * noise(bubble, 2) };
    brush.ring(spot, zoom * (0.3 + age), fade(WHITE, 0.6 * (1 - age)), 2);
  }
  brush.label('DANGER', middle(pool), 12);
}

/** Each biome's border, with its name on the floor just inside. */
function drawBorders(brush: Brush, { client: { map }, camera }: Frame): void {
  for (const { name, minX } of map.biomes) {
    const line = band(map, minX - 0.3, minX + 0.3);
    if (!camera.seesBox(line, 40)) continue;
    brush.box(camera.rect(line), '#ffffff60');
    const centre = (map.bounds.min.z + map.bounds.max.z) / 2;
    const sign = { x: minX + (camera.isUpright ? 7 : 18), z: centre };
    brush.lettering(name, camera.spot(sign), camera.zoom * 3.2, '#ffffff90');
  }
}

export function drawGround(brush: Brush, frame: Frame): void {
  drawStretches(brush, frame);
  drawTiles(brush, frame);
  drawBorders(brush, frame);
  for (const hazard of frame.client.map.hazards)
    if (frame.camera.seesBox(hazard, 2)) drawHazard(brush, frame, hazard);
}
