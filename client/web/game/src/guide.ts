/**
 * Tells a new player what to do next, until they have done each thing once. The profile shows what
 * they have done, so nothing is stored.
 */
import type { Client, Item, NestEvent, Place, Point } from 'nestclient';

import { amount, duration } from './format.js';
import type { Command } from './input/bindings.js';
import type { Hints } from './input/hints.js';
import { growingSeconds } from './lookup.js';
import type { Frame, Part } from './part.js';
import { notify } from './ui/messages.js';
import { isTraining } from './world/safe-zone.js';

export interface Step {
  title: string;
  detail: string;
  /** Where to walk. */
  goal?: Point | undefined;
  /** What to press in the base, and for which item. */
  command?: Command;
  item?: Item;
}

/** The one that will hatch first. */
function findEgg({ profile }: Client, place: Place): Item | undefined {
  const eggs = profile.items.filter((item) => !item.hatched && item.place === place);
  return eggs.sort((a, b) => a.readyUnixMs - b.readyUnixMs)[0];
}

function nearestUnguardedEgg({ client, view }: Frame): Point | undefined {
  const { x, z } = view.me.position;
  return client.eggs
    .filter((egg) => egg.state === 'inNest' && !client.map.nests[egg.nest]?.guardian)
    .map((egg) => egg.position)
    .sort((a, b) => Math.hypot(a.x - x, a.z - z) - Math.hypot(b.x - x, b.z - z))[0];
}

function treadmillGoal(frame: Frame): Point | undefined {
  const { min, max } = frame.client.map.treadmill;
  return isTraining(frame) ? undefined : { x: (min.x + max.x) / 2, z: (min.z + max.z) / 2 };
}

export class Guide implements Part {
  step: Step | undefined;
  /** Where the arrows on the ground lead. */
  goal: Point | undefined;

  /** The profiles that have had a pet, which they may since have sold. */
  private readonly hatchers = new Set<number>();

  constructor(private readonly hints: Hints) {}

  /** Browsers clear their storage, so a player with something to lose is told what to do. */
  handle(event: NestEvent, { profile }: Client): void {
    if (event.kind !== 'order' || event.order !== 'hatch') return;
    if (event.outcome === 'done' && !this.hatchers.has(profile.id))
      notify('To keep your pets for good, copy your code from “Your guest” in the menu.');
  }

  update(frame: Frame): void {
    const { client, view } = frame;
    this.step = this.steal(frame) ?? this.raise(frame) ?? this.train(frame) ?? this.upgrade(frame);
    const home = this.step && { x: client.map.safeX - 10, z: view.me.position.z };
    this.goal = view.me.egg ? home : view.prompt ? undefined : this.step?.goal;
  }

  private steal(frame: Frame): Step | undefined {
    if (frame.client.profile.progress.eggsDelivered > 0) return undefined;
    return {
      title: 'Steal an egg',
      detail: `Follow the arrows, and hold ${this.hints.name('take')} at a nest.`,
      goal: nearestUnguardedEgg(frame),
    };
  }

  private raise(frame: Frame): Step | undefined {
    const { client } = frame;
    const { id, items } = client.profile;
    if (items.some((item) => item.hatched)) this.hatchers.add(id);
    const item = findEgg(client, 'slot') ?? findEgg(client, 'inventory');
    if (!item || this.hatchers.has(id)) return undefined;

    if (item.place === 'inventory') {
      const detail = `${this.inBase('use', 'Place')} An egg grows only in a slot.`;
      return { title: 'Place your egg', detail, command: 'use', item };
    }
    const seconds = growingSeconds(client, item);
    if (seconds > 0) {
      const detail = `It can hatch in ${duration(seconds)}. Meanwhile, try the treadmill.`;
      return { title: 'Your egg is growing', detail, goal: treadmillGoal(frame), item };
    }
    const detail = `${this.inBase('use', 'Hatch')} A pet in a slot earns coins.`;
    return { title: 'Hatch your egg', detail, command: 'use', item };
  }

  private train(frame: Frame): Step | undefined {
    const { map, profile: { progress } } = frame.client;
    const needed = Math.max(1, map.biomes[0]?.escapeSpeed ?? 0);
    if (progress.speed >= needed || progress.speedPerSecond === 0) return undefined;
    if (progress.treadmillLevel > 0) return undefined;
    return {
      title: 'Train on the treadmill',
      detail: `Stand on it for Speed. With ${amount(needed)} you can outrun the first guardian.`,
      goal: treadmillGoal(frame),
    };
  }

  private upgrade({ client: { profile: { progress }, rules } }: Frame): Step | undefined {
    if (progress.treadmillLevel > 0 || rules.treadmillMaxLevel === 0) return undefined;
    if (progress.coins < progress.upgradePrice) {
      const price = amount(progress.upgradePrice);
      const detail = `It costs ${price} coins. Steal and hatch more eggs to earn faster.`;
      return { title: 'Save up for a better treadmill', detail };
    }
    const detail = `${this.inBase('upgrade', 'Upgrade')} More Speed wins you big eggs.`;
    return { title: 'Upgrade your treadmill', detail, command: 'upgrade' };
  }

  private inBase(command: Command, button: string): string {
    const { hints } = this;
    if (hints.device === 'touch') return `Tap Base, then ${button}.`;
    return `Press ${hints.name('base')} for your base, then ${hints.name(command)}.`;
  }
}
