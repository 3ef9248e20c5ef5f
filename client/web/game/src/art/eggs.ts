/** Eggs, of radius 1 round the origin. Each rarity has a pattern as well as a colour. */
import type { Rarity } from 'nestclient';

import { TURN, ZERO } from '../geometry.js';
import type { Brush } from './brush.js';
import { darken, fade, INK, WHITE } from './colour.js';

export const STAR = 'M0-1L.29-.4.95-.31.48.15.59.81 0 .5-.59.81-.48.15-.95-.31-.29-.4Z';

const SHELL = 'M0-1.05C.5-1.05.84-.3.84.2.84.7.46 1 0 1S-.84.7-.84.2C-.84-.3-.5-1.05 0-1.05Z';
const SHADE = 'M.62-.5C.9.1 .95 1 0 1-.4 1-.68.8-.79.48-.2 1 .8.7.62-.5Z';

interface Look {
  word: string;
  colour: string;
  /** Path data, drawn as a thick line. */
  pattern: string;
  glows?: true;
}

export const RARITIES: Record<Rarity, Look> = {
  common: { word: 'Common', colour: '#f6f0e0', pattern: '' },
  uncommon: {
    word: 'Uncommon',
    colour: '#7ee787',
    pattern: 'M.3 0h.04M-.35.35h.04M.15-.5h.04M.2.55h.04M-.1.02h.02',
  },
  rare: { word: 'Rare', colour: '#5ab0ff', pattern: 'M-.68-.1Q0 .15.68-.1M-.7.38Q0 .63.7.38' },
  epic: { word: 'Epic', colour: '#c894ff', pattern: 'M-.72.35L-.36-.05 0 .35.36-.05.72.35' },
  legendary: {
    word: 'Legendary',
    colour: '#ffb52e',
    pattern: 'M0-.3L.26.52-.42.02H.42L-.26.52Z',
    glows: true,
  },
  mythic: {
    word: 'Mythic',
    colour: '#ff7590',
    pattern: 'M0-.38L.38.12 0 .62-.38.12Z',
    glows: true,
  },
  cosmic: {
    word: 'Cosmic',
    colour: '#9c9cff',
    pattern: 'M.15-.3A.43.43 0 1 0 .35.42.45.45 0 0 1 .15-.3Z',
    glows: true,
  },
  secret: {
    word: 'Secret',
    colour: '#aab6c6',
    pattern: 'M-.26-.15C-.26-.55.3-.5.27-.13.25.05 0 .05 0 .28M0 .6v.01',
    glows: true,
  },
  eternal: {
    word: 'Eternal',
    colour: '#3df2dc',
    pattern: 'M0 .15C.7-.5.7.8 0 .15S-.7.8 0 .15',
    glows: true,
  },
  divine: {
    word: 'Divine',
    colour: '#fff86b',
    pattern: 'M-.42.45L-.5-.15-.2.1 0-.3.2.1.5-.15.42.45Z',
    glows: true,
  },
  event: {
    word: 'Event',
    colour: '#ff8ae8',
    pattern: 'M0 .55C-.8 0-.3-.45 0-.05.3-.45.8 0 0 .55Z',
    glows: true,
  },
};

/** Behind an egg or a pet that has a mark, such as Luminous. */
export function drawRays(brush: Brush): void {
  const rays = 6;
  brush.disc(0, 0, 1.4, '#fffbd055');
  for (let ray = 0; ray < rays; ray++) {
    const radians = brush.seconds + (ray * TURN) / rays;
    brush.wedge(2, radians, radians + 0.35, '#fffbd090');
  }
}

export function drawEgg(brush: Brush, rarity: Rarity): void {
  const { colour, pattern, glows } = RARITIES[rarity];
  if (glows) brush.disc(0, 0, 1.4 + 0.12 * brush.wave(4), fade(colour, 0.35));
  brush.shape(SHELL, colour);
  brush.shape(SHADE, darken(colour, 0.16));
  brush.line(pattern, darken(colour, 0.55), 0.19);
  brush.line('M-.48-.35Q-.4-.62-.22-.75', WHITE, 0.15);
  brush.line(SHELL, INK);
}

/** One that is ready to hatch rocks, and has a crack. */
export function drawReadyEgg(brush: Brush, rarity: Rarity): void {
  const draw = (): void => {
    drawEgg(brush, rarity);
    brush.line('M.1-1.02L-.05-.7.25-.5.1-.25', INK, 0.08);
  };
  brush.at(ZERO, 1, draw, 0.16 * brush.wave(14) * Math.max(0, brush.wave(3)));
}
