// The package's data. Whatever is just as nestclient.h has it is generated, in header.ts.
//
// The ground is the XZ plane and Y is up. Units are studs and seconds unless a name says otherwise.
// An entity is a player, a guardian or a creature; entity 0 is nobody.
import type * as C from './header.js';

export type {
  Action, Activity, Arrival, Base, Biome, Box, ChaseChange, Chassis, ChatKind, Conflict, Creature,
  CreatureActivity, Egg, EggChange, EggState, Entitlement, ErrorCode, FigureKind, Flags, Gift,
  Goodbye, Guardian, Item, Label, Leader, ModAttribute, Mods, Nest, Obstacle, Order, Party, Pet,
  Phrase, Place, PlayerChange, Point, Profile, Progress, Rarity, Refusal, Rules, Self, ShopItem,
  Slot, State, Summary, Tool, Trap, TrapChange, WorldMap,
} from './header.js';

export interface Options {
  /** The server's web port: a ws://, wss://, http:// or https:// URL, such as the game's own. */
  address: string | URL;
  /** At most 96 bytes of UTF-8. Without one, the server picks a name. */
  name?: string | undefined;
  /** At most 32 bytes. Without one, any public room will do. */
  room?: string | undefined;
  /** In place of `room`: a friend's `client.party.code`, as typed. */
  party?: string | undefined;
  /**
   * In place of `room` and `party`: start a party of so many, from 2 to 16. Seats are held for them
   * for a while. A 'party' event brings its code.
   */
  partySize?: number | undefined;
  /** With `partySize`: only the party's code leads to its room. */
  privateRoom?: boolean | undefined;
  /** Ask for no bases, no chat and no `client.party`. Not with `partySize`. */
  unsocial?: boolean | undefined;
  /** A guest's `client.secret` from an earlier visit. With no secret or token you are new. */
  secret?: string | null | undefined;
  /**
   * From `makeSecret`, to take the place of `secret` and lock out anybody who has a copy of that.
   * Store both first, and pass both on every visit until `client.secret` equals this one.
   */
  nextSecret?: string | undefined;
  /** From the studio's account service, in place of a secret. At most 4,096 bytes. */
  token?: string | undefined;
  /**
   * The guest of `secret` becomes the account of `token`, and keeps everything. A 'linked' event
   * follows 'joined', or else `connect` rejects with a `conflict`.
   */
  link?: boolean | undefined;
  /**
   * With `link`: `conflict.guest.id`, if the player has chosen that profile. The two change
   * places, so `secret` then leads to what was the account's.
   */
  keep?: number | undefined;
  /**
   * `secret` has been sent with `link` before, so it may lead nowhere by now. If the server says
   * so, you join without it. Store this before you link, and clear it when you join as a guest.
   */
  maybeLinked?: boolean | undefined;
  /** `client.serverKey` from an earlier visit. Without it, the first key that is met is trusted. */
  serverKey?: string | null | undefined;
  /** No sealing, so secrets go in the clear. Not with `serverKey`. */
  plain?: boolean | undefined;
  /** A person is playing, so a restart that finds them with an egg ends in a countdown. */
  countdown?: boolean | undefined;
  /** Gives up connecting. It has no effect once `connect` has resolved. */
  signal?: AbortSignal | undefined;
}

/** What the player wants. Directions may have any length, and what is left out is 0. */
export interface Input {
  moveX?: number;
  moveZ?: number;
  /** The share of your walk speed, 0 to 1. It is 1 if left out. */
  throttle?: number;
  /** All zero: you look the way you face. */
  lookX?: number;
  lookY?: number;
  lookZ?: number;
}

export interface Status extends C.Status {
  /** The URL of the server that the client is playing on, or is trying, or last tried. */
  readonly address: string;
  /** How many redirects it has followed in all. */
  readonly redirects: number;
  /** Once closed as 'banned': the time that the ban had left, or Infinity. Otherwise 0. */
  readonly banSeconds: number;
  /** Once closed as 'accountHasProgress': the two profiles. Otherwise null. */
  readonly conflict: C.Conflict | null;
}

export interface Player extends C.Player {
  /** By name, such as "SAE_Chased", or the id of one of `mods.attributes`. A flag is 0 or 1. */
  readonly attributes: Readonly<Record<string, number>>;
}

/** Something that moves, where to draw it on this frame. */
export interface Figure extends Omit<C.Figure, 'activity'> {
  /** A guardian's or a creature's; null for a player. */
  readonly activity: C.Activity | C.CreatureActivity | null;
}

/**
 * All that moves, for one frame. You and whatever is after you are predicted; the rest glide a
 * little in the past. Add no smoothing: the server judges your swings and looks by what is drawn.
 */
export interface View extends Omit<C.View, 'figures' | 'chaser'> {
  /** When this frame is shown, on the clock of `performance.now()`. */
  readonly timeMs: number;
  /** You first. */
  readonly figures: readonly Figure[];
  readonly me: Figure;
  /** The guardian that is after you: one of `figures`, or null. */
  readonly chaser: Figure | null;
  /** Your body as predicted and as the server last told it, with no easing. Not for drawing. */
  readonly self: C.Self;
}

/** 'notSent': you were not playing, too many were unanswered, or the request made no sense. */
export type Outcome = C.Outcome | 'notSent';

/** How an action or an order ended. */
export interface Result {
  readonly outcome: Outcome;
  /** A refusal in words, fit to show to the player; otherwise empty. */
  readonly text: string;
}

export interface OrderResult extends Result {
  /** The item as it now is, if the order was done and named one. */
  readonly item: C.Item | null;
}

/**
 * What the studio has given you, or taken away if a number is below 0. Any coins, Speed or egg that
 * it gave have also come as a 'gift', so show only this.
 */
export interface Grant extends Omit<C.Grant, 'entitlement'> {
  /** One line of plain text, which may be empty. */
  readonly reason: string;
  /** As it now is. */
  readonly entitlement: C.Entitlement | null;
}

/** A line for the chat box, and its parts to translate it by. Those that do not apply are empty. */
export interface Chat extends Omit<C.Chat, 'kind'> {
  /** What kind of line it is. */
  readonly chat: C.ChatKind;
  /** The player who speaks, or is spoken of. */
  readonly entity: number;
  readonly catcher: number;
  /** The whole line, in English. Show it as text, never as HTML. */
  readonly text: string;
}

/** What a mod has sent, or else its refusal of your own message with that id. */
export interface ModMessage {
  readonly id: string;
  /** Null with a refusal, or if it is no JSON object. Check its fields before you use them. */
  readonly data: Readonly<Record<string, unknown>> | null;
  /** In words, fit to show to the player; otherwise empty. */
  readonly refusal: string;
}

interface Ending {
  readonly error: C.ErrorCode;
  /** The server's reason, if `error` is 'goodbye'. */
  readonly goodbye: C.Goodbye;
  /** Why, fit to show to the player. */
  readonly text: string;
}

/** What each kind of event carries. The client's state already includes it. */
export interface EventDetails {
  /** Build the scene. It comes again after a reconnection, a restart or a move in a fleet. */
  joined: { entity: number; room: string; arrival: C.Arrival };
  /** The link is lost, and the client is trying to come back. 'joined' or 'closed' follows. */
  reconnecting: Ending;
  /** Always the last. `error` is 'ok' after `leave`. */
  closed: Ending;
  /** An action's result. 'takeEgg' has two: 'holding', and then the one that ends the hold. */
  result: Result & { action: C.Action; first: boolean; latencyMs: number };
  order: OrderResult & { order: C.Order };
  /** An egg is safely yours. `waitedMs` is the time since its delivery. */
  confirmed: { item: C.Item; waitedMs: number };
  /** You have been given `amount` coins or Speed, or an egg as `item`. */
  gift: { gift: C.Gift; amount: number; item: C.Item | null };
  /** A purchase, a correction or a refund, to show to the player. */
  grant: Grant;
  /** `Options.link` is done. Connect with the token alone from now on. */
  linked: object;
  /** An operator has renamed a player, who may be you. */
  renamed: { entity: number; name: string };
  /** An operator's or a mod's words for the player: one line of plain text. */
  notice: { text: string };
  /** `client.profile` has changed by itself, as when pets earn. */
  progress: object;
  /** `client.leaderboard` has come. */
  leaderboard: object;
  /** The operator has changed `client.rules`. */
  rules: object;
  /** `client.party` is new or has changed. */
  party: object;
  /** That player's base, in `client.bases`, is new or has changed. */
  base: { entity: number };
  chat: Chat;
  /** `client.mods` has changed since 'joined'. */
  mods: object;
  /** That player has used one of `mods.tools`. */
  tool: { entity: number; id: string };
  modMessage: ModMessage;

  player: { entity: number; change: C.PlayerChange; name: string };
  attribute: { entity: number; name: string; value: number };
  egg: { egg: C.Egg; change: C.EggChange };
  chase: { thief: number; guardian: number; change: C.ChaseChange };
  catch: { entity: number; catcher: number; catcherName: string };
  /** `radians` go from +X towards +Z. */
  swing: { entity: number; radians: number };
  hit: { entity: number; target: number };
  /** `victim` is 0 unless it fired. */
  trap: { trap: C.Trap; victim: number; change: C.TrapChange };
  enraged: { guardian: number };
  nextReset: { resetTick: number };
  /** `index` is a place in `client.chassis`; `wearer` is a creature, or 0. */
  chassis: { index: number; wearer: number };
  /** `index` is a place in `map.specialEvents`. */
  special: { index: number; running: boolean; name: string };
}

export type EventKind = keyof EventDetails;

/** Any event, or with `Kind` one kind of them. */
export type NestEvent<Kind extends EventKind = EventKind> = {
  [K in Kind]: Readonly<EventDetails[K]> & {
    readonly kind: K;
    readonly tick: number;
    /** No news, so play no effect: these follow 'joined' and tell the room as it then stood. */
    readonly initial: boolean;
  };
}[Kind];
