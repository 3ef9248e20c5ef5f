/** Places on the screen, in CSS pixels with y downwards. The ground has its own Point and Box. */

export interface Vector {
  x: number;
  y: number;
}

export interface Rect extends Vector {
  width: number;
  height: number;
}

export const TURN = 2 * Math.PI;
export const ZERO: Readonly<Vector> = { x: 0, y: 0 };

export function clamp(value: number, least: number, most: number): number {
  return Math.min(Math.max(value, least), most);
}

export function length({ x, y }: Vector): number {
  return Math.hypot(x, y);
}

export function angle({ x, y }: Vector): number {
  return Math.atan2(y, x);
}

export function between(from: Vector, to: Vector): Vector {
  return { x: to.x - from.x, y: to.y - from.y };
}

export function towards(from: Vector, radians: number, distance: number): Vector {
  return { x: from.x + Math.cos(radians) * distance, y: from.y + Math.sin(radians) * distance };
}

export function middle({ x, y, width, height }: Rect): Vector {
  return { x: x + width / 2, y: y + height / 2 };
}

export function grow({ x, y, width, height }: Rect, by: number): Rect {
  return { x: x - by, y: y - by, width: width + 2 * by, height: height + 2 * by };
}

export function overlaps(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

export function contains(rect: Rect, { x, y }: Vector): boolean {
  return overlaps(rect, { x, y, width: 0, height: 0 });
}
