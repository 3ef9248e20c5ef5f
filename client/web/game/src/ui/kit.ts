/** The screen with all of the mods' tools and stats in full, however few fit in the HUD. */
import type { Client, NestEvent, Tool } from 'nestclient';

import { duration } from '../format.js';
import type { Frame, Part } from '../part.js';
import type { Belt } from './belt.js';
import { Debounce } from './debounce.js';
import { find, make, makeIsolated, refill, setAttribute, setText } from './dom.js';
import { type Entry, makeEntry } from './entry.js';
import { offerScreen, showScreen } from './screens.js';
import { type Stat, statsOf } from './stats.js';

type ToolRow = Entry & { tool: Tool; key: HTMLElement };

interface StatRow {
  row: HTMLElement;
  value: HTMLElement;
}

/** It takes the focus, so that a gamepad can scroll to it. */
function makeStatRow({ id, name }: Stat): StatRow {
  const value = make('b', 'gold');
  const row = make('li', 'stat', make('p', '', makeIsolated(name)), value);
  row.tabIndex = -1;
  row.dataset.key = `stat ${id}`;
  return { row, value };
}

export class Kit implements Part {
  private readonly screen = find('#kit');
  private readonly debounce = new Debounce();
  private tools: ToolRow[] = [];
  private stats: StatRow[] = [];

  constructor(private readonly belt: Belt) {
    find('#kit .back').addEventListener('click', () => showScreen());
  }

  open(): void {
    this.debounce.begin();
    for (const { button } of this.tools) setAttribute(button, 'aria-disabled', true);
    if (this.tools.length + this.stats.length > 0) showScreen('kit');
  }

  handle({ kind }: NestEvent, client: Client): void {
    if (kind !== 'joined' && kind !== 'mods') return;
    this.tools = client.mods.tools.map((tool) => this.makeToolRow(tool));
    this.stats = statsOf(client).map(makeStatRow);
    const rows = [...this.tools, ...this.stats].map(({ row }) => row);
    refill(find('#kit-list'), rows);
    offerScreen('kit', rows.length > 0);
    this.debounce.begin();
  }

  update({ client, elapsed }: Frame): void {
    if (this.screen.hidden) return;
    this.debounce.pass(elapsed);
    this.tools.forEach(({ tool, note, button, key }, index) => {
      const seconds = client.toolSeconds(tool.id);
      const wait = seconds > 0 ? `, ready in ${duration(seconds)}` : '';
      setText(note, `Cooldown ${duration(tool.cooldownSeconds)}${wait}`);
      setText(key, this.belt.keyOf(index));
      setAttribute(button, 'aria-disabled', seconds > 0 || this.debounce.isDeaf);
    });
    const stats = statsOf(client);
    this.stats.forEach(({ value }, index) => setText(value, stats[index]?.text ?? ''));
  }

  private makeToolRow(tool: Tool): ToolRow {
    const entry = makeEntry(tool, ['Use'], () => {
      if (this.debounce.isDeaf) return;
      showScreen();
      this.belt.use(tool);
    });
    const [key, note] = [make('kbd'), make('span')];
    entry.note.append(key, ' ', note);
    return { ...entry, tool, key, note };
  }
}
