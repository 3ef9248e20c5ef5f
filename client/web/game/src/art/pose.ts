import type { Vector } from '../geometry.js';

/** How a figure stands. Figures are drawn with their feet at the origin, about 2 units wide. */
export interface Pose {
  /** Of length 1, on the screen. */
  facing: Vector;
  /** Swings from -1 to 1 as it walks, and is 0 at rest. */
  stride: number;
}
