/** Short animations that events set off: swings, and bursts for hits, tools and the like. */
import type { Client, NestEvent } from 'nestclient';

import type { Brush } from '../art/brush.js';
import { DANGER, fade, GOLD, SPECIAL, WHITE } from '../art/colour.js';
import { RARITIES, STAR } from '../art/eggs.js';
import { drawBat } from '../art/players.js';
import { clamp, towards, TURN, ZERO } from '../geometry.js';
import { petOf } from '../lookup.js';
import type { Frame, Part } from '../part.js';

const SECONDS = { swing: 0.25, burst: 0.7 };
const MOST_AT_ONCE = 64;

type Look = { kind: 'swing'; radians: number } | { kind: 'burst'; colour: string };

/** It follows its entity. */
type Effect = Look & { entity: number; beganMs: number };

function progressOf({ kind, beganMs }: Effect): number {
  return (performance.now() - beganMs) / 1000 / SECONDS[kind];
}

// Both are drawn in studs, round the entity.

function drawSwing(brush: Brush, frame: Frame, radians: number, progress: number): void {
  const { batRange, batConeDot } = frame.client.rules;
  const half = Math.acos(clamp(batConeDot, 0, 1));
  const from = frame.camera.turnAngle(radians) - half;
  const tip = from + 2 * half * Math.sin((progress * Math.PI) / 2);
  brush.wedge(batRange, from, tip, fade(WHITE, 0.55 - 0.4 * progress));
  brush.at(towards(ZERO, tip, 2), batRange * 0.3, () => drawBat(brush), tip);
}

function drawBurst(brush: Brush, colour: string, progress: number): void {
  const sparks = 10;
  const radius = 2 + 8 * Math.sqrt(progress);
  brush.ring(ZERO, radius * 0.7, fade(WHITE, 1 - progress), 0.4);
  for (let spark = 0; spark < sparks; spark++) {
    const spot = towards(ZERO, (spark * TURN) / sparks, radius * (spark % 2 ? 1 : 0.75));
    brush.at(spot, 1.4 * (1 - progress), () => brush.cutout(STAR, colour), spark + progress * 3);
  }
}

export class Effects implements Part {
  private effects: Effect[] = [];

  handle(event: NestEvent, client: Client): void {
    const burst = (entity: number, colour: string): void => {
      this.start(entity, { kind: 'burst', colour });
    };
    // Your own swing was shown at once, and not a round trip later.
    if (event.kind === 'swing' && event.entity !== client.entity)
      this.swing(event.entity, event.radians);
    else if (event.kind === 'hit') burst(event.target, GOLD);
    else if (event.kind === 'trap' && event.change === 'fired') burst(event.victim, GOLD);
    else if (event.kind === 'catch') burst(event.entity, DANGER);
    else if (event.kind === 'enraged') burst(event.guardian, DANGER);
    else if (event.kind === 'tool') burst(event.entity, SPECIAL);
    else if (event.kind === 'egg' && event.change === 'delivered')
      burst(event.egg.holder, RARITIES[petOf(client.map, event.egg).rarity].colour);
  }

  swing(entity: number, radians: number): void {
    this.start(entity, { kind: 'swing', radians });
  }

  isSwinging(entity: number): boolean {
    return this.effects.some((effect) => effect.entity === entity && effect.kind === 'swing');
  }

  draw(brush: Brush, frame: Frame): void {
    const { view, camera } = frame;
    this.effects = this.effects.filter((effect) => progressOf(effect) < 1);
    for (const effect of this.effects) {
      const figure = view.figures.find(({ entity }) => entity === effect.entity);
      if (!figure) continue;
      const progress = Math.min(progressOf(effect), 1);
      brush.at(camera.spot(figure.position, figure.height + 4), camera.zoom, () => {
        if (effect.kind === 'swing') drawSwing(brush, frame, effect.radians, progress);
        else drawBurst(brush, effect.colour, progress);
      });
    }
  }

  private start(entity: number, look: Look): void {
    this.effects.push({ ...look, entity, beganMs: performance.now() });
    if (this.effects.length > MOST_AT_ONCE) this.effects.shift();
  }
}
