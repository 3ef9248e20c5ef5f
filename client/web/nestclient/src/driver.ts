// The library's frame loop. It steps when the page asks for a frame, and by its own timer when the
// page does not, so that a hidden or busy page keeps its place in the room.
import { Controls } from './controls.js';
import { Core } from './core.js';
import { NestError } from './errors.js';
import { describeEvent } from './events.js';
import type * as C from './header.js';
import { Library, type FillRandomly } from './library.js';
import type { Command, Receive, Request, Start } from './messages.js';
import { Outbox } from './outbox.js';
import { Socket, type OpenWebSocket } from './socket.js';

/** A little over a frame at 60 Hz, so that the timer does not run while frames do. */
const STEP_MS = 20;
const STATUS_MS = 250;

const SENT = { outcome: 'done', text: '', item: null } as const;
const NOT_SENT = { outcome: 'notSent', text: 'That cannot be done just now.', item: null } as const;

export interface Platform {
  openWebSocket: OpenWebSocket;
  fillRandomly: FillRandomly;
}

class Driver {
  private readonly controls = new Controls();
  private readonly outbox: Outbox;
  /** From the library's ids to those of the page's requests. */
  private readonly awaited = {
    result: new Map<number, number>(),
    order: new Map<number, number>(),
  };
  private timer: ReturnType<typeof setTimeout> | undefined;
  private steppedMs: number;
  /** From our clock to the server's. The library's own can be ahead, by the wait for a frame. */
  private unixOffsetMs = -Infinity;
  private reportedMs = 0;
  private unacknowledged = 0;
  private isClosed = false;

  /** `offsetMs` leads from our clock to the page's. */
  constructor(
    private readonly core: Core,
    private readonly socket: Socket,
    private readonly post: Receive,
    private offsetMs: number,
  ) {
    this.outbox = new Outbox(core);
    this.steppedMs = performance.now() + offsetMs;
    this.step();
  }

  obey(command: Command): void {
    if (this.isClosed) return;
    switch (command.type) {
      case 'input':
        return this.controls.hear(command.input);
      case 'frame':
        this.controls.hear();
        return this.step(command.timeMs);
      case 'acknowledge':
        this.unacknowledged--;
        return;
      case 'leaderboard':
        return this.core.requestLeaderboard();
      case 'leave':
        this.core.leave();
        return this.step();
      default:
        return this.submit(command);
    }
  }

  private submit(request: Request & { id: number }): void {
    const { core, outbox } = this;
    const answer = (isSent: boolean) => outbox.answer(request.id, isSent ? SENT : NOT_SENT);
    const expect = (kind: 'result' | 'order', id: number) =>
      id ? void this.awaited[kind].set(id, request.id) : answer(false);
    switch (request.type) {
      case 'act':
        return expect('result', core.act(request.action, request.egg));
      case 'order':
        return expect('order', core.order(request.order, request.item, request.number));
      case 'useTool':
        return expect('result', core.useTool(request.tool));
      case 'buy':
        return expect('order', core.buy(request.item, request.price));
      case 'sendToMod':
        return answer(core.sendToMod(request.message, request.json));
      case 'block':
        return expect('order', core.block(request.player, request.blocked));
      case 'sayPhrase':
        return answer(core.sayPhrase(request.phrase));
      case 'say':
        return answer(core.say(request.text));
      case 'renewToken':
        return answer(core.renewToken(request.token));
    }
  }

  /** A frame is stepped at the time that it will be shown, so that motion is even. */
  private step(frameMs?: number): void {
    if (frameMs !== undefined) this.offsetMs = frameMs - performance.now();
    const nowMs = Math.max(this.steppedMs, frameMs ?? performance.now() + this.offsetMs);
    this.core.receive(nowMs);
    for (let event; (event = this.core.nextEvent()); ) this.onEvent(event);
    this.core.sendDueInputs(this.controls.after(nowMs - this.steppedMs));
    this.core.flush();
    this.steppedMs = nowMs;

    clearTimeout(this.timer);
    if (this.isClosed) this.socket.destroy();
    else this.timer = setTimeout(() => this.step(), STEP_MS);
    if (frameMs !== undefined || this.isReportDue()) this.report(frameMs);
  }

  private onEvent(raw: C.Event): void {
    const event = describeEvent(raw);
    this.outbox.add(event);
    this.isClosed ||= event.kind === 'closed';
    if (event.kind === 'joined') this.unixOffsetMs = this.core.unixMs() - performance.now();
    if ((event.kind !== 'result' && event.kind !== 'order') || event.outcome === 'holding') return;

    const request = this.awaited[event.kind].get(raw.result.id);
    const item = event.kind === 'order' ? event.item : null;
    this.awaited[event.kind].delete(raw.result.id);
    if (request) this.outbox.answer(request, { outcome: event.outcome, text: event.text, item });
  }

  /** One at a time, so that nothing piles up in the queue of a page that has stopped. */
  private isReportDue(): boolean {
    const hasNews = !this.outbox.isEmpty || this.steppedMs - this.reportedMs >= STATUS_MS;
    return this.isClosed || (hasNews && this.unacknowledged === 0);
  }

  private report(frameMs?: number): void {
    const report = this.outbox.take(Math.max(0, Math.floor(performance.now() + this.unixOffsetMs)));
    if (frameMs !== undefined) report.view = this.core.view(this.steppedMs);
    this.reportedMs = this.steppedMs;
    this.unacknowledged++;
    this.post(report);
  }
}

/** Starts to connect, and returns where to send commands. A failure is posted, not thrown. */
export function startDriver(start: Start, platform: Platform, post: Receive) {
  const offsetMs = start.nowMs - performance.now();
  const socket = new Socket(platform.openWebSocket);
  const driver = Library.load(start.module, socket, platform.fillRandomly)
    .then((library) => {
      const core = new Core(library, start.options, performance.now() + offsetMs);
      return new Driver(core, socket, post, offsetMs);
    })
    .catch((error: unknown) => {
      const { code, message } = error instanceof NestError ? error : NestError.notLoaded(error);
      socket.destroy();
      post({ type: 'failure', code, message });
    });
  return (command: Command) => void driver.then((started) => started?.obey(command));
}
