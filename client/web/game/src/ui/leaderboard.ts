/** The leaderboard. Where there is room for it, it shows by itself in the safe zone. */
import type { Client, NestEvent } from 'nestclient';

import { amount } from '../format.js';
import { type Frame, isSafe, type Part } from '../part.js';
import { find, make, setChildren, setShown } from './dom.js';

const LEADERS_SHOWN = 8;
const REFRESH_SECONDS = 5;

export class Leaderboard implements Part {
  private readonly card = find('#leaderboard');
  private readonly hasRoom = matchMedia('(min-width: 1000px) and (min-height: 560px)');
  private isFlipped = false;
  private dueSeconds = 0;

  toggle(): void {
    this.isFlipped = !this.isFlipped;
  }

  handle({ kind }: NestEvent, { leaderboard, profile }: Client): void {
    if (kind !== 'leaderboard') return;
    const rows = leaderboard.slice(0, LEADERS_SHOWN).map(({ player, name, speed }) =>
      make('li', player === profile.id ? 'you' : '', make('bdi', '', name),
        make('span', 'speed', amount(speed))));
    setChildren(find('#leaders'), rows);
  }

  update(frame: Frame): void {
    const isShown = (this.hasRoom.matches && isSafe(frame)) !== this.isFlipped;
    setShown(this.card, isShown);
    if (!isShown || frame.seconds < this.dueSeconds) return;
    this.dueSeconds = frame.seconds + REFRESH_SECONDS;
    frame.client.requestLeaderboard();
  }
}
