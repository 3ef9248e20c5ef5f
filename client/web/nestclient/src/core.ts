// A nest_client with plain values in and out. It has no clock and no loop of its own.
import { NestError } from './errors.js';
import * as C from './header.js';
import { fromHex } from './heap.js';
import type { Library } from './library.js';
import type { JoinOptions } from './messages.js';
import type { Figure, Input, Player, Status, View } from './types.js';

const SWITCHES = ['plain', 'countdown', 'link', 'maybeLinked', 'privateRoom', 'unsocial'] as const;

function describeFigure(figure: C.Figure): Figure {
  const toActivity = { guardian: C.toActivity, creature: C.toCreatureActivity, player: () => null };
  return { ...figure, activity: toActivity[figure.kind](figure.activity) };
}

export class Core {
  private readonly c;
  private readonly heap;
  private readonly socket: number;
  private readonly client: number;
  private nowMs: bigint;
  /** Those of the present room, as the library has no call that lists them. */
  private readonly attributeNames = new Set<string>();
  private modAttributes: string[] = [];

  constructor(
    private readonly library: Library,
    options: JoinOptions,
    nowMs: number,
  ) {
    ({ c: this.c, heap: this.heap } = library);
    this.nowMs = BigInt(Math.floor(nowMs));
    this.socket = this.c.web_socket_create();
    if (this.socket === 0) this.check(C.ErrorCode.noMemory);
    const out = library.borrow(Uint32Array.BYTES_PER_ELEMENT);
    const passed = this.passOptions(options);
    const fault = this.heap.text(this.c.nest_check_options(passed));
    if (fault) throw new NestError('badArgument', fault);
    this.check(this.c.nest_client_connect(this.socket, passed, this.nowMs, out));
    this.client = this.heap.u32(out);
    if (options.nextSecret !== undefined)
      this.check(this.c.nest_client_replace_secret(this.client, this.passHex(options.nextSecret)));
  }

  private check(error: number): void {
    if (error !== C.ErrorCode.ok)
      throw new NestError(C.toErrorCode(error), this.heap.text(this.c.nest_error_text(error)));
  }

  private passHex(digits: string | undefined): number {
    return digits === undefined ? 0 : this.library.pass(fromHex(digits));
  }

  private passOptions(options: JoinOptions): number {
    const { size, at } = C.OptionsLayout;
    const start = this.library.borrow(size);
    const point = (field: number, to: number) => this.heap.data.setUint32(start + field, to, true);
    for (const field of ['address', 'name', 'room', 'token', 'party'] as const)
      point(at[field], this.library.pass(options[field]));
    for (const field of ['secret', 'serverKey'] as const)
      point(at[field], this.passHex(options[field] ?? undefined));
    for (const field of SWITCHES)
      this.heap.data.setUint8(start + at[field], options[field] ? 1 : 0);
    this.heap.data.setUint32(start + at.partySize, options.partySize ?? 0, true);
    this.heap.data.setBigUint64(start + at.keep, BigInt(options.keep ?? 0), true);
    return start;
  }

  // ---- Each step

  /** Reads what has arrived. `nowMs` is the time for every call until the next of these. */
  receive(nowMs: number): void {
    this.library.release();
    this.nowMs = BigInt(Math.floor(nowMs));
    this.c.nest_socket_receive(this.socket, this.nowMs);
  }

  nextEvent(): C.Event | null {
    const event = this.library.filled(C.Event, (at) =>
      this.c.nest_client_next_event(this.client, at),
    );
    if (event?.kind === 'joined') this.attributeNames.clear();
    if (event?.kind === 'attribute') this.attributeNames.add(event.text);
    if (event?.kind === 'joined' || event?.kind === 'mods') this.renewModAttributes();
    return event;
  }

  /** A mod's attribute has no event until it is set, nor when its mod has gone. */
  private renewModAttributes(): void {
    for (const id of this.modAttributes) this.attributeNames.delete(id);
    this.modAttributes = this.mods().attributes.map(({ id }) => id);
    for (const id of this.modAttributes) this.attributeNames.add(id);
  }

  sendDueInputs(input: Input): void {
    const { size, at } = C.InputLayout;
    const start = this.library.borrow(size);
    for (const field of Object.keys(at) as (keyof typeof at)[]) {
      const usual = field === 'throttle' ? 1 : 0;
      this.heap.data.setFloat64(start + at[field], input[field] ?? usual, true);
    }
    this.c.nest_client_send_due_inputs(this.client, start, this.nowMs);
  }

  flush(): void {
    this.c.nest_socket_flush(this.socket, this.nowMs);
  }

  /** The library takes this view to be the one on the screen. */
  view(timeMs: number): View | null {
    const view = this.heap.optional(C.View, this.c.nest_client_view(this.client, this.nowMs));
    const self = this.library.filled(C.Self, (at) => this.c.nest_client_self(this.client, at));
    const figures = view?.figures.map(describeFigure) ?? [];
    const [me] = figures;
    if (!view || !self || !me) return null;
    const chaser = figures.find(({ entity }) => entity === view.chaser?.entity) ?? null;
    return { ...view, timeMs, figures, me, chaser, self };
  }

  // ---- Requests. An id is 0 if nothing was sent.

  act(action: C.Action, egg: number): number {
    return this.c.nest_client_act(this.client, C.Action[action], egg);
  }

  order(order: C.Order, item: string | undefined, number: number): number {
    return this.c.nest_client_order(this.client, C.Order[order], this.library.pass(item), number);
  }

  useTool(id: string): number {
    return this.c.nest_client_use_tool(this.client, this.library.pass(id));
  }

  /** `price` is the one that the page shows, which may not have heard of a change yet. */
  buy(id: string, price: number | undefined): number {
    if (!this.mods().shopItems.some((item) => item.id === id && item.price === price)) return 0;
    return this.c.nest_client_buy(this.client, this.library.pass(id));
  }

  sendToMod(id: string, json: string): boolean {
    const { library } = this;
    return this.c.nest_client_send_to_mod(this.client, library.pass(id), library.pass(json)) !== 0;
  }

  block(player: number, blocked: boolean): number {
    if (!Number.isSafeInteger(player)) return 0;
    return this.c.nest_client_block(this.client, BigInt(player), blocked ? 1 : 0);
  }

  sayPhrase(id: string): boolean {
    const index = this.world().map.phrases.findIndex((phrase) => phrase.id === id);
    return index >= 0 && this.c.nest_client_say_phrase(this.client, index) !== 0;
  }

  /** C would take a NUL for the end of the text. */
  say(text: string): boolean {
    if (typeof text !== 'string' || text.includes('\0')) return false;
    return this.c.nest_client_say(this.client, this.library.pass(text)) !== 0;
  }

  requestLeaderboard(): void {
    this.c.nest_client_request_leaderboard(this.client);
  }

  renewToken(token: string): boolean {
    return this.c.nest_client_renew_token(this.client, this.library.pass(token)) === C.ErrorCode.ok;
  }

  leave(): void {
    this.c.nest_client_leave(this.client);
  }

  // ---- State

  status(): Status {
    const at = this.library.borrow(C.Status.size);
    this.c.nest_client_status(this.client, at);
    const banSeconds = Number(this.c.nest_client_ban_seconds(this.client));
    return {
      ...C.Status.read(this.heap, at),
      address: this.heap.text(this.c.nest_client_address(this.client)),
      redirects: this.c.nest_client_redirects(this.client),
      banSeconds: banSeconds < 0 ? Infinity : banSeconds,
      conflict: this.heap.optional(C.Conflict, this.c.nest_client_conflict(this.client)),
    };
  }

  unixMs(): number {
    return Number(this.c.nest_client_unix_ms(this.client));
  }

  identity() {
    const secret = this.c.nest_client_secret(this.client);
    const key = this.c.nest_client_server_key(this.client);
    return {
      secret: secret ? this.heap.hex(secret, C.NEST_SECRET_BYTES) : null,
      serverKey: key ? this.heap.hex(key, C.NEST_KEY_BYTES) : null,
    };
  }

  // The rest are for a client that has joined.

  world() {
    return {
      room: this.heap.text(this.c.nest_client_room(this.client)),
      roomInstance: this.heap.text(this.c.nest_client_room_instance(this.client)),
      map: C.WorldMap.read(this.heap, this.c.nest_client_map(this.client)),
    };
  }

  rules(): C.Rules {
    return C.Rules.read(this.heap, this.c.nest_client_rules(this.client));
  }

  profile(): C.Profile {
    return C.Profile.read(this.heap, this.c.nest_client_profile(this.client));
  }

  private attribute(entity: number, name: string): number {
    return Number(this.c.nest_client_attribute(this.client, entity, this.library.pass(name)));
  }

  players(): Player[] {
    const list = this.library.listed(C.Player, (n) => this.c.nest_client_players(this.client, n));
    return list.map((player) => ({
      ...player,
      attributes: Object.fromEntries(
        [...this.attributeNames].map((name) => [name, this.attribute(player.entity, name)]),
      ),
    }));
  }

  bases(): C.Base[] {
    const find = (entity: number) => this.c.nest_client_find_base(this.client, entity);
    return this.players().flatMap(({ entity }) => this.heap.optional(C.Base, find(entity)) ?? []);
  }

  party(): C.Party | null {
    return this.heap.optional(C.Party, this.c.nest_client_party(this.client));
  }

  mods(): C.Mods {
    return C.Mods.read(this.heap, this.c.nest_client_mods(this.client));
  }

  toolsReadyMs(): Map<string, number> {
    const readyMs = (id: string) =>
      1000 * this.c.nest_client_tool_seconds(this.client, this.library.pass(id), 0n);
    return new Map(this.mods().tools.map(({ id }) => [id, readyMs(id)]));
  }

  eggs(): C.Egg[] {
    return this.library.listed(C.Egg, (n) => this.c.nest_client_eggs(this.client, n));
  }

  traps(): C.Trap[] {
    return this.library.listed(C.Trap, (n) => this.c.nest_client_traps(this.client, n));
  }

  chassis(): C.Chassis[] {
    return this.library.listed(C.Chassis, (n) => this.c.nest_client_chassis(this.client, n));
  }

  leaderboard(): C.Leader[] {
    return this.library.listed(C.Leader, (n) => this.c.nest_client_leaderboard(this.client, n));
  }

  specialEvents(): C.Label[] {
    const runs = (index: number) => this.c.nest_client_special_event_runs(this.client, index);
    return this.world().map.specialEvents.filter((_, index) => runs(index));
  }

  nextResetTick(): number {
    return this.c.nest_client_next_reset_tick(this.client) >>> 0;
  }
}
