/** The screen that says that the game is joining, or why it has stopped. */
import { find, makeButton, setChildren, setText } from './dom.js';
import { showScreen } from './screens.js';

export interface Choice {
  label: string;
  choose: () => void;
  /** It is not what a stray key presses. */
  isRisky?: boolean;
}

function show(title: string, text: string, buttons: HTMLElement[], isWaiting: boolean): void {
  setText(find('#status-title'), title);
  setText(find('#status-text'), text);
  setChildren(find('#choices'), buttons);
  find('#status').classList.toggle('waiting', isWaiting);
  showScreen('status');
}

export function showWaiting(cancel: () => void): void {
  const button = makeButton('Cancel', cancel);
  button.classList.add('back');
  show('Joining…', '', [button], true);
}

export function showFailure(
  title: string, advice: string, remedy: Choice | undefined, goBack: () => void,
): void {
  const back = makeButton('Back', goBack);
  const cure = remedy && makeButton(remedy.label, remedy.choose);
  back.classList.add('back');
  (cure && !remedy.isRisky ? cure : back).classList.add('primary');
  show(title, advice, cure ? [cure, back] : [back], false);
}
