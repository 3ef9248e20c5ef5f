/** Turns the keyboard, the mouse, fingers and gamepads into commands and directions. */
import { length, type Vector, ZERO } from '../geometry.js';
import { all, onPress } from '../ui/dom.js';
import { type Button, type Command, commandOf, isCommand, isDirection } from './bindings.js';
import { asButton, readGamepads } from './gamepad.js';
import type { Hints } from './hints.js';
import { Stick } from './stick.js';

/** What has the player's attention: the room, a panel over it, or a screen in place of it. */
export type Layer = 'field' | 'panel' | 'screen';

export interface Listener {
  layer(): Layer;
  hasBelt(): boolean;
  /** `control` tells apart the keys of a command that has many. */
  press(command: Command, control?: string): void;
  /** Something that is held or tilted has changed. */
  change(): void;
}

/** On a screen the browser knows best what most keys do: the player may be typing. */
function isForScreen(command: Command, target: EventTarget | null): boolean {
  const isTyping = target instanceof HTMLInputElement && target.type === 'text';
  if (command === 'left' || command === 'right') return !isTyping;
  return command === 'back' || isDirection(command);
}

export class Devices {
  /** The mouse pointer, if that is what aims. */
  pointer: Vector | undefined;

  /** What each key, button or finger that is down meant when it went down. */
  private readonly held = new Map<string, Command | undefined>();
  private readonly stick: Stick;
  private pad = readGamepads();
  private flick: Button | undefined;

  constructor(room: HTMLElement, private readonly hints: Hints, private readonly to: Listener) {
    this.stick = new Stick(room, () => to.change());
    this.watchKeys();
    this.watchMouse(room);
    this.watchButtons();
    // Nothing tells a page of a key that is let go elsewhere.
    addEventListener('blur', () => {
      this.held.clear();
      this.stick.release();
    });
  }

  isHeld(command: Command): boolean {
    return [...this.held.values()].includes(command);
  }

  /** On the screen, and of length 0 to 1 or more. */
  get walk(): Vector {
    if (this.to.layer() === 'screen') return ZERO;
    const x = Number(this.isHeld('walkRight')) - Number(this.isHeld('walkLeft'));
    const y = Number(this.isHeld('walkDown')) - Number(this.isHeld('walkUp'));
    return [{ x, y }, this.stick.tilt, this.pad.left].find((way) => length(way) > 0) ?? ZERO;
  }

  get aim(): Vector {
    return this.pad.right;
  }

  /** Call on each animation frame, in menus too. */
  pollGamepads(): void {
    const [before, now] = [this.pad, (this.pad = readGamepads())];
    const pressed = now.down.filter((button) => !before.down.includes(button));
    const flick = this.to.layer() === 'screen' ? asButton(now.left) : undefined;
    if (pressed.length > 0 || length(now.left) + length(now.right) > 0.5) {
      this.hints.use('gamepad');
      this.pointer = undefined;
    }
    for (const button of before.down) if (!now.down.includes(button)) this.up(button);
    for (const button of pressed) this.down(button, this.meaningOf(button));
    if (flick && flick !== this.flick) this.down('flick', this.meaningOf(flick));
    this.flick = flick;
  }

  private meaningOf(control: string): Command | undefined {
    return commandOf(control, this.to.layer() !== 'field', this.to.hasBelt());
  }

  private down(control: string, command: Command | undefined): void {
    this.held.set(control, command);
    if (command) this.to.press(command, control);
    this.to.change();
  }

  private up(control: string): void {
    if (this.held.delete(control)) this.to.change();
  }

  private watchKeys(): void {
    addEventListener('keydown', (event) => {
      const command = this.meaningOf(event.code);
      if (!command || event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
      if (this.to.layer() === 'screen' && !isForScreen(command, event.target)) return;
      event.preventDefault();
      this.hints.use('keyboard');
      if (!event.shiftKey) this.hints.learn(event.code, event.key);
      if (command === 'bat') this.pointer = undefined;
      if (!event.repeat || isDirection(command) || command.startsWith('walk'))
        this.down(event.code, command);
    });
    addEventListener('keyup', ({ code }) => this.up(code));
  }

  private watchMouse(room: HTMLElement): void {
    const point = ({ pointerType, clientX, clientY }: PointerEvent): void => {
      this.hints.use(pointerType === 'mouse' ? 'keyboard' : 'touch');
      this.pointer = pointerType === 'mouse' ? { x: clientX, y: clientY } : undefined;
    };
    addEventListener('pointermove', point);
    addEventListener('pointerdown', point, { capture: true });
    room.addEventListener('contextmenu', (event) => event.preventDefault());
    // A finger's tap would end in a click that nobody made.
    room.addEventListener('touchstart', (event) => event.preventDefault(), { passive: false });
    room.addEventListener('mousedown', ({ button }) => {
      if (this.to.layer() !== 'field') return;
      if (button === 0) this.to.press('bat');
      if (button === 2) this.to.press('trap');
    });
  }

  private watchButtons(): void {
    for (const button of all('[data-command]')) {
      const { command } = button.dataset;
      if (!isCommand(command)) continue;
      onPress(button, (pointerId) => {
        if (pointerId === undefined) this.to.press(command);
        else this.down(`pointer ${pointerId}`, command);
      });
    }
    for (const ending of ['pointerup', 'pointercancel'] as const)
      addEventListener(ending, ({ pointerId }) => this.up(`pointer ${pointerId}`));
  }
}
