-- A chain of tasks. Each pays when it is done, and there is an egg for finishing them all.

local TASKS = {
    { event = "delivery", count = 3, coins = 300, text = "Bring home 3 eggs" },
    { event = "hatch", count = 1, coins = 500, text = "Hatch an egg" },
    { event = "sale", count = 1, coins = 100, text = "Sell an egg or a pet" },
}

nest.attribute({ id = "tasks_done", name = "Quest tasks done" })

local function task_of(player)
    return TASKS[(player.data.tasks_done or 0) + 1]
end

local function remind(player)
    local task = task_of(player)
    if task then
        player:notice(("Quest: %s (%d/%d)"):format(task.text, player.data.count or 0, task.count))
    elseif player:time_left("prize") and not player.has_room then
        player:notice("Make room in your inventory for your prize.")
    end
end

local function advance(player, task)
    local data = player.data
    data.count = (data.count or 0) + 1
    if data.count >= task.count then
        data.count = nil
        data.tasks_done = (data.tasks_done or 0) + 1
        player:grant({ coins = task.coins, reason = "Quest done: " .. task.text })
        if data.tasks_done == #TASKS then
            player:after(0.5, "prize")
        end
    end
    remind(player)
end

-- A call that grants an egg comes to nothing while the inventory is full, but a timer tries again.
nest.timer("prize", function(player)
    player:grant({ egg = "thistle_fox", reason = "Your prize for the quest" })
end)

nest.on("join", remind)

for _, event in ipairs({ "delivery", "hatch", "sale" }) do
    nest.on(event, function(player)
        local task = task_of(player)
        if task and task.event == event then
            advance(player, task)
        end
    end)
end
