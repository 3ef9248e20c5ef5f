/** The round buttons: each is lit when it can be used, and fills up during a cooldown. */
import type { Guide } from '../guide.js';
import { isReady } from '../lookup.js';
import { type Frame, isSafe, type Part } from '../part.js';
import { find, setAttribute, setFill, setShown } from './dom.js';

export function showTool(button: HTMLElement, isUsable: boolean, fill: number): void {
  setAttribute(button, 'data-state', !isUsable ? 'off' : fill < 1 ? 'filling' : 'ready');
  setFill(button, fill);
}

export class Tools implements Part {
  private readonly take = find('#take');
  private readonly drop = find('#drop');
  private readonly bat = find('#bat');
  private readonly trap = find('#trap');
  private readonly base = find('#open-base');

  constructor(private readonly guide: Guide) {}

  update(frame: Frame): void {
    const { client, view } = frame;
    const { rules } = client;
    const carries = view.me.egg !== null;
    const canTrap = !isSafe(frame) && (carries || !rules.trapRequiresCarriedEgg)
      && (view.chaser !== null || !rules.trapRequiresChased);
    const recovered = (seconds: number, ticks: number): number =>
      1 - (seconds * rules.tickRate) / Math.max(1, ticks);
    const canSwing = !carries || rules.batUsableWhileCarrying;
    showTool(this.bat, canSwing, recovered(view.batSeconds, rules.batCooldownTicks));
    showTool(this.trap, canTrap, recovered(view.trapSeconds, rules.trapCooldownTicks));
    showTool(this.take, view.prompt !== null, view.holdProgress || 1);
    setShown(this.drop, carries);

    const hasNews = client.profile.items.some((item) => isReady(client, item));
    this.base.classList.toggle('beckons', hasNews || this.guide.step?.command !== undefined);
  }
}
