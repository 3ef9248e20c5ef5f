local DAY = 24 * 60 * 60

-- Ann looks in, and leaves. Returns what she was granted.
local function visit(game)
    local ann = game:join("Ann")
    ann:leave()
    return ann.grants
end

local function reward(day, coins)
    return { coins = coins, reason = "Daily reward, day " .. day }
end

test("each day in a row pays more, up to the seventh", function(game)
    for day, coins in ipairs({ 500, 1000, 1500, 2000, 2500, 3000, 3500, 3500 }) do
        assert_equal(visit(game), { reward(day, coins) })
        game:skip(DAY)
    end
end)

test("a day is paid once, even after a crash", function(game)
    local ann = game:join("Ann")
    game:crash()
    ann:leave()
    assert_equal(visit(game), {})
    assert_equal(game:join("Ann").coins, 500)
end)

test("a missed day ends the streak", function(game)
    visit(game)
    game:skip(DAY)
    visit(game)
    game:skip(2 * DAY)
    assert_equal(visit(game), { reward(1, 500) })
end)

test("playing through midnight counts as the next day", function(game)
    game:set_date("2030-01-31 23:59:50")
    local ann = game:join("Ann")
    game:wait(9)
    assert_equal(ann.attributes.streak, 1)
    game:wait(2)
    assert_equal(ann.grants, { reward(1, 500), reward(2, 1000) })
    assert_equal(ann.attributes.streak, 2)
end)

test("a clock that is behind does not pay for yesterday", function(game)
    game:set_date("2030-02-01 00:00:01")
    visit(game)
    game:set_date("2030-01-31 23:59:00")
    assert_equal(visit(game), {})
end)
