/** Obstacles. A world gives each a tag, such as "oak", and the tag decides the looks. */
import { clamp, grow, middle, type Rect, towards } from '../geometry.js';
import type { Brush } from './brush.js';
import { darken, INK, lighten, mix, SHADOW } from './colour.js';
import { noise } from './variety.js';

/** In studs on the screen. `base` is the ground that it covers, and its top is `lift` above. */
export interface Solid {
  base: Rect;
  lift: number;
}

type Form = (brush: Brush, solid: Solid, colour: string) => void;

/** How far a treetop spreads beyond its trunk, which is the furthest that anything does. */
export const OVERHANG = 3.5;

const topOf = ({ base, lift }: Solid): Rect => ({ ...base, y: base.y - lift });

export const outlineOf = (solid: Solid): Rect => ({
  ...topOf(solid),
  height: solid.base.height + solid.lift,
});

function prism(brush: Brush, solid: Solid, colour: string, rounding: number): void {
  brush.box(grow(outlineOf(solid), 0.22), INK, rounding + 0.22);
  brush.box(outlineOf(solid), darken(colour, 0.35), rounding);
  brush.box(topOf(solid), lighten(colour, 0.25), rounding);
  brush.box(grow(topOf(solid), -0.3), colour, rounding);
}

const block: Form = (brush, solid, colour) => {
  const { base, lift } = solid;
  prism(brush, solid, colour, 0.3);
  for (let up = 1.4; up < lift; up += 1.4)
    brush.box({ ...base, y: base.y + base.height - up, height: 0.15 }, SHADOW);
};

const lumpy = (rounding: number): Form => (brush, solid, colour) => {
  prism(brush, solid, colour, rounding);
  const top = grow(topOf(solid), -1);
  const lumps = clamp(Math.round((top.width + top.height) / 2), 2, 16);
  for (let lump = 0; lump < lumps; lump++) {
    const [along, aside] = [(lump + 0.5) / lumps, noise(lump, lumps)];
    const [x, y] = top.width > top.height ? [along, aside] : [aside, along];
    const shade = lump % 2 ? lighten(colour, 0.2) : darken(colour, 0.15);
    brush.oval(top.x + top.width * x, top.y + top.height * y, 0.75, 0.5, shade);
  }
};

const tree: Form = (brush, solid, colour) => {
  prism(brush, solid, '#c4935f', 1);
  const radius = Math.max(solid.base.width, solid.base.height) / 2 + OVERHANG;
  const puffs = [0, 1, 2, 3, 4, 5].map((puff) => towards({ x: 0, y: 0 }, puff * 1.05, 0.5));
  brush.at(middle(topOf(solid)), radius, () => {
    for (const { x, y } of puffs) brush.disc(x, y * 0.8, 0.57, INK);
    for (const { x, y } of puffs) brush.disc(x, y * 0.8, 0.52, darken(colour, 0.2));
    for (const { x, y } of puffs) brush.disc(x * 0.9, y * 0.7 - 0.1, 0.46, colour);
    brush.line('M-.5-.35h.08M.1-.55h.05M.42-.05h.02M-.15.05h.01', lighten(colour, 0.4), 0.2);
  });
};

const house: Form = (brush, solid, colour) => {
  const { base, lift } = solid;
  const roof = grow(topOf(solid), 0.6);
  const door = lift * 0.6;
  block(brush, solid, mix(colour, '#ffe9c4', 0.8));
  brush.box(grow(roof, 0.22), INK, 0.6);
  brush.box(roof, darken(colour, 0.15), 0.4);
  brush.box({ ...roof, height: roof.height * 0.45 }, colour, 0.4);
  for (let x = 1.8; x < roof.width; x += 1.8)
    brush.box({ ...roof, x: roof.x + x, width: 0.15 }, SHADOW);
  const [x, y] = [middle(base).x - door * 0.4, base.y + base.height - door];
  brush.box({ x, y, width: door * 0.8, height: door }, darken(colour, 0.7));
};

const spire: Form = (brush, { base, lift }, colour) => {
  prism(brush, { base, lift: 0.4 }, darken(colour, 0.3), 0.6);
  brush.at({ x: middle(base).x, y: base.y + base.height - 0.4 }, 1, () =>
    brush.stretched(base.width / 2, base.height + lift, () => {
      brush.shape('M-1 0L-.75-.55 0-1 .75-.55 1 0Z', darken(colour, 0.2));
      brush.shape('M-1 0L-.75-.55 0-1 .3-.5.35 0Z', colour);
      brush.shape('M-1 0L-.75-.55 0-1-.35-.5-.45 0Z', lighten(colour, 0.3));
    }),
  );
};

const [rock, bush] = [lumpy(2.5), lumpy(1.5)];

const MATERIALS: [tags: string, colour: string, form: Form][] = [
  ['hedge fern reeds cactus', '#379447', bush],
  ['oak willow', '#3f9e4d', tree],
  ['toadstool', '#ec5a66', tree],
  ['pine', '#2f7f66', spire],
  ['haystack dune', '#f2d170', rock],
  ['fence log stump root crates mast wreck', '#b98349', block],
  ['barn hut workshop shrine', '#d65c45', house],
  ['boulder cairn crag ridge breakwater meteor', '#a3a3b5', rock],
  ['ruin column obelisk gate', '#e9d9b4', block],
  ['coral reef', '#f58f8a', bush],
  ['ice', '#a5e4fa', block],
  ['drift cloud', '#eef3fc', bush],
  ['basalt obsidian slag vent monolith', '#71678a', block],
  ['gear boiler pipe piston chimney rod', '#d99c47', block],
  ['crystal shard', '#b28dff', spire],
];

const BY_TAG = new Map(
  MATERIALS.flatMap(([tags, colour, form]) =>
    tags.split(' ').map((tag) => [tag, { colour, form }] as const),
  ),
);

export function drawObstacle(brush: Brush, solid: Solid, tag: string): void {
  const { colour, form } = BY_TAG.get(tag) ?? { colour: '#a5a7b5', form: block };
  form(brush, solid, colour);
}
