local PRICE = 250

-- Whatever other mods have given her.
local function join_with_coins(game, coins)
    local ann = game:join("Ann")
    ann:give({ coins = coins - ann.coins })
    return ann
end

local function drink_a_potion(game)
    local ann = join_with_coins(game, PRICE)
    local usual_speed = ann.walk_speed
    assert(ann:buy("speed_potion"))
    assert(ann:use("drink_potion"))
    return ann, usual_speed
end

test("a potion is paid for, shown and kept", function(game)
    local ann = join_with_coins(game, PRICE + 1)
    assert(ann:buy("speed_potion"))
    game:crash()
    assert_equal(ann.coins, 1)
    assert_equal(ann.attributes.potions, 1)
    assert_equal(ann.data.potion_shop, { potions = 1 })
end)

test("there is no credit", function(game)
    local ann = join_with_coins(game, PRICE - 1)
    assert_refused("coins", ann:buy("speed_potion"))
    assert_refused("You have no potion", ann:use("drink_potion"))
end)

test("a sixth potion is refused, and costs nothing", function(game)
    local ann = join_with_coins(game, 6 * PRICE)
    for _ = 1, 5 do
        assert(ann:buy("speed_potion"))
    end
    assert_refused("only 5 potions", ann:buy("speed_potion"))
    assert_equal(ann.coins, PRICE)
end)

test("it makes her half as fast again for 20 seconds", function(game)
    local ann, usual_speed = drink_a_potion(game)
    assert_equal(ann.attributes.potions, 0)
    game:wait(19.5)
    assert_equal(ann.walk_speed, 1.5 * usual_speed)
    game:wait(0.5)
    assert_equal(ann.walk_speed, usual_speed)
end)

local function check_time_left_after(game, interruption)
    local ann, usual_speed = drink_a_potion(game)
    game:wait(8)
    interruption(ann)
    game:wait(11)
    assert_equal(ann.walk_speed, 1.5 * usual_speed)
    game:wait(1)
    assert_equal(ann.walk_speed, usual_speed)
end

test("a restart in mid-potion keeps the time left", function(game)
    check_time_left_after(game, function()
        game:restart()
    end)
end)

test("so does a day away", function(game)
    check_time_left_after(game, function(ann)
        ann:leave()
        game:skip(24 * 60 * 60)
        game:join("Ann")
    end)
end)
