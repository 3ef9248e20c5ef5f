/** Which key and which gamepad button does what. Keys go by their place on the keyboard. */

/** A standard gamepad's buttons, in the order in which the browser lists them. */
export const BUTTONS = [
  'A', 'B', 'X', 'Y', 'LB', 'RB', 'LT', 'RT', 'Back', 'Start', 'L3', 'R3',
  'Up', 'Down', 'Left', 'Right',
] as const;

export type Button = (typeof BUTTONS)[number];

/** Hints name the first of each list. */
interface Binding {
  keys: string[];
  buttons: Button[];
}

/** These last while they are held. */
const HELD = {
  walkUp: { keys: ['KeyW', 'ArrowUp'], buttons: ['Up'] },
  walkLeft: { keys: ['KeyA', 'ArrowLeft'], buttons: ['Left'] },
  walkDown: { keys: ['KeyS', 'ArrowDown'], buttons: ['Down'] },
  walkRight: { keys: ['KeyD', 'ArrowRight'], buttons: ['Right'] },
  creep: { keys: ['ShiftLeft', 'ShiftRight'], buttons: [] },
  take: { keys: ['KeyE'], buttons: ['A'] },
} satisfies Record<string, Binding>;

const FIELD = {
  drop: { keys: ['KeyQ'], buttons: ['B'] },
  bat: { keys: ['Space'], buttons: ['RT', 'RB', 'X'] },
  trap: { keys: ['KeyF'], buttons: ['LT', 'LB', 'Y'] },
  respawn: { keys: ['Backspace'], buttons: ['L3'] },
  base: { keys: ['Tab'], buttons: ['Start'] },
  leaderboard: { keys: ['KeyL'], buttons: ['Back'] },
  chat: { keys: ['KeyT'], buttons: [] },
  players: { keys: ['KeyP'], buttons: [] },
  shop: { keys: ['KeyG'], buttons: [] },
  kit: { keys: ['KeyI'], buttons: [] },
  mute: { keys: ['KeyM'], buttons: [] },
  menu: { keys: ['Escape'], buttons: ['R3'] },
} satisfies Record<string, Binding>;

/** If mods have tools, these come before those above. The bat and the trap keep two buttons. */
const BELT = {
  toolByNumber: { keys: Array.from('1234567890', (digit) => `Digit${digit}`), buttons: [] },
  chosenTool: { keys: ['KeyR'], buttons: ['RB'] },
  nextTool: { keys: [], buttons: ['LB'] },
} satisfies Record<string, Binding>;

/** While a panel or a screen is open, these come before the others. */
const PANEL = {
  up: { keys: ['ArrowUp'], buttons: ['Up'] },
  left: { keys: ['ArrowLeft'], buttons: ['Left'] },
  down: { keys: ['ArrowDown'], buttons: ['Down'] },
  right: { keys: ['ArrowRight'], buttons: ['Right'] },
  use: { keys: ['Enter', 'NumpadEnter'], buttons: ['A'] },
  sell: { keys: ['KeyX'], buttons: ['X'] },
  upgrade: { keys: ['KeyU'], buttons: ['Y'] },
  buy: { keys: ['KeyB'], buttons: ['RB'] },
  collection: { keys: ['KeyC'], buttons: ['LB'] },
  back: { keys: ['Escape'], buttons: ['B'] },
} satisfies Record<string, Binding>;

export type Command = keyof (typeof HELD & typeof FIELD & typeof BELT & typeof PANEL);
export type Direction = 'up' | 'left' | 'down' | 'right';

export const BINDINGS: Record<Command, Binding> = { ...HELD, ...FIELD, ...BELT, ...PANEL };

export function isCommand(name: string | undefined): name is Command {
  return name !== undefined && name in BINDINGS;
}

export function isDirection(command: Command): command is Direction {
  return ['up', 'left', 'down', 'right'].includes(command);
}

/** What a key's code or a button's name means. */
export function commandOf(
  control: string, isInPanel: boolean, hasBelt: boolean,
): Command | undefined {
  const bindings = { ...(isInPanel && PANEL), ...(hasBelt && BELT), ...HELD, ...FIELD };
  return (Object.keys(bindings) as Command[]).find((command) => {
    const { keys, buttons } = BINDINGS[command];
    return [...keys, ...buttons].includes(control);
  });
}
