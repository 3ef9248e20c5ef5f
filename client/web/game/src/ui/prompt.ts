/** The card that offers an egg, on whichever side of it hides nothing that matters. */
import type { Egg } from 'nestclient';

import { RARITIES } from '../art/eggs.js';
import { weight } from '../format.js';
import { clamp, grow, overlaps, type Rect } from '../geometry.js';
import { petOf } from '../lookup.js';
import type { Frame, Part } from '../part.js';
import { outline, threats } from '../world/figures.js';
import { all, find, moveTo, setFill, setShown, setText } from './dom.js';

/** Round a threat, for its name. */
const THREAT_MARGIN_PIXELS = 20;
const GAP_STUDS = 8;

export class Prompt implements Part {
  private readonly card = find('#prompt');

  update(frame: Frame): void {
    const { client: { map }, view: { prompt: egg, holdProgress } } = frame;
    setShown(this.card, egg !== null);
    if (!egg) return;
    const { name, rarity } = petOf(map, egg);
    setText(find('#prompt-name'), name);
    setText(find('#prompt-rarity'), `${RARITIES[rarity].word}, ${weight(egg.weightGrams)}`);
    setText(find('#prompt-mark'), map.marks[egg.mark - 1]?.name ?? '');
    this.card.style.setProperty('--rarity', RARITIES[rarity].colour);
    setFill(this.card, holdProgress);
    moveTo(this.card, this.choosePlace(frame, egg));
  }

  private choosePlace(frame: Frame, egg: Egg): Rect {
    const { camera, view } = frame;
    const { offsetWidth: width, offsetHeight: height } = this.card;
    const [foot, gap] = [camera.spot(egg.position), GAP_STUDS * camera.zoom];
    const card = (x: number, y: number): Rect => ({
      x: clamp(x, 8, camera.screen.width - width - 8),
      y: clamp(y, 8, camera.screen.height - height - 8),
      width,
      height,
    });
    const above = card(foot.x - width / 2, foot.y - gap - height);
    const sides = [
      above,
      card(above.x, foot.y + gap * 0.6),
      card(foot.x - gap - width, foot.y - height / 2),
      card(foot.x + gap, foot.y - height / 2),
      card(foot.x - gap - width, foot.y + gap),
      card(foot.x + gap, foot.y + gap),
      card(above.x, foot.y + gap * 2),
    ];
    const inTheWay = [
      outline(frame, view.me),
      ...threats(frame).map((threat) => grow(threat, THREAT_MARGIN_PIXELS)),
      ...all('#top, #banner, #announcements').map((element) => element.getBoundingClientRect()),
    ];
    return sides.find((side) => !inTheWay.some((rect) => overlaps(rect, side))) ?? above;
  }
}
