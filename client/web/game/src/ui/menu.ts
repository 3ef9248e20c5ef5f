/** The menu, and the screens that it leads to. The game goes on behind them. */
import type { Session } from '../join/session.js';
import type { Speaker } from '../speaker.js';
import { all, find, setShown, setText } from './dom.js';
import { GuestsScreen } from './guests.js';
import { InviteScreen } from './invite.js';
import { showScreen } from './screens.js';

function toggleFullScreen(): void {
  if (document.fullscreenElement) void document.exitFullscreen();
  else void document.documentElement.requestFullscreen();
}

export class Menu {
  constructor(session: Session, private readonly speaker: Speaker, respawn: () => void) {
    const invite = new InviteScreen();
    const guests = new GuestsScreen(session);
    const actions: Record<string, () => void> = {
      resume: () => showScreen(),
      invite: () => invite.show(session.client?.room ?? ''),
      guests: () => guests.show(),
      sound: () => this.toggleSound(),
      fullScreen: toggleFullScreen,
      respawn: () => {
        showScreen();
        respawn();
      },
      leave: () => void session.quit(),
    };
    for (const [name, action] of Object.entries(actions))
      for (const button of all(`[data-menu=${name}]`)) button.addEventListener('click', action);
    setShown(find('[data-menu=fullScreen]'), document.fullscreenEnabled);
    this.showSound();
  }

  toggleSound(): void {
    this.speaker.toggle();
    this.showSound();
  }

  private showSound(): void {
    for (const button of all('[data-menu=sound]'))
      setText(button, this.speaker.isMuted ? 'Sound: off' : 'Sound: on');
  }
}
