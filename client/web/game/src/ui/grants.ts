/** What the studio or a mod has given you or taken away: a card for each, in turn. */
import type { Client, Entitlement, Grant, NestEvent } from 'nestclient';

import { amount, duration, isolate, titled } from '../format.js';
import { petName, secondsLeft } from '../lookup.js';
import type { Frame, Part } from '../part.js';
import { find, make, setChildren } from './dom.js';
import { openScreen } from './screens.js';

const CARD_SECONDS = 8;
const HURRIED_SECONDS = 4; // while others wait
const FRAME_MAX_SECONDS = 0.25; // nothing is read in a hidden tab
const MOST_CARDS = 64;

function change(count: number, one: string, many = one): string | false {
  const size = Math.abs(count);
  return count !== 0 && `${count < 0 ? '−' : '+'}${amount(size)}\u00a0${size === 1 ? one : many}`;
}

function describeEntitlement(entitlement: Entitlement, client: Client): string {
  const seconds = secondsLeft(client, entitlement);
  const term = seconds > 0 ? `${duration(seconds)} left` : 'ended';
  return `${isolate(titled(entitlement.name))} (${entitlement.forGood ? 'for good' : term})`;
}

function heading({ waiting, refund, earlier }: Grant, takes: boolean): string {
  if (waiting) return 'Waiting for room in your inventory';
  if (refund) return 'Refunded';
  if (earlier) return 'While you were away';
  return takes ? 'Taken away' : 'For you';
}

function describe(grant: Grant, client: Client): HTMLElement {
  const { coins, speed, slots, eggs, entitlement, reason } = grant;
  const takes = Math.min(coins, speed, slots, eggs) < 0
    || (entitlement !== null && !client.hasEntitlement(entitlement.name));
  const changes = [
    change(coins, 'coin', 'coins'),
    change(speed, 'Speed'),
    change(slots, 'slot', 'slots'),
    change(eggs, `${isolate(petName(client.map, grant.pet))}${eggs > 0 ? ' egg' : ''}`),
    entitlement && describeEntitlement(entitlement, client),
  ].filter(Boolean).join(', ');
  const text = heading(grant, takes) + (changes && `: ${changes}`);
  const tone = takes || grant.refund || grant.waiting ? 'warning' : 'gold';
  return make('p', `shy ${tone}`, text, make('bdi', '', reason));
}

/** A gift needs no words of its own, as its grant follows. */
export class Grants implements Part {
  private readonly element = find('#grant');
  /** Oldest first. */
  private cards: HTMLElement[] = [];
  private shownSeconds = 0;
  private profileId = 0;

  handle(event: NestEvent, client: Client): void {
    if (client.profile.id !== this.profileId) this.cards = []; // they were another guest's
    this.profileId = client.profile.id;
    if (event.kind === 'grant')
      this.cards = [...this.cards, describe(event, client)].slice(-MOST_CARDS);
  }

  /** A card waits while you carry an egg, or a screen covers it. */
  update({ elapsed, view: { me } }: Frame): void {
    const { cards, element } = this;
    if (!me.egg && !openScreen()) this.shownSeconds += Math.min(elapsed, FRAME_MAX_SECONDS);
    if (!cards[0] || this.shownSeconds > (cards[1] ? HURRIED_SECONDS : CARD_SECONDS)) {
      cards.shift();
      this.shownSeconds = 0;
    }
    setChildren(element, me.egg ? [] : cards.slice(0, 1));
  }
}
