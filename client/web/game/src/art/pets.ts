/** Pets, of radius 1 round the origin. A world may have any pets, so an id decides the looks. */
import type { Brush } from './brush.js';
import { darken, INK, lighten, WHITE } from './colour.js';
import { type Choices, hash, pick } from './variety.js';

interface Breed {
  /** The ids that it suits. Any other pet gets a breed by chance. */
  suits: RegExp;
  /** The right ear, wing or horn, as path data. */
  ear: string;
  hasBeak?: true;
}

const BREEDS: Choices<Breed> = [
  { suits: /bunny|hare|jerboa/, ear: 'M.12-.5C0-1.6.75-1.6.58-.4Z' },
  { suits: /mouse|vole|bear|otter|ferret/, ear: 'M.25-.6A.38.38 0 1 1 .72-.25Z' },
  { suits: /fox|cat|lynx|wolf|panther|sphinx|hog/, ear: 'M.15-.62L.75-1.1.8-.2Z' },
  { suits: /pup|hound|calf|lamb|seal/, ear: 'M.4-.6C1.2-.8 1.35.3.85.2Z' },
  { suits: /stag|elk|ram|_ox|drake|dragon/, ear: 'M.25-.6Q.6-.8.55-1.25 1-.8.62-.4Z' },
  { suits: /moth|bat|sprite|ray|kite|beetle/, ear: 'M.6-.3Q1.5-1 1.2 0 1.4.6.7.45Z' },
  { suits: /frog|toad|newt|crab|gecko|snail/, ear: 'M.12-.6A.28.28 0 1 1 .62-.45Z' },
  {
    suits: /chick|lark|duck|heron|owl|gull|puffin|phoenix|sparrow|cuckoo|finch|falcon|roc/,
    ear: 'M.7-.1Q1.35 0 .8.55ZM0-.65Q0-1.1.3-1.05 .25-.8.1-.65Z',
    hasBeak: true,
  },
];

const COATS: Choices<string> = [
  '#ffd95e', '#ffab70', '#f7a8c4', '#a8dc8a', '#8fd3f4', '#c9aef5', '#f4ead8', '#d2a679',
];

export function drawPet(brush: Brush, id: string): void {
  const breed = BREEDS.find(({ suits }) => suits.test(id)) ?? pick(BREEDS, hash(id) >>> 3);
  const coat = pick(COATS, hash(id));
  const hop = 0.12 * Math.abs(brush.wave(3, hash(id)));
  brush.at({ x: 0, y: 0.25 - hop }, 0.95, () => {
    brush.mirrored(() => {
      brush.cutout(breed.ear, darken(coat, 0.15));
      brush.blob(0.4, 0.7, 0.22, 0.14, darken(coat, 0.15));
    });
    brush.blob(0, 0, 0.88, 0.75, coat);
    brush.oval(0, 0.35, 0.5, 0.32, lighten(coat, 0.5));
    brush.mirrored(() => {
      brush.oval(0.33, -0.1, 0.11, 0.14, INK);
      brush.disc(0.35, -0.15, 0.04, WHITE);
      brush.oval(0.58, 0.14, 0.13, 0.08, '#ff6b8a70');
    });
    if (breed.hasBeak) brush.shape('M-.17.05Q0-.08.17.05L0 .27Z', '#f07f2e');
    else brush.line('M-.16.12Q-.08.24 0 .1.08.24.16.12', INK, 0.06);
  });
}
