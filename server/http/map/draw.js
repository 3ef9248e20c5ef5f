// Paints a room, the strip above it and the charts. Nothing here fetches or keeps anything.

const RARITIES = {
  Common: "#e8e4d8",
  Uncommon: "#7fdc8a",
  Rare: "#62b0ff",
  Epic: "#c08bff",
  Legendary: "#ffb347",
  Mythic: "#ff6b8a",
  Cosmic: "#6ff3f0",
  Secret: "#ffffff",
  Eternal: "#b9ff5c",
  Divine: "#fff27a",
  Event: "#ff5cf0",
};
const BIOME_HUES = [110, 165, 300, 42, 195, 215, 10, 32, 235, 268];
const GUARDIAN_COLOURS = {
  sleeping: "#6d7686",
  chasing: "#ff5d5d",
  fetching: "#ffa24d",
  hauling: "#ffa24d",
  returning: "#c98b8b",
};
const SAFE_COLOUR = "#23404a";

const biomeColour = (index, lightness) =>
  `hsl(${BIOME_HUES[index % BIOME_HUES.length]} 26% ${lightness}%)`;
const playerColour = (player) =>
  !player.connected || player.down ? "#8b98ab" : player.carrying ? "#f5c451" : "#8fd3ff";

// Sizes the canvas to its place on the page, clears it, and returns a context in CSS pixels.
function begin(canvas) {
  const ratio = window.devicePixelRatio;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  if (canvas.width !== Math.round(width * ratio) || canvas.height !== Math.round(height * ratio)) {
    canvas.width = Math.round(width * ratio);
    canvas.height = Math.round(height * ratio);
  }
  const pen = canvas.getContext("2d");
  pen.setTransform(ratio, 0, 0, ratio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return [pen, width, height];
}

function box(pen, [minX, minZ, maxX, maxZ], colour) {
  pen.fillStyle = colour;
  pen.fillRect(minX, minZ, maxX - minX, maxZ - minZ);
}

function disc(pen, [x, z], radius, fill, stroke) {
  pen.beginPath();
  pen.arc(x, z, radius, 0, 2 * Math.PI);
  if (fill) {
    pen.fillStyle = fill;
    pen.fill();
  }
  if (stroke) {
    pen.strokeStyle = stroke;
    pen.stroke();
  }
}

function wedge(pen, [x, z], [towardsX, towardsZ], radius, spread, colour) {
  const angle = Math.atan2(towardsZ, towardsX);
  pen.beginPath();
  pen.moveTo(x, z);
  pen.arc(x, z, radius, angle - spread / 2, angle + spread / 2);
  pen.fillStyle = colour;
  pen.fill();
}

// Labels keep their size whatever the zoom. One that would cover an earlier one is left out.
function drawLabels(pen, toScreen, labels) {
  const drawn = [];
  Object.assign(pen, { textAlign: "center", lineJoin: "round", lineWidth: 3 });
  pen.strokeStyle = "#10141bcc";
  for (const { at, rise, text, colour, pixels = 11 } of labels) {
    pen.font = `${pixels}px system-ui, sans-serif`;
    const [x, y] = toScreen([at[0], at[1] - rise]);
    const half = pen.measureText(text).width / 2 + 2;
    if (drawn.some((it) => Math.abs(it.x - x) < it.half + half && Math.abs(it.y - y) < 13))
      continue;
    drawn.push({ x, y, half });
    pen.strokeText(text, x, y - 5);
    pen.fillStyle = colour;
    pen.fillText(text, x, y - 5);
  }
}

// Each name stands over the middle of the part that is in view.
function groundLabels(world, left, right) {
  const [minX, minZ] = world.bounds;
  const safe = { name: "Safe zone", from: minX, to: world.safe_x };
  return [safe, ...world.biomes].flatMap(({ name, from, to }, index) => {
    const [start, end] = [Math.max(from, left), Math.min(to, right)];
    if (end - start < Math.min((to - from) / 2, (right - left) / 8)) return [];
    const colour = index ? biomeColour(index - 1, 72) : "#8fd3ff";
    return { at: [(start + end) / 2, minZ], rise: 2, text: name, colour, pixels: 15 };
  });
}

// Those that matter most come first.
function bodyLabels(room, camera, chosen) {
  const guardians = room.guardians.map((guardian) => {
    const asleep = guardian.state === "sleeping";
    const mood = guardian.stunned ? " (stunned)" : guardian.enraged ? " (enraged)" : "";
    const text = asleep ? "z z z" : guardian.name + mood;
    const colour = asleep ? "#aab3c2" : GUARDIAN_COLOURS[guardian.state];
    return { at: guardian.at, rise: guardian.reach / 2, text, colour, rank: asleep ? 0 : 3 };
  });
  const players = room.players.map((player) => {
    const rank = player.id === camera.following ? 4 : player.chased ? 3 : 2;
    return { at: player.at, rise: 3, text: player.name, colour: playerColour(player), rank };
  });
  const creatures = room.creatures
    .filter(({ awake, creature }) => awake || creature === chosen)
    .map(({ at, creature }) => {
      const rank = creature === chosen ? 4 : 1;
      return { at, rise: 4, text: creature, colour: "#d9bcff", rank };
    });
  return [...guardians, ...players, ...creatures]
    .filter(({ rank }) => camera.zoom > 1.2 || rank >= 3)
    .sort((a, b) => b.rank - a.rank);
}

function drawGround(pen, world) {
  const [minX, minZ, , maxZ] = world.bounds;
  box(pen, world.bounds, "#1b212c");
  box(pen, [minX, minZ, world.safe_x, maxZ], SAFE_COLOUR);
  world.biomes.forEach((biome, index) => {
    box(pen, [biome.from, minZ, biome.to, maxZ], biomeColour(index, 19));
  });
  world.bases.forEach((base) => box(pen, base, "#ffffff14"));
  box(pen, world.treadmill, "#8fd3ff2e");
  world.hazards.forEach((hazard) => box(pen, hazard, "#ff5d3d66"));
  for (const {
    box: [x0, z0, x1, z1],
    height,
  } of world.obstacles) {
    const shadow = height / 10;
    box(pen, [x0 + shadow, z0 + shadow, x1 + shadow, z1 + shadow], "#00000055");
    box(pen, [x0, z0, x1, z1], `hsl(220 12% ${Math.min(60, 34 + height)}%)`);
  }
  world.nests.forEach((nest) => disc(pen, nest.at, nest.big ? 5 : 3, "#4a3a26", "#8a6b41"));
}

function drawCones(pen, world, room) {
  const [minX, minZ, maxX, maxZ] = world.bounds;
  pen.save();
  pen.beginPath();
  pen.rect(minX, minZ, maxX - minX, maxZ - minZ);
  pen.clip();
  for (const player of room.players) {
    const near = (creature, cone) =>
      Math.hypot(creature.at[0] - player.at[0], creature.at[1] - player.at[1]) <= cone.range;
    const cone = room.creatures
      .flatMap((creature) => creature.cones.filter((each) => near(creature, each)))
      .find(
        (each) => each.targets === "living" || (each.targets === "carriers") === player.carrying,
      );
    if (cone)
      wedge(
        pen,
        player.at,
        player[cone.eye],
        cone.range,
        (cone.degrees * Math.PI) / 180,
        "#8fd3ff14",
      );
  }
  pen.restore();
}

function drawTrap(pen, { at: [x, z], radius, armed }) {
  disc(pen, [x, z], radius, armed ? "#ff5d5d66" : null, "#ffb3b3");
  const arm = radius * Math.SQRT1_2;
  pen.beginPath();
  for (const side of [-arm, arm]) {
    pen.moveTo(x - arm, z - side);
    pen.lineTo(x + arm, z + side);
  }
  pen.stroke();
}

function drawGuardian(pen, zoom, guardian) {
  const colour = GUARDIAN_COLOURS[guardian.state];
  const asleep = guardian.state === "sleeping";
  if (!asleep) {
    pen.setLineDash([6 / zoom, 5 / zoom]);
    pen.beginPath();
    [guardian.at, ...guardian.path].forEach(([x, z]) => pen.lineTo(x, z));
    pen.strokeStyle = colour;
    pen.stroke();
    pen.setLineDash([]);
    disc(pen, guardian.at, guardian.reach, `${colour}24`);
  }
  const radius = guardian.reach / 2;
  disc(pen, guardian.at, radius, colour, guardian.enraged ? "#fff" : "#10141b");
  wedge(pen, guardian.at, guardian.facing, radius, 1, "#10141b99");
}

function drawCreature(pen, creature, isChosen) {
  const [x, z] = creature.at;
  const isWatched = creature.cones.some((cone) => cone.watched);
  pen.globalAlpha = creature.activity === "hidden" ? 0.2 : creature.awake ? 1 : 0.45;
  pen.beginPath();
  [
    [x, z - 3],
    [x + 3, z],
    [x, z + 3],
    [x - 3, z],
  ].forEach(([px, pz]) => pen.lineTo(px, pz));
  pen.fillStyle = isWatched ? "#cfd6e2" : "#c08bff";
  pen.fill();
  pen.globalAlpha = 1;
  if (isChosen) disc(pen, creature.at, 5, null, "#f5c451");
}

function drawEgg(pen, world, egg, holders) {
  const holder = holders.get(egg.holder);
  const [x, z] = holder ? [holder.at[0] + 3, holder.at[1] + 2] : egg.at;
  const size = world.nests[egg.nest].big ? 2.4 : 1.4;
  if (egg.marked) disc(pen, [x, z], 2.2 * size, "#fff27a44");
  pen.beginPath();
  pen.ellipse(x, z, size, 1.3 * size, 0, 0, 2 * Math.PI);
  pen.fillStyle = RARITIES[egg.rarity] ?? "#fff";
  pen.fill();
}

function drawPlayer(pen, player, isFollowed) {
  if (player.chased) disc(pen, player.at, 4, null, "#ff5d5d");
  disc(pen, player.at, 2, playerColour(player), isFollowed ? "#fff" : "#10141b");
  wedge(pen, player.at, player.facing, 2, 1, "#10141b99");
}

export function drawRoom(canvas, camera, world, room, chosen) {
  const [pen, width, height] = begin(canvas);
  if (!world || !room) return;
  const { zoom } = camera;
  pen.save();
  pen.translate(width / 2, height / 2);
  pen.scale(zoom, zoom);
  pen.translate(-camera.x, -camera.z);
  pen.lineWidth = 1.5 / zoom;

  drawGround(pen, world);
  drawCones(pen, world, room);
  room.traps.forEach((trap) => drawTrap(pen, trap));
  room.creatures.forEach((creature) => drawCreature(pen, creature, creature.creature === chosen));
  room.guardians.forEach((guardian) => drawGuardian(pen, zoom, guardian));
  room.players.forEach((player) => drawPlayer(pen, player, player.id === camera.following));
  const holders = new Map([...room.players, ...room.guardians].map((body) => [body.id, body]));
  room.eggs.forEach((egg) => drawEgg(pen, world, egg, holders));
  pen.restore();

  const toScreen = ([x, z]) => [
    width / 2 + (x - camera.x) * zoom,
    height / 2 + (z - camera.z) * zoom,
  ];
  const reach = width / 2 / zoom;
  drawLabels(pen, toScreen, [
    ...groundLabels(world, camera.x - reach, camera.x + reach),
    ...bodyLabels(room, camera, chosen),
  ]);
}

// The whole corridor, with a frame round the `shownStuds` of it that the map has in view.
export function drawStrip(canvas, camera, shownStuds, world, room) {
  const [pen, width, height] = begin(canvas);
  if (!world || !room) return;
  const [minX, minZ, maxX, maxZ] = world.bounds;
  const across = (x) => ((x - minX) / (maxX - minX)) * width;
  const place = ([x, z]) => [across(x), 4 + ((z - minZ) / (maxZ - minZ)) * (height - 8)];

  box(pen, [0, 0, across(world.safe_x), height], SAFE_COLOUR);
  world.biomes.forEach((biome, index) =>
    box(pen, [across(biome.from), 0, across(biome.to) - 1, height], biomeColour(index, 22)),
  );
  room.creatures.forEach((creature) => disc(pen, place(creature.at), 1.5, "#c08bff"));
  room.guardians.forEach((guardian) =>
    disc(pen, place(guardian.at), 3.5, GUARDIAN_COLOURS[guardian.state]),
  );
  room.players.forEach((player) => disc(pen, place(player.at), 2.5, playerColour(player)));
  pen.strokeStyle = "#ffffffaa";
  pen.strokeRect(
    across(camera.x - shownStuds / 2),
    1,
    (shownStuds / (maxX - minX)) * width,
    height - 2,
  );
}

export function drawChart(canvas, values, length, colour) {
  const [pen, width, height] = begin(canvas);
  const top = Math.max(...values, 1e-9) * 1.2;
  const across = (index) => (width * (length - values.length + index)) / (length - 1);
  pen.beginPath();
  values.forEach((value, index) =>
    pen.lineTo(across(index), height - 1 - (value / top) * (height - 2)),
  );
  pen.strokeStyle = colour;
  pen.stroke();
  pen.lineTo(width, height);
  pen.lineTo(across(0), height);
  pen.fillStyle = `${colour}33`;
  pen.fill();
}
