-- A mod that does anything at random, and often fails. It keeps books for checks/mod_model.c:
--
-- - player.data has the coins, eggs and slots that it has granted, and counts purchases and resets
--   of speed.
-- - A call that is to fail or refuse first leaves the word "doomed" wherever it can.
-- - A change of speed lasts as many seconds as the last digit of its thousandths.
--
-- It never uses pairs, whose order differs from run to run.

local random = math.random
local FAILS_ONE_IN = 40

local function any(list)
    return #list > 0 and list[random(#list)] or nil
end

local function add(player, key, amount)
    player.data[key] = (player.data[key] or 0) + amount
end

local function any_body(room)
    return any(room[any({ "players", "guardians", "creatures" })]) or room.guardians[1]
end

-- The checker looks for the word in players' data only.
local function expect(player, is_so, what)
    if not is_so then
        player.data.doomed = what
    end
end

-- ---- What it may do

local ON_PROFILES = {
    function(player)
        local coins, before = random(300), player.coins
        player:grant({ coins = coins, reason = "Luck" })
        add(player, "coins", coins)
        expect(player, player.coins == before + coins, "a grant does not show")
    end,
    function(player)
        local coins, before = random(300), player.coins
        local is_paid = player:debit({ coins = coins, reason = "Tax" })
        add(player, "coins", is_paid and -coins or 0)
        expect(player, is_paid == (before >= coins), "a debit is misjudged")
    end,
    function(player)
        player:debit({ speed = random(20) })
    end,
    function(player)
        -- A second in one call is an error. With no room it waits, or the call is refused.
        local tries = player.has_room or random(4) == 1
        if tries and pcall(player.grant, player, { egg = "dragon" }) then
            add(player, "eggs", 1)
        end
    end,
    function(player)
        if (player.data.slots or 0) < 2 then
            player:grant({ slots = 1 })
            add(player, "slots", 1)
        end
    end,
    function(player)
        if not player:has("vip") then
            pcall(player.grant, player, { entitlement = "vip", seconds = random(30) })
        end
    end,
    function(player)
        player.data.mood = any({ 0, 1, -1, random(1000), 1 << 40 })
        player.data.is_lucky = random(2) == 1
    end,
    function(player)
        local item = any(player.items) or {}
        player.data.notes = { player.id, { item.pet or "é\"\\\n", item.price or 0.1 }, { by = {} } }
    end,
}

local function set_a_timer(owner, timer)
    if owner:time_left(timer) and random(2) == 1 then
        owner:cancel(timer)
    else
        owner:after(any({ 0.1, 1, random() * 20 + 0.1, 604800 }), timer)
    end
end

local IN_ROOMS = {
    function(room)
        local body = any_body(room)
        body:stun(body.kind == "creature" and random(20) == 1 and 3600 or 0.01 + random() * 2)
    end,
    function(room)
        local reach = any({ 1, 20, 100 })
        any_body(room):throw(random(-reach, reach), any({ 0, reach, -reach, random() * reach }))
    end,
    function(room)
        local seconds = random(2, 9)
        local factor = (10 * any({ 10, 499, random(10, 99), random(100, 499) }) + seconds) / 1000
        local body = any_body(room)
        body:change_speed(body.kind ~= "player" and random(8) == 1 and 1 or factor, seconds)
    end,
    function(room)
        any(room.guardians):lose_sight(random(3) > 1 and 0.1 + random() * 3 or nil)
    end,
    function(room)
        local body, egg = any_body(room), any(room.eggs)
        room.data.seen = {
            body.kind, body.id, body.name, body.entity, body.position, body.facing, body.is_stunned,
            egg and { egg.pet, egg.state, body:distance(egg) } or false, room.name, room.time,
        }
    end,
    function(room)
        local to = any(room.players) or room
        to = random(2) == 1 and to or room
        to:notice(any({ "<b>%s</b>", "", ("é"):rep(101), "\xff", "two\nlines" }))
        to:send("news", { time = nest.time(), list = { 1, 2.5, "three", true } })
    end,
    function(room)
        set_a_timer(room, "for_room")
    end,
    function(room)
        local player = any(room.players)
        if player then
            set_a_timer(player, "for_player")
        end
    end,
    function(room)
        if not room:is_running("dragons") and random(10) == 1 then
            nest.start_event("dragons", random(20))
            print("dragons in", room.name)
        end
    end,
}

-- ---- What it may not

local WILD = { 0 / 0, 1 / 0, -1 / 0, 1e300, math.mininteger, -1e9, "many", {}, print }

local MISTAKES = {
    function(player, wild) any_body(player.room):stun(wild) end,
    function(player, wild) any_body(player.room):throw(1, wild) end,
    function(player, wild) any_body(player.room):change_speed(wild, 1) end,
    function(player, wild) any_body(player.room):change_speed(2, wild) end,
    function(player, wild) any(player.room.guardians):lose_sight(wild) end,
    function(player, wild) player:grant({ coins = 1, speed = wild }) end,
    function(player, wild) player:grant({ coins = 1, egg = wild }) end,
    function(player, wild) player:debit({ coins = wild }) end,
    function(player, wild) player:after(wild, "for_player") end,
    function(player, wild) player.room:after(1, wild) end,
    function(_, wild) nest.start_event("dragons", wild) end,
    function(player) player:send("news", { any({ print, ("long"):rep(2000) }) }) end,
    function() nest.on("join", print) end,
}

local function spin()
    while true do
    end
end

local FAILURES = {
    spin,
    function() error(any({ "a fault", {} })) end,
    function()
        while true do
            pcall(spin)
        end
    end,
    function() return pcall(string.rep, "x", 1 << 30) end,
    function()
        local text = ("x"):rep(1 << 16)
        while true do
            text = text .. text
        end
    end,
    function(room)
        room.data.unfit = any({ print, 0 / 0, "\xff", room, room.data, ("x"):rep(40000) })
    end,
    function(room)
        while true do
            room.guardians[1]:stun(1)
        end
    end,
}

local function doom(room, player)
    room.data.doomed = true
    room:notice("doomed")
    any_body(room):change_speed(3, 1)
    if player then
        player.data.doomed = true
        player:grant({ coins = 1000, reason = "doomed" })
        player:after(60, "doomed")
    end
end

local function fail(room, player)
    doom(room, player)
    any(FAILURES)(room)
end

-- ---- Handlers

local function act(room, player)
    for _ = 1, random(0, 2) do
        any(IN_ROOMS)(room)
    end
    local other = any(room.players)
    for _, whom in ipairs({ player or other, random(3) == 1 and other or nil }) do
        any(ON_PROFILES)(whom)
        expect(whom, not room.data.doomed, "in the room's data")
    end
    if player and random(3) == 1 then
        local index, wild = random(#MISTAKES), any(WILD)
        expect(player, not pcall(MISTAKES[index], player, wild), "mistake " .. index .. " passed")
    end
    if random(FAILS_ONE_IN) == 1 then
        fail(room, player)
    end
end

local function act_on(player)
    act(player.room, player)
end

local function act_or_refuse(player)
    act_on(player)
    if random(4) == 1 then
        doom(player.room, player)
        return false, "Not now."
    end
end

for event in ("join leave pickup catch delivery hatch sale chat"):gmatch("%a+") do
    nest.on(event, function(player)
        if event == "join" or event == "leave" or random(3) == 1 then
            act_on(player)
        end
    end)
end

-- These two only after a step, so that the checker sees them before the room does.
nest.on("catch", function(player)
    if random(3) == 1 then
        player:change_speed(1)
        add(player, "resets", 1)
    end
end)

nest.on("delivery", function(player)
    player:grant({ speed = random(20) })
end)

nest.every(15, act)
nest.timer("for_room", act)
nest.timer("for_player", act_on)
nest.timer("doomed", print)

nest.attribute({ id = "mood", name = "Mood" })
nest.attribute({ id = "is_lucky", type = "boolean" })
nest.tool({ id = "wand", name = "Wand", cooldown = 10, on_use = act_or_refuse })

nest.shop_item({
    id = "trinket",
    name = "Trinket",
    price = 7,
    on_buy = function(player)
        add(player, "purchases", 1)
        return act_or_refuse(player)
    end,
})

nest.message({
    id = "poke",
    fields = {
        times = { min = 1, max = 3 }, words = "text", is_hard = "boolean", force = "number",
    },
    on_receive = function(player, fields)
        local is_fit = ({ true, true, true })[fields.times] and not fields.extra
            and type(fields.words) == "string" and not fields.words:find("\n")
            and type(fields.is_hard) == "boolean" and type(fields.force) == "number"
        expect(player, is_fit, "an unfit message")
        if is_fit then
            return act_or_refuse(player)
        end
    end,
})

nest.message({
    id = "provoke",
    fields = {},
    on_receive = function(player)
        fail(player.room, player)
    end,
})
