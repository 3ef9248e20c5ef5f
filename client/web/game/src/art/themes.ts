/** How each biome looks. The themes suit the built-in world in order, and then repeat. */
import { type Choices, pick } from './variety.js';

export interface Theme {
  ground: string;
  /** What is scattered over the ground, as path data in studs, and its colour. */
  litter: string;
  detail: string;
  /** Of flowers and sparks. */
  accent: string;
  hazard: string;
}

const TUFT = 'M-.9 0L-1.1-1.2-.3-.4 0-1.7.3-.4 1.1-1.2.9 0Z';
const RIPPLE = 'M-2 0Q-1-.9 0-.2T2-.3Q1 .8 0 .2T-2 0Z';
const PEBBLES = 'M-1.3 0a1 .6 0 1 1 0 .01ZM1 .7a.5 .35 0 1 1 0 .01Z';
const PLATE = 'M-1.2-.7h2.4v1.4h-2.4Z';
const SPARKLE = 'M0-1Q0 0 1 0 0 0 0 1 0 0-1 0 0 0 0-1Z';

const THEMES: Choices<Theme> = [
  { ground: '#84c95f', litter: TUFT, detail: '#66b04c', accent: '#fffbe0', hazard: '#3a8be0' },
  { ground: '#559c80', litter: RIPPLE, detail: '#43866c', accent: '#c5ea96', hazard: '#27496d' },
  { ground: '#6f5c92', litter: TUFT, detail: '#5b4a7c', accent: '#ff9ecb', hazard: '#8fd14f' },
  { ground: '#ecc472', litter: RIPPLE, detail: '#d9a955', accent: '#fff1c4', hazard: '#8a5a2b' },
  { ground: '#5cc2c4', litter: RIPPLE, detail: '#88dbd6', accent: '#ffe4c9', hazard: '#173f78' },
  { ground: '#bcd9ee', litter: PEBBLES, detail: '#e6f3fc', accent: '#ffffff', hazard: '#1f4e8c' },
  { ground: '#5a4044', litter: PEBBLES, detail: '#443035', accent: '#ff8a3d', hazard: '#ff5a1f' },
  { ground: '#9a8160', litter: PLATE, detail: '#846c4f', accent: '#f0c970', hazard: '#b7e233' },
  { ground: '#7180b0', litter: PEBBLES, detail: '#8a99c6', accent: '#fff27a', hazard: '#1b1f3d' },
  { ground: '#2b2552', litter: SPARKLE, detail: '#4a4188', accent: '#cdbdff', hazard: '#b02fd6' },
];

export const SAFE_GROUND = '#ecdcb4';

export function themeOf(biome: number): Theme {
  return pick(THEMES, biome);
}
