/** Decides which sound goes with what happens. */
import type { Client, NestEvent, Order } from 'nestclient';

import type { Frame, Part } from './part.js';
import type { SoundName, Speaker } from './speaker.js';
import { isRefusal } from './ui/messages.js';

const HEARTBEAT_SECONDS = 0.6;

const ORDER_SOUNDS: Record<Order, SoundName> = {
  place: 'place',
  stow: 'place',
  hatch: 'hatch',
  sell: 'coins',
  upgrade: 'deliver',
  buySlot: 'coins',
  block: 'place',
  unblock: 'place',
  buy: 'coins',
};

function soundOf(event: NestEvent, me: number): SoundName | false {
  switch (event.kind) {
    case 'egg':
      if (event.egg.holder !== me) return false;
      if (event.change === 'taken') return 'take';
      return event.change === 'fell' ? 'drop' : event.change === 'delivered' && 'deliver';
    case 'chase':
      return event.thief === me && event.change === 'began' && 'alarm';
    case 'catch':
      return event.entity === me && 'caught';
    case 'player':
      return event.entity === me && event.change.startsWith('died') && 'caught';
    case 'hit':
      return [event.entity, event.target].includes(me) && 'hit';
    case 'trap':
      if (event.trap.owner !== me && event.victim !== me) return false;
      return event.change === 'fired' ? 'hit' : event.change === 'placed' && 'trap';
    case 'tool':
      return event.entity === me && 'take';
    case 'result':
      return isRefusal(event) && 'refusal';
    case 'order':
      return isRefusal(event) ? 'refusal' : ORDER_SOUNDS[event.order];
    case 'chat':
      return event.chat === 'refused' && 'refusal';
    case 'grant':
      return !event.earlier && 'chime';
    case 'notice':
    case 'special':
      return 'chime';
    default:
      return false;
  }
}

export class Soundtrack implements Part {
  private nextHeartbeat = 0;
  private count = 0;

  constructor(private readonly speaker: Speaker) {}

  handle(event: NestEvent, client: Client): void {
    const sound = soundOf(event, client.entity);
    if (sound) this.speaker.play(sound);
  }

  update({ view, seconds }: Frame): void {
    if (view.chaser && seconds >= this.nextHeartbeat) {
      this.speaker.play('heartbeat');
      this.nextHeartbeat = seconds + HEARTBEAT_SECONDS;
    }
    const count = Math.ceil(view.countdownSeconds);
    if (count !== this.count) this.speaker.play(count ? 'chime' : 'alarm');
    this.count = count;
  }
}
