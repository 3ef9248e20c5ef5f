/** The banner: the one thing that matters most just now, such as a chase. */
import type { Goodbye, NestEvent } from 'nestclient';

import { isolate } from '../format.js';
import type { Guide } from '../guide.js';
import { petOf } from '../lookup.js';
import type { Frame, Part } from '../part.js';
import { find, setAttribute, setShown, setText } from './dom.js';

interface Alert {
  title: string;
  detail: string;
  /** style.css gives each its look. */
  mood?: 'alarm' | 'offline';
}

function interruption(why: Goodbye, graceSeconds: number): Alert {
  const mood = 'offline';
  if (why === 'shuttingDown')
    return { mood, title: 'The server is restarting', detail: 'You keep your place and any egg.' };
  if (why === 'draining' || why === 'elsewhere')
    return { mood, title: 'Moving to another server', detail: 'All that you own comes with you.' };
  const detail = `Reconnecting. Your character waits ${Math.round(graceSeconds)} seconds for you.`;
  return { mood, title: 'The connection was lost', detail };
}

function setback({ view }: Frame): Alert | undefined {
  const until = (title: string, what: string, seconds: number): Alert =>
    ({ title, detail: `${what} in ${seconds.toFixed(1)} s` });
  if (view.countdownSeconds > 0) {
    const detail = 'The server has restarted. Nothing moves until the count is over.';
    return { mood: 'alarm', title: 'Get ready!', detail };
  }
  if (view.me.flags.dead) return until('You died', 'Back in the safe zone', view.respawnSeconds);
  if (view.knockedSeconds > 0) return until('Knocked down', 'On your feet', view.knockedSeconds);
  if (view.stunnedSeconds > 0) return until('Stunned', 'Moving again', view.stunnedSeconds);
  return undefined;
}

function heist({ client: { map }, view: { me, chaser }, camera }: Frame): Alert | undefined {
  const studs = Math.max(0, Math.round(me.position.x - map.safeX));
  const rage = chaser?.flags.enraged ? '; bats and traps no longer work' : '';
  const detail = `${camera.isUpright ? '↓' : '←'} ${studs} studs to the safe zone${rage}`;
  if (chaser) return { mood: 'alarm', title: `RUN! ${isolate(chaser.name)} is after you`, detail };
  if (me.egg) return { title: `Bring ${isolate(petOf(map, me.egg).name)} home`, detail };
  return undefined;
}

export class Banner implements Part {
  private readonly hud = find('#hud');
  private readonly card = find('#banner');
  private readonly title = find('#banner-title');
  private readonly detail = find('#banner-detail');
  private readonly countdown = find('#countdown');
  private lostFor: Goodbye = 'none';

  constructor(private readonly guide: Guide) {}

  handle(event: NestEvent): void {
    if (event.kind === 'reconnecting') this.lostFor = event.goodbye;
  }

  update(frame: Frame): void {
    const { client, view } = frame;
    const alert: Alert | undefined = client.status.state === 'reconnecting'
      ? interruption(this.lostFor, client.rules.graceSeconds)
      : setback(frame) ?? heist(frame) ?? this.guide.step;
    setShown(this.card, alert !== undefined);
    setAttribute(this.hud, 'data-mood', alert?.mood ?? '');
    setText(this.title, alert?.title ?? '');
    setText(this.detail, alert?.detail ?? '');
    setShown(this.countdown, view.countdownSeconds > 0);
    setText(this.countdown, String(Math.ceil(view.countdownSeconds)));
  }
}
