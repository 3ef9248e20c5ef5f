-- Sends back what a client says, so that each SDK's messages go both ways.

nest.message({
    id = "echo",
    fields = { word = "text", times = { min = 1, max = 3 } },
    on_receive = function(player, fields)
        player:send("echo", { words = fields.word:rep(fields.times) })
    end,
})
