-- A tool for thieves: the guardian loses sight of you, and looks again when the smoke clears.

local SMOKE_SECONDS = 3

nest.tool({
    id = "smoke_bomb",
    name = "Smoke bomb",
    description = "The guardian that is after you loses sight of you.",
    cooldown = 30,

    on_use = function(player)
        local guardian = player.chaser
        if not guardian then
            return false, "Nobody is chasing you."
        end
        guardian:lose_sight(SMOKE_SECONDS)
        player.room:notice(player.name .. " vanishes in a puff of smoke.")
    end,
})
