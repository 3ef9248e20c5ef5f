"""Mods on a running daemon: checking, reloading, and one that goes wrong."""

import pytest

from harness.build import NESTD, assert_fails, pb, run
from harness.web import scrape

SLOW_MATCH = "('a'):rep(60):match(('a*'):rep(30) .. 'b')"


def tool(name, body):
    return f"nest.tool{{ id = '{name}', name = 'Go', on_use = function(player)\n{body}\nend }}\n"


def use(client, name):
    [number] = [each.number for each in client.welcome.mods.tools if each.id == name]
    return client.result_of(client.act(pb.Action.modTool, tool=number))


@pytest.mark.parametrize("text, complaint", [
    ("local a\r\nlocal b = = 1", "a.lua:2: unexpected symbol near '='"),
    ("\nwhile true do end", "a.lua:2: ran too many instructions"),
    (f"\nprint({SLOW_MATCH})", "a.lua:2: ran too long")])
def test_a_bad_mod_stops_a_check_and_a_start(tmp_path, text, complaint):
    (tmp_path / "a.lua").write_text(text)
    for mode in (["--check-config"], ["--state-dir", tmp_path / "state"]):
        assert_fails(run(NESTD, "--set", f"mods.directory={tmp_path}", *mode),
                     f"{tmp_path}/{complaint}", 2)


def test_mods_reload_with_the_settings_whole_or_not_at_all(start_daemon, tmp_path):
    mods = tmp_path / "mods"
    mods.mkdir()
    (mods / "a.lua").write_text(tool("a", "return false, 'one'"))
    daemon = start_daemon({"mods.directory": mods})
    ada = daemon.join()
    daemon.ask("set", "bat.range=5")

    (mods / "a.lua").write_text(tool("a", "return false, 'two'"))
    (mods / "b.lua").write_text(f"\nprint({SLOW_MATCH})")
    assert_fails(daemon.nestctl("reload"), "b.lua:2: ran too long")
    daemon.ask("set", "bat.knockback=5")
    assert use(ada, "a").text == "one" and len(daemon.ask("status")["overrides"]) == 2

    (mods / "b.lua").unlink()
    assert "Loaded the mod a.\n" in daemon.nestctl("reload").stdout
    assert use(ada, "a").text == "two" and not daemon.ask("status")["overrides"]


def test_a_directory_that_is_set_in_play_lasts_through_a_restart(start_daemon, tmp_path):
    mods = tmp_path / "mods"
    mods.mkdir()
    (mods / "a.lua").write_text(tool("a", ""))
    daemon = start_daemon()
    assert "mods" not in daemon.ask("status")
    daemon.ask("set", f"mods.directory={mods}")
    daemon.stop()
    again = start_daemon(state_directory=daemon.state_directory)
    assert use(again.join(), "a").outcome == pb.ActionResult.DONE


def test_an_operator_sees_a_mod_fail_and_be_switched_off(start_daemon, tmp_path):
    mods = tmp_path / "mods"
    mods.mkdir()
    (mods / "slow.lua").write_text(tool("go", f"pcall(function() return {SLOW_MATCH} end)"))
    daemon = start_daemon({"mods.directory": mods})
    ada = daemon.join()
    outcomes = [use(ada, "go").outcome for _ in range(11)]
    assert outcomes == [pb.ActionResult.MOD_FAILED] * 10 + [pb.ActionResult.UNKNOWN_ACTION]

    assert daemon.ask("status")["mods"] == [
        {"name": "slow", "off": True, "calls": 10, "failures": 10}]
    assert "slow: 10 calls, 10 failed; SWITCHED OFF" in daemon.nestctl("status").stdout
    metrics = scrape(daemon.http_port)
    assert metrics['nestd_mod_off{mod="slow"}'] == 1
    assert metrics['nestd_mod_failures_total{mod="slow"}'] == 10
    assert metrics['nestd_mod_seconds_total{mod="slow"}'] > 0
    daemon.wait_for_log("slow.lua:2: ran too long")
    daemon.wait_for_log("mod slow is switched off")
