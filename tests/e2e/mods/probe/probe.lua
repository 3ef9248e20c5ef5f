-- Tells a player of all that it hears, for tests/probe.lua.

for _, event in ipairs({ "join", "pickup", "catch", "delivery", "hatch", "sale" }) do
    nest.on(event, function(player)
        player:notice(event)
    end)
end

nest.on("chat", function(player, text, phrase)
    player:notice(phrase or text)
end)

nest.on("leave", function(player)
    player.data.has_left = true
end)

nest.attribute({ id = "has_left", type = "boolean" })

nest.message({
    id = "echo",
    fields = { text = "text", number = "number", flag = "boolean" },
    on_receive = function(player, fields)
        if not fields.flag then
            return false, "No flag."
        end
        player.room.data.last = fields.text
        player:send("echoed", { sent = fields, time = nest.time(), is_vip = player:has("vip") })
    end,
})

nest.tool({
    id = "dice",
    name = "Dice",
    on_use = function(player)
        print("rolled", math.random(1 << 40))
        player:debit({ coins = 1, reason = "A roll" })
        player:stun(2)
        nest.start_event("admin_abuse", 10)
    end,
})
