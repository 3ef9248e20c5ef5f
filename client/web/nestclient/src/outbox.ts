// What the page has yet to be told: events, answers, and the state that they have changed.
import type { GameState } from './api.js';
import type { Core } from './core.js';
import type { Report } from './messages.js';
import type { EventKind, NestEvent, OrderResult } from './types.js';

/** While the page takes none, events wait up to this many. Then the room's news is dropped. */
const EVENTS_MAX = 8192;
const PERSONAL: EventKind[] = [
  'joined', 'linked', 'reconnecting', 'closed', 'confirmed', 'gift', 'grant', 'renamed', 'notice',
  'party', 'mods',
];

/** Each part of the state, and the events that change it. 'joined' changes them all. */
const PARTS: [EventKind[], (core: Core) => Partial<GameState>][] = [
  [[], (core) => ({ ...core.world(), ...core.identity() })],
  [['rules'], (core) => ({ rules: core.rules() })],
  [['player', 'attribute', 'chase', 'renamed', 'mods'], (core) => ({ players: core.players() })],
  [['base', 'player'], (core) => ({ bases: core.bases() })],
  [['party'], (core) => ({ party: core.party() })],
  [['mods'], (core) => ({ mods: core.mods() })],
  [['egg'], (core) => ({ eggs: core.eggs() })],
  [['trap'], (core) => ({ traps: core.traps() })],
  [['chassis'], (core) => ({ chassis: core.chassis() })],
  [['special'], (core) => ({ specialEvents: core.specialEvents() })],
  [['nextReset'], (core) => ({ nextResetTick: core.nextResetTick() })],
  [
    ['confirmed', 'gift', 'grant', 'order', 'progress', 'renamed'],
    (core) => ({ profile: core.profile() }),
  ],
  [['leaderboard'], (core) => ({ leaderboard: core.leaderboard() })],
];

export class Outbox {
  private events: NestEvent[] = [];
  private readonly answers: Report['answers'] = [];
  private readonly kinds = new Set<EventKind>();

  constructor(private readonly core: Core) {}

  get isEmpty(): boolean {
    return this.events.length === 0 && this.answers.length === 0;
  }

  add(event: NestEvent): void {
    if (this.events.length === EVENTS_MAX) {
      const personal = this.events.filter(({ kind }) => PERSONAL.includes(kind));
      this.events = personal.slice(-EVENTS_MAX / 2);
    }
    this.events.push(event);
    this.kinds.add(event.kind);
  }

  answer(id: number, result: OrderResult): void {
    this.answers.push([id, result]);
  }

  take(unixMs: number): Report {
    const { core, kinds } = this;
    const state = { status: core.status(), unixMs };
    for (const [causes, read] of PARTS)
      if (kinds.has('joined') || causes.some((kind) => kinds.has(kind)))
        Object.assign(state, read(core));
    if (kinds.has('closed')) Object.assign(state, core.identity()); // for a key that was refused
    const [events, answers] = [this.events.splice(0), this.answers.splice(0)];
    const report: Report = { type: 'report', state, events, answers };
    if (kinds.has('joined') || kinds.has('mods') || kinds.has('result'))
      report.toolsReadyMs = core.toolsReadyMs();
    kinds.clear();
    return report;
  }
}
