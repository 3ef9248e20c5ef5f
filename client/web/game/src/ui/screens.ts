/** The screens that take the place of play, such as the menu. One shows at a time. */
import { type Command, isDirection } from '../input/bindings.js';
import { all, find, neighbour, setShown } from './dom.js';

export type ScreenName =
  | 'start' | 'status' | 'menu' | 'invite' | 'guests' | 'chat' | 'players' | 'visit' | 'collection'
  | 'shop' | 'kit';

export function openScreen(): HTMLElement | undefined {
  return all('.screen:not([hidden])')[0];
}

function controlsOf(screen: HTMLElement): HTMLElement[] {
  return all('button, input, .item, .stat', screen).filter((control) => control.offsetParent);
}

/** With no name, returns to play. */
export function showScreen(name?: ScreenName): void {
  for (const screen of all('.screen')) setShown(screen, screen.id === name);
  find('#hud').inert = name !== undefined;
  const screen = openScreen();
  // A text field is never first, as that would put a phone's keyboard over the screen.
  const first = screen && controlsOf(screen).find((each) => each.matches('.primary'));
  (first ?? screen)?.focus({ preventScroll: true });
}

/** For a screen that mods fill: with nothing in it, it closes, and no button leads to it. */
export function offerScreen(name: ScreenName, hasContents: boolean): void {
  for (const button of all(`.to-${name}`)) setShown(button, hasContents);
  if (!hasContents && openScreen()?.id === name) showScreen();
}

/** For a gamepad, the arrows and Escape. The browser sees to the other keys. */
export function pressOnScreen(screen: HTMLElement, command: Command): void {
  const controls = controlsOf(screen);
  const focused = controls.find((control) => control === document.activeElement);
  if (command === 'back' || command === 'menu') all('.back', screen)[0]?.click();
  else if (command === 'use') focused?.click();
  else if (isDirection(command))
    (focused ? neighbour(focused, controls, command) : controls[0])?.focus();
}
