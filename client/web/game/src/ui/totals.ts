/** Your Speed, coins and eggs, and a badge for each special event or boost that runs. */
import type { Client } from 'nestclient';

import { amount, duration, isolate, titled } from '../format.js';
import { secondsLeft } from '../lookup.js';
import type { Frame, Part } from '../part.js';
import { find, make, setChildren, setText } from './dom.js';

const BUILT_IN = ['double_earnings', 'double_growth'];
const MOST_ENTITLEMENTS = 4;

/** The server's own come first. What else you have for good is the studio's to show. */
function describeEntitlements(client: Client): string[] {
  const held = client.profile.entitlements.filter((it) => secondsLeft(client, it) > 0);
  const builtIn = held.filter(({ name }) => BUILT_IN.includes(name));
  const timed = held.filter((it) => !it.forGood && !builtIn.includes(it));
  return [...builtIn, ...timed].slice(0, MOST_ENTITLEMENTS).map((it) =>
    isolate(titled(it.name)) + (it.forGood ? '' : ` ${duration(secondsLeft(client, it))}`));
}

export class Totals implements Part {
  private readonly speed = find('#speed');
  private readonly coins = find('#coins');
  private readonly income = find('#income');
  private readonly delivered = find('#delivered');
  private readonly badges = find('#badges');
  private shownBadges = '';

  update({ client, view: { speedSeconds } }: Frame): void {
    const { progress } = client.profile;
    const { coinsPerSecond } = progress;
    setText(this.speed, amount(progress.speed));
    setText(this.coins, amount(progress.coins));
    setText(this.income, coinsPerSecond > 0 ? `+${amount(coinsPerSecond)}/s` : 'coins');
    setText(this.delivered, amount(progress.eggsDelivered));
    const badges = [
      ...(speedSeconds > 0 ? [['speed', `Speed changed ${duration(speedSeconds)}`] as const] : []),
      ...client.specialEvents.map(({ name }) => ['special', name] as const),
      ...describeEntitlements(client).map((text) => ['gold', text] as const),
    ];
    if (String(badges) !== this.shownBadges)
      setChildren(this.badges, badges.map(([tone, text]) => make('li', tone, text)));
    this.shownBadges = String(badges);
  }
}
