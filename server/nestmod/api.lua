-- What a test is given: the game and its players. docs/mod-tests.md describes both.

local core = ...

-- For a mod to hear of what has happened, and for its answer to be stored and reach the players.
local SETTLE_TICKS = 4
local PATIENCE_SECONDS, WALK_SECONDS, DAY = 60, 600, 24 * 60 * 60
local ARRIVED_STUDS = 0.1

local players = {} -- of the present game, in the order in which they first joined

local function fail(format, ...)
    error(format:format(...), 0)
end

local function check_seconds(seconds, most)
    if type(seconds) ~= "number" or not (seconds >= 0 and seconds <= most) then
        fail("seconds must be a number from 0 to %d, not %s", most, seconds)
    end
end

local function distance(from, to)
    return math.sqrt((from.x - to.x) ^ 2 + (from.z - to.z) ^ 2)
end

-- The metatable of objects with these methods, and fields that are read when they are asked for.
local function class(name, methods, fields)
    local metatable = { __name = name }
    for key, method in pairs(methods) do
        methods[key] = function(self, ...)
            if getmetatable(self) ~= metatable then
                fail("call it with a colon, as in %s:%s()", name, key)
            end
            return method(self, ...)
        end
    end
    function metatable.__index(self, key)
        if fields[key] then
            return fields[key](self)
        end
        return methods[key] or fail("a %s has no %s", name, key)
    end
    function metatable.__newindex(_, key)
        fail("a %s's %s cannot be set", name, key)
    end
    return metatable
end

---- The tick. A player's `seat` has what a test does not see of them.

local function hear(player, event)
    local seat = player.seat
    if event.kind == "notice" then
        table.insert(player.notices, event.text)
    elseif event.kind == "grant" then
        table.insert(player.grants, event.grant)
    elseif event.kind == "message" then
        table.insert(player.messages, event.message)
    else
        seat.latest[event.kind] = event
    end
end

local function tick()
    for _, player in ipairs(players) do
        local seat = player.seat
        if seat.client then
            core.move(seat.client, seat.goal and seat.goal.x, seat.goal and seat.goal.z)
        end
    end
    core.tick()
    for _, player in ipairs(players) do
        local seat = player.seat
        if seat.client then
            for event in core.next_event, seat.client do
                hear(player, event)
            end
            if seat.latest.closed then
                core.destroy(seat.client)
                seat.client = nil
            end
        end
    end
    if core.has_mod_failed() then
        fail("a mod has failed")
    end
end

local function run_ticks(count)
    for _ = 1, count do
        tick()
    end
end

-- Returns what `condition` does, once that is true.
local function await(what, condition, seconds)
    seconds = seconds or PATIENCE_SECONDS
    for _ = 0, seconds * core.tick_rate do
        local result = condition()
        if result then
            return result
        end
        tick()
    end
    fail("waited %g seconds for %s", seconds, what)
end

---- Players

local Player, player_fields = {}, {}

local function client_of(player)
    local seat = player.seat
    return seat.client or fail("%s is not in the game: %s", player.name, seat.latest.closed.text)
end

for source, keys in pairs({
    profile = "id coins speed eggs_delivered",
    body = "position walk_speed is_stunned is_alive is_safe egg chaser",
}) do
    for key in keys:gmatch("%S+") do
        player_fields[key] = function(self)
            return core[source](client_of(self))[key]
        end
    end
end

for _, key in ipairs({ "items", "attributes", "data", "room" }) do
    player_fields[key] = function(self)
        return core[key](client_of(self))
    end
end

-- The next event of that kind from the player's client.
local function await_event(player, kind, what, seconds)
    local latest = player.seat.latest
    latest[kind] = nil
    return await(what, function()
        return latest[kind] or not client_of(player)
    end, seconds)
end

local function await_result(player, kind, id, what)
    assert(id ~= 0, what .. " could not be sent")
    local result
    repeat
        result = await_event(player, kind, "the answer to " .. what)
    until result.id == id
    return result
end

-- Once the mods have had their say: `value`, or else false and why not.
local function outcome(result, value)
    run_ticks(SETTLE_TICKS)
    if result.refusal then
        return false, result.refusal
    end
    return value
end

local function act(player, action, egg)
    return await_result(player, "action", core.act(client_of(player), action, egg), action)
end

local function order(player, kind, item, slot)
    return await_result(player, "order", core.order(client_of(player), kind, item.id, slot), kind)
end

-- Only a refusal is answered.
local function tell(player)
    local latest = player.seat.latest
    latest.refusal = nil
    run_ticks(SETTLE_TICKS)
    return outcome(latest.refusal or {}, true)
end

function Player:leave()
    core.leave(client_of(self))
    await(self.name .. " to leave", function()
        return not self.seat.client
    end)
    run_ticks(SETTLE_TICKS)
end

function Player:give(gift)
    for key in pairs(gift) do
        if key ~= "coins" and key ~= "speed" and key ~= "egg" and key ~= "entitlement" then
            fail("give takes coins, speed, egg and entitlement, not %s", key)
        end
    end
    for _, key in ipairs({ "coins", "speed" }) do
        local amount = math.tointeger(gift[key] or 0) or fail("%s must be a whole number", key)
        if amount < -self[key] then
            fail("%s has only %d %s to take away", self.name, self[key], key)
        end
    end
    if not core.grant(client_of(self), gift.coins, gift.speed, gift.egg, gift.entitlement) then
        fail("the world has no pet with the id %s", gift.egg)
    end
    local has_room = await_event(self, "gift", self.name .. " to get the gift").has_room
    assert(has_room, self.name .. " has no room for the egg")
    run_ticks(SETTLE_TICKS)
end

-- Walks until `is_there` is true of their body. False, and why, if they are caught or die first.
local function walk(player, goal, is_there)
    local seat = player.seat
    seat.goal, seat.latest.catch = goal, nil
    local was_alive = player.is_alive
    local body = await(("%s to reach %g, %g"):format(player.name, goal.x, goal.z), function()
        local now = core.body(client_of(player))
        return (seat.latest.catch or was_alive and not now.is_alive or is_there(now)) and now
    end, WALK_SECONDS)
    seat.goal = nil
    if seat.latest.catch then
        return { refusal = "Caught by " .. seat.latest.catch.text }
    end
    return { refusal = not body.is_alive and "Died on the way" or nil }
end

function Player:walk_to(place)
    local goal = type(place) == "table" and (place.position or place)
    if not goal or type(goal.x) ~= "number" or type(goal.z) ~= "number" then
        fail("walk_to takes a position, such as { x = 10, z = 0 }, or something that has one")
    end
    local free = core.nearest_free(goal.x, goal.z)
    if distance(goal, free) > 1 then
        fail("%s cannot reach %g, %g: it is not open ground", self.name, goal.x, goal.z)
    end
    local result = walk(self, goal, function(body)
        return distance(body.position, free) < ARRIVED_STUDS
    end)
    return outcome(result, true)
end

local function nearest_egg(player, wanted)
    local position, nearest, least = player.position, nil, math.huge
    for _, egg in ipairs(player.room.eggs) do
        local fits = egg.state == "nest" or egg.state == "dropped"
        for key, value in pairs(wanted) do
            fits = fits and egg[key] == value
        end
        if fits and distance(position, egg.position) < least then
            nearest, least = egg, distance(position, egg.position)
        end
    end
    return nearest
end

function Player:steal(wanted)
    local egg = await("an egg such as steal was asked for", function()
        return nearest_egg(self, wanted or { is_guarded = false })
    end)
    local result = walk(self, egg.position, function(body)
        return distance(body.position, egg.position) <= core.pickup_distance
    end)
    result = result.refusal and result or act(self, "take", egg.id)
    return outcome(result, self.egg)
end

local function find_item(player, key, value)
    for _, item in ipairs(player.items) do
        if item[key] == value then
            return item
        end
    end
end

function Player:run_home()
    local latest, position, has_egg = self.seat.latest, self.position, self.egg ~= nil
    latest.delivery = nil
    local result = walk(self, core.find_home(position.x, position.z), function(body)
        return body.is_safe
    end)
    if result.refusal or not has_egg then
        return outcome(result, true)
    end
    local delivery = await(self.name .. "'s egg to be stored", function()
        return latest.delivery
    end)
    return outcome(result, find_item(self, "id", delivery.id))
end

function Player:get_caught()
    return outcome({}, await_event(self, "catch", self.name .. " to be caught").text)
end

local function free_slot(player)
    local is_taken = {}
    for _, placed in pairs(core.slots(client_of(player))) do
        is_taken[placed.slot] = true
    end
    local slot = 0
    while is_taken[slot] do
        slot = slot + 1
    end
    return slot
end

function Player:hatch(egg)
    egg = egg or find_item(self, "is_hatched", false) or fail("%s has no egg to hatch", self.name)
    local function placed()
        return core.slots(client_of(self))[egg.id]
    end
    local result = placed() and {} or order(self, "place", egg, free_slot(self))
    if not result.refusal then
        run_ticks(math.ceil(placed().left_ms / 1000 * core.tick_rate))
        result = order(self, "hatch", egg)
    end
    return outcome(result, find_item(self, "id", egg.id))
end

function Player:sell(item)
    item = item or self.items[1] or fail("%s has nothing to sell", self.name)
    return outcome(order(self, "sell", item), true)
end

function Player:say(text)
    if not core.say(client_of(self), text) then
        fail("%q is no phrase's id, and is too long or else chat.free_text is off", text)
    end
    return tell(self)
end

local OWN_ACTIONS = { bat = true, trap = true, drop = true, reset = true }

function Player:act(action)
    if not OWN_ACTIONS[action] then
        fail("act takes bat, trap, drop or reset, not %s", action)
    end
    return outcome(act(self, action), true)
end

function Player:use(tool)
    local id = core.use_tool(client_of(self), tool)
    assert(id ~= 0, "no mod has a tool with the id " .. tool)
    return outcome(await_result(self, "action", id, tool), true)
end

function Player:buy(item)
    local id = core.buy(client_of(self), item)
    assert(id ~= 0, "no mod has a shop item with the id " .. item)
    return outcome(await_result(self, "order", id, item), true)
end

local function to_json(value)
    if type(value) ~= "string" then
        return math.type(value) == "float" and ("%.17g"):format(value) or tostring(value)
    end
    local escaped = value:gsub('[%c"\\]', function(character)
        return ("\\u%04x"):format(character:byte())
    end)
    return '"' .. escaped .. '"'
end

function Player:send(id, fields)
    local members = {}
    for key, value in pairs(fields or {}) do
        table.insert(members, to_json(key) .. ":" .. to_json(value))
    end
    if not core.send(client_of(self), id, "{" .. table.concat(members, ",") .. "}") then
        fail("the message %s is too long for a client to send", id)
    end
    return tell(self)
end

local player_class = class("player", Player, player_fields)

---- The game

local Game, game_fields = {}, {}

function game_fields.time()
    return core.unix_ms() // 1000
end

local function player_named(name)
    for _, player in ipairs(players) do
        if player.name == name then
            return player
        end
    end
    table.insert(players, setmetatable({ name = name, seat = {} }, player_class))
    return players[#players]
end

function Game.join(_, name, room)
    assert(type(name) == "string", 'join takes a name, as in game:join("Ann")')
    local player = player_named(name)
    local seat = player.seat
    assert(not seat.client, name .. " is in the game already")
    for _, list in ipairs({ "notices", "grants", "messages" }) do
        rawset(player, list, {})
    end
    seat.latest, seat.client = {}, core.connect(name, room, seat.secret)
    await_event(player, "joined", name .. " to join")
    seat.secret = core.secret(seat.client)
    run_ticks(SETTLE_TICKS)
    return player
end

function Game.wait(_, seconds)
    check_seconds(seconds, DAY)
    run_ticks(math.ceil(seconds * core.tick_rate))
end

function Game.wait_until(_, condition, seconds)
    check_seconds(seconds or 0, DAY)
    return await("a condition that never came true", condition, seconds)
end

function Game.skip(_, seconds)
    check_seconds(seconds, 3650 * DAY)
    core.set_unix_ms(core.unix_ms() + math.ceil(seconds * 1000))
end

function Game.set_date(_, date)
    local parts = { tostring(date):match("^([2-9]%d%d%d)-(%d%d)-(%d%d) (%d%d):(%d%d):(%d%d)$") }
    local time = parts[1] and core.unix_from_date(table.unpack(parts))
    if not time or os.date("!%Y-%m-%d %H:%M:%S", time) ~= date then
        fail('%s is not a date from 2000 on; write it as "2030-01-31 23:59:00", in UTC', date)
    end
    core.set_unix_ms(time * 1000)
end

local function restart(is_crash)
    for _, player in ipairs(players) do
        player.seat.latest.joined = nil
    end
    assert(core.restart(is_crash), "the mods were refused")
    for _, player in ipairs(players) do
        await(player.name .. " to come back", function()
            return player.seat.latest.joined or not player.seat.client
        end)
    end
    await("the rooms to go on", function()
        return not core.is_paused()
    end)
    run_ticks(SETTLE_TICKS)
end

function Game.restart()
    restart(false)
end

function Game.crash()
    restart(true)
end

function Game.reload()
    assert(core.reload(), "the mods were refused")
    run_ticks(SETTLE_TICKS)
end

local game_class = class("game", Game, game_fields)

-- For each test, once its server is open.
return function()
    for _, player in ipairs(players) do
        player.seat.client, player.seat.latest.closed = nil, { text = "their test is over" }
    end
    players = {}
    return setmetatable({}, game_class)
end
