/**
 * Puts the game together.
 *
 *   join/    getting into a room, as a guest who is remembered
 *   input/   keys, the mouse, fingers and gamepads
 *   world/   the room, on a canvas
 *   art/     what each thing looks like
 *   ui/      the HUD and the screens, which are the elements of index.html
 */
import { type Client, preload } from 'nestclient';

import { Brush } from './art/brush.js';
import { type Rect, ZERO } from './geometry.js';
import { Guide } from './guide.js';
import type { Command } from './input/bindings.js';
import { Controls } from './input/controls.js';
import { Devices } from './input/devices.js';
import { Hints } from './input/hints.js';
import { Session } from './join/session.js';
import type { Part } from './part.js';
import { Soundtrack } from './soundtrack.js';
import { Speaker } from './speaker.js';
import { Banner } from './ui/banner.js';
import { Base } from './ui/base.js';
import { Belt } from './ui/belt.js';
import { Bubbles } from './ui/bubbles.js';
import { Chat } from './ui/chat.js';
import { showCollection } from './ui/collection.js';
import { find, setShown } from './ui/dom.js';
import { Grants } from './ui/grants.js';
import { InviteScreen } from './ui/invite.js';
import { Kit } from './ui/kit.js';
import { Leaderboard } from './ui/leaderboard.js';
import { Menu } from './ui/menu.js';
import { Messages, notify } from './ui/messages.js';
import { Minimap } from './ui/minimap.js';
import { Players } from './ui/players.js';
import { Prompt } from './ui/prompt.js';
import { openScreen, pressOnScreen, showScreen } from './ui/screens.js';
import { SeeThrough } from './ui/see-through.js';
import { Shop } from './ui/shop.js';
import { StartScreen } from './ui/start.js';
import { Stats } from './ui/stats.js';
import { Tools } from './ui/tools.js';
import { Totals } from './ui/totals.js';
import { Camera } from './world/camera.js';
import { Effects } from './world/effects.js';
import { Scene } from './world/scene.js';
import { drawTitle } from './world/title.js';

preload();

const canvas = find('#world', HTMLCanvasElement);
const hud = find('#hud');
const wantsStillness = matchMedia('(prefers-reduced-motion: reduce)');
const brush = new Brush(canvas, { alpha: false });
const speaker = new Speaker();
const hints = new Hints();
const guide = new Guide(hints);
const effects = new Effects();
const base = new Base(guide);
const leaderboard = new Leaderboard();
const chat = new Chat();
const players = new Players();
const belt = new Belt(hints);
const kit = new Kit(belt);
const shop = new Shop();
const devices = new Devices(canvas, hints, {
  layer: () => (openScreen() ? 'screen' : base.isOpen ? 'panel' : 'field'),
  hasBelt: () => !belt.isEmpty,
  press,
  change: () => controls.steer(),
});
const controls: Controls = new Controls(devices, (entity, radians) => {
  effects.swing(entity, radians);
  speaker.play('swing');
});
const session: Session = new Session({ play, showStart: () => start.show() });
const start = new StartScreen((visit) => void session.join(visit));
const invite = new InviteScreen(session, start);
const menu = new Menu(session, speaker, {
  invite: () => invite.show(),
  chat: openChat,
  players: () => players.open(),
  collection: openCollection,
  shop: () => shop.open(),
  kit: () => kit.open(),
  respawn: () => {
    showScreen();
    controls.act('reset');
  },
});

/** In the order in which they run. SeeThrough measures the page, so it precedes what changes it. */
const parts: Part[] = [
  controls,
  guide,
  effects,
  new Scene(brush, effects, controls, guide),
  new SeeThrough(base),
  new Prompt(),
  new Banner(guide),
  new Minimap(),
  new Totals(),
  new Stats(),
  new Tools(guide),
  belt,
  kit,
  shop,
  new Messages(),
  new Grants(),
  new Bubbles(),
  chat,
  players,
  invite,
  leaderboard,
  base,
  new Soundtrack(speaker),
];

const commands: Partial<Record<Command, (control: string) => void>> = {
  bat: () => controls.swing(),
  trap: () => controls.act('trap'),
  toolByNumber: (key) => belt.useByKey(key),
  chosenTool: () => belt.useChosen(),
  nextTool: () => belt.chooseNext(),
  drop: () => controls.act('dropEgg'),
  respawn: () => controls.act('reset'),
  base: () => base.toggle(),
  leaderboard: () => leaderboard.toggle(),
  chat: openChat,
  players: () => players.open(),
  collection: openCollection,
  shop: () => shop.open(),
  kit: () => kit.open(),
  menu: () => showScreen('menu'),
  mute: () => {
    menu.toggleSound();
    notify(speaker.isMuted ? 'Sound is off' : 'Sound is on');
  },
};

function openChat(): void {
  chat.open(hints.device);
}

function openCollection(): void {
  if (session.client) showCollection(session.client);
}

function press(command: Command, control = ''): void {
  const screen = openScreen();
  if (screen) pressOnScreen(screen, command);
  else if (command in commands) commands[command]?.(control);
  else if (base.isOpen) base.press(command);
}

function viewport(): Rect {
  return { ...ZERO, width: canvas.clientWidth || 1, height: canvas.clientHeight || 1 };
}

function play(client: Client): void {
  const camera = new Camera();
  let lastSeconds = performance.now() / 1000;
  client.onEvent((event) => {
    if (!event.initial) for (const part of parts) part.handle?.(event, client);
  });
  client.onFrame((view) => {
    if (client !== session.client) return; // it is leaving
    const seconds = view.timeMs / 1000;
    const frame = { client, view, camera, seconds, elapsed: Math.max(0, seconds - lastSeconds) };
    lastSeconds = seconds;
    setShown(hud, true);
    camera.follow(view, client.map.bounds, viewport(), frame.elapsed);
    for (const part of parts) part.update?.(frame);
  });
}

/** What goes on with or without a room. */
function idle(timeMs: number): void {
  requestAnimationFrame(idle);
  devices.pollGamepads();
  if (session.client) return;
  setShown(hud, false);
  const { width, height } = viewport();
  brush.begin(width, height, wantsStillness.matches ? 0 : timeMs / 1000);
  drawTitle(brush, find('#stage').getBoundingClientRect());
}

find('#collection .back').addEventListener('click', () => showScreen());
// A link that differs only in its party would not load the page by itself.
addEventListener('hashchange', () => location.reload());
session.begin();
requestAnimationFrame(idle);
