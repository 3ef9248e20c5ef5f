-- Coins for each day that you play, and more for each day in a row. Days begin at midnight UTC.

local COINS_A_DAY = 500
local LONGEST_STREAK = 7
local DAY = 24 * 60 * 60

nest.attribute({ id = "streak", name = "Days in a row" })

local function reward(player)
    local data = player.data
    local now = nest.time()
    local today = now // DAY

    -- Not ~=, or a server whose clock is behind would pay for yesterday again.
    if today > (data.day or 0) then
        data.streak = data.day == today - 1 and data.streak + 1 or 1
        data.day = today
        -- The coins and the day are stored together, so no crash pays a day twice.
        player:grant({
            coins = COINS_A_DAY * math.min(data.streak, LONGEST_STREAK),
            reason = ("Daily reward, day %d"):format(data.streak),
        })
    end

    -- For those who play through midnight.
    player:after(DAY - now % DAY, "midnight")
end

nest.on("join", reward)
nest.timer("midnight", reward)
