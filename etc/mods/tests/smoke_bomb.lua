-- She is slower than the guardian, so it will catch her unless she does something.
local function chased_thief(game)
    local ann = game:join("Ann")
    assert(ann:steal({ is_guarded = true }))
    game:wait_until(function()
        return ann.chaser
    end)
    return ann
end

test("without it, the thief is caught", function(game)
    assert_refused("Caught by Mother Gander", chased_thief(game):run_home())
end)

test("the guardian loses sight of the thief, and the room is told", function(game)
    local bob = game:join("Bob")
    local ann = chased_thief(game)
    assert(ann:use("smoke_bomb"))
    assert_equal(ann.chaser, nil)
    assert_equal(bob.notices[#bob.notices], "Ann vanishes in a puff of smoke.")
end)

test("it looks again when the smoke clears", function(game)
    local ann = chased_thief(game)
    assert(ann:use("smoke_bomb"))
    game:wait(2.5)
    assert_equal(ann.chaser, nil)
    assert_equal(ann:get_caught(), "Mother Gander")
end)

test("it is not wasted when nobody is chasing", function(game)
    local ann = game:join("Ann")
    assert_refused("Nobody is chasing you", ann:use("smoke_bomb"))
    assert_refused("Nobody is chasing you", ann:use("smoke_bomb"))
end)

test("there is one for each chase", function(game)
    local ann = chased_thief(game)
    assert(ann:use("smoke_bomb"))
    game:wait_until(function()
        return ann.chaser
    end)
    assert_refused("Not so fast", ann:use("smoke_bomb"))
    assert(ann.chaser)
end)
