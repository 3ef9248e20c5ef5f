import type { Client, NestEvent, View } from 'nestclient';

import type { Camera } from './world/camera.js';

/** What there is to show on one frame. */
export interface Frame {
  readonly client: Client;
  readonly view: View;
  readonly camera: Camera;
  /** Since the page opened, and since the last frame. */
  readonly seconds: number;
  readonly elapsed: number;
}

/** A piece of the game, such as the minimap. To add a feature, list a new one in main.ts. */
export interface Part {
  /** Called for each event that is news, in a hidden tab too. */
  handle?(event: NestEvent, client: Client): void;
  /** Called once a frame. */
  update?(frame: Frame): void;
}

export function isSafe({ client, view }: Frame): boolean {
  return view.me.position.x <= client.map.safeX;
}
