/** Two screens: who is in the room, to block or to visit, and one player's base close up. */
import type { Base, Client, EventKind, NestEvent, Player } from 'nestclient';

import { baseOf, isInParty, outfitOf } from '../lookup.js';
import type { Frame, Part } from '../part.js';
import {
  find, make, makeButton, makeIsolated, refill, setChildren, setShown, setText,
} from './dom.js';
import { SlotCard } from './item-card.js';
import { isRefusal, NO_ANSWER } from './messages.js';
import { makePortrait } from './pictures.js';
import { showScreen } from './screens.js';

const CHANGES: EventKind[] = ['joined', 'player', 'renamed', 'base', 'party', 'order'];

function summarise({ slots }: Base): string {
  const count = (number: number, noun: string): string =>
    `${number} ${noun}${number === 1 ? '' : 's'}`;
  const pets = slots.filter(({ hatched }) => hatched).length;
  const eggs = slots.filter(({ pet }) => pet).length - pets;
  return `${count(pets, 'pet')}, ${count(eggs, 'egg')}`;
}

/** A portrait, a name and a few words. */
export function introduce(client: Client, { entity, name }: Player): HTMLElement[] {
  const base = baseOf(client, entity);
  const notes = make('small', '', base ? summarise(base) : '');
  if (entity === client.entity) notes.prepend(make('b', 'gold', 'You · '));
  else if (isInParty(client, entity)) notes.prepend(make('b', 'good', '★ Party · '));
  return [makePortrait(outfitOf(client, entity)), make('p', '', makeIsolated(name), notes)];
}

export class Players implements Part {
  private readonly list = find('#players');
  private readonly visit = find('#visit');
  private host = 0;
  private hostBase: Base | undefined;
  private cards: SlotCard[] = [];
  private isStale = true;
  /** A row is not taken from under a finger, or the tap would be lost. */
  private isPressed = false;

  constructor() {
    find('#players .back').addEventListener('click', () => showScreen());
    find('#visit .back').addEventListener('click', () => this.open());
    this.list.addEventListener('pointerdown', () => (this.isPressed = true));
    for (const ending of ['pointerup', 'pointercancel'])
      addEventListener(ending, () => (this.isPressed = false));
  }

  open(): void {
    this.isStale = true;
    setText(find('#block-refusal'), '');
    showScreen('players');
  }

  handle({ kind }: NestEvent): void {
    this.isStale ||= CHANGES.includes(kind);
  }

  update({ client }: Frame): void {
    if (!this.visit.hidden) {
      this.showVisit(client);
    } else if (!this.list.hidden && this.isStale && !this.isPressed) {
      this.isStale = false;
      this.showList(client);
    }
  }

  /** You, your party, the rest, and then those whom you have blocked who are not here. */
  private showList(client: Client): void {
    const rank = ({ entity }: Player): number =>
      Number(entity !== client.entity) + Number(!isInParty(client, entity));
    const players = [...client.players].sort((a, b) => rank(a) - rank(b));
    const absent = client.profile.blockedPlayers.filter((id) =>
      !players.some(({ entity }) => baseOf(client, entity)?.player === id));
    setText(find('#player-count'), `${players.length} in the room`);
    refill(find('#player-list'), [
      ...players.map((player) => this.makeRow(client, player)),
      ...absent.map((id) => make('li', '',
        make('p', '', `Player ${id}`, make('small', '', 'Blocked, and not in this room')),
        this.makeBlock(client, id))),
    ]);
  }

  private makeRow(client: Client, player: Player): HTMLElement {
    const row = make('li', '', ...introduce(client, player));
    const base = baseOf(client, player.entity);
    if (!base) return row;
    const visit = makeButton('Base', () => {
      this.host = player.entity;
      this.isStale = true;
      showScreen('visit');
      this.showVisit(client);
    });
    visit.dataset.key = `visit ${base.player}`;
    if (player.entity !== client.entity) row.append(this.makeBlock(client, base.player));
    row.append(visit);
    return row;
  }

  private makeBlock(client: Client, player: number): HTMLElement {
    const isBlocked = client.profile.blockedPlayers.includes(player);
    const button = makeButton(isBlocked ? 'Unblock' : 'Block', () => {
      void (isBlocked ? client.unblock(player) : client.block(player)).then((result) => {
        const why = result.text || NO_ANSWER;
        setText(find('#block-refusal'), isRefusal(result) ? why : '');
      });
    });
    button.classList.add(isBlocked ? 'danger' : 'quiet');
    button.dataset.key = `block ${player}`;
    return button;
  }

  private showVisit(client: Client): void {
    const player = client.players.find(({ entity }) => entity === this.host);
    const base = baseOf(client, this.host);
    if (!player || !base) {
      this.open(); // they have left
      return;
    }
    if (this.isStale) setChildren(find('#host'), introduce(client, player));
    this.isStale = false;
    if (base !== this.hostBase) {
      this.hostBase = base;
      this.cards = base.slots.map((slot, index) => {
        const kept = this.cards[index];
        return kept?.isOf(slot) ? kept : new SlotCard(client, slot);
      });
      setChildren(find('#host-slots'), this.cards.map(({ element }) => element));
      setShown(find('#nothing-placed'), base.slots.every(({ pet }) => !pet));
    }
    for (const card of this.cards) card.show(client);
  }
}
