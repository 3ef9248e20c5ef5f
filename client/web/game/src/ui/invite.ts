/** The screen with the link that puts a friend in your room. */
import { linkTo } from '../join/invitation.js';
import { copyOnClick } from './clipboard.js';
import { find, setShown } from './dom.js';
import { showScreen } from './screens.js';

export class InviteScreen {
  private readonly link = find('#link', HTMLInputElement);

  constructor() {
    const share = find('#share');
    copyOnClick(find('#copy-link'), this.link);
    setShown(share, 'share' in navigator);
    share.addEventListener('click', () => {
      // It rejects when the player changes their mind.
      navigator.share({ title: document.title, url: this.link.value }).catch(() => undefined);
    });
    find('#invite .back').addEventListener('click', () => showScreen());
  }

  show(room: string): void {
    this.link.value = linkTo(room);
    setShown(find('#local-link'), /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname));
    showScreen('invite');
  }
}
