// The live map: asks the daemon how things stand, and keeps the page in step. Players' text only
// ever goes into textContent or onto a canvas.
import { drawChart, drawRoom, drawStrip } from "./draw.js";

const ROOM_MS = 125;
const CHART_POINTS = 60;
const FEED_LINES = 60;
const CLICK_PIXELS = 16;
const MARGIN_PIXELS = 32;
const TELEPORT_STUDS = 60;

const $ = (id) => document.getElementById(id);
const clampZoom = (zoom) => Math.min(12, Math.max(0.3, zoom));

// Exported for the browser test to read.
export const state = {
  name: location.hash.slice(1) || null,
  world: null,
  room: null,
  before: null,
  shown: null,
  arrivedAt: 0,
  storyNext: 0,
  creature: null,
  overview: null,
  tickMs: [],
  players: [],
  camera: { x: 0, z: 0, zoom: 1, following: null },
};

function element(tag, text, ...children) {
  const made = document.createElement(tag);
  made.textContent = text;
  made.append(...children);
  return made;
}

// Null if there is no such thing, as when a room has just closed.
async function ask(path, query = {}) {
  const response = await fetch(`api/${path}?${new URLSearchParams(query)}`);
  if (response.status === 404) return null;
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

// One request at a time, and none while the tab is out of sight.
async function repeat(task, periodMs) {
  const began = performance.now();
  try {
    if (!document.hidden) await task();
  } catch {
    $("summary").textContent = "The server is not answering. Trying again…";
  }
  setTimeout(repeat, Math.max(20, periodMs - (performance.now() - began)), task, periodMs);
}

function chooseRoom(name) {
  Object.assign(state, { name, world: null, room: null, before: null, shown: null });
  history.replaceState(null, "", name ? `#${name}` : location.pathname);
  chooseCreature(null);
  $("feed").replaceChildren();
  showRooms();
}

function chooseCreature(creature) {
  state.creature = creature;
  $("brain").hidden = true;
}

// ---- Once a second: the rooms and the charts

function showRooms() {
  const rooms = state.overview?.rooms ?? [];
  while ($("rooms").children.length > rooms.length) $("rooms").lastChild.remove();
  rooms.forEach((room, index) => {
    // Buttons are kept, so that a click or the focus is not lost to a refresh.
    const item =
      $("rooms").children[index] ??
      $("rooms").appendChild(element("li", "", element("button", "")));
    const button = item.firstChild;
    const chases = room.chases ? `, ${room.chases} chased` : "";
    button.replaceChildren(
      room.name,
      element("small", `${room.players} of ${room.seats}${chases}`),
    );
    button.setAttribute("aria-current", room.name === state.name);
    button.onclick = () => chooseRoom(room.name);
  });
  $("empty").hidden = rooms.length > 0;
}

function plot(canvas, values, value, colour) {
  values.push(value);
  values.splice(0, values.length - CHART_POINTS);
  drawChart(canvas, values, CHART_POINTS, colour);
}

async function refreshOverview() {
  const earlier = state.overview;
  const now = (state.overview = await ask("overview"));
  const ticks = now.ticks - (earlier?.ticks ?? 0);
  const tickMs = ticks > 0 ? (now.tick_us - (earlier?.tick_us ?? 0)) / ticks / 1000 : 0;
  plot($("tick-chart"), state.tickMs, tickMs, "#5ad18a");
  plot($("players-chart"), state.players, now.players, "#62b0ff");
  $("tick-now").textContent = `${tickMs.toFixed(2)} ms`;
  $("players-now").textContent = now.players;
  $("summary").textContent =
    `Version ${now.version} · ${now.eggs_delivered.toLocaleString()} eggs delivered`;

  if (!now.rooms.some((room) => room.name === state.name)) chooseRoom(now.rooms[0]?.name ?? null);
  showRooms();
}

// ---- Several times a second: the room, and the chosen creature's mind

// The corridor's whole breadth, from the safe zone on.
function fitCamera([minX, minZ, , maxZ]) {
  const zoom = clampZoom(($("map").clientHeight - 2 * MARGIN_PIXELS) / (maxZ - minZ));
  const x = minX + ($("map").clientWidth / 2 - MARGIN_PIXELS) / zoom;
  Object.assign(state.camera, { x, z: (minZ + maxZ) / 2, zoom, following: null });
}

async function refreshRoom() {
  const { name } = state;
  if (!name || !state.overview) return;
  const room = await ask("room", { room: name, since: state.world ? state.storyNext : 0 });
  const world =
    room && room.instance !== state.world?.instance
      ? await ask("world", { room: name })
      : state.world;
  if (!room || world?.instance !== room.instance || name !== state.name) return;

  if (world !== state.world) fitCamera(world.bounds);
  room.creatures.forEach((creature) => {
    creature.at = [creature.x, creature.z];
  });
  Object.assign(state, {
    world,
    room,
    before: state.shown,
    arrivedAt: performance.now(),
    storyNext: room.story_next,
  });
  $("feed").prepend(...room.story.reverse().map((line) => element("li", line)));
  while ($("feed").children.length > FEED_LINES) $("feed").lastChild.remove();
}

function wordsFor(value) {
  if (Array.isArray(value)) return value.map(wordsFor).join(", ") || "none";
  return typeof value === "number" ? String(+value.toFixed(2)) : String(value ?? "none");
}

async function refreshBrain() {
  const { creature } = state;
  const brain = creature && (await ask("brain", { room: state.name, creature }));
  if (!brain || creature !== state.creature) return;

  $("brain-name").textContent = `${brain.creature} · ${brain.awake ? brain.activity : "paused"}`;
  $("tree").replaceChildren(
    ...brain.tree.map((node) => {
      const title = node.label ? `${node.node}: ${node.label}` : node.node;
      const item = element(
        "li",
        "",
        element("i", node.status),
        element("b", title),
        element("span", node.description),
      );
      item.className = node.status;
      item.style.marginLeft = `${14 + 12 * node.depth}px`;
      return item;
    }),
  );
  $("blackboard").replaceChildren(
    ...Object.entries(brain.blackboard).flatMap(([key, value]) => [
      element("dt", key),
      element("dd", wordsFor(value)),
    ]),
  );
  $("brain").hidden = false;
}

// ---- Every frame

function glide(earlier, bodies, share) {
  const places = new Map(earlier?.map((body) => [body.id, body.at]));
  return bodies.map((body) => {
    const [[x0, z0], [x1, z1]] = [places.get(body.id) ?? body.at, body.at];
    if (Math.hypot(x1 - x0, z1 - z0) > TELEPORT_STUDS) return body;
    return { ...body, at: [x0 + (x1 - x0) * share, z0 + (z1 - z0) * share] };
  });
}

function frame() {
  const { room, before, camera, world } = state;
  const share = Math.min(1, (performance.now() - state.arrivedAt) / ROOM_MS);
  state.shown = room && {
    ...room,
    players: glide(before?.players, room.players, share),
    guardians: glide(before?.guardians, room.guardians, share),
    creatures: glide(before?.creatures, room.creatures, share),
  };
  const followed = state.shown?.players.find((player) => player.id === camera.following);
  if (followed) camera.x = followed.at[0];

  drawRoom($("map"), camera, world, state.shown, state.creature);
  drawStrip($("strip"), camera, $("map").clientWidth / camera.zoom, world, state.shown);
  requestAnimationFrame(frame);
}

// ---- The mouse

function pick(event) {
  const { camera, shown } = state;
  const x = camera.x + (event.offsetX - $("map").clientWidth / 2) / camera.zoom;
  const z = camera.z + (event.offsetY - $("map").clientHeight / 2) / camera.zoom;
  const away = (body) => Math.hypot(body.at[0] - x, body.at[1] - z);
  const [body] = [...(shown?.creatures ?? []), ...(shown?.players ?? [])].sort(
    (a, b) => away(a) - away(b),
  );
  if (!body || away(body) > Math.max(3, CLICK_PIXELS / camera.zoom)) return;
  if (body.creature) chooseCreature(body.creature);
  else camera.following = body.id;
}

let dragged = 0;
$("map").onpointerdown = () => {
  dragged = 0;
};
$("map").onpointermove = (event) => {
  if (!event.buttons) return;
  dragged += Math.hypot(event.movementX, event.movementY);
  state.camera.x -= event.movementX / state.camera.zoom;
  state.camera.z -= event.movementY / state.camera.zoom;
  state.camera.following = null;
};
$("map").onclick = (event) => {
  if (dragged < 5) pick(event);
};
$("map").addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    state.camera.zoom = clampZoom(state.camera.zoom * Math.exp(-event.deltaY / 600));
  },
  { passive: false },
);
$("strip").onpointerdown = $("strip").onpointermove = (event) => {
  if (!event.buttons || !state.world) return;
  const [minX, minZ, maxX, maxZ] = state.world.bounds;
  const x = minX + ((maxX - minX) * event.offsetX) / $("strip").clientWidth;
  Object.assign(state.camera, { x, z: (minZ + maxZ) / 2, following: null });
};
$("brain-close").onclick = () => chooseCreature(null);

repeat(refreshOverview, 1000);
repeat(refreshRoom, ROOM_MS);
repeat(refreshBrain, 250);
requestAnimationFrame(frame);
