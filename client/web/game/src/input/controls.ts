/** Plays your character: sends what the devices ask for to the server. */
import type { Action, Figure, NestEvent } from 'nestclient';

import { between, length, type Vector, ZERO } from '../geometry.js';
import type { Frame, Part } from '../part.js';
import type { Devices } from './devices.js';

const CREEP_THROTTLE = 0.3;

/** A swing with nothing to aim it turns to an enemy this near. */
const ENEMY_STUDS = 40;

function isEnemy({ client, view }: Frame, figure: Figure): boolean {
  const { kind, activity } = figure;
  if (kind !== 'player') return activity !== 'sleeping' && activity !== 'hidden';
  return figure !== view.me && client.rules.batHitsPlayers && !view.chaser;
}

function wayToEnemy(frame: Frame): Vector {
  const { view, camera } = frame;
  const ways = view.figures
    .filter((figure) => isEnemy(frame, figure))
    .map(({ position }) => between(camera.turn(view.me.position), camera.turn(position)))
    .filter((way) => length(way) < ENEMY_STUDS);
  return ways.sort((a, b) => length(a) - length(b))[0] ?? ZERO;
}

export class Controls implements Part {
  /** On the screen. Zero is the way that you face. */
  look: Vector = ZERO;

  /** The last that was shown, which is what the player is answering. */
  private frame: Frame | undefined;
  private hold: 'none' | 'holding' | 'cancelling' = 'none';
  /** An egg that is not asked for again until the key has been let go. */
  private refusedEgg = 0;
  private unansweredSwings = 0;
  private nextSwingSeconds = 0;

  /** `onSwing` shows your swing at once, and not a round trip later. */
  constructor(
    private readonly devices: Devices,
    private readonly onSwing: (entity: number, radians: number) => void,
  ) {}

  handle({ kind }: NestEvent): void {
    if (kind === 'joined' || kind === 'closed') this.frame = undefined;
  }

  update(frame: Frame): void {
    this.frame = frame;
    this.steer();
  }

  /** Also call this between frames, as soon as anything changes. */
  steer(): void {
    const { frame, devices } = this;
    if (!frame) return;
    const { walk } = devices;
    this.look = this.chooseLook(frame);
    const [move, look] = [frame.camera.turnBack(walk), frame.camera.turnBack(this.look)];
    const throttle = Math.min(length(walk), devices.isHeld('creep') ? CREEP_THROTTLE : 1);
    this.keepHold(frame);
    frame.client.setInput({ moveX: move.x, moveZ: move.z, throttle, lookX: look.x, lookZ: look.z });
  }

  act(action: Exclude<Action, 'takeEgg' | 'modTool'>): void {
    void this.frame?.client.act(action);
  }

  swing(): void {
    if (!this.frame) return;
    const { client, view, camera, seconds } = this.frame;
    this.unansweredSwings++;
    this.steer();
    void client.act('bat').then(() => this.unansweredSwings--);

    if (seconds < this.nextSwingSeconds || client.status.state !== 'playing') return;
    this.nextSwingSeconds = seconds + client.rules.batCooldownTicks / client.rules.tickRate;
    const { x, z } = camera.turnBack(this.look);
    this.onSwing(client.entity, x || z ? Math.atan2(z, x) : view.me.facingRadians);
  }

  private chooseLook(frame: Frame): Vector {
    const { pointer, aim } = this.devices;
    if (pointer) return between(frame.camera.spot(frame.view.me.position), pointer);
    return this.unansweredSwings > 0 && length(aim) === 0 ? wayToEnemy(frame) : aim;
  }

  /** Once the ring is full the egg is as good as taken, so letting go no longer cancels. */
  private keepHold({ client, view: { prompt, holdProgress } }: Frame): void {
    if (!this.devices.isHeld('take')) {
      this.refusedEgg = 0;
      if (this.hold !== 'holding' || holdProgress >= 1) return;
      this.hold = 'cancelling';
      this.act('cancelTake');
    } else if (this.hold === 'none' && prompt && prompt.id !== this.refusedEgg) {
      this.hold = 'holding';
      void client.takeEgg(prompt).then(({ outcome }) => {
        this.hold = 'none';
        if (outcome !== 'cancelled' && outcome !== 'notSent') this.refusedEgg = prompt.id;
      });
    }
  }
}
