// Starts server.mjs on its own core, plays bots against it, and prints its cost as one JSON object.
import { execFile, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Client } from "@colyseus/sdk";

const TICK_MS = 1000 / 30, ROOM_SIZE = 16, IP_TCP_HEADER_BYTES = 52;
const WARM_UP_SECONDS = 4; // for the compiler to settle
const JOIN_SECONDS_MAX = 120;

function fail(cause) {
  console.error(`colyseus: ${cause}`);
  process.exit(1);
}

const [count, seconds, serverCore] = process.argv.slice(2).map(Number);
if (!(count > 0 && seconds > 0 && serverCore >= 0))
  fail("usage: node bots.mjs BOTS SECONDS SERVER_CORE");
setTimeout(() => fail("timed out"), 1000 * (JOIN_SECONDS_MAX + WARM_UP_SECONDS + seconds));

const server = spawn("taskset", ["-c", serverCore, process.execPath, "server.mjs"],
  { cwd: new URL(".", import.meta.url), stdio: ["pipe", "pipe", "inherit"] });
server.on("exit", () => fail("the server stopped"));
const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
const address = `127.0.0.1:${(await lines.next()).value}`;

const client = new Client(`ws://${address}`);
const bots = [];
let patches = 0, sent = 0;
while (bots.length < count) bots.push(await client.joinOrCreate("arena"));
await sleep(300);
// One bot in each room decodes. The rest only count, so that the bots' core keeps up.
bots.forEach((bot, i) => {
  if (i % ROOM_SIZE === 0) bot.onStateChange(() => patches++);
  else bot.connection.transport.ws.onmessage = () => patches++;
});

// Inputs are [sequence, forward, yaw], spread evenly over the tick. The loop never sleeps, so the
// server does not pay to wake it.
const began = performance.now();
(function pump() {
  const due = Math.min((performance.now() - began) / TICK_MS * count, sent + count);
  for (; sent < due; sent++) {
    const sequence = Math.floor(sent / count), i = sent % count;
    bots[i].send(0, [sequence, 1, (i + sequence * 0.03) % (2 * Math.PI)]);
  }
  setImmediate(pump);
})();

async function readCounters() {
  const ours = { patches, sent, botMs: performance.now() };
  server.stdin.write("\n");
  return { ...ours, ...JSON.parse((await lines.next()).value) };
}

// By the kernel's count for the server's sockets.
async function readTraffic() {
  const { stdout } = await promisify(execFile)(
    "ss", ["-Htin", "state", "established", "src", address], { maxBuffer: 1 << 26 });
  const sum = (key) => [...stdout.matchAll(new RegExp(` ${key}:(\\d+)`, "g"))]
    .reduce((total, found) => total + Number(found[1]), 0);
  return {
    trafficMs: performance.now(),
    up: sum("bytes_received") + IP_TCP_HEADER_BYTES * sum("segs_in"),
    down: sum("bytes_sent") + IP_TCP_HEADER_BYTES * sum("segs_out"),
  };
}

const positions = () => [...bots[0].state.entities.values()].map((entity) => entity.x);

// Starting ss holds the bots up, so it runs outside the span of the other counters.
await sleep(1000 * (WARM_UP_SECONDS - 0.5));
const firstPositions = positions(), firstTraffic = await readTraffic();
await sleep(500);
const first = { ...firstTraffic, ...await readCounters() };
await sleep(1000 * seconds);
const last = { ...await readCounters(), ...await readTraffic() };
if (positions().some((x, i) => x === firstPositions[i])) fail("an entity did not move");

const grown = (key) => last[key] - first[key];
const rate = (key, clock) => grown(key) / count / (grown(clock) / 1000);
console.log(JSON.stringify({
  cpu_us: grown("cpuUs") / grown("playerTicks"),
  core_share: grown("cpuUs") / 1000 / grown("ms"),
  hz: rate("patches", "botMs"),
  inputs_share: grown("inputs") / grown("sent"),
  bot_hz: rate("sent", "botMs"),
  down_bytes_s: rate("down", "trafficMs"),
  up_bytes_s: rate("up", "trafficMs"),
  resident_mb: last.peakBytes / 1e6,
}));
process.exit(); // closes the server's stdin, which ends it
