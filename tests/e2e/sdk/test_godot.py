"""The Godot add-on and its demo, from their archives. The scripts that play are in godot/."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.build import ENVIRONMENT, NESTCTL, ROOT
from harness.daemon import BRISK
from harness.issuer import Issuer
from harness.screen import virtual_screen

SCRIPTS = Path(__file__).with_name("godot")
SOURCE = ROOT / "client/godot/src"
HEADER = (ROOT / "client/nestclient.h").read_text()
PAGE = (ROOT / "docs/godot.md").read_text()
[QUICK_START] = re.findall(r"(?s)```gdscript\n(.*?)```", PAGE)
ADDON, DEMO = "nestclient-godot-[0-9]*.zip", "nestclient-godot-demo-*.zip"
LINUX, WINDOWS = "addons/nest/bin/linux/libnest_godot.so", "addons/nest/bin/windows/nest_godot.dll"
WINDOW = ["--rendering-method", "gl_compatibility", "--audio-driver", "Dummy"]


def run(*command, **options):
    """What hangs is stopped, and its output is kept."""
    return subprocess.run(["timeout", "-k5", "90", *command], capture_output=True, text=True,
                          **options)


def output(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def errors(text):
    return re.findall(r"(?m)^(?:SCRIPT )?ERROR: (.*)", text)


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


# ---- Without Godot


def test_the_demo_has_the_add_on_inside(unpack):
    addon, [demo] = files_in(unpack(ADDON)), unpack(DEMO).iterdir()

    assert set(addon) == {LINUX, WINDOWS, "addons/nest/nest.gdextension", "addons/nest/README.md",
                          "addons/nest/licenses.txt"}
    assert files_in(demo) == addon | files_in(ROOT / "client/godot/demo")
    assert b"libsodium" in addon["addons/nest/licenses.txt"]
    for library in (LINUX, WINDOWS):
        assert library.removeprefix("addons/nest/") in str(addon["addons/nest/nest.gdextension"])


def test_the_libraries_export_their_entry_and_need_only_the_system(unpack):
    folder = unpack(ADDON)
    exports = output("nm", "--dynamic", "--defined-only", "--just-symbols", folder / LINUX)
    needs = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", folder / LINUX))
    dll = output("x86_64-w64-mingw32-objdump", "-p", folder / WINDOWS)

    assert exports.split() == re.findall(r"(?m)^\t\[ *\d+\] (\w+)$", dll) == ["nest_godot_init"]
    assert all(re.match(r"lib[cm]\.so|ld-linux", name) for name in needs), needs
    assert set(re.findall(r"DLL Name: (\w+)", dll.replace("\r", ""))) <= {
        "ADVAPI32", "KERNEL32", "msvcrt", "WS2_32"}


def test_the_page_is_short_and_names_what_exists():
    code = "".join(path.read_text() for path in SOURCE.iterdir())
    demo = {path.name for path in (ROOT / "client/godot/demo").glob("*.gd")}
    members = re.findall(r"`([a-z]+(?:_[a-z]+)+)[`(]", PAGE.replace("`queue_free`", ""))

    assert len(QUICK_START.splitlines()) <= 40
    assert set(re.findall(r"`(\w+\.gd)`", PAGE)) == demo
    assert members and [name for name in members if not re.search(rf"\b{name}\b", code)] == []


def generate(tmp_path, after, addition):
    assert after in HEADER
    (tmp_path / "nestclient.h").write_text(HEADER.replace(after, after + addition))
    return run("node", ROOT / "client/bindings/godot.js", "nestclient.h", SOURCE, "types.c",
               cwd=tmp_path)


def test_a_new_field_needs_no_work(tmp_path):
    result = generate(tmp_path, "struct nest_trap {\n", "double bait_kg; /* of `a` < b */\n")

    assert (result.returncode, result.stderr) == (0, "")
    assert '"bait_kg", &type_float, "Of [code]a[/code] &lt; b."' in (
        tmp_path / "types.c").read_text()


@pytest.mark.parametrize("after, addition, complaint", [
    ("struct nest_client;\n", "void nest_client_wave(void);\n", "nest_client_wave is not bound"),
    ("enum nest_event_kind {\n", "NEST_EVENT_WAVE,\n", "NEST_EVENT_WAVE has no signal"),
    ("struct nest_options {\n", "bool waves;\n", "nest_options.waves is not bound"),
    ("struct nest_trap {\n", "float *teeth;\n", "nest_trap.teeth is a float *"),
])
def test_drift_from_the_header_stops_the_build(tmp_path, after, addition, complaint):
    result = generate(tmp_path, after, addition)

    assert result.returncode == 1 and complaint in result.stderr
    assert not (tmp_path / "types.c").exists()


# ---- With Godot


class Project:
    """An imported project with the scripts of godot/, in which an untyped name is an error."""

    def __init__(self, folder, home):
        self.folder, self.godot = folder, os.environ["NESTD_GODOT"]
        self.environment = ENVIRONMENT | {"HOME": str(home), "GODOT_SILENCE_ROOT_WARNING": "1"} | {
            f"XDG_{kind}_HOME": str(home / kind) for kind in ("CACHE", "CONFIG", "DATA")}
        shutil.copytree(SCRIPTS, folder, dirs_exist_ok=True)
        self.configure("[debug]\ngdscript/warnings/untyped_declaration=2")

    def configure(self, text):
        with (self.folder / "project.godot").open("a") as settings:
            settings.write(f"\n{text}\n")

    def run(self, *arguments):
        return run(self.godot, "--headless", *arguments, cwd=self.folder, env=self.environment)

    def import_files(self):
        """Godot may crash as it ends a headless import in which it found any new extension."""
        first, second = self.run("--import"), self.run("--import")
        assert (second.returncode, errors(first.stderr + second.stderr)) == (0, [])
        return self

    def play(self, daemon, scenario, expected_errors=(), screen=None, **environment):
        """Returns the lines that the scenario printed. An assertion that fails is an error."""
        script, name = scenario.split(".")
        result = run(self.godot, *(WINDOW if screen else ["--headless"]), "--no-header", "--script",
                     f"{script}.gd", "--", name, daemon.address, cwd=self.folder,
                     env=(screen.environment if screen else dict)(self.environment | environment))
        found = errors(result.stderr)
        assert (result.returncode, len(found)) == (0, len(expected_errors)), result.stderr
        assert all(part in error for part, error in zip(expected_errors, found)), result.stderr
        assert "leaked" not in result.stderr
        return result.stdout.splitlines()


@pytest.fixture(scope="module")
def game(unpack, tmp_path_factory):
    """What the quick start makes, before its script."""
    folder = unpack(ADDON)
    (folder / "project.godot").write_text("config_version=5\n")
    return Project(folder, tmp_path_factory.mktemp("home")).import_files()


@pytest.fixture(scope="module")
def demo(unpack, tmp_path_factory):
    [folder] = unpack(DEMO).iterdir()
    return Project(folder, tmp_path_factory.mktemp("home")).import_files()


@pytest.mark.toolchain
def test_our_declarations_match_godots(game, tmp_path):
    run(game.godot, "--headless", "--dump-gdextension-interface", "--dump-extension-api",
        cwd=tmp_path, env=game.environment)
    api = json.loads((tmp_path / "extension_api.json").read_text())
    [node] = [it for it in api["classes"] if it["name"] == "Node"]
    values = {it["name"]: it["value"] for it in node["constants"] + [
        value for enum in api["global_enums"] for value in enum["values"]]}
    ours = (SOURCE / "engine.h").read_text()

    def pascal(name):
        return name.title().replace("_", "")

    claims = [f"{name} == (int){values.get(name, 'GDEXTENSION_' + name)}"
              for name in re.findall(r"(?m)^    ([A-Z0-9_]+) = ", ours)]
    claims += [f"same_shape<decltype(engine.{name}), GDExtensionInterface{pascal(name)}>"
               for name in re.findall(r"(?m)^    F\([^,]+, (\w+)", ours)]
    for name in ("call_error", "initialization", "property_info", "class_method_info",
                 "class_creation_info3"):
        theirs = f"GDExtension{pascal(name)}"
        claims.append(f"sizeof({name}) == sizeof({theirs})")
        body = re.search(rf"(?s)struct {name} {{(.*?)}};", ours)[1]
        for member in map("".join, re.findall(r"\(\*(\w+)\)|(\w+);", body)):
            claims += [f"offsetof({name}, {member}) == offsetof({theirs}, {member})",
                       f"same_shape<decltype({name}::{member}), decltype({theirs}::{member})>"]
    [build] = [it for it in api["builtin_class_sizes"] if it["build_configuration"] == "float_64"]
    sizes = {it["name"]: it["size"] for it in build["sizes"]}
    claims += [f"sizeof({name}) == {sizes[pascal(name)]}"
               for name in ("variant", "string", "vector3")]
    (tmp_path / "check.cpp").write_text("".join(f"static_assert({it});\n" for it in claims))

    assert len(claims) > 100
    output("g++", "-std=c++17", "-fsyntax-only", "-include", "gdextension_interface.h", "-include",
           SOURCE / "engine.h", "-include", SCRIPTS / "same_shape.hpp", "check.cpp", cwd=tmp_path)


@pytest.mark.toolchain
def test_the_quick_start_walks(game, start_daemon):
    daemon = start_daemon({"auth.require_sealing": True}, config=None)
    (game.folder / "start.gd").write_text(QUICK_START.replace("127.0.0.1:27450", daemon.address))
    (game.folder / "start.tscn").write_text(
        '[gd_scene format=3]\n[ext_resource type="Script" path="res://start.gd" id="1"]\n'
        '[node name="Node3D" type="Node3D"]\nscript = ExtResource("1")\n')

    with virtual_screen() as screen:
        game.play(daemon, "screens.walks", screen=screen)


@pytest.mark.toolchain
def test_the_demo_plays_a_heist(demo, play_heist):
    log = play_heist([demo.godot, "--headless", "--", "--bot"], cwd=demo.folder,
                     env=demo.environment)

    assert errors(log) == []


@pytest.mark.toolchain
def test_the_exported_demo_steals_an_egg(demo, start_daemon, tmp_path):
    system = Path(demo.godot).parent / "usr"
    if not (system / "bin/godot-template-release").exists():
        pytest.skip("only the Godot of ./dev sdk-test comes with an export template")
    presets = demo.folder / "export_presets.cfg"
    presets.write_text(presets.read_text().replace(
        "TEMPLATE", str(system / "bin/godot-template-release")))
    assert demo.run("--export-release", "Linux", tmp_path / "game.x86_64").returncode == 0
    # The template needs its own loader, and looks for game.pck by the loader's name.
    [loader] = system.glob("lib/*/ld-linux*.so.*")
    shutil.copy(loader, tmp_path / "game")

    log = output(tmp_path / "game", "--library-path", f"{loader.parent}:{loader.parent}/pulseaudio",
                 tmp_path / "game.x86_64", "--headless", "--", "--bot", start_daemon(BRISK).address,
                 cwd=tmp_path, env=demo.environment)

    assert "Stole a chick egg" in log


@pytest.mark.toolchain
def test_the_demo_is_played_with_keys(demo, start_daemon):
    """The screenshot.png that it leaves in the project is the page's picture."""
    daemon = start_daemon({"movement.base_walk_speed": 26, "guardian.awake_delay": 1.5},
                          config=None)

    with virtual_screen() as screen:
        demo.play(daemon, "screens.is_chased", screen=screen)


@pytest.mark.toolchain
@pytest.mark.parametrize("scenario, expected_errors", [
    ("keeps_copies", []),
    ("acts_and_orders", []),
    ("stands_while_paused", []),
    ("reloads", []),
    ("keeps_its_guest_from_level_to_level", []),
    ("stays_the_second_guest_when_the_first_leaves", []),
    ("changes_scene_from_its_own_signal", []),
    ("joins_again_from_its_own_signal", []),
    ("is_used_while_closed", ["open already"] + 34 * ["The client is closed. Call join() first."]),
    ("is_freed_in_its_own_signal", ["was freed or unreferenced while a signal is being emitted"]),
])
def test_the_node(game, start_daemon, scenario, expected_errors):
    game.play(start_daemon(BRISK), f"node.{scenario}", expected_errors)


@pytest.mark.toolchain
def test_what_an_operator_does_comes_as_signals(game, daemon):
    game.play(daemon, "node.hears_the_operator", NESTCTL=str(NESTCTL),
              STATE=str(daemon.state_directory))


@pytest.mark.toolchain
def test_friends_meet_see_bases_and_chat(game, chatty_daemon):
    game.play(chatty_daemon, "node.plays_with_a_friend", NESTCTL=str(NESTCTL),
              STATE=str(chatty_daemon.state_directory))


@pytest.mark.toolchain
def test_a_mods_potion_is_bought_and_drunk(game, shop_daemon):
    game.play(shop_daemon, "node.plays_with_mods")


@pytest.mark.toolchain
def test_the_demo_shows_a_base_and_chat(demo, chatty_daemon):
    with virtual_screen() as screen:
        demo.play(chatty_daemon, "screens.shows_off", screen=screen, NESTCTL=str(NESTCTL),
                  STATE=str(chatty_daemon.state_directory))


@pytest.mark.toolchain
def test_a_token_takes_the_place_of_a_guest(game, start_daemon, tmp_path):
    issuer = Issuer(tmp_path)

    game.play(start_daemon(issuer.settings), "node.has_a_token", TOKEN=issuer.token("ada"))


@pytest.mark.toolchain
def test_a_guest_is_linked_and_hears_of_a_grant(game, start_daemon, tmp_path):
    issuer = Issuer(tmp_path)
    daemon = start_daemon(issuer.settings | BRISK)

    game.play(daemon, "node.links_its_guest", TOKEN=issuer.longest_token("ada"),
              NESTCTL=str(NESTCTL), STATE=str(daemon.state_directory))


@pytest.mark.toolchain
def test_bad_options_are_explained(game, daemon):
    texts = ["HOST:PORT", "room's name is too long", "64 hex digits"]

    lines = game.play(daemon, "node.has_bad_options", texts)

    assert [line.partition(":")[0] for line in lines] == ["Can't resolve"] + 2 * [
        "Invalid parameter"]
    assert all(text in line for text, line in zip(texts, lines))


@pytest.mark.toolchain
def test_each_window_keeps_a_guest_of_its_own(game, daemon, tmp_path):
    def visit(*expected_errors, **environment):
        return game.play(daemon, "node.visits_twice", expected_errors,
                         XDG_DATA_HOME=str(tmp_path), **environment)

    assert visit() == visit() == ["Player 1", "Player 2"]
    [file] = tmp_path.rglob(f"127.0.0.1_{daemon.port}.json")
    guest = json.loads(file.read_text())
    assert (guest["version"], guest["server_key"]) == (1, daemon.public_key)
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)

    edited = json.dumps(guest | {"secret": guest["secret"].upper()}, indent=2, sort_keys=True)
    file.write_text(edited, encoding="utf-8-sig", newline="\r\n")
    assert visit() == ["Player 1", "Player 2"]

    for text in ("", "[1]", edited[:100], json.dumps(guest | {"secret": 7}),
                 json.dumps(guest | {"version": 2})):
        file.write_text(text)
        [refusal] = visit(f"{file} is damaged, or from a newer version")
        assert str(file) in refusal and file.read_text() == text

    file.write_text(json.dumps(guest | {"server_key": "09" + 62 * "0"}, indent=2))
    [refusal] = visit(f"does not match the guest in {file}")
    assert "key is not the one that was expected" in refusal
    assert visit(SERVER_KEY=daemon.public_key) == ["Player 1", "Player 2"]
    assert json.loads(file.read_text()) == guest


@pytest.mark.toolchain
def test_a_game_can_store_its_own_guest(game, daemon, tmp_path):
    game.play(daemon, "node.stores_its_own_guest", XDG_DATA_HOME=str(tmp_path))


@pytest.mark.toolchain
def test_the_editor_has_help_for_everything(unpack, tmp_path):
    [folder] = unpack(DEMO).iterdir()
    project = Project(folder, tmp_path).import_files()
    (folder / "plugin.cfg").write_text('[plugin]\nname=""\ndescription=""\nauthor=""\nversion=""\n'
                                       'script="editor.gd"\n')
    project.configure('[editor_plugins]\nenabled=PackedStringArray("res://plugin.cfg")')

    result = project.run("--editor")

    assert (result.returncode, errors(result.stderr)) == (0, []), result.stderr
    assert "In the editor the address is 127.0.0.1:27450" in result.stdout
    assert set(re.findall(r"Class:\s+(Nest\w+)", result.stdout)) == set(
        re.findall(r"`(Nest[A-Z][A-Za-z]+)`", PAGE))
    assert "Starts to join the server at address." in result.stdout
    assert re.findall(r".*no description.*|\[(?:member|method|constant).*", result.stdout) == []


@pytest.mark.toolchain
def test_a_missing_library_is_reported(unpack, tmp_path):
    [folder] = unpack(DEMO).iterdir()
    (folder / LINUX).unlink()

    result = Project(folder, tmp_path).run("--import")

    assert "dynamic library not found: 'res://addons/nest/nest.gdextension'" in result.stderr
