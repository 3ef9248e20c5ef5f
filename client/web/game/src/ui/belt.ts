/** A button for each of the mods' tools. If not all fit, it shows the page with the chosen one. */
import type { Client, NestEvent, Tool } from 'nestclient';

import { duration } from '../format.js';
import { BINDINGS } from '../input/bindings.js';
import type { Hints } from '../input/hints.js';
import type { Frame, Part } from '../part.js';
import {
  find, make, makeIsolated, onPress, roomIn, setChildren, setShown, setText,
} from './dom.js';
import { NO_ANSWER, notify } from './messages.js';
import { showTool } from './tools.js';

const NUMBER_KEYS = BINDINGS.toolByNumber.keys;

interface ToolButton {
  tool: Tool;
  element: HTMLElement;
  key: HTMLElement;
  wait: HTMLElement;
}

export class Belt implements Part {
  private readonly element = find('#belt');
  private client: Client | undefined;
  private buttons: ToolButton[] = [];
  /** An id, as a reload may change the tools' order. */
  private chosenId = '';

  constructor(private readonly hints: Hints) {}

  get isEmpty(): boolean {
    return this.buttons.length === 0;
  }

  private get chosen(): number {
    return Math.max(0, this.buttons.findIndex(({ tool }) => tool.id === this.chosenId));
  }

  /** The server judges the cooldown, and its refusal comes as an event. */
  use(tool: Tool | undefined): void {
    if (!tool) return;
    this.chosenId = tool.id;
    void this.client?.useTool(tool.id).then(({ outcome }) => {
      if (outcome === 'notSent') notify(NO_ANSWER, 'warning');
    });
  }

  useByKey(code: string): void {
    this.use(this.buttons[NUMBER_KEYS.indexOf(code)]?.tool);
  }

  useChosen(): void {
    this.use(this.buttons[this.chosen]?.tool);
  }

  chooseNext(): void {
    this.chosenId = this.buttons[this.chosen + 1]?.tool.id ?? '';
  }

  /** What uses the tool at that place just now, if anything. */
  keyOf(index: number): string {
    const digit = this.hints.device === 'keyboard' && NUMBER_KEYS[index]?.at(-1);
    return digit || (index === this.chosen ? this.hints.name('chosenTool') : '');
  }

  handle({ kind }: NestEvent, client: Client): void {
    if (kind !== 'joined' && kind !== 'mods' && kind !== 'closed') return;
    this.client = kind === 'closed' ? undefined : client;
    this.buttons = this.client?.mods.tools.map((tool) => this.makeButton(tool)) ?? [];
    setShown(this.element, !this.isEmpty);
    find('#hud').classList.toggle('with-belt', !this.isEmpty);
    setShown(find('#belt-help'), this.buttons.length > 1);
  }

  update({ client, view: { me } }: Frame): void {
    if (this.isEmpty) return;
    const { chosen } = this;
    const room = roomIn(this.element);
    const first = chosen - (chosen % room);
    const page = this.buttons.slice(first, first + room);
    setChildren(this.element, page.map(({ element }) => element));
    page.forEach(({ tool, element, key, wait }, place) => {
      const seconds = client.toolSeconds(tool.id);
      showTool(element, !me.flags.dead && !me.flags.stunned, 1 - seconds / tool.cooldownSeconds);
      element.classList.toggle('chosen', first + place === chosen);
      setText(key, seconds > 0 ? '' : this.keyOf(first + place));
      setText(wait, seconds > 0 ? duration(seconds) : '');
    });
  }

  private makeButton(tool: Tool): ToolButton {
    const [key, wait] = [make('kbd'), make('span')];
    const note = make('small', '', key, wait);
    const element = make('button', 'tool shy', makeIsolated(tool.name), note);
    element.title = `${tool.name}\n${tool.description}`.trim();
    element.dataset.tool = tool.id;
    onPress(element, () => this.use(tool));
    return { tool, element, key, wait };
  }
}
