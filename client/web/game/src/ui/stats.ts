/** Your own values of the mods' attributes, in the HUD. */
import type { Client } from 'nestclient';

import { exact } from '../format.js';
import type { Frame, Part } from '../part.js';
import { find, make, makeIsolated, roomIn, setChildren, setShown } from './dom.js';

export interface Stat {
  id: string;
  name: string;
  text: string;
  isFlag: boolean;
  isSet: boolean;
}

/** Those with a name, in the mods' order. */
export function statsOf({ mods, players, entity }: Client): Stat[] {
  const own = players.find((player) => player.entity === entity)?.attributes ?? {};
  return mods.attributes.filter(({ name }) => name).map(({ id, name, flag }) => {
    const value = (Object.hasOwn(own, id) && own[id]) || 0; // an id may be "constructor"
    const text = !flag ? exact(value) : value ? 'Yes' : 'No';
    return { id, name, text, isFlag: flag, isSet: value !== 0 };
  });
}

function makeChip({ name, text, isFlag }: Stat): HTMLElement {
  return make('li', '', makeIsolated(name), make('b', '', isFlag ? '✓' : text));
}

export class Stats implements Part {
  private readonly list = find('#stats');
  private shown = '';

  /** A flag shows only while it is set. If not all fit, zeros are the first to go. */
  update({ client }: Frame): void {
    const stats = statsOf(client).filter(({ isFlag, isSet }) => isSet || !isFlag);
    setShown(this.list, stats.length > 0);
    if (stats.length === 0) return;
    const room = roomIn(this.list);
    const wanted = JSON.stringify([room, stats]);
    if (wanted === this.shown) return;
    this.shown = wanted;
    const kept = [...stats].sort((a, b) => Number(b.isSet) - Number(a.isSet)).slice(0, room);
    const chips = stats.filter((stat) => kept.includes(stat)).map(makeChip);
    if (stats.length > room) chips.push(make('li', 'dim', `${stats.length - room} more`));
    setChildren(this.list, chips);
  }
}
