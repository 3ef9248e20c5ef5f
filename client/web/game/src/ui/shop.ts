/** The screen where the mods' items are bought. */
import type { Client, NestEvent, ShopItem } from 'nestclient';

import { exact, isolate } from '../format.js';
import type { Frame, Part } from '../part.js';
import { Debounce } from './debounce.js';
import { find, make, refill, setAttribute, setText } from './dom.js';
import { type Entry, makeEntry } from './entry.js';
import { Board, isRefusal, NO_ANSWER, notify, type Tone } from './messages.js';
import { offerScreen, showScreen } from './screens.js';

function coins(count: number): string {
  return `${exact(count)} ${count === 1 ? 'coin' : 'coins'}`;
}

export class Shop implements Part {
  private readonly screen = find('#shop');
  /** The HUD's own lines are behind the screen. */
  private readonly lines = new Board('#shop-lines', 5, 2);
  private readonly debounce = new Debounce();
  private rows: (Entry & { item: ShopItem })[] = [];
  private isBuying = false;

  constructor() {
    find('#shop .back').addEventListener('click', () => showScreen());
  }

  private get isBusy(): boolean {
    return this.isBuying || this.debounce.isDeaf;
  }

  open(): void {
    this.debounce.begin();
    for (const { button } of this.rows) setAttribute(button, 'aria-disabled', true);
    if (this.rows.length > 0) showScreen('shop');
  }

  handle(event: NestEvent, client: Client): void {
    if (event.kind === 'notice' && !this.screen.hidden) this.tell(isolate(event.text), 'special');
    if (event.kind !== 'joined' && event.kind !== 'mods') return;
    this.rows = client.mods.shopItems.map((item) => {
      const price = make('small', '', item.price > 0 ? coins(item.price) : 'Free');
      return { item, ...makeEntry(item, ['Buy ', price], () => void this.buy(client, item)) };
    });
    refill(find('#wares'), this.rows.map(({ row }) => row));
    offerScreen('shop', this.rows.length > 0);
    this.debounce.begin(); // a price may have changed under a finger
  }

  update({ client, elapsed }: Frame): void {
    if (this.screen.hidden) return;
    this.debounce.pass(elapsed);
    const purse = client.profile.progress.coins;
    setText(find('#purse'), `You have ${coins(purse)}`);
    for (const { item: { price }, row, note, button } of this.rows) {
      const isDear = price > purse;
      row.classList.toggle('dear', isDear);
      setText(note, isDear ? `You need ${exact(price - purse)} more` : '');
      setAttribute(button, 'aria-disabled', isDear || this.isBusy);
    }
  }

  private async buy(client: Client, item: ShopItem): Promise<void> {
    if (this.isBusy) return;
    this.isBuying = true;
    this.debounce.begin();
    const result = await client.buy(item.id).finally(() => (this.isBuying = false));
    if (isRefusal(result)) this.tell(result.text || NO_ANSWER, 'warning');
    else this.tell(`Bought ${isolate(item.name)}`, 'good');
  }

  private tell(text: string, tone: Tone): void {
    if (this.screen.hidden) notify(text, tone);
    else this.lines.post(text, tone);
  }
}
