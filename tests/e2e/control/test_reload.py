"""Changing the settings and the world of a running daemon."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.build import NESTCTL, NESTSIM, ROOT, assert_fails, run
from harness.daemon import TINY_WORLD

CALLER = rf"for uid {os.getuid()} \(\S+, pid \d+\)"
WORLD = TINY_WORLD.read_text()
NEXT_LINE = WORLD.count("\n") + 1


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "nestd.conf"
    path.write_text(WORLD)
    return path


@pytest.fixture
def daemon(start_daemon, file):
    return start_daemon({"bat.cooldown": 3}, config=file)


def value(daemon, key):
    return daemon.ask("get", key)[key]


def test_a_reload_reports_what_changed_and_what_must_wait(daemon, file):
    file.write_text(WORLD + "bat = { range = 12.5; cooldown = 9; };\nserver.room_size = 4;\n")
    assert daemon.nestctl("reload").stdout.splitlines() == [
        "bat.range: 10.0 -> 12.5",
        "server.room_size: 16 -> 4 needs a restart",
        "The world is the same."]
    daemon.wait_for_log(rf"reload {CALLER}: bat.range: 10.0 -> 12.5\n")
    daemon.wait_for_log(r"server.room_size: 16 -> 4 needs a restart")
    rules = daemon.join().welcome.rules
    assert (rules.bat_range, rules.room_size, rules.bat_cooldown_ticks) == (12.5, 16, 90)


def test_sighup_reloads_and_the_log_level_follows(daemon, file):
    file.write_text(WORLD + 'log.level = "debug";\n')
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for_log("reloaded for SIGHUP: 1 changed")
    daemon.join(room="den")
    daemon.wait_for_log("debug: room den opened")


def test_a_new_map_is_for_new_rooms(daemon, file):
    name = daemon.join(room="old").welcome.map.biomes[0].name
    file.write_text(WORLD.replace(f'"{name}"', '"Moor"'))
    assert daemon.ask("reload")["world_changed"]
    assert not daemon.ask("reload")["world_changed"]
    assert daemon.join(room="new").welcome.map.biomes[0].name == "Moor"
    assert daemon.join(room="old").welcome.map.biomes[0].name == name


def test_a_broken_file_changes_nothing_and_its_line_is_named(daemon, file):
    for broken in ['@include "."', "bat.rnage = 3;", "bat.knockback = -1;", "auth.guests = false;"]:
        file.write_text(WORLD + f"{broken}\nbat.range = 12;\n")
        assert_fails(daemon.nestctl("reload"), f"{file}:{NEXT_LINE}: ")
    file.unlink()
    assert_fails(daemon.nestctl("reload"), "cannot be read")
    assert value(daemon, "bat.range") == 10
    daemon.wait_for_log(rf"error: reload {CALLER} failed, and nothing was changed")


def test_a_file_is_also_checked_against_the_values_that_stay_until_a_restart(daemon, file):
    file.write_text(WORLD + "server.tick_rate = 10;\nlimits.messages_per_second = 20;\n")
    assert_fails(daemon.nestctl("reload"), "valid only with settings that need a restart")


def test_a_file_that_hangs_holds_up_neither_the_game_nor_a_stop(daemon, file):
    file.unlink()
    os.mkfifo(file)
    with ThreadPoolExecutor() as pool:
        reload = pool.submit(run, NESTCTL, "--socket", daemon.socket, "--json", "reload")
        with file.open("w") as pipe:
            daemon.join()
            assert value(daemon, "bat.range") == 10
            pipe.write(WORLD + "bat.range = 12;\n")
        assert json.loads(reload.result().stdout)["changed"] == [
            {"key": "bat.range", "from": 10, "to": 12}]

    daemon.process.send_signal(signal.SIGHUP)
    with file.open("w"):
        daemon.stop()
    assert "reload for SIGHUP failed" in daemon.log


def test_set_lasts_until_the_next_reload(daemon):
    daemon.ask("set", "bat.range=4", "log.heists=true")
    daemon.ask("set", "bat.cooldown=1")
    daemon.wait_for_log(rf"set {CALLER}: log.heists: false -> true")
    assert daemon.nestctl("get", "log").stdout == 'log.level = "info"\nlog.heists = true\n'
    assert (value(daemon, "bat.range"), value(daemon, "bat.cooldown")) == (4, 1)
    daemon.ask("reload")
    settings = daemon.ask("get")
    assert (settings["bat.range"], settings["bat.cooldown"]) == (10, 3)


def test_set_is_all_or_nothing_under_the_checks_of_a_file(daemon):
    no_pets = [f"{key}=0" for key in daemon.ask("get", "rarity_weights")]
    for assignments, words in [
            (["bat.rnage=3"], "did you mean bat.range?"),
            (["bat.knockback"], "write KEY=VALUE"),
            (["bat.cone_dot=2"], "from -1 to 1"),
            (["server.max_players=9"], "needs a restart"),
            (["creatures.wake_radius=900"], "use at least creatures.wake_radius"),
            (["auth.guests=false"], "nobody could join"),
            (no_pets, "is empty; give it a pet")]:
        assert_fails(daemon.nestctl("set", "bat.range=4", *assignments), words)
    assert value(daemon, "bat.range") == 10
    assert_fails(daemon.nestctl("get", "bat.rnage"), "did you mean bat.range?")
    assert_fails(daemon.nestctl("get", "xyzzy"), "choose from: server, limits")


def test_a_patched_sense_survives_while_the_world_stays(start_daemon):
    daemon = start_daemon(config=ROOT / "tests/e2e/haunted_world.conf")
    before = daemon.ask("sense", "statue")
    daemon.ask("sense", "statue", "Range=3")
    patched = daemon.ask("sense", "statue")
    daemon.ask("set", "bat.range=4")
    daemon.ask("reload")
    assert daemon.ask("sense", "statue") == patched != before


def test_the_built_in_world_is_unchanged_by_set_and_reload(start_daemon):
    daemon = start_daemon(config=None)
    assert not daemon.ask("set", "bat.range=4")["world_changed"]
    assert not daemon.ask("reload")["world_changed"]
    [event] = [it for it in daemon.ask("event", "list")["events"] if it["id"] == "brainrot"]
    assert event["by_order"]


def test_bots_see_no_violation_and_lose_no_link_across_changes(start_daemon):
    daemon = start_daemon({"player.starting_speed": 1_000_000}, config=None)
    options = "--json --bots 8 --seconds 4 --seed 1 --biome 1 --latency 150 --loss 5".split()
    with ThreadPoolExecutor() as pool:
        swarm = pool.submit(run, NESTSIM, "--connect", daemon.address, *options)
        while not swarm.done():
            daemon.ask("set", "bat.knockback=200", "guardian.knock_studs=150",
                       "bat.hits_players=true", "eggs.hold_seconds=0.2")
            daemon.ask("reload")
    assert swarm.result().returncode == 0, swarm.result().stderr
    report = json.loads(swarm.result().stdout)
    assert (report["joined"], report["violations"], report["disconnects"]) == (8, 0, 0)
