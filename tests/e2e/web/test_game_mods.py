"""What mods add to the browser game: the four examples, and as much as mods may define."""

import shutil

import pytest

from harness.build import ROOT, pb
from harness.game import (CORNER_WORLD, PHONE, SLOW_FRAMES, TO_BIG_EGG, TO_SMALL_EGG, Fingers,
                          Gamepad, Keys, Screen)

pytestmark = pytest.mark.unsanitized

EXAMPLES = ROOT / "etc/mods"
HOME = (-1, -1)  # away from the treadmill
SCREENS = (PHONE, Screen(320, 568, is_touched=True), Screen(667, 375, is_touched=True),
           Screen(1024, 768, is_touched=True), Screen(390, 664), Screen(720, 480),
           Screen(1000, 560))

# All that mods may define, with the longest texts, which would be markup if the page let them.
CROWDED = """
local function long(start, length)
    return (start .. " <img src=x> " .. ("W"):rep(length)):sub(1, length)
end
for n = 1, 16 do
    nest.tool({ id = "tool" .. n, name = long("Tool " .. n, 63), description = long("Does", 200),
        cooldown = 604800, on_use = function(player) player:notice("Used " .. n .. ".") end })
    nest.attribute({ id = n == 1 and "constructor" or "stat" .. n, name = long("Stat " .. n, 63),
        type = n == 2 and "boolean" or "integer" })
end
for n = 1, 64 do
    nest.shop_item({ id = "item" .. n, name = long("Item " .. n, 63), description = long("Is", 200),
        price = n == 1 and 1000000000000 or 64 - n,
        on_buy = function(player) player.data.stat16 = (player.data.stat16 or 0) + 1 end })
end
nest.on("join", function(player) player.data.stat2 = true end)
"""

COVERED_BUTTONS = """[...document.querySelectorAll('#hud button')].filter((it) => {
    const { left, right, top, bottom } = it.getBoundingClientRect();
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const spots = [[left + 4, y], [right - 4, y], [x, top + 4], [x, bottom - 4]];
    return it.offsetParent && spots.some((at) => !it.contains(document.elementFromPoint(...at)));
}).map((it) => it.outerHTML)"""


@pytest.fixture
def mods(tmp_path):
    (tmp_path / "mods").mkdir()
    return tmp_path / "mods"


def run_at(speed, keys, watcher):
    """From wall to wall, until the server has moved the player at that speed on eight ticks."""
    entity = next(player.entity for player in watcher.state("player") if player.name == "Robin")
    xs = {}

    def run():
        for history in watcher.slots.records.values():
            xs.update({tick: pose.position[0] for tick, pose in history.items()
                       if pose.entity == entity})
        if xs and abs(newest := xs[max(xs)]) > 25:
            keys.hold("KeyA" if newest > 0 else "KeyD")
        steps = [abs(x - xs[tick - 1]) for tick, x in xs.items() if tick - 1 in xs]
        return sum(abs(step - speed / watcher.welcome.rules.tick_rate) < 0.1 for step in steps) >= 8

    keys.hold("KeyD")
    watcher.crowd.until(run, f"a run at {speed} studs a second")
    keys.let_go()


def buy_and_drink_a_potion(tab, keys, watcher):
    keys.press("Digit1")
    tab.wait_for_line("You have no potion. The shop sells them.")
    keys.press("KeyG")
    tab.wait_for("#wares", "Speed potion Run half as fast again for 20 seconds. Buy 250 coins")
    tab.click("#wares button")
    tab.wait_for_line("Bought Speed potion")
    tab.wait_for("#purse", "You have 250 coins")
    keys.press("Escape")
    tab.wait_for("#stats", "Potions 1")

    keys.press("Digit1")
    tab.wait_for("#badges", "Speed changed 0:")
    run_at(1.5 * 40, keys, watcher)
    tab.wait_for("#stats", "Potions 0")


def vanish_in_smoke(tab, keys, watcher):
    tab.click("[data-tool=smoke_bomb]")
    tab.wait_for_line("Nobody is chasing you.")
    keys.steal(TO_BIG_EGG)
    tab.wait_for("#banner", "RUN! Sloth is after you")
    keys.press("Digit2")
    tab.wait_for_line("Robin vanishes in a puff of smoke.")
    tab.wait_for("[data-tool=smoke_bomb]", "Smoke bomb 0:")
    tab.crowd.until(lambda: pb.Chase.GAVE_UP in (it.change for it in watcher.events("chase")),
                    "the guardian to give up")


def test_the_four_examples_are_played(start_game, open_tab, tmp_path):
    world = tmp_path / "world.conf"  # in which the guardian needs most of a minute
    world.write_text(CORNER_WORLD.read_text().replace("speed = 3;", "speed = 1;")
                     .replace("[16, -20]", "[2, 20]"))
    daemon = start_game({"mods.directory": EXAMPLES, "eggs.restock_seconds": 0.1,
                         "eggs.pickup_cooldown": 0, "guardian.catch_distance": 0.1,
                         "guardian.patrol_radius": 60}, config=world)
    tab = open_tab(daemon)
    tab.play("Robin")
    keys = Keys(tab)
    tab.wait_for_line("For you: +500 coinsDaily reward, day 1")
    tab.wait_for_line("Quest: Bring home 3 eggs (0/3)")
    tab.wait_for("#stats", "Days in a row 1")
    watcher = daemon.join()

    buy_and_drink_a_potion(tab, keys, watcher)
    vanish_in_smoke(tab, keys, watcher)
    for count in 1, 2:
        keys.walk(HOME)
        tab.wait_for_line(f"Quest: Bring home 3 eggs ({count}/3)")
        keys.steal(TO_SMALL_EGG)
    keys.walk(HOME)

    tab.wait_for_line("For you: +300 coinsQuest done: Bring home 3 eggs")
    tab.wait_for("#stats", "Quest tasks done 1")
    tab.wait_for("#coins", "550")


@pytest.mark.long
def test_the_most_that_mods_can_define_is_in_reach_on_any_screen(start_game, open_tab, mods):
    (mods / "crowded.lua").write_text(CROWDED)
    tab = open_tab(start_game({"mods.directory": mods}), screen=PHONE)
    tab.play()
    for screen in SCREENS:
        tab.resize(screen)
        tab.click("[data-command=kit]")
        tab.wait_for("#kit-list .stat", "Yes")
        assert tab.evaluate("[...document.querySelectorAll('#kit *')]"
                            ".every((it) => it.scrollWidth <= it.clientWidth + 1)"), screen
        tab.click("#kit .back")
        tab.wait_frames()
        assert tab.evaluate(COVERED_BUTTONS) == [], screen

    tab.resize(PHONE)
    tab.click("[data-command=kit]")
    tab.click("#kit [data-key=tool16]")
    tab.wait_for_line("Used 16.")
    tab.wait_for("[data-tool=tool16]", "7 days")
    fingers = Fingers(tab)
    fingers.walk(HOME)
    fingers.touch("touchStart", fingers.thumb, tab.middle_of("[data-tool=tool15]") | {"id": 1})
    tab.wait_for_line("Used 15.")
    fingers.let_go()

    tab.click("[data-command=shop]")
    tab.wait_for("#wares .dear", "You need 1,000,000,000,000 more")
    tab.click("#wares [data-key=item64]")
    tab.wait_for_line("Bought Item 64 <img src=x>")
    tab.click("#shop .back")
    assert tab.wait_for("#stats", "W 1 12 more").startswith("Stat 1 <img src=x>")
    assert tab.evaluate("document.querySelector('body img')") is None


@pytest.mark.long
def test_a_gamepad_chooses_a_tool_and_shops(start_game, open_tab):
    tab = open_tab(start_game({"mods.directory": EXAMPLES}), scripts=(SLOW_FRAMES, Gamepad.SCRIPT))
    pad = Gamepad(tab)
    pad.press("A")
    tab.wait_for("#belt", "Drink potion RB Smoke bomb")

    pad.press("LB", "RB")
    tab.wait_for_line("Nobody is chasing you.")
    pad.press("R3", "Down", "A")
    tab.middle_of("#wares button")
    pad.press("Down", "A")
    tab.wait_for_line("Bought Speed potion")
    pad.press("B", "LB", "RB")
    tab.wait_for("#badges", "Speed changed")


@pytest.mark.long
def test_neither_a_double_click_nor_a_held_key_buys_twice(start_game, open_tab):
    daemon = start_game({"mods.directory": EXAMPLES})
    tab = open_tab(daemon)
    tab.play()
    daemon.ask("give", "id:1", "coins", 1000)
    tab.click("[data-command=shop]")

    tab.click("#wares button", times=2)
    tab.wait_for_line("Bought Speed potion")
    tab.middle_of("#wares button")
    tab.command("Input.dispatchKeyEvent", type="keyDown", code="Enter", key="Enter", text="\r",
                windowsVirtualKeyCode=13, autoRepeat=True)
    tab.middle_of("#wares button")

    daemon.ask("give", "id:1", "coins", 1)
    tab.wait_for("#purse", "You have 1,251 coins")


@pytest.mark.long
def test_every_notice_and_reason_of_a_rush_has_its_turn(start_game, open_tab, mods):
    (mods / "rush.lua").write_text("""nest.on("join", function(player)
        for n = 1, 5 do player:notice("Notice " .. n) end
    end)""")
    for name in "first", "second":
        (mods / f"{name}.lua").write_text(f"""nest.on("join", function(player)
            player:grant({{ coins = 1, reason = "The {name} reason" }})
        end)""")
    tab = open_tab(start_game({"mods.directory": mods}))
    tab.play()

    tab.wait_for("#announcements", "Notice 1 Notice 2 Notice 3")
    tab.wait_for("#announcements", "Notice 3 Notice 4 Notice 5")
    tab.wait_for_line("The first reason")
    tab.wait_for_line("The second reason")


@pytest.mark.long
def test_the_game_follows_mods_that_come_change_and_go(start_game, open_tab, mods):
    added = "#belt, #stats, .to-shop, .to-kit, #shop"
    (mods / "faulty.lua").write_text("-- Nothing yet.")
    daemon = start_game({"mods.directory": mods})
    tab = open_tab(daemon)
    tab.play()
    keys = Keys(tab)
    keys.press("KeyG")
    assert tab.text(added) == ""

    shop = mods / "potion_shop.lua"
    shutil.copy(EXAMPLES / shop.name, shop)
    daemon.ask("reload")
    tab.wait_for("#belt", "Drink potion")
    keys.press("KeyG")
    tab.wait_for("#wares", "You need 250 more")
    shop.write_text(shop.read_text().replace("PRICE = 250", "PRICE = 99"))
    daemon.ask("reload")
    tab.wait_for("#wares", "You need 99 more")

    shop.unlink()
    (mods / "faulty.lua").write_text("""nest.tool({ id = "dud", name = "Dud", cooldown = 0.1,
        on_use = function() error("a fault") end })""")
    daemon.ask("reload")
    tab.wait_until_playing()
    tab.wait_for("#belt", "Dud")
    tab.crowd.poll(lambda: keys.press("Digit1") or not tab.text(added), "the mod to be off")
    tab.wait_for_line("That did not work, and nothing has changed.")
