/**
 * The guests that this browser knows. Each is stored under a key of its own, so neither an import
 * nor two tabs that write at once can lose one.
 */
import { local, session } from '../storage.js';

/** How to log in. The secret goes only to a server that proves the key. */
export interface Identity {
  secret?: string | undefined;
  serverKey?: string | undefined;
  /** To take the place of `secret`. It is sent on every visit until the server has agreed. */
  nextSecret?: string | undefined;
}

export interface Guest extends Identity {
  secret: string;
  serverKey: string;
  name: string;
  playedUnixMs: number;
}

const PREFIX = 'guest:';

function isGuest(value: unknown): value is Guest {
  const { secret, serverKey, name, playedUnixMs } = Object(value) as Record<string, unknown>;
  return [secret, serverKey, name].every((text) => typeof text === 'string')
    && typeof playedUnixMs === 'number';
}

export function findGuest(secret: string | null | undefined): Guest | undefined {
  try {
    const value: unknown = JSON.parse(local.get(PREFIX + String(secret)) ?? 'null');
    return isGuest(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The last to play comes first. */
export function allGuests(): Guest[] {
  return local
    .keys()
    .filter((key) => key.startsWith(PREFIX))
    .flatMap((key) => findGuest(key.slice(PREFIX.length)) ?? [])
    .sort((a, b) => b.playedUnixMs - a.playedUnixMs);
}

/** Whoever played last in this tab, or else in any. */
export function currentGuest(): Guest | undefined {
  return findGuest(session.get('guest')) ?? allGuests()[0];
}

/** Makes it the current one. */
export function keepGuest(guest: Guest): void {
  local.set(PREFIX + guest.secret, JSON.stringify(guest));
  session.set('guest', guest.secret);
}

/** Only for a secret that the server has replaced. */
export function forgetSecret(secret: string): void {
  local.set(PREFIX + secret, null);
}

/** For another device. It has the server's key, so that device sends the secret to no other. */
export function codeOf({ serverKey, secret }: Guest): string {
  return `${secret}-${serverKey}`;
}

/** Takes a code, or a bare secret such as an operator gives. A paste may bring spaces with it. */
export function parseCode(text: string): Identity | undefined {
  const code = text.replace(/\s/g, '').toLowerCase();
  const [, secret, serverKey] = /^([0-9a-f]{64})(?:-([0-9a-f]{64}))?$/.exec(code) ?? [];
  return secret ? { secret, serverKey: serverKey ?? currentGuest()?.serverKey } : undefined;
}
