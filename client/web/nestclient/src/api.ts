// The client, as a game sees it. browser.ts and node.ts add `connect`, `preload` and `makeSecret`.
import type {
  Action, Base, Chassis, Egg, EventKind, Input, Label, Leader, Mods, NestEvent, OrderResult,
  Party, Player, Profile, Result, Rules, Status, Trap, View, WorldMap,
} from './types.js';

export { NestError } from './errors.js';
export type * from './types.js';

/** All that is known of the game, as plain data. A part is replaced when it changes. */
export interface GameState {
  readonly status: Status;
  /** You. It may differ after each 'joined' event, as may the room, the rules and the map. */
  readonly entity: number;
  /** The name that friends give to join you. */
  readonly room: string;
  /** Tells this room from any other, of whatever name and on whatever server. */
  readonly roomInstance: string;
  readonly rules: Rules;
  readonly map: WorldMap;
  /** Everyone in the room, you too. */
  readonly players: readonly Player[];
  /** The players' bases, yours too. Each comes soon after its player's joining, or yours. */
  readonly bases: readonly Base[];
  /** Null if you are in none. You stay in it through lost links, drains and restarts. */
  readonly party: Party | null;
  /** The tools, shop items and attributes that the server's mods define. The lists may be empty. */
  readonly mods: Mods;
  /** One for each nest, in the map's order. */
  readonly eggs: readonly Egg[];
  readonly traps: readonly Trap[];
  readonly chassis: readonly Chassis[];
  /** Those of `map.specialEvents` that are running. */
  readonly specialEvents: readonly Label[];
  /** The tick at which the nests are next re-rolled. */
  readonly nextResetTick: number;
  readonly profile: Profile;
  /** The last one that came, best first. See `requestLeaderboard`. */
  readonly leaderboard: readonly Leader[];
  /** The server's wall clock, never ahead of it, to compare with `Item.readyUnixMs`. */
  readonly unixMs: number;
  /** 64 hex digits, or null with a token. Keep it: it is the one way back to a guest's profile. */
  readonly secret: string | null;
  /** 64 hex digits, or null on a plain connection. Keep it, to pin next time. */
  readonly serverKey: string | null;
}

/**
 * A player in a room. It comes back by itself when the link is lost, and follows a fleet's
 * redirects. Once it has closed its state can still be read, and `leave` does nothing; other
 * methods throw, or reject with, a NestError whose code is 'closed'.
 */
export interface Client extends GameState {
  /**
   * Listens for one kind of event, and returns a function that stops. Events come in a hidden tab
   * too. Listeners that are added straight after `await connect()` get the first 'joined'.
   */
  on<Kind extends EventKind>(kind: Kind, listener: (event: NestEvent<Kind>) => void): () => void;

  /** The same, for every kind. */
  onEvent(listener: (event: NestEvent) => void): () => void;

  /**
   * Calls `draw` with a fresh view on each animation frame, or 60 times a second in Node, and
   * returns a function that stops. It goes on while reconnecting. There are no frames in a hidden
   * tab, from each 'joined' until the first snapshot, or once closed.
   */
  onFrame(draw: (view: View) => void): () => void;

  /**
   * Sets what is sent on each tick from now on. Call it on each frame, and for the least latency
   * as soon as a key changes too. You stand still after half a second with neither this nor a
   * frame. You also stand while taking an egg, and move off on the very tick that the hold ends.
   */
  setInput(input: Input): void;

  /** Holds `view.prompt` until it is taken or refused. Meanwhile `view.me.flags.holding` is set. */
  takeEgg(egg: Egg): Promise<Result>;

  /** Does something with the next input. A refusal is a result, and no error. */
  act(action: Exclude<Action, 'takeEgg' | 'modTool'>): Promise<Result>;

  /** Uses one of `mods.tools`, by its id. If it is 'refused', the text has the mod's reason. */
  useTool(id: string): Promise<Result>;
  /** How long until that tool's cooldown is over. */
  toolSeconds(id: string): number;
  /**
   * Buys one of `mods.shopItems`, by its id, and one at a time: it is 'notSent' while another is
   * unanswered. No lost link makes you pay twice.
   */
  buy(id: string): Promise<OrderResult>;
  /**
   * For a mod that takes messages with that id; up to 512 bytes as JSON. It is 'done' once sent. A
   * refusal comes as a 'modMessage' event.
   */
  sendToMod(id: string, fields?: Record<string, boolean | number | string>): Promise<Result>;

  /** Puts an item, by its id, into a slot of your base. An egg starts to grow. */
  place(item: string, slot: number): Promise<OrderResult>;
  /** Moves a pet from its slot to the inventory. */
  stow(item: string): Promise<OrderResult>;
  hatch(item: string): Promise<OrderResult>;
  sell(item: string): Promise<OrderResult>;
  /** Raises the treadmill to its next level. */
  upgrade(): Promise<OrderResult>;
  /** Buys one more slot, for `profile.slotPrice`. */
  buySlot(): Promise<OrderResult>;

  /**
   * Sends one of `map.phrases`, by its id. It is 'done' once sent; a 'chat' event follows, with
   * what the room hears or with a refusal, unless you flood.
   */
  sayPhrase(id: string): Promise<Result>;
  /** The same, for one line of your own of 1 to `rules.chatMaxCharacters` characters. */
  say(text: string): Promise<Result>;
  /** You hear nothing more from that `Base.player`, on any visit. They are not told. */
  block(player: number): Promise<OrderResult>;
  unblock(player: number): Promise<OrderResult>;

  /** Whether you hold that one of `profile.entitlements` now. It works once closed too. */
  hasEntitlement(name: string): boolean;

  /** A 'leaderboard' event follows, at most once a second. Does nothing unless you are playing. */
  requestLeaderboard(): void;

  /** Replaces the token that the client joined with. In a fleet, do so before each one expires. */
  renewToken(token: string): Promise<void>;

  /** Leaves the room, and resolves once closed, which is within two seconds. */
  leave(): Promise<void>;

  /** Resolves with the last event, however the client ends. */
  readonly closed: Promise<NestEvent<'closed'>>;
}
