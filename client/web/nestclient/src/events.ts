// Gives the fields of a nest_event the names and types that they have for its kind.
import * as C from './header.js';
import type { EventDetails, NestEvent } from './types.js';

const ending = ({ change, number, text }: C.Event) => ({
  error: C.toErrorCode(change),
  goodbye: C.toGoodbye(number),
  text,
});

const itemIfAny = ({ item }: C.Event) => (item.id ? item : null);

function parseObject(json: string): Record<string, unknown> | null {
  try {
    return json.trimStart().startsWith('{') ? (JSON.parse(json) as Record<string, unknown>) : null;
  } catch {
    return null;
  }
}

// A kind that is added to the header does not compile until it has a row.
const DETAILS: { [Kind in C.EventKind]: (event: C.Event) => EventDetails[Kind] } = {
  joined: ({ entity, text, change }) => ({ entity, room: text, arrival: C.toArrival(change) }),
  reconnecting: ending,
  closed: ending,
  result: ({ result: { action, outcome, first, latencyMs }, text }) => ({
    action: C.toAction(action),
    outcome,
    first,
    latencyMs,
    text,
  }),
  order: (event) => ({
    order: C.toOrder(event.result.action),
    outcome: event.result.outcome,
    item: itemIfAny(event),
    text: event.text,
  }),
  confirmed: ({ item, number }) => ({ item, waitedMs: number }),
  gift: (event) => ({ gift: C.toGift(event.change), amount: event.number, item: itemIfAny(event) }),
  grant: ({ grant, text }) => ({
    ...grant,
    reason: text,
    entitlement: grant.entitlement.name ? grant.entitlement : null,
  }),
  linked: () => ({}),
  renamed: ({ entity, text }) => ({ entity, name: text }),
  notice: ({ text }) => ({ text }),
  progress: () => ({}),
  leaderboard: () => ({}),
  rules: () => ({}),
  party: () => ({}),
  base: ({ entity }) => ({ entity }),
  chat: ({ chat: { kind, ...parts }, entity, other, text }) => ({
    ...parts,
    chat: kind,
    entity,
    catcher: other,
    text,
  }),
  mods: () => ({}),
  tool: ({ entity, text }) => ({ entity, id: text }),
  modMessage: ({ text, modMessage: { json, refusal } }) => ({
    id: text,
    data: parseObject(json),
    refusal,
  }),

  player: ({ entity, change, text }) => ({ entity, change: C.toPlayerChange(change), name: text }),
  attribute: ({ entity, text, number }) => ({ entity, name: text, value: number }),
  egg: ({ egg, change }) => ({ egg, change: C.toEggChange(change) }),
  chase: ({ entity, other, change }) => ({
    thief: entity,
    guardian: other,
    change: C.toChaseChange(change),
  }),
  catch: ({ entity, other, text }) => ({ entity, catcher: other, catcherName: text }),
  swing: ({ entity, number }) => ({ entity, radians: (number * 2 * Math.PI) / 256 }),
  hit: ({ entity, other }) => ({ entity, target: other }),
  trap: ({ trap, other, change }) => ({ trap, victim: other, change: C.toTrapChange(change) }),
  enraged: ({ entity }) => ({ guardian: entity }),
  nextReset: ({ number }) => ({ resetTick: number }),
  chassis: ({ number, entity }) => ({ index: number, wearer: entity }),
  special: ({ number, change, text }) => ({ index: number, running: change !== 0, name: text }),
};

export function describeEvent(event: C.Event): NestEvent {
  const { kind, tick, initial } = event;
  return { kind, tick, initial, ...DETAILS[kind](event) } as NestEvent;
}
