/** Keeps guardians and creatures in sight: whatever has the class "shy" fades over one. */
import { overlaps } from '../geometry.js';
import type { Frame, Part } from '../part.js';
import { threats } from '../world/figures.js';
import { all } from './dom.js';

export class SeeThrough implements Part {
  update(frame: Frame): void {
    const rects = threats(frame);
    const covers = (element: HTMLElement): boolean =>
      rects.some((rect) => overlaps(rect, element.getBoundingClientRect()));
    // Nothing harms a player with empty hands, so they may read a panel in peace.
    const mayStay = (element: HTMLElement): boolean =>
      element.matches('.panel') && !frame.view.me.egg;

    // All are measured before any is changed, so that the page is laid out only once.
    const shy = all('.shy');
    const faded = shy.filter((element) => !mayStay(element) && covers(element));
    for (const element of shy) element.classList.toggle('faded', faded.includes(element));
  }
}
