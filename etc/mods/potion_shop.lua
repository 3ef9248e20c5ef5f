-- A shop that sells speed potions, and a tool to drink one.

local PRICE = 250
local MOST_CARRIED = 5
local SPEED, SECONDS = 1.5, 20

-- Clients are shown player.data.potions under this name.
nest.attribute({ id = "potions", name = "Potions" })

nest.shop_item({
    id = "speed_potion",
    name = "Speed potion",
    description = ("Run half as fast again for %d seconds."):format(SECONDS),
    price = PRICE,

    -- The price and the potion are stored together, or neither is.
    on_buy = function(player)
        local potions = player.data.potions or 0
        if potions >= MOST_CARRIED then
            return false, ("You can carry only %d potions."):format(MOST_CARRIED)
        end
        player.data.potions = potions + 1
    end,
})

nest.tool({
    id = "drink_potion",
    name = "Drink potion",
    description = "Drink one of your speed potions.",
    cooldown = SECONDS,

    on_use = function(player)
        local potions = player.data.potions or 0
        if potions == 0 then
            return false, "You have no potion. The shop sells them."
        end
        player.data.potions = potions - 1
        player:change_speed(SPEED, SECONDS)
    end,
})
