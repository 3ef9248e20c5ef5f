/** Draws the room, from far to near. */
import type { Figure } from 'nestclient';

import type { Brush } from '../art/brush.js';
import type { Rect } from '../geometry.js';
import type { Guide } from '../guide.js';
import type { Controls } from '../input/controls.js';
import type { Frame, Part } from '../part.js';
import type { Effects } from './effects.js';
import { drawFigure, drawFootprint, drawOverhead, Gait, outline, threats } from './figures.js';
import { drawGround } from './ground.js';
import { drawOwnRing, drawTrail, pointAtChaser } from './pointers.js';
import { drawSafeZone } from './safe-zone.js';
import { drawFlatThings, drawLyingEgg, drawStanding } from './things.js';

/** How far out of sight a thing may be and still show. */
const MARGIN_STUDS = 24;

/** Something that stands up, and so hides what has a lesser `y`. */
interface Sprite {
  y: number;
  draw(): void;
}

export class Scene implements Part {
  private readonly gait = new Gait();

  constructor(
    private readonly brush: Brush,
    private readonly effects: Effects,
    private readonly controls: Controls,
    private readonly guide: Guide,
  ) {}

  update(frame: Frame): void {
    const { brush, guide } = this;
    const { camera, view } = frame;
    const figures = view.figures.filter(
      ({ position, activity }) => activity !== 'hidden' && camera.sees(position, MARGIN_STUDS),
    );
    brush.begin(camera.screen.width, camera.screen.height, frame.seconds);
    drawGround(brush, frame);
    drawSafeZone(brush, frame);
    drawFlatThings(brush, frame);
    for (const figure of figures) drawFootprint(brush, frame, figure);
    drawOwnRing(brush, frame, this.controls.look);

    for (const sprite of this.sprites(frame, figures).sort((a, b) => a.y - b.y)) sprite.draw();

    this.effects.draw(brush, frame);
    if (guide.goal) drawTrail(brush, frame, guide.goal);
    const named: Rect[] = [];
    for (const figure of figures) drawOverhead(brush, frame, figure, named);
    pointAtChaser(brush, frame);
    this.gait.remember(frame);
  }

  private sprites(frame: Frame, figures: Figure[]): Sprite[] {
    const { brush, effects, gait } = this;
    const { client, view, camera } = frame;
    const mustShow = [outline(frame, view.me), ...threats(frame)];
    const obstacles = client.map.obstacles.filter(({ box }) => camera.seesBox(box, MARGIN_STUDS));
    const eggs = client.eggs.filter(
      ({ state, position }) =>
        (state === 'inNest' || state === 'dropped') && camera.sees(position, MARGIN_STUDS),
    );
    // The crowd on the treadmill would hide the player.
    const onTop = view.me.position.x <= client.map.safeX ? view.me.entity : 0;
    return [
      ...obstacles.map((obstacle) => ({
        y: camera.turnBox(obstacle.box).y,
        draw: () => drawStanding(brush, frame, obstacle, mustShow),
      })),
      ...eggs.map((egg) => ({
        y: camera.turn(egg.position).y,
        draw: () => drawLyingEgg(brush, frame, egg),
      })),
      ...figures.map((figure) => ({
        y: figure.entity === onTop ? Infinity : camera.turn(figure.position).y,
        draw: () => {
          const isSwinging = effects.isSwinging(figure.entity);
          drawFigure(brush, frame, figure, gait.poseOf(frame, figure), isSwinging);
        },
      })),
    ];
  }
}
