/**
 * The camera follows you from above, looking ahead and pulling back as you go faster. The corridor
 * runs along the screen's longer side: to the right, or on an upright phone, upwards. The ground is
 * not foreshortened, so a range is a circle; height is shown as a lift up the screen.
 */
import type { Box, Point, View } from 'nestclient';

import { angle, between, clamp, type Rect, type Vector, ZERO } from '../geometry.js';

/** How far a stud of height lifts a thing, in studs of ground. */
export const LIFT = 0.45;

/** The least that is in sight, along the corridor and across it. A phone is brought closer. */
const SIGHT_STUDS = { along: 165, across: 76 };
const PHONE = { pixels: 560, closer: 1.18 };

/** At this speed and above, the camera sees this much further. */
const FAR_SPEED = 140;
const FAR_FACTOR = 1.9;

const LEAD_SECONDS = 0.3;

/** An upright screen has its banner over what lies ahead, so you are drawn this much lower. */
const BANNER_STUDS = 9;

/** Further than this in one frame is a respawn, not a run. */
const JUMP_STUDS = 40;

/** What is shown beyond the walls, so that the HUD need not cover you there. */
const VERGE_STUDS = { along: 44, across: 24 };

function keepWithin(centre: number, least: number, most: number, halfSight: number): number {
  if (most - least <= 2 * halfSight) return (least + most) / 2;
  return clamp(centre, least + halfSight, most - halfSight);
}

export class Camera {
  screen: Rect = { ...ZERO, width: 1, height: 1 };
  /** Pixels to a stud. */
  zoom = 1;
  /** Where x = 0, z = 0 is drawn. */
  origin: Vector = ZERO;

  private centre: Point = { x: 0, z: 0 };
  private halfSight: Point = { x: 0, z: 0 };
  private lead = { x: 0, z: 0 };
  private last: Point = { x: Infinity, z: 0 };
  private speed = 0;

  get isUpright(): boolean {
    return this.screen.height > this.screen.width;
  }

  follow(view: View, bounds: Box, screen: Rect, elapsed: number): void {
    this.screen = screen;
    this.track(view, elapsed);
    const along = Math.max(screen.width, screen.height);
    const across = Math.min(screen.width, screen.height);
    const pulledBack = 1 + clamp(this.speed / FAR_SPEED, 0, 1) * (FAR_FACTOR - 1);
    const fitted = Math.min(along / SIGHT_STUDS.along, across / SIGHT_STUDS.across);
    this.zoom = (fitted * (across < PHONE.pixels ? PHONE.closer : 1)) / pulledBack;

    const half = (this.halfSight = { x: along / 2 / this.zoom, z: across / 2 / this.zoom });
    const [{ x, z }, { min, max }] = [view.me.position, bounds];
    const ahead = this.lead.x + (this.isUpright ? BANNER_STUDS : 0);
    this.centre = {
      x: keepWithin(x + ahead, min.x, max.x, half.x - VERGE_STUDS.along),
      z: keepWithin(z + this.lead.z, min.z, max.z, half.z - VERGE_STUDS.across),
    };
    const centre = this.turn(this.centre);
    this.origin = {
      x: screen.width / 2 - centre.x * this.zoom,
      y: screen.height / 2 - centre.y * this.zoom,
    };
  }

  private track({ me, chaser }: View, elapsed: number): void {
    const step = { x: me.position.x - this.last.x, z: me.position.z - this.last.z };
    const studs = Math.hypot(step.x, step.z);
    const ease = (value: number, goal: number, seconds: number): number =>
      goal + (value - goal) * Math.exp(-elapsed / seconds);
    this.last = me.position;
    if (studs > JUMP_STUDS) {
      this.speed = 0;
      this.lead = { x: 0, z: 0 };
    } else if (elapsed > 0) {
      const speed = studs / elapsed;
      const steps = chaser ? 0 : LEAD_SECONDS / elapsed;
      this.speed = ease(this.speed, speed, speed > this.speed ? 0.5 : 2.5);
      this.lead.x = ease(this.lead.x, step.x * steps, 0.6);
      this.lead.z = ease(this.lead.z, (step.z * steps) / 3, 0.6);
    }
  }

  // ---- Between the ground's axes and the screen's, still in studs

  turn({ x, z }: Point): Vector {
    return this.isUpright ? { x: z, y: -x } : { x, y: z };
  }

  turnBack({ x, y }: Vector): Point {
    return this.isUpright ? { x: -y, z: x } : { x, z: y };
  }

  turnAngle(radians: number): number {
    return angle(this.turn({ x: Math.cos(radians), z: Math.sin(radians) }));
  }

  turnBox({ min, max }: Box): Rect {
    const [a, b] = [this.turn(min), this.turn(max)];
    const size = between(a, b);
    return { x: a.x, y: Math.min(a.y, b.y), width: size.x, height: Math.abs(size.y) };
  }

  // ---- To pixels

  spot(point: Point, height = 0): Vector {
    const { x, y } = this.turn(point);
    return { x: this.origin.x + x * this.zoom, y: this.origin.y + (y - height * LIFT) * this.zoom };
  }

  rect(box: Box): Rect {
    const { x, y, width, height } = this.turnBox(box);
    const { origin, zoom } = this;
    const corner = { x: origin.x + x * zoom, y: origin.y + y * zoom };
    return { ...corner, width: width * zoom, height: height * zoom };
  }

  // ---- What is in sight, or within `margin` studs of it

  sight(margin: number): Box {
    const [{ x, z }, half] = [this.centre, this.halfSight];
    return {
      min: { x: x - half.x - margin, z: z - half.z - margin },
      max: { x: x + half.x + margin, z: z + half.z + margin },
    };
  }

  seesBox(box: Box, margin: number): boolean {
    const { min, max } = this.sight(margin);
    return box.max.x > min.x && box.min.x < max.x && box.max.z > min.z && box.min.z < max.z;
  }

  sees(point: Point, margin: number): boolean {
    return this.seesBox({ min: point, max: point }, margin);
  }
}
