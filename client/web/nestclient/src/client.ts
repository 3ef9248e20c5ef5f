// The page's side of a client: a copy of the driver's state, listeners, and promises of answers.
import type { Client, GameState } from './api.js';
import { NestError } from './errors.js';
import { Frames, type RequestFrame } from './frames.js';
import type { Command, Failure, Port, Receive, Report, Request } from './messages.js';
import type {
  Action, Egg, EventKind, Input, NestEvent, OrderResult, Result, View,
} from './types.js';

const LINK_LOST: OrderResult = {
  outcome: 'linkLost',
  text: 'The connection closed before the server answered.',
  item: null,
};

/** A listener that throws is reported as uncaught, and the others still run. */
function tell<T>(listeners: Set<(value: T) => void>, value: T): void {
  for (const listener of [...listeners]) {
    try {
      listener(value);
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  }
}

/** The parts of GameState are assigned to it as they come, and all have come once it has joined. */
class RemoteClient implements Omit<Client, keyof GameState> {
  readonly closed: Promise<NestEvent<'closed'>>;
  readonly #self = this as this & Client;
  readonly #port: Port;
  readonly #frames: Frames;
  readonly #eventListeners = new Set<(event: NestEvent) => void>();
  readonly #frameListeners = new Set<(view: View) => void>();
  readonly #awaited = new Map<number, (result: OrderResult) => void>();
  readonly #events: NestEvent[] = [];
  #joining: { resolve(client: Client): void; reject(error: Error): void } | null;
  #toolsReadyMs: Report['toolsReadyMs'];
  #lastId = 0;
  #isClosed = false;

  constructor(
    open: (receive: Receive) => Port,
    requestFrame: RequestFrame,
    joining: { resolve(client: Client): void; reject(error: Error): void },
  ) {
    this.#joining = joining;
    this.closed = new Promise((resolve) => this.on('closed', resolve));
    this.#port = open((it) => (it.type === 'report' ? this.#onReport(it) : this.#onFailure(it)));
    this.#frames = new Frames(
      requestFrame,
      (timeMs) => this.#port.send({ type: 'frame', timeMs }),
      (view) => tell(this.#frameListeners, view),
    );
  }

  // ---- What the driver says

  #onReport({ state, events, answers, toolsReadyMs, view }: Report): void {
    if (this.#isClosed) return;
    this.#port.send({ type: 'acknowledge' });
    Object.assign(this, state);
    this.#toolsReadyMs = toolsReadyMs ?? this.#toolsReadyMs;
    for (const event of events) {
      this.#events.push(event);
      if (event.kind !== 'joined') continue;
      Object.assign(this, { entity: event.entity });
      this.#frames.discard();
    }
    for (const [id, result] of answers) {
      this.#awaited.get(id)?.(result);
      this.#awaited.delete(id);
    }
    if (state.status?.state === 'closed') this.#close();
    if (this.#joining) return this.#settleJoining();

    for (const event of this.#events.splice(0)) tell(this.#eventListeners, event);
    if (view !== undefined) this.#frames.onView(view);
  }

  /** The first events wait for the next report, by when the caller has added its listeners. */
  #settleJoining(): void {
    const { status, serverKey } = this.#self;
    if (this.#isClosed) {
      const { error, text, goodbye, banSeconds, conflict } = status;
      const details = { goodbye, banSeconds, serverKey, conflict };
      this.#joining?.reject(new NestError(error, text, details));
    } else if (this.#events.some(({ kind }) => kind === 'joined')) {
      this.#joining?.resolve(this.#self);
      this.#joining = null;
    }
  }

  #onFailure({ code, message }: Failure): void {
    this.#joining?.reject(new NestError(code, message));
    const ending = { error: 'connectionLost', goodbye: 'none', text: message } as const;
    this.#onReport({
      type: 'report',
      state: { status: { ...this.#self.status, ...ending, state: 'closed' } },
      events: [{ kind: 'closed', tick: 0, initial: false, ...ending }],
      answers: [],
    });
  }

  #close(): void {
    this.#isClosed = true;
    this.#port.close();
    this.#frames.setWanted(false);
    this.#frameListeners.clear();
    for (const resolve of this.#awaited.values()) resolve(LINK_LOST);
  }

  // ---- What the game says

  #checkOpen(): void {
    if (this.#isClosed) throw new NestError('closed', 'The client has closed; connect again.');
  }

  #send(command: Command): void {
    this.#checkOpen();
    this.#port.send(command);
  }

  #ask(request: Request): Promise<OrderResult> {
    return new Promise((resolve) => {
      this.#send({ ...request, id: ++this.#lastId });
      this.#awaited.set(this.#lastId, resolve);
    });
  }

  on<Kind extends EventKind>(kind: Kind, listener: (event: NestEvent<Kind>) => void) {
    return this.onEvent((event) => {
      if (event.kind === kind) listener(event as NestEvent<Kind>);
    });
  }

  onEvent(listener: (event: NestEvent) => void) {
    this.#checkOpen();
    this.#eventListeners.add(listener);
    return () => void this.#eventListeners.delete(listener);
  }

  onFrame(draw: (view: View) => void) {
    this.#checkOpen();
    this.#frameListeners.add(draw);
    this.#frames.setWanted(true);
    return () => {
      this.#frameListeners.delete(draw);
      if (this.#frameListeners.size === 0) this.#frames.setWanted(false);
    };
  }

  setInput(input: Input): void {
    this.#send({ type: 'input', input: { ...input } });
  }

  takeEgg(egg: Egg): Promise<Result> {
    return this.#ask({ type: 'act', action: 'takeEgg', egg: egg.id });
  }

  act(action: Action): Promise<Result> {
    return this.#ask({ type: 'act', action, egg: 0 });
  }

  useTool(id: string) {
    return this.#ask({ type: 'useTool', tool: id });
  }

  toolSeconds(id: string): number {
    return Math.max(0, (this.#toolsReadyMs?.get(id) ?? 0) - performance.now()) / 1000;
  }

  buy(id: string) {
    const price = this.#self.mods.shopItems.find((item) => item.id === id)?.price;
    return this.#ask({ type: 'buy', item: id, price });
  }

  async sendToMod(id: string, fields: object = {}) {
    return this.#ask({ type: 'sendToMod', message: id, json: JSON.stringify(fields) });
  }

  place(item: string, slot: number) {
    return this.#ask({ type: 'order', order: 'place', item, number: slot });
  }

  stow(item: string) {
    return this.#ask({ type: 'order', order: 'stow', item, number: 0 });
  }

  hatch(item: string) {
    return this.#ask({ type: 'order', order: 'hatch', item, number: 0 });
  }

  sell(item: string) {
    return this.#ask({ type: 'order', order: 'sell', item, number: 0 });
  }

  upgrade() {
    const level = this.#self.profile.progress.treadmillLevel + 1;
    return this.#ask({ type: 'order', order: 'upgrade', number: level });
  }

  buySlot() {
    const number = this.#self.profile.slotsBought + 1;
    return this.#ask({ type: 'order', order: 'buySlot', number });
  }

  sayPhrase(id: string) {
    return this.#ask({ type: 'sayPhrase', phrase: id });
  }

  say(text: string) {
    return this.#ask({ type: 'say', text });
  }

  block(player: number) {
    return this.#ask({ type: 'block', player, blocked: true });
  }

  unblock(player: number) {
    return this.#ask({ type: 'block', player, blocked: false });
  }

  hasEntitlement(name: string): boolean {
    const { profile, unixMs } = this.#self;
    return profile.entitlements.some(
      (it) => it.name === name && (it.forGood || it.untilUnixMs > unixMs),
    );
  }

  requestLeaderboard(): void {
    this.#send({ type: 'leaderboard' });
  }

  async renewToken(token: string): Promise<void> {
    const { outcome } = await this.#ask({ type: 'renewToken', token });
    if (outcome === 'notSent')
      throw new NestError('badArgument', 'A token is 1 to 4,096 bytes, and a guest has none.');
  }

  async leave(): Promise<void> {
    if (this.#isClosed) return;
    this.#port.send({ type: 'leave' });
    await this.closed;
  }
}

/** `open` starts a driver. */
export function join(
  open: (receive: Receive) => Port,
  requestFrame: RequestFrame,
  signal: AbortSignal | undefined,
): Promise<Client> {
  signal?.throwIfAborted();
  let abort: () => void;
  return new Promise<Client>((resolve, reject) => {
    const client = new RemoteClient(open, requestFrame, { resolve, reject });
    abort = () => {
      reject(signal?.reason as Error);
      void client.leave();
    };
    signal?.addEventListener('abort', abort);
  }).finally(() => signal?.removeEventListener('abort', abort));
}
