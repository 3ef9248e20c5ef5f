"""nestmod, and through it the examples, the manual's mods and the type definitions."""

import re
import shutil
from pathlib import Path

import pytest

from harness.build import BUILD, ROOT, assert_fails, run

NESTMOD = BUILD / "nestmod"
EXAMPLES = ROOT / "etc/mods"
HARMLESS = 'nest.on("join", function() end)'

pytestmark = pytest.mark.skipif(not NESTMOD.exists(), reason="built without Lua")


@pytest.fixture
def nestmod(tmp_path):
    """Runs a mod and a test file, from the directory above them."""
    def write_and_run(mod, tests, *options):
        (tmp_path / "mods/tests").mkdir(parents=True, exist_ok=True)
        (tmp_path / "mods/m.lua").write_text(mod)
        (tmp_path / "mods/tests/t.lua").write_text(tests)
        return run(NESTMOD, *options, "mods", cwd=tmp_path)
    return write_and_run


def assert_passes(result, count):
    assert (result.returncode, result.stderr) == (0, ""), result.stdout
    assert result.stdout.endswith(f"\n{count} passed, 0 failed\n")


def count_tests(text):
    return len(re.findall(r"(?m)^test\(", text))


def test_each_example_is_short_and_passes_tests_of_its_own():
    texts = [(EXAMPLES / "tests" / mod.name).read_text() for mod in EXAMPLES.glob("*.lua")]
    assert all(mod.read_text().count("\n") < 60 for mod in EXAMPLES.glob("*.lua"))
    assert_passes(run(NESTMOD, EXAMPLES), sum(map(count_tests, texts)))


def test_a_test_can_do_and_see_all_the_rest_and_repeats_exactly(tmp_path):
    probe = Path(__file__).with_name("probe")
    (tmp_path / "words").write_text("badword\n")
    (tmp_path / "live.conf").write_text(f'chat.word_list = "{tmp_path}/words";\n'
                                        "auth.require_sealing = true;\n"
                                        "limits.exempt_loopback = false;\n"
                                        "limits.new_guests_per_minute = 1;\n")
    command = [NESTMOD, "--config", tmp_path / "live.conf", "--set", "chat.free_text=true", probe]
    result = run(*command)
    assert_passes(result, count_tests((probe / "tests/probe.lua").read_text()))
    alone = run(*command, "--only", "dice")
    assert_passes(alone, 1)
    assert re.search(r"mod probe: rolled \d+\n", alone.stdout)[0] in result.stdout


MISTAKES = {
    "assert(ann.coins == 1)": "assertion failed!",
    "assert_equal({ 0.5, a = { 1 } }, { 0.5, a = { '1' } })":
        'expected { 0.5, a = { "1" } }, but got { 0.5, a = { 1 } }',
    "assert_equal(0.1 + 0.2, 0.3)": "expected 0.3, but got 0.30000000000000004",
    "assert_near(0 / 0, 1, 9)": "expected 1, give or take 9",
    "assert_refused('no', ann:say('hello'))": 'expected a refusal with "no", but it was done',
    "assert_refused('coins', ann:act('drop'))": 'expected a refusal with "coins", but the refusal',
    "game:wait_until(function() end, 2)": "waited 2 seconds for a condition",
    "ann:get_caught()": "waited 60 seconds for Ann to be caught",
    "ann:steal({ pet = 'none' })": "waited 60 seconds for an egg",
    "ann:walk_to({ x = 111, z = 10 })": "Ann cannot reach 111, 10",
    "game:wait(0 / 0)": "seconds must be a number from 0 to 86400",
    "game:set_date('2030-02-30 00:00:00')": "2030-02-30 00:00:00 is not a date",
    "print(ann.coin)": "a player has no coin",
    "ann.coins = 5": "a player's coins cannot be set",
    "ann.leave()": "call it with a colon",
    "ann:leave() print(ann.coins)": "Ann is not in the game",
    "game:join('Ann')": "Ann is in the game already",
    "ann:use('wand')": "no mod has a tool with the id wand",
    "ann:give({ egg = 'cat' })": "the world has no pet with the id cat",
    "ann:give({ coins = -1 })": "Ann has only 0 coins",
    "FIRST:leave()": "Ann is not in the game: their test is over",
}


def test_each_mistake_in_a_test_fails_it_at_its_line(nestmod):
    lines = [f'test("n", function(game) local ann = game:join("Ann") FIRST = FIRST or ann {it} end)'
             for it in MISTAKES]
    result = nestmod(HARMLESS, "\ufeff" + "\r\n".join([*lines, 'test("last", function() end)']))
    for number, problem in enumerate(MISTAKES.values(), 1):
        assert f"FAIL  mods/tests/t.lua: n\n      mods/tests/t.lua:{number}: {problem}" in \
            result.stdout
    assert result.returncode == 1 and result.stdout.endswith(f"1 passed, {len(lines)} failed\n")


def test_a_mods_failure_fails_only_that_test_even_inside_pcall(nestmod):
    mod = """local function inner(player) if player.name == "Bob" then while true do end end end
             nest.on("join", function(player)
                 inner(player)
                 assert(player.name == "Cy", "not Cy")
             end)"""
    result = nestmod(mod, """test("error", function(game)
                                 game:join("Ann")
                             end)
                             test("loop", function(game) pcall(game.join, game, "Bob") end)
                             test("fine", function(game) game:join("Cy") end)""")
    assert result.returncode == 1 and result.stdout.endswith("1 passed, 2 failed\n")
    error, loop = result.stdout.split("FAIL")[1:]
    assert "t.lua:2: a mod has failed" in error and "m.lua:4: not Cy" in error
    assert "m.lua:1:" in loop and "m.lua:3:" in loop


def test_what_cannot_be_loaded_is_refused(nestmod, tmp_path):
    fine = 'test("fine", function() end)'
    assert_fails(nestmod("\nx = = 1", fine), "m.lua:2:", 2)
    assert_fails(nestmod(HARMLESS, "\ntest("), "mods/tests/t.lua:2:", 2)
    assert_fails(nestmod(HARMLESS, "\ntest(1)"), "mods/tests/t.lua:2: test takes a name", 2)
    assert_fails(nestmod(HARMLESS, fine, "--only", "other"), "no test to run", 2)
    assert_fails(nestmod(HARMLESS, fine, "--set", "bat.rang=1"), "did you mean", 2)
    assert_fails(run(NESTMOD, tmp_path), "tests: No such file", 2)
    assert_fails(run(NESTMOD, tmp_path, tmp_path / "mods/tests/t.lua"), "has no mod", 2)
    assert_fails(run(NESTMOD), "name the directory", 2)
    assert_fails(run(NESTMOD, "--loud"), "try nestmod --help", 2)


# ---- The manual

def lua_blocks(page):
    return re.findall(r"(?s)```lua\n(.*?)```", (ROOT / "docs" / page).read_text())


def test_the_manuals_mods_pass_the_manuals_tests(tmp_path):
    (tmp_path / "mods/tests").mkdir(parents=True)
    shutil.copy(EXAMPLES / "potion_shop.lua", tmp_path / "mods")
    files = {re.match(r"-- (\S+)", block)[1]: block for block in lua_blocks("mods.md")}
    files["mods/tests/shop.lua"], = lua_blocks("mod-tests.md")
    files["mods/tests/untested.lua"] = """test("the others", function(game)
        local ann = game:join("Ann")
        ann:give({ coins = 1000 })
        assert(ann:buy("mystery_egg"))
        for _ = 1, 3 do
            assert(ann:steal({ is_guarded = true }))
            ann:get_caught()
            game:wait(10)
        end
        assert_equal({ #ann.items, ann.coins, ann.attributes.catches }, { 1, 100, 3 })
    end)"""
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert_passes(run(NESTMOD, "mods", cwd=tmp_path), sum(map(count_tests, files.values())))


# ---- The definitions for the language server, the reference pages and the code agree

def classes_in(name):
    """The fields and functions of each class, by the last word of its name. Globals are in ""."""
    text = (EXAMPLES / "types" / name).read_text()
    classes = {"": set(re.findall(r"(?m)^function (\w+)\(", text))}
    for name, rest in re.findall(r"(?s)@class (?:\w+\.)?(\w+)(.*?)(?=---@class|\Z)", text):
        classes[name] = set(re.findall(r"@field (\w+)", rest) +
                            re.findall(rf"function {name}[.:](\w+)", rest))
    return classes


def names_in(pattern, *globs):
    text = "".join(file.read_text() for glob in globs for file in ROOT.glob(glob))
    return {name for match in re.findall(pattern, text) for name in re.findall(r"\w+", match)}


def assert_page_agrees(page, names):
    """It mentions each name, and each call that a row of its tables begins with is among them."""
    assert names <= names_in(r"`([^`\n]+)`", page)
    assert names_in(r"(?m)(?:^\| |, )`(?:\w+[.:])?(\w+)[({]", page) <= names | {"print"}


def test_all_that_a_mod_can_use_is_defined_and_in_the_reference():
    sources, types = "server/mods/*.[ch]", "etc/mods/types/nest.lua"
    real = (names_in(r'(?:FIELD\(|SET\(lua, |X\(ON_\w+, )"([a-z]\w*)"', sources) |
            names_in(r'\{"(\w+)", \w+(?:, \w+)?\}', sources) |
            names_in(r"KEYS\((.*?)\)", sources))
    defined = (set().union(*classes_in("nest.lua").values()) |
               names_in(r"@alias nest.Event (.*)", types) |
               names_in(r"[{,] (\w+)\??: (?:integer|\")", types))
    assert real == defined
    assert_page_agrees("docs/mod-api.md", defined)


def reading(classes, **objects):
    """Lua that fails unless each object has what its class defines. Only a table can lack a field
    without an error, so one that may be nil is only read."""
    return "\n".join(f"_ = {value}.{key}" if key in {"mark", "egg", "chaser", "thief"} else
                     f"assert({value}.{key} ~= nil, '{name} has no {key}')"
                     for name, value in objects.items() for key in classes[name])


def test_all_that_is_defined_is_there_on_its_class(nestmod):
    body = reading(classes_in("nest.lua"), nest="nest", Body="p.room.creatures[1]", Player="p",
                   Guardian="p.room.guardians[1]", Room="p.room", Egg="p.room.eggs[1]",
                   Item="item", Position="p.facing")
    classes = classes_in("nestmod.lua")
    test = reading(classes, Game="game", Player="p", Room="p.room", Body="p.room.creatures[1]",
                   Guardian="p.room.guardians[1]", **{"": "_G"})
    assert_passes(nestmod(f'nest.on("sale", function(p, item, _) {body} p:notice("read") end)',
                          f"""test("reading", function(game, _)
                                  local p = game:join("Ann")
                                  p:give({{ egg = "puffchick" }})
                                  assert(p:sell() and p.notices[1] == "read")
                                  {test}
                              end)"""), 1)

    defined = set().union(*classes.values())
    assert names_in(r"function (?:Player|Game|game_fields|_G)[.:](\w+)",
                    "server/nestmod/*.lua") <= defined
    assert_page_agrees("docs/mod-tests.md", defined)
