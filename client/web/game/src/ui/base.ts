/** The base panel: your eggs, your pets and the treadmill, and the orders that change them. */
import type { Client, Item, NestEvent, OrderResult } from 'nestclient';

import { RARITIES } from '../art/eggs.js';
import { amount, isolate, weight } from '../format.js';
import type { Guide } from '../guide.js';
import { type Command, isDirection } from '../input/bindings.js';
import { isInSlot, isReady, markName, petName } from '../lookup.js';
import type { Frame, Part } from '../part.js';
import { Debounce } from './debounce.js';
import { find, setAttribute, setShown, setText } from './dom.js';
import { ItemGrid, slotsOf } from './item-grid.js';
import { NO_ANSWER, notify } from './messages.js';

/**
 * Each is a button's id. Stowing is not where hatching was, nor a sale where it was asked for, so
 * however slow a double click is, it does neither.
 */
const BUTTONS = ['place', 'hatch', 'stow', 'sell', 'confirm', 'keep', 'upgrade', 'buy'] as const;

type ButtonName = (typeof BUTTONS)[number];

/** A command presses whichever of its buttons is showing. */
const COMMAND_BUTTONS: Partial<Record<Command, ButtonName[]>> = {
  use: ['place', 'hatch', 'stow', 'keep'],
  sell: ['sell', 'confirm'],
  upgrade: ['upgrade'],
  buy: ['buy'],
};

function describe({ map }: Client, item: Item | undefined): string {
  if (!item) return 'Bring an egg home, and it will be here.';
  const what = `${RARITIES[item.rarity].word} ${isolate(petName(map, item.pet))}`;
  const mark = item.mark ? `, ${isolate(markName(map, item))}` : '';
  return `${what}${item.hatched ? '' : ' egg'}, ${weight(item.weightGrams)}${mark}`;
}

function send(order: Promise<OrderResult>): void {
  void order.then(({ outcome }) => {
    if (outcome === 'notSent') notify(NO_ANSWER, 'warning');
  });
}

function place(client: Client, item: Item): void {
  const slot = slotsOf(client).indexOf(undefined);
  if (slot < 0) notify('Every slot is taken. Stow or sell a pet first.', 'warning');
  else send(client.place(item.id, slot));
}

export class Base implements Part {
  isOpen = false;

  private readonly grid = new ItemGrid(() => this.listenAgain());
  private readonly debounce = new Debounce();
  private client: Client | undefined;
  /** The id of the item that one more press will sell. */
  private selling: string | undefined;

  constructor(private readonly guide: Guide) {
    for (const name of BUTTONS) find(`#${name}`).addEventListener('click', () => this.click(name));
  }

  toggle(): void {
    this.isOpen = !this.isOpen;
    this.listenAgain();
    setShown(find('#base'), this.isOpen);
    find('#hud').classList.toggle('in-base', this.isOpen);
    this.show(); // so that there is a card to scroll to, below any number of slots
    const item = this.guide.step?.item ?? this.grid.chosen;
    if (item) this.grid.choose(item.id);
    this.show();
  }

  press(command: Command): void {
    if (command === 'back') this.toggle();
    else if (isDirection(command)) this.grid.move(command);
    const name = COMMAND_BUTTONS[command]?.find((each) => !find(`#${each}`).hidden);
    if (name) this.click(name);
  }

  handle({ kind }: NestEvent, client: Client): void {
    this.client = kind === 'closed' ? undefined : client;
    if (kind === 'closed' && this.isOpen) this.toggle();
  }

  update({ elapsed }: Frame): void {
    this.debounce.pass(elapsed);
    this.show();
  }

  /** The player has picked something, so their next press is no repeat of the last. */
  private listenAgain(): void {
    this.debounce.end();
    this.selling = undefined;
    this.show();
  }

  private click(name: ButtonName): void {
    const { client, grid: { chosen: item } } = this;
    if (!client || this.debounce.isDeaf) return;
    this.debounce.begin();
    if (name === 'upgrade') send(client.upgrade());
    else if (name === 'buy') send(client.buySlot());
    else if (item && name === 'place') place(client, item);
    else if (item && name === 'hatch') send(client.hatch(item.id));
    else if (item && name === 'stow') send(client.stow(item.id));
    else if (item && name === 'confirm') send(client.sell(item.id));
    this.selling = name === 'sell' ? item?.id : undefined;
    this.show();
  }

  private show(): void {
    const { client, grid, guide: { step } } = this;
    if (!client || !this.isOpen) return;
    const { treadmillLevel, speedPerSecond, upgradePrice } = client.profile.progress;
    grid.show(client);
    const price = amount(grid.chosen?.price ?? 0);
    setText(find('#base-hint'), step?.title ?? '');
    setText(find('#caption'), describe(client, grid.chosen));
    setText(find('#sell span'), `Sell for ${price}`);
    setText(find('#confirm span'), `Really sell for ${price} coins`);
    setText(find('#upgrade span'), `Upgrade for ${amount(upgradePrice)}`);
    setText(find('#buy span'), `Buy a slot for ${amount(client.profile.slotPrice)}`);
    setText(find('#level'), `Treadmill level ${treadmillLevel}`);
    setText(find('#gain'), `+${amount(speedPerSecond)} Speed/s`);
    this.showButtons(client, grid.chosen);
  }

  private showButtons(client: Client, item: Item | undefined): void {
    const { profile: { progress, slotPrice }, rules } = client;
    const { step } = this.guide;
    const shown: ButtonName[] = [];
    if (item && item.id === this.selling) shown.push('confirm', 'keep');
    else if (item && !isInSlot(client, item) && !isReady(client, item)) shown.push('place', 'sell');
    else if (item) shown.push(item.hatched ? 'stow' : 'hatch', 'sell');
    if (progress.treadmillLevel < rules.treadmillMaxLevel) shown.push('upgrade');
    if (slotPrice > 0) shown.push('buy');

    for (const name of BUTTONS) {
      const button = find(`#${name}`);
      const isOff = this.debounce.isDeaf
        || (name === 'hatch' && !(item && isReady(client, item)))
        || (name === 'upgrade' && progress.coins < progress.upgradePrice)
        || (name === 'buy' && progress.coins < slotPrice);
      const isNext = step?.command && COMMAND_BUTTONS[step.command]?.includes(name);
      setShown(button, shown.includes(name));
      setAttribute(button, 'aria-disabled', isOff);
      button.classList.toggle('beckons', isNext === true && !isOff);
    }
  }
}
