/** Your Speed, coins and eggs, and a badge for each special event that is running. */
import type { Label } from 'nestclient';

import { amount } from '../format.js';
import type { Frame, Part } from '../part.js';
import { find, make, setChildren, setText } from './dom.js';

export class Totals implements Part {
  private readonly speed = find('#speed');
  private readonly coins = find('#coins');
  private readonly income = find('#income');
  private readonly delivered = find('#delivered');
  private readonly badges = find('#badges');
  private specialEvents: readonly Label[] = [];

  update({ client: { profile: { progress }, specialEvents } }: Frame): void {
    const { coinsPerSecond } = progress;
    setText(this.speed, amount(progress.speed));
    setText(this.coins, amount(progress.coins));
    setText(this.income, coinsPerSecond > 0 ? `+${amount(coinsPerSecond)}/s` : 'coins');
    setText(this.delivered, amount(progress.eggsDelivered));
    if (specialEvents !== this.specialEvents)
      setChildren(this.badges, specialEvents.map(({ name }) => make('li', 'special', name)));
    this.specialEvents = specialEvents;
  }
}
