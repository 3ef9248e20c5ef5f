"""A player's first ten minutes in nestplay, with the keyboard and the mouse."""

import time

import pytest

from harness.daemon import TINY_WORLD
from harness.game import plain

# Places in the window, and colours.
TOTALS, FIRST_LOOSE = (100, 120), (324, 338)
USE, STOW, SELL, UPGRADE = (336, 569), (476, 569), (690, 569), (1025, 569)
REALLY_SELL = USE
FOOTER, FIRST_LEADER, BANNER = (270, 550, 920, 38), (42, 224, 118, 20), (400, 68, 480, 62)
BUTTON_BLUE, SALE_RED, NOTICE_PINK, GOLD = 0x3d6fd1, 0xc23b3b, 0xf5a3ff, 0xffd95a
GRANT_CARD, FIRST_BADGE = (340, 136, 600, 70), (12, 190, 214, 26)
SECOND_BASE, COMMON_WHITE = (288, 460, 64, 44), 0xf0ebdd
FIRST_TOOL, COOLDOWN_AMBER = (1068, 95, 200, 27), 0xffc078

GROWN = {"base.grow_seconds": 0}


@pytest.fixture
def make_world(tmp_path):
    """A wall just behind the first nest stops the player there, however late a key is let go."""
    def make(obstacles="", extra="", big_nest=3, bases=""):
        world = TINY_WORLD.read_text()
        for old, new in {
            "obstacles = (":
                f'obstacles = ({obstacles}{{ x = [19, 21]; z = [-8, 8]; height = 4; tag = "w"; }},',
            "  biomes = (": f"{extra}\n  biomes = (",
            "z = [-28, -20]; }": "z = [-28, -20]; }" + bases,
            "big_egg_nest_index = 3": f"big_egg_nest_index = {big_nest}",
            "home = [64, 0]": "home = [36, 0]" if big_nest == 1 else "home = [64, 0]",
        }.items():
            assert world.count(old) == 1
            world = world.replace(old, new)
        (tmp_path / "world.conf").write_text(world)
        return tmp_path / "world.conf"

    return make


def steal(window, right="d", take="e"):
    window.hold(right, until="prompt")
    window.hold(take, until="carrying")


def bring_home(window, left="Left"):
    window.hold(left, until="delivered")
    window.wait_for("confirmed")


def settle(daemon, window):
    """A trap is refused in the safe zone, which shows that the presses before it have been read.
    A gift is then stored behind any order that they gave."""
    times = len(window.said("refused")) + 1
    window.press("f")
    window.wait_for("refused", times)
    daemon.ask("give", "id:1", "speed", 1)
    return [(item["place"], item["hatched"])
            for item in daemon.ask("player", "show", "id:1")["items"]]


def wait_for_buttons(window):
    """They are dim for a moment after each order."""
    window.wait_to_show(BUTTON_BLUE, FOOTER, least=2000)


@pytest.fixture
def owner(start_daemon, launch):
    """A daemon, and a window with its base open and two eggs in the inventory."""
    daemon = start_daemon(GROWN)
    window = launch(daemon)
    for _ in range(2):
        daemon.ask("give", "id:1", "egg", "chick")
    window.wait_for("grant", times=2)
    window.click(TOTALS)
    window.click(FIRST_LOOSE)
    return daemon, window


def test_each_next_step_is_shown_until_it_has_been_done(start_daemon, make_world, launch):
    daemon = start_daemon({"base.grow_seconds": 3600, "treadmill.price": 10 ** 6},
                          config=make_world())
    window = launch(daemon)
    window.wait_for("next: Steal")
    steal(window)
    bring_home(window)

    window.wait_for("next: Place")
    window.wait_to_show(0xffffff, BANNER, least=300)
    window.press("Tab", "Return")
    window.wait_for("next: Your egg is growing")
    daemon.ask("set", "base.grow_seconds=0")
    daemon.ask("give", "id:1", "egg", "chick")
    window.wait_for("grant")
    window.click(FIRST_LOOSE)
    window.click(USE)
    window.wait_for("next: Hatch")
    window.press("Tab", "Tab", "Return")
    window.wait_for("next: Save up")
    daemon.ask("give", "id:1", "coins", 10 ** 6)
    window.wait_for("next: Upgrade")
    wait_for_buttons(window)
    window.click(UPGRADE)
    window.wait_for("next: whatever you like")
    window.close()

    again = launch(daemon)
    settle(daemon, again)
    assert not again.said("next")


@pytest.mark.parametrize("is_slow", [False, True])
def test_a_double_click_places_one_egg_and_hatches_it_once(owner, is_slow):
    daemon, window = owner
    window.click(USE)
    window.wait_for("ordered: Placed")
    wait_for_buttons(window)

    window.click(USE, times=1 if is_slow else 2, gap_ms=150)
    window.wait_for("ordered: Hatched")
    if is_slow:
        wait_for_buttons(window)
        window.click(USE)

    assert sorted(settle(daemon, window)) == [("inventory", False), ("slot", True)]
    wait_for_buttons(window)
    window.click(STOW)
    window.wait_for("ordered: Stowed")


def test_no_double_press_sells_and_a_confirmation_does(owner):
    daemon, window = owner
    window.click(SELL, times=2)
    window.wait_to_show(SALE_RED, FOOTER)
    window.click(SELL)  # as the second half of a very slow one
    window.click(FIRST_LOOSE)
    window.press("--delay", "0", "x", "x")
    assert settle(daemon, window) == [("inventory", False)] * 2

    window.wait_to_show(SALE_RED, FOOTER)
    window.click(REALLY_SELL, times=2)
    window.wait_for("ordered: Sold")
    assert [item for item in settle(daemon, window) if item[0] != "sold"] == [("inventory", False)]


def test_each_grant_is_told_once_and_a_bought_slot_takes_an_egg(start_daemon, launch):
    daemon = start_daemon({"base.slots": 1, "base.inventory_size": 2})
    window = launch(daemon)
    daemon.ask("give", "id:1", "egg", "chick")
    daemon.ask("grant", "id:1", "key=a", "coins=500", "slots=1", "egg=chick", "reason=<b>%s%n",
               "entitlement=double_earnings")
    daemon.ask("grant", "id:1", "egg=chick")

    window.wait_for("grant", times=3)
    window.wait_to_show(GOLD, GRANT_CARD, least=500)
    window.wait_to_show(GOLD, FIRST_BADGE, least=20)
    window.click(TOTALS)
    for times in (1, 2):
        window.click(FIRST_LOOSE)
        window.click(USE)
        window.wait_for("ordered: Placed", times)
    window.wait_for("grant", times=4)
    daemon.ask("refund", "a", "Chargeback")
    window.wait_for("grant", times=5)
    assert [plain(line).removeprefix("grant: ") for line in window.said("grant")] == [
        "For you: +1 Chick egg []",
        "For you: +500 coins, +1 slot, +1 Chick egg, Double earnings (for good) [<b>%s%n]",
        "Waiting for room in your inventory: +1 Chick egg []",
        "For you: +1 Chick egg []",
        "Refunded: −500 coins, −1 slot, −1 Chick, Double earnings (ended) [Chargeback]"]


def test_a_friends_base_is_drawn_and_a_slot_is_bought(start_daemon, make_world, launch):
    daemon = start_daemon({"base.slots": 1, "base.slot_price": 1000, "base.free_placement": False},
                          config=make_world(bases=", { x = [-28, -20]; z = [10, 18]; }"))
    window = launch(daemon)
    friend = daemon.join()
    assert window.colours(SECOND_BASE)[COMMON_WHITE] == 0
    daemon.ask("give", f"id:{friend.player}", "egg", "chick")
    window.wait_to_show(COMMON_WHITE, SECOND_BASE, least=50)

    daemon.ask("give", "id:1", "coins", 1000)
    window.wait_for("grant")
    window.press("Tab", "b")
    window.wait_for("ordered: Bought a slot")
    assert daemon.query("SELECT slots_bought, coins FROM players WHERE id = 1") == [(1, 0)]


def test_a_friend_joins_by_code_talks_and_is_blocked(start_daemon, make_world, launch, tmp_path):
    (tmp_path / "words").write_text("dolt\n")
    daemon = start_daemon(
        {"chat.free_text": True, "chat.word_list": tmp_path / "words"},
        config=make_world(extra='phrases = ({ id = "wave"; text = "waves"; emote = true; });'))
    window = launch(daemon, "--name", "Kim", "--party-size", "2", "--private")
    code = window.wait_for("friends can join you with --party").split()[-1]
    friend = daemon.join(name="Robin", party=code, social=True)
    window.wait_for(f"party: {code}, 2 of 2")

    friend.say(text="<b>%s%n &amp;")
    window.wait_for("chat")
    window.press("t")
    window.wait_for("typing")
    window.press("h", "1", "BackSpace", "i", "Return")
    window.wait_for("chat", times=2)
    assert daemon.crowd.until(lambda: friend.chat[1:], "the line")[0].text == "hi"

    friend.wait_ticks(30)  # for their base to go out, by which the menu knows them
    settle(daemon, window)
    window.press("c", "2")
    window.wait_for("ordered: Blocked")
    friend.say(phrase=0)
    window.press("1")
    window.wait_for("chat", times=3)
    assert [plain(line) for line in window.said("chat")] == [
        "chat: Robin: <b>%s%n &amp;", "chat: Kim: hi", "chat: Kim waves"]


def test_a_double_click_buys_one_level(owner):
    daemon, window = owner
    daemon.ask("give", "id:1", "coins", 10 ** 6)
    began = time.monotonic()
    window.click(UPGRADE, times=2, gap_ms=150)
    was_a_double_click = time.monotonic() - began < 0.5  # a busy machine can stretch it

    settle(daemon, window)
    level = daemon.ask("player", "show", "id:1")["treadmill_level"]
    assert level == 1 or (level == 2 and not was_a_double_click)


@pytest.mark.parametrize("layout, walk, take", [
    (["us"], "WASD", "E"), (["fr"], "ZQSD", "E"), (["us", "dvorak"], ",AOE", ".")])
def test_the_keys_that_are_shown_play_a_theft(start_daemon, make_world, launch, screen, request,
                                              layout, walk, take):
    request.addfinalizer(lambda: screen.set_layout("us"))
    screen.xdotool("key", "shift")  # or its first key would bring its own layout
    screen.set_layout(*layout)
    daemon = start_daemon(config=make_world())
    window = launch(daemon)
    window.wait_for("control: respawn")
    assert window.said("control: (walk|hold to take)") == [f"control: walk: {walk}",
                                                           f"control: hold to take: {take}"]

    left, right, take = (hex(ord(label.lower())) for label in (walk[1], walk[3], take))
    steal(window, right, take)
    bring_home(window, left)
    window.close()

    assert daemon.stop()["deliveries"] == 1


def ink_of_name(start_daemon, launch, name):
    """How much there is in each column of its row of the leaderboard, from left to right."""
    window = launch(start_daemon(), "--name", name)

    def columns():
        return [sum(pixel >> 16 > 0xa0 and pixel & 0xff < 0x70 for pixel in column)
                for column in zip(*window.pixels(FIRST_LEADER))]
    ink = window.crowd.poll(lambda: any(found := columns()) and found, "the name")
    assert "no font" not in window.log
    inked = [x for x, amount in enumerate(ink) if amount]
    return ink[inked[0]:inked[-1] + 1]


def test_a_japanese_name_has_its_own_letters(start_daemon, launch):
    """Each is one level stroke, where a box would have tall sides."""
    assert max(ink_of_name(start_daemon, launch, "一ー一ー")) <= 3


def test_a_hebrew_name_reads_from_the_right(start_daemon, launch):
    """Its first letters are tall, and its last are small."""
    ink = ink_of_name(start_daemon, launch, "ןןןןןיייייי")

    assert max(ink[-5:]) > 1.5 * max(ink[:5])


def test_an_arabic_name_is_joined_up(start_daemon, launch):
    assert all(ink_of_name(start_daemon, launch, "ببببببب"))


@pytest.mark.parametrize("at, obstacle", [
    ([17, -9], ""),  # where the prompt would be
    ([17, -29], ""),  # under a banner
    ([50, -12], '{ x = [44, 56]; z = [-9, -7]; height = 22; tag = "w"; },'),
], ids=["prompt", "banner", "wall"])
def test_nothing_hides_a_creature(start_daemon, make_world, launch, at, obstacle):
    daemon = start_daemon(config=make_world(obstacle, extra=f"""
        species = ({{ id = "owl"; name = "Owl"; height = 9; walk_speed = 1; run_speed = 1;
                     attack_range = 1; reach = 1; attack_cooldown = 2;
                     tree = {{ node = "stand_still"; }}; }});
        creatures = ({{ species = "owl"; at = {at}; }});"""))
    window = launch(daemon)
    window.hold("d", until="prompt")
    daemon.ask("say", "Hush! " * 30)
    window.wait_for("notice")

    def is_purple(pixel):
        red, green, blue = pixel.to_bytes(3, "big")
        return green < red < blue - 30

    def is_seen():
        colours = window.colours((0, 60, 1280, 400))
        is_announced = colours[NOTICE_PINK] > 500
        assert not is_announced or sum(colours[c] for c in colours if is_purple(c)) > 600
        return is_announced
    window.crowd.poll(is_seen, "the announcement")


def test_a_restart_in_mid_chase_ends_in_a_countdown(start_daemon, make_world, launch):
    world = make_world(big_nest=1)
    daemon = start_daemon(config=world)
    window = launch(daemon)
    steal(window)
    window.wait_for("chased")

    daemon.stop()
    again = start_daemon(config=world, state_directory=daemon.state_directory, port=daemon.port)
    window.wait_for("countdown: [1-3]")
    bring_home(window)

    assert window.log.index("countdown: 0") < window.log.index("delivered")
    assert float(again.wait_for_log(r"resumed in every room after (\S+) s")[1]) >= 3


def test_a_drain_moves_the_player_to_another_server(start_daemon, postgres, launch):
    other, draining = (start_daemon(postgres=postgres) for _ in range(2))
    window = launch(draining)

    draining.ask("drain")
    window.wait_for(f"moved: to {other.address}")
    window.close()

    assert postgres.query("SELECT count(*) FROM players") == [(1,)]


def test_a_mods_potion_is_bought_from_the_menu_and_drunk_with_a_key(shop_daemon, launch):
    window = launch(shop_daemon)
    window.wait_for("grant")
    window.wait_to_show(0xffffff, FIRST_TOOL)
    window.press("F1")
    window.wait_for("refused: You have no potion")

    window.press("g", "Return", "Return")
    window.wait_for("ordered: Bought Speed potion")
    window.press("F1")
    window.wait_for("used: drink_potion")
    window.wait_to_show(COOLDOWN_AMBER, FIRST_TOOL, least=50)
    assert shop_daemon.ask("player", "show", "id:1")["coins"] == 250
