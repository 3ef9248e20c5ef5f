// A Colyseus server whose rooms move 16 players and 10 creatures at 30 Hz, with no rules.
// Prints its port, answers each line on stdin with its counters, and exits when stdin closes.
import { createInterface } from "node:readline";
import { Room, Server } from "@colyseus/core";
import { schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const TICK_RATE = 30, STEP = 5 / TICK_RATE, ROOM_SIZE = 16, CREATURES = 10;
let playerTicks = 0, inputs = 0;

const Entity = schema({ x: t.float32(), z: t.float32(), yaw: t.float32() }, "Entity");
const State = schema({ entities: t.map(Entity) }, "State");

function spawn() {
  const [x, z, yaw] = [100, 100, 6].map((most) => Math.random() * most);
  return new Entity().assign({ x, z, yaw });
}

function move(entity, yaw, forward) {
  entity.yaw = yaw;
  entity.x += Math.cos(yaw) * forward * STEP;
  entity.z += Math.sin(yaw) * forward * STEP;
}

class Arena extends Room {
  onCreate() {
    this.maxClients = ROOM_SIZE;
    this.state = new State();
    const creatures = Array.from({ length: CREATURES }, spawn);
    creatures.forEach((creature, i) => this.state.entities.set(`npc${i}`, creature));
    this.onMessage(0, (client, input) => {
      client.userData.input = input;
      inputs++;
    });
    this.setFixedTimestep(() => {
      for (const creature of creatures) move(creature, (creature.yaw + 0.03) % (2 * Math.PI), 1);
      for (const { userData: { entity, input } } of this.clients)
        if (input) move(entity, input[2], Math.max(-1, Math.min(1, input[1])));
      playerTicks += this.clients.length;
      this.broadcastPatch();
    }, TICK_RATE);
    // A timer of their own would drift, so each step sends its patch. Set before the step, this
    // would start a second clock that takes the step's time.
    this.patchRate = null;
  }

  onJoin(client) {
    client.userData = { entity: spawn(), input: null };
    this.state.entities.set(client.sessionId, client.userData.entity);
  }

  onLeave(client) {
    this.state.entities.delete(client.sessionId);
  }
}

const transport = new WebSocketTransport();
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("arena", Arena);
await server.listen(0, "127.0.0.1");
console.log(transport.server.address().port);

createInterface({ input: process.stdin })
  .on("line", () => {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    const cpuUs = userCPUTime + systemCPUTime, ms = performance.now();
    console.log(JSON.stringify({ cpuUs, ms, peakBytes: maxRSS * 1024, playerTicks, inputs }));
  })
  .on("close", () => process.exit());
