import type { Item } from 'nestclient';

import type { Brush } from './brush.js';
import { drawEgg, drawRays, drawReadyEgg } from './eggs.js';
import { drawPet } from './pets.js';

/** An egg that you own, or the pet that hatched from it, of radius 1 round the origin. */
export function drawItem(brush: Brush, item: Item, isReady: boolean): void {
  if (item.mark) drawRays(brush);
  if (item.hatched) drawPet(brush, item.pet);
  else if (isReady) drawReadyEgg(brush, item.rarity);
  else drawEgg(brush, item.rarity);
}
