// Usage: node scenarios.mjs SCENARIO [URL [ARGUMENT...]]
//
// Uses the installed package in the tiny world, for test_package.py. A scenario prints a word when
// the test is to do its part, and fails by throwing. The process must then end by itself.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect, makeSecret } from 'nestclient';
import { WebSocketServer } from 'ws';
import { Outbox } from './node_modules/nestclient/dist/outbox.js';

const [scenario, address, ...rest] = process.argv.slice(2);
const BIG_NEST = 2;

/** The first view for which `isDone` holds. */
function until(client, isDone) {
  return new Promise((resolve, reject) => {
    const stop = client.onFrame((view) => {
      if (!isDone(view)) return;
      stop();
      resolve(view);
    });
    client.closed.then(({ text }) => reject(new Error(text)));
  });
}

function next(client, kind) {
  return new Promise((resolve) => client.on(kind, resolve));
}

async function approach(client, nest) {
  const { x, z } = client.map.nests[nest].position;
  const { prompt } = await until(client, ({ me, prompt }) => {
    client.setInput({ moveX: x - me.position.x, moveZ: z - me.position.z, throttle: 0.5 });
    return prompt?.nest === nest;
  });
  client.setInput({});
  return prompt;
}

async function take(client, nest = 0) {
  assert.equal((await client.takeEgg(await approach(client, nest))).outcome, 'done');
}

async function deliver(client) {
  client.setInput({ moveX: -1 });
  const confirmed = next(client, 'confirmed');
  await until(client, () => client.profile.items.length > 0);
  return (await confirmed).item;
}

function stall(ms) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

const scenarios = {
  async state() {
    const client = await connect({ address, name: 'Сорока', room: 'den' });
    const { room, arrival, entity } = await next(client, 'joined');
    assert.deepEqual([room, arrival, entity], ['den', 'afresh', client.entity]);
    assert.deepEqual(client.map.bounds, { min: { x: -30, z: -30 }, max: { x: 80, z: 30 } });
    assert.deepEqual([client.map.biomes[0].id, client.map.guardians[0].id], ['biome_1', 'sloth']);
    assert.deepEqual(client.map.pets, [
      { id: 'chick', name: 'Chick', rarity: 'common', usualWeightKg: 1 },
    ]);
    assert.deepEqual(client.eggs.map(({ state }) => state), ['inNest', 'inNest', 'inNest']);
    assert.deepEqual(client.players.map(({ name }) => name), ['Сорока']);
    assert.equal(client.serverKey, rest[0]);
    assert.ok(Math.abs(client.unixMs - Date.now()) < 30_000);

    await take(client, BIG_NEST);
    const view = await until(client, ({ chaser }) => chaser);
    assert.deepEqual([view.chaser.name, view.chaser.activity], ['Sloth', 'chasing']);
    assert.equal(view.me.egg.nest, BIG_NEST);
    assert.equal(client.players[0].attributes.SAE_Carrying, 1);
    assert.equal((await client.act('trap')).outcome, 'done');
    await until(client, () => client.traps.length === 1);

    const item = await deliver(client);
    assert.equal((await client.place(item.id, 0)).item.place, 'slot');
    await until(client, () => client.unixMs >= client.profile.items[0].readyUnixMs);
    assert.equal((await client.hatch(item.id)).item.hatched, true);
    assert.equal((await client.stow(item.id)).item.place, 'inventory');
    const refusal = await client.upgrade();
    assert.equal(refusal.outcome, 'tooFewCoins');
    assert.match(refusal.text, /coins/);
    assert.equal((await client.sell(item.id)).outcome, 'done');
    assert.deepEqual(client.profile.items, []);

    client.requestLeaderboard();
    await next(client, 'leaderboard');
    assert.deepEqual(client.leaderboard.map(({ player }) => player), [client.profile.id]);
    await client.leave();
  },

  async together() {
    await assert.rejects(connect({ address, partySize: 2 ** 32 + 2 }), { code: 'badArgument' });
    const ann = await connect({ address, name: 'Ann', partySize: 2, privateRoom: true });
    await until(ann, () => ann.party);
    const bob = await connect({ address, name: 'Bob', party: ann.party.code.toLowerCase() });
    await until(bob, () => bob.party?.members.length === 2 && bob.bases.length === 2);
    assert.deepEqual([bob.party.code, bob.party.privateRoom], [ann.party.code, true]);
    assert.ok(bob.party.members.includes(ann.entity));
    console.log('met');

    await until(ann, () => ann.profile.items.length > 0);
    const [{ id, pet }] = ann.profile.items;
    await ann.place(id, 1);
    await ann.hatch(id);
    assert.equal((await ann.buySlot()).outcome, 'done');
    assert.deepEqual([ann.profile.collectedPets, ann.profile.slotsBought], [[pet], 1]);
    const hers = () => bob.bases.find(({ entity }) => entity === ann.entity);
    await until(bob, () => hers().slots.length === bob.rules.baseSlots + 1);
    assert.deepEqual([hers().slots[1].pet, hers().slots[1].hatched], [pet, true]);

    const heard = [];
    bob.on('chat', (it) => it.chat.startsWith('event') || heard.push([it.chat, it.id, it.text]));
    for (const unfit of [ann.sayPhrase('no_such'), ann.say(''), ann.say('a\0b')])
      assert.equal((await unfit).outcome, 'notSent');
    await ann.sayPhrase('wave');
    await ann.say('<b>鹊');
    await until(bob, () => heard.length === 2);
    assert.deepEqual(heard, [['emote', 'wave', 'Ann waves'], ['text', '', 'Ann: <b>鹊']]);

    await bob.block(hers().player);
    assert.deepEqual(bob.profile.blockedPlayers, [ann.profile.id]);
    await bob.unblock(hers().player);
    assert.deepEqual(bob.profile.blockedPlayers, []);
    await ann.leave();
    await until(bob, () => !hers());
    await bob.leave();
  },

  // A late input loses its movement, which a busy machine can cause. So it takes a long run of
  // exact predictions, and not every one.
  async prediction() {
    const client = await connect({ address });
    const predicted = new Map();
    let [exact, checked] = [0, 0];
    await until(client, ({ self }) => {
      const radians = self.sequence / 7;
      client.setInput({ moveX: Math.cos(radians), moveZ: Math.sin(radians), throttle: 0.37 });
      if (self.sequence > self.serverSequence) predicted.set(self.sequence, self.position);
      const guess = predicted.get(self.serverSequence);
      if (!guess || self.serverSequence === checked) return false;
      checked = self.serverSequence;
      const isExact = guess.x === self.serverPosition.x && guess.z === self.serverPosition.z;
      exact = isExact ? exact + 1 : 0;
      return exact === 45;
    });
    assert.ok(new Set([...predicted.values()].map(({ x }) => x)).size > 40);
    await client.leave();
  },

  // Slow frames are asked for well before they are due.
  async clock() {
    const client = await connect({ address });
    let frames = 0;
    await until(client, () => {
      const aheadMs = client.unixMs - Date.now();
      assert.ok(aheadMs <= 1 && aheadMs > -30_000, `${aheadMs} ms ahead`);
      if (++frames % 20 < 10) stall(150);
      return frames === 40;
    });
    await client.leave();
  },

  async holding() {
    const client = await connect({ address });
    const { holdTicks, tickRate } = client.rules;
    const egg = await approach(client, 0);
    const taking = client.takeEgg(egg);
    client.setInput({ moveX: -1 });
    const { self, holdProgress } = await until(client, (view) => view.holdProgress > 0.3);
    const firstHeld = self.sequence - Math.floor(holdProgress * (holdTicks - 1) + 1e-9);
    const running = await until(client, (view) => view.self.sequence > firstHeld + holdTicks);
    const steps = ((self.position.x - running.self.position.x) * tickRate) / self.speed;
    assert.equal(running.self.sequence + 1 - Math.round(steps), firstHeld + holdTicks);
    assert.equal((await taking).outcome, 'done');
    await client.leave();
  },

  async stall() {
    const client = await connect({ address });
    await take(client);
    const before = await until(client, () => true);
    const ticks = client.rules.maxWaitTicks;
    stall((ticks * 1000) / client.rules.tickRate);
    const after = await until(client, ({ self }) => self.sequence > before.self.sequence + 1);
    assert.ok(ticks > 6 && after.self.sequence - before.self.sequence >= ticks - 1);
    await deliver(client);
    await client.leave();
  },

  async restart() {
    const client = await connect({ address, countdown: true });
    await take(client);
    const { entity, roomInstance } = client;
    console.log('carrying');
    assert.equal((await next(client, 'reconnecting')).goodbye, 'shuttingDown');
    assert.equal((await client.act('bat')).outcome, 'notSent');
    console.log('waiting');
    assert.equal((await next(client, 'joined')).arrival, 'resumed');
    assert.deepEqual([client.entity, client.roomInstance], [entity, roomInstance]);
    await until(client, ({ me, countdownSeconds }) => me.egg && countdownSeconds > 0);
    await deliver(client);
    await client.leave();
  },

  async drain() {
    const client = await connect({ address });
    const { id } = client.profile;
    console.log('playing');
    assert.equal((await next(client, 'reconnecting')).goodbye, 'draining');
    await next(client, 'joined');
    assert.equal(client.status.address, rest[0].replace('http', 'ws'));
    assert.equal(client.profile.id, id);
    await take(client);
    await deliver(client);
    await client.leave();
  },

  async identity() {
    const first = await connect({ address, secret: null, serverKey: null });
    const { secret, serverKey } = first;
    await first.leave();
    const nextSecret = makeSecret();
    const second = await connect({ address, secret, nextSecret, serverKey });
    assert.deepEqual([second.profile.id, second.secret], [first.profile.id, nextSecret]);
    await assert.rejects(second.renewToken('token'), { code: 'badArgument' });
    const third = await connect({ address, secret: nextSecret });
    assert.equal((await second.closed).goodbye, 'takenOver');
    await third.leave();
    await assert.rejects(connect({ address, secret }), { goodbye: 'wrongSecret' });
    await assert.rejects(connect({ address, serverKey: secret }), { code: 'wrongKey', serverKey });

    const member = await connect({ address, token: rest[0] });
    assert.equal(member.secret, null);
    await member.renewToken(rest[0]);
    await member.leave();
  },

  async linking() {
    const [token] = rest;
    const guest = await connect({ address });
    await take(guest);
    await deliver(guest);
    await guest.leave();
    const member = await connect({ address, secret: guest.secret, token, link: true });
    await next(member, 'linked');
    assert.deepEqual([member.profile.id, member.secret], [guest.profile.id, null]);
    await member.renewToken(token);

    console.log('linked');
    const { coins, reason, entitlement } = await next(member, 'grant');
    assert.deepEqual([coins, reason, entitlement.name], [5, 'Order 7', 'vip']);
    assert.ok(member.hasEntitlement('vip') && !member.hasEntitlement('vi'));
    assert.equal(member.profile.extraSlots, 2);
    console.log('granted');
    await next(member, 'renamed');
    assert.deepEqual([member.profile.name, member.players[0].name], ['Robin', 'Robin']);
    await member.leave();

    const second = await connect({ address, secret: guest.secret, maybeLinked: true });
    await second.leave();
    const linking = { address, secret: second.secret, token, link: true };
    const { conflict } = await connect(linking).catch((error) => error);
    assert.deepEqual([conflict.guest.id, conflict.account.name], [second.profile.id, 'Robin']);
    await assert.rejects(connect({ ...linking, keep: 1.5 }), { code: 'badArgument' });
    const swapped = await connect({ ...linking, keep: conflict.guest.id });
    assert.equal(swapped.profile.id, second.profile.id);
    await swapped.leave();
  },

  async mods() {
    const client = await connect({ address });
    const { tools, shopItems } = client.mods;
    const mine = () => client.players[0].attributes;
    assert.deepEqual(tools.map(({ id }) => id).sort(), ['drink_potion', 'smoke_bomb']);
    assert.deepEqual([shopItems[0].name, shopItems[0].price], ['Speed potion', 250]);
    assert.match((await client.useTool('drink_potion')).text, /no potion/);
    assert.deepEqual([mine().potions, client.toolSeconds('drink_potion')], [0, 0]);

    await until(client, () => client.profile.progress.coins === 500 && mine().streak === 1);
    const answers = await Promise.all([client.buy('speed_potion'), client.buy('speed_potion')]);
    assert.deepEqual(answers.map(({ outcome }) => outcome), ['done', 'notSent']);
    await until(client, () => client.profile.progress.coins === 250 && mine().potions === 1);
    const used = next(client, 'tool');
    assert.equal((await client.useTool('drink_potion')).outcome, 'done');
    assert.ok(client.toolSeconds('drink_potion') > 10 && client.toolSeconds('drink_potion') < 21);
    assert.equal((await used).id, 'drink_potion');
    await until(client, ({ speedSeconds }) => speedSeconds > 0);

    void client.sendToMod('echo', { word: 'hé', times: 2 });
    assert.deepEqual((await next(client, 'modMessage')).data, { words: 'héhé' });
    void client.sendToMod('echo');
    const { data, refusal } = await next(client, 'modMessage');
    assert.ok(data === null && refusal !== '');

    console.log('drunk');
    await next(client, 'mods');
    assert.ok(!('streak' in mine()) && client.toolSeconds('drink_potion') > 0);
    await client.leave();
  },

  async refusals() {
    const client = await connect({ address, name: 'Pest' });
    const full = { name: 'NestError', goodbye: 'serverFull', message: 'The server is full.' };
    await assert.rejects(connect({ address }), full);
    await assert.rejects(connect({ address: 'localhost:27452' }), /give a URL such as/);
    await assert.rejects(connect({ address, secret: 'egg' }), /secret option must be 64 hex/);
    await assert.rejects(connect({ address, name: 'x'.repeat(200) }), {
      code: 'badArgument',
      message: /player's name is too long/,
    });

    console.log('playing');
    assert.equal((await client.closed).goodbye, 'banned');
    assert.equal(client.status.banSeconds, Infinity);
    assert.throws(() => client.setInput({ moveX: 1 }), { code: 'closed' });
    await assert.rejects(client.act('bat'), { code: 'closed' });
    await client.leave();
  },

  // The first link takes longer to open than the library waits, and brings an oversized message.
  async oddServer() {
    let calls = 0;
    const verifyClient = (_, accept) => setTimeout(accept, calls++ === 0 ? 2500 : 0, true);
    const server = new WebSocketServer({ host: '127.0.0.1', port: 0, verifyClient });
    await once(server, 'listening');
    const joining = connect({ address: `ws://127.0.0.1:${server.address().port}`, plain: true });

    const [slow] = await once(server, 'connection');
    const [join] = await once(slow, 'message');
    assert.deepEqual([calls, join[0]], [1, 0]);
    slow.send(Buffer.alloc(2 << 20));

    const [next] = await once(server, 'connection');
    for (const ignored of ['text', Buffer.of(), Buffer.of(3), Buffer.of(9, 9)]) next.send(ignored);
    next.close(4003);
    await assert.rejects(joining, { goodbye: 'serverFull' });
    server.close();
  },

  async backlog() {
    const outbox = new Outbox({ status() {}, profile() {} });
    outbox.add({ kind: 'confirmed' });
    for (let tick = 1; tick <= 100_000; tick++) outbox.add({ kind: 'swing', tick });
    const { events } = outbox.take();
    assert.ok(events.length <= 8192);
    assert.deepEqual([events[0].kind, events.at(-1).tick], ['confirmed', 100_000]);
  },

  async silence() {
    const aborted = connect({ address, signal: AbortSignal.timeout(100) });
    await assert.rejects(aborted, { name: 'TimeoutError' });
    await assert.rejects(connect({ address }), { code: 'noAnswer', message: /did not answer/ });
  },
};

await scenarios[scenario]();
console.log('passed');
