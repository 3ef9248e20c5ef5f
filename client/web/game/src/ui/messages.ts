/** Puts events into words: notices of what happens to you, and a feed of what happens to others. */
import type { Client, EventKind, Item, NestEvent, Order, Outcome, Result } from 'nestclient';

import { RARITIES } from '../art/eggs.js';
import { isolate } from '../format.js';
import { nameOf, petName, petOf } from '../lookup.js';
import type { Part } from '../part.js';
import { find, make } from './dom.js';

/** A class in style.css. */
export type Tone = 'plain' | 'dim' | 'good' | 'warning' | 'bad' | 'special';

const MOST_WAITING = 32;
const LETTERS_AT_ONCE = 120; // or long lines would fill a phone
const GLANCE_SECONDS = 3;
const LETTERS_A_SECOND = 30;

/** A list of lines that fade away. */
export class Board {
  protected readonly list: HTMLElement;

  constructor(selector: string, private readonly seconds: number, protected readonly most = 3) {
    this.list = find(selector);
  }

  /** A line that repeats the newest only renews it. */
  post(text: string, tone: Tone): void {
    const newest = this.list.lastElementChild;
    if (newest?.textContent === text) newest.remove();
    this.add(make('p', tone, text));
  }

  add(line: HTMLElement): void {
    const { list } = this;
    line.classList.add('shy');
    list.append(line);
    if (list.children.length > this.most) list.firstElementChild?.remove();
    setTimeout(() => line.remove(), this.seconds * 1000);
  }
}

/** A board that loses nothing in a rush: a line waits until there is room, or one has been read. */
class PatientBoard extends Board {
  private readonly waiting: HTMLElement[] = [];
  private readonly unread = new WeakSet<Element>();

  override add(line: HTMLElement): void {
    if (this.waiting.at(-1)?.textContent === line.textContent) return;
    if (this.waiting.push(line) > MOST_WAITING) this.waiting.shift();
    this.admit();
  }

  private admit(): void {
    const { list, waiting, unread } = this;
    for (let line = waiting[0]; line; line = waiting[0]) {
      const oldest = list.firstElementChild;
      const letters = list.textContent.length;
      if (oldest && (list.children.length >= this.most || letters > LETTERS_AT_ONCE)) {
        if (unread.has(oldest)) return;
        oldest.remove();
      } else {
        this.show(line);
      }
    }
  }

  private show(line: HTMLElement): void {
    this.waiting.shift();
    this.unread.add(line);
    super.add(line);
    setTimeout(() => {
      this.unread.delete(line);
      this.admit();
    }, (GLANCE_SECONDS + line.innerText.length / LETTERS_A_SECOND) * 1000);
  }
}

const notices = new Board('#notices', 4);
const feed = new Board('#feed', 8, 2);
const announcements = new PatientBoard('#announcements', 12);

export function notify(text: string, tone: Tone = 'plain'): void {
  notices.post(text, tone);
}

export function announce(text: string, tone: Tone): void {
  announcements.post(text, tone);
}

export const NO_ANSWER = 'The server is not answering. Try again soon.';

const NO_REFUSALS: Outcome[] = ['done', 'holding', 'cancelled', 'missed', 'notHolding'];

export function isRefusal({ outcome }: Result): boolean {
  return !NO_REFUSALS.includes(outcome);
}

/** The item's name follows, if there is one. The shop speaks for itself. */
const ORDERS_DONE: Record<Exclude<Order, 'buy'>, string> = {
  place: 'Placed',
  stow: 'Stowed',
  hatch: 'Hatched',
  sell: 'Sold',
  upgrade: 'Upgraded the treadmill',
  buySlot: 'Bought a slot',
  block: 'Blocked: you will not hear from them',
  unblock: 'Unblocked',
};

function eggPhrase({ map }: Client, item: Item): string {
  return `${RARITIES[item.rarity].word} ${isolate(petName(map, item.pet))} egg`;
}

type Reporters = { [Kind in EventKind]?: (event: NestEvent<Kind>, client: Client) => void };

const REPORTERS: Reporters = {
  result(result) {
    if (isRefusal(result)) notify(result.text, 'warning');
  },
  order(result, { map }) {
    if (result.order === 'buy') return;
    const what = result.item ? ` ${isolate(petName(map, result.item.pet))}` : '';
    if (isRefusal(result)) notify(result.text, 'warning');
    else notify(ORDERS_DONE[result.order] + what, 'good');
  },
  confirmed({ item }, client) {
    notify(`The ${eggPhrase(client, item)} is yours`, 'good');
  },
  egg({ egg, change }, client) {
    if (change !== 'delivered' || egg.holder === client.entity) return;
    const { name, rarity } = petOf(client.map, egg);
    const what = `${RARITIES[rarity].word} ${isolate(name)}`;
    feed.post(`${nameOf(client, egg.holder)} brought home ${what}`, 'plain');
  },
  player({ entity, change, name }, client) {
    if (entity !== client.entity && (change === 'joined' || change === 'left'))
      feed.post(`${isolate(name)} ${change} the room`, 'dim');
  },
  chase({ thief, guardian, change }, client) {
    if (thief === client.entity && (change === 'escaped' || change === 'gaveUp'))
      notify(`You escaped ${nameOf(client, guardian)}!`, 'good');
  },
  catch({ entity, catcherName }, client) {
    if (entity === client.entity) notify(`${isolate(catcherName)} caught you!`, 'bad');
  },
  notice({ text }) {
    announce(isolate(text), 'special');
  },
};

function report<Kind extends EventKind>(kind: Kind, event: NestEvent<Kind>, client: Client): void {
  REPORTERS[kind]?.(event, client);
}

export class Messages implements Part {
  /** The server that was last joined, until the client closes. */
  private address: string | undefined;
  /** The chat has just told of this player's delivery, so the feed need not. */
  private heralded = 0;

  handle(event: NestEvent, client: Client): void {
    if (event.kind === 'joined') this.greet(client);
    else if (event.kind === 'closed') this.address = undefined;
    else if (event.kind === 'chat' && event.chat === 'rareDelivery') this.heralded = event.entity;
    else if (event.kind === 'egg' && event.change === 'delivered'
      && event.egg.holder === this.heralded) this.heralded = 0;
    else report(event.kind, event, client);
  }

  private greet({ status: { address }, profile }: Client): void {
    if (this.address && this.address !== address)
      notify('You are on another server now, with all that you own');
    else notify(`${this.address ? 'Back again' : 'Welcome'}, ${isolate(profile.name)}`);
    this.address = address;
  }
}
