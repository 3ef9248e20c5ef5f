local function last(list)
    return list[#list]
end

local function deliver(ann, count)
    for _ = 1, count do
        assert(ann:steal())
        assert(ann:run_home())
    end
end

-- With some Speed, to make the walks short.
local function join(game)
    local ann = game:join("Ann")
    ann:give({ speed = 100000 })
    return ann
end

test("each task pays, and the last gives an egg", function(game)
    local ann = join(game)
    assert_equal(ann.notices, { "Quest: Bring home 3 eggs (0/3)" })
    deliver(ann, 3)
    assert_equal(last(ann.grants), { coins = 300, reason = "Quest done: Bring home 3 eggs" })
    assert(ann:hatch())
    assert_equal(last(ann.grants), { coins = 500, reason = "Quest done: Hatch an egg" })
    assert(ann:sell())
    assert_equal(last(ann.grants), {
        coins = 100,
        egg = "thistle_fox",
        reason = "Quest done: Sell an egg or a pet",
    })
    assert_equal(ann.attributes.tasks_done, 3)

    local grant_count = #ann.grants
    assert(ann:sell())
    game:wait(1)
    assert_equal(#ann.grants, grant_count)
end)

test("only the present task counts, and is remembered", function(game)
    local ann = join(game)
    deliver(ann, 2)
    assert(ann:sell())
    ann:leave()
    game:restart()
    assert_equal(game:join("Ann").notices, { "Quest: Bring home 3 eggs (2/3)" })
end)

test("with a full inventory, the prize waits for room", function(game)
    local ann = join(game)
    deliver(ann, 3)
    local pet = assert(ann:hatch())
    for _ = 1, 200 - 2 do
        ann:give({ egg = "puffchick" })
    end
    assert(ann:sell(pet)) -- from its slot, which makes no room
    assert_equal(last(ann.items).pet, "puffchick")

    ann:leave()
    game:join("Ann")
    assert(ann:sell())
    game:wait(2)
    assert_equal(last(ann.items).pet, "thistle_fox")
end)
