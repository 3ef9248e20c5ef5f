/** The start screen: a name, a room, and Play. */
import { currentGuest } from '../join/guests.js';
import { invitedRoom } from '../join/invitation.js';
import type { Visit } from '../join/session.js';
import { local } from '../storage.js';
import { find, setShown } from './dom.js';
import { showScreen } from './screens.js';

export class StartScreen {
  private readonly name = find('#name', HTMLInputElement);
  private readonly room = find('#room', HTMLInputElement);

  constructor(join: (visit: Visit) => void) {
    this.room.value = invitedRoom();
    setShown(find('#invited'), invitedRoom() !== '');
    find('#start form').addEventListener('submit', (event) => {
      event.preventDefault();
      // The guest is read only now, as another tab may have made one meanwhile.
      const identity = currentGuest() ?? {};
      join({ identity, name: this.name.value.trim(), room: this.room.value.trim() });
    });
  }

  show(): void {
    this.name.value = currentGuest()?.name ?? this.name.value;
    setShown(find('#no-storage'), !local.isWorking);
    showScreen('start');
  }
}
