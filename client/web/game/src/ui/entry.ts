/** A row for something that a mod offers: its name, its description, a note and a button. */
import type { ShopItem, Tool } from 'nestclient';

import { make, makeButton, makeIsolated } from './dom.js';

export interface Entry {
  row: HTMLElement;
  note: HTMLElement;
  button: HTMLElement;
}

export function makeEntry(
  { id, name, description }: ShopItem | Tool, label: (Node | string)[], press: () => void,
): Entry {
  const note = make('small');
  const button = makeButton(make('span', '', ...label), press);
  button.dataset.key = id;
  button.ariaDescription = name;
  // A browser clicks again and again while Enter is held.
  button.addEventListener('keydown', (event) => {
    if (event.repeat && event.key === 'Enter') event.preventDefault();
  });
  const words = make('p', '', makeIsolated(name), makeIsolated(description, 'about'), note);
  return { row: make('li', '', words, button), note, button };
}
