/** Variety that is the same on every frame and every device. */

/** A number from 0 to just under 1, which looks random. */
export function noise(a: number, b: number): number {
  let bits = Math.imul(a, 0x9e3779b1) + Math.imul(b, 0x85ebca77);
  bits = Math.imul(bits ^ (bits >>> 15), 0x2c1b3c6d);
  bits = Math.imul(bits ^ (bits >>> 12), 0x297a2d39);
  return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
}

export function hash(text: string): number {
  let bits = 0;
  for (let i = 0; i < text.length; i++) bits = (Math.imul(bits, 31) + text.charCodeAt(i)) >>> 0;
  return bits;
}

export type Choices<T> = readonly [T, ...T[]];

/** The list repeats, so any index will do. */
export function pick<T>(choices: Choices<T>, index: number): T {
  return choices[index % choices.length] ?? choices[0];
}
