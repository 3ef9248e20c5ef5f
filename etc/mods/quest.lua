-- A chain of tasks. Each pays when it is done, and the last gives an egg too.

local TASKS = {
    { event = "delivery", count = 3, coins = 300, text = "Bring home 3 eggs" },
    { event = "hatch", count = 1, coins = 500, text = "Hatch an egg" },
    { event = "sale", count = 1, coins = 100, egg = "thistle_fox", text = "Sell an egg or a pet" },
}

nest.attribute({ id = "tasks_done", name = "Quest tasks done" })

local function task_of(player)
    return TASKS[(player.data.tasks_done or 0) + 1]
end

local function remind(player)
    local task = task_of(player)
    if task then
        player:notice(("Quest: %s (%d/%d)"):format(task.text, player.data.count or 0, task.count))
    end
end

local function advance(player, task)
    local data = player.data
    data.count = (data.count or 0) + 1
    if data.count >= task.count then
        data.count = nil
        data.tasks_done = (data.tasks_done or 0) + 1
        player:grant({ coins = task.coins, egg = task.egg, reason = "Quest done: " .. task.text })
    end
    remind(player)
end

nest.on("join", remind)

for _, event in ipairs({ "delivery", "hatch", "sale" }) do
    nest.on(event, function(player)
        local task = task_of(player)
        if task and task.event == event then
            advance(player, task)
        end
    end)
end
