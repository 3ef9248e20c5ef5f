/** Guardians: one round body, in a costume for each biome of the built-in world. */
import { TURN, ZERO } from '../geometry.js';
import type { Brush } from './brush.js';
import { DANGER, darken, GOLD, INK, lighten, mix, WHITE } from './colour.js';
import type { Pose } from './pose.js';
import { type Choices, pick } from './variety.js';

export type Mood = 'asleep' | 'calm' | 'dazed' | 'angry' | 'enraged';

/** Path data and its colour. Only the right half is given. */
type Part = readonly [string, string];

interface Costume {
  colour: string;
  /** Round the middle of the body, which has radius 1. */
  behind: Part[];
  /** Round the point between the eyes. */
  face: Part[];
}

const IVORY = '#fff6dc';
const CROWN: Part = ['M0-.8H.45L.58-1.45.28-1.2 0-1.58Z', GOLD];
const FANG: Part = ['M.1.33L.22.58.33.3Z', WHITE];
const HORN = 'M.35-.8Q.8-1 .75-1.5 1.25-1 .8-.5Z';

const COSTUMES: Choices<Costume> = [
  {
    colour: '#fbf8f0', // a goose
    behind: [
      ['M.8-.3Q1.5-.55 1.45-.1 1.55.15 1.3.25 1.3.55.85.55Z', '#e4dfd2'],
      ['M0-1.25C.7-1.3 1.1-.8 1-.35L0 0Z', '#8fc1f0'],
    ],
    face: [['M0 .14Q.3.14.42.42.25.66 0 .66Z', '#ff9f2e']],
  },
  {
    colour: '#8fbf45', // a crocodile
    behind: [['M0-1.35L.22-.95.55-1.2.62-.75 1-.85.9-.3 0 0Z', '#5d8c33']],
    face: [['M.12.5L.24.76.36.5.48.7.58.45Z', WHITE], ['M0 .18H.45Q.75.3.62.54H0Z', '#a9d45e']],
  },
  {
    colour: '#b57c54', // a boar
    behind: [['M.4-.8L1-1.2.95-.35ZM0-1.35L.3-.9H0Z', '#7d5038']],
    face: [['M.3.6Q.75.6.68.05.55.35.3.35Z', IVORY], ['M0 .16C.42.16.42.6 0 .6Z', '#f0a9a0']],
  },
  {
    colour: '#e0683a', // a cobra
    behind: [['M0-1.1C1.7-1.2 1.7.4.6.75Z', '#3f78c9'], CROWN],
    face: [FANG],
  },
  {
    colour: '#f2705c', // a crab
    behind: [
      ['M.9.2C1.7.3 1.8-.6 1.45-.9L1.35-.4 1.05-.75Q.8-.3.9.2Z', '#d9503f'],
      ['M0-1.45Q.4-1.45.55-1.1L.95-.95.7-.6H0Z', '#2f3f78'],
    ],
    face: [],
  },
  {
    colour: '#8eaee0', // a mammoth
    behind: [['M.6-.7C1.7-1.1 1.7.6.8.4Z', '#6c8cc4']],
    face: [
      ['M.25.55Q.95.95.95.1.7.5.3.3Z', IVORY],
      ['M0 .1H.18Q.22.6.15.95H0Z', '#a9c3ec'],
    ],
  },
  { colour: '#f0582f', behind: [[HORN, '#4a3638']], face: [FANG] },
  {
    colour: '#e6b545', // an alarm clock
    behind: [
      ['M.25-1A.42.42 0 0 1 1-.55Z', '#c5ccd9'],
      ['M.9-.2H1.3V.15H.9ZM0-1.3H.12V-.9H0Z', '#a87f2b'],
    ],
    face: [],
  },
  {
    colour: '#e6ecff', // a storm cloud
    behind: [['M.5-.75A.45.45 0 0 1 1.15-.2.45.45 0 0 1 .9.65Z', '#b4c0e8'], CROWN],
    face: [['M0 .22Q.4.1.65.45.25.5 0 .34Z', '#8a99c6']],
  },
  {
    colour: '#8b62e0',
    behind: [[HORN, '#e4d6ff'], ['M.85.1Q1.5.2 1.45-.35 1.8.6.7.7Z', '#5b3f9e']],
    face: [['M0-.55Q.15-.55.22-.42.15-.3 0-.3Z', GOLD], FANG],
  },
];

/** The ink goes on first, so that no seam shows down the middle. */
function drawParts(brush: Brush, parts: Part[]): void {
  for (const [data, colour] of parts) {
    brush.mirrored(() => brush.line(data, INK, 0.15));
    brush.mirrored(() => {
      brush.shape(data, colour);
      brush.line(data, colour, 0.02);
    });
  }
}

function drawFace(brush: Brush, { facing }: Pose, mood: Mood): void {
  const isAngry = mood === 'angry' || mood === 'enraged';
  brush.mirrored((side) => {
    brush.oval(0.62, 0.22, 0.14, 0.09, '#ff6b8a60');
    if (mood === 'asleep') brush.line('M.18-.05Q.34.1.5-.05', INK, 0.07);
    else if (mood === 'dazed') brush.line('M.22-.17L.46.07M.46-.17L.22.07', INK, 0.07);
    else {
      brush.disc(0.34, -0.05, 0.23, INK);
      brush.disc(0.34, -0.05, 0.185, isAngry ? '#fff0a0' : WHITE);
      brush.disc(0.34 + side * facing.x * 0.07, facing.y * 0.07 - 0.05, 0.095, INK);
    }
    if (isAngry) brush.line('M.1-.16L.58-.38', INK, 0.13);
  });
  if (isAngry) brush.oval(0, 0.5, 0.36, 0.24, '#5a1528');
  else brush.line('M-.12.42Q0 .5.12.42', INK, 0.06);
}

export function drawGuardian(brush: Brush, biome: number, pose: Pose, mood: Mood): void {
  const { behind, face, colour: usual } = pick(COSTUMES, biome);
  const colour = mood === 'enraged' ? mix(usual, DANGER, 0.55 + 0.2 * brush.wave(12)) : usual;
  const tall = mood === 'asleep' ? 0.82 + 0.03 * brush.wave(2) : 1;
  const looks = mood === 'asleep' ? ZERO : pose.facing;
  const drawBody = (): void => {
    drawParts(brush, behind);
    brush.disc(0, 0, 1.07, INK);
    brush.disc(0, 0, 1, darken(colour, 0.18));
    brush.oval(-0.03, -0.09, 0.94, 0.9, colour);
    brush.line('M-.66-.5Q-.52-.72-.28-.8', lighten(colour, 0.55), 0.1);
    brush.at({ x: looks.x * 0.22, y: looks.y * 0.1 - 0.1 }, 1, () => {
      drawFace(brush, pose, mood);
      drawParts(brush, face);
    });
  };
  for (const side of [-1, 1])
    brush.oval(side * 0.48, -Math.max(0, side * pose.stride) * 0.2, 0.32, 0.17, INK);
  brush.stretched(1, tall, () => brush.at({ x: 0, y: -1 }, 1, drawBody, (pose.stride * TURN) / 70));
}
