"""What nestctl set changes lasts until a reload, whatever becomes of the process."""

import json
import stat

import pytest

from harness.build import NESTD, assert_fails, run


def overrides_of(daemon):
    return {it["key"]: it["to"] for it in daemon.ask("status")["overrides"]}


def test_a_change_outlasts_a_crash_and_a_restart_but_not_a_reload(start_daemon):
    first = start_daemon()
    state, configured = first.state_directory, first.ask("get")
    first.ask("set", "auth.require_sealing=true", "guardian.awake_delay=0.30000000000000004")
    first.ask("set", 'record.directory=" a \\ "b" "', "bat.range=12")
    first.ask("set", f"bat.range={configured['bat.range']}")
    changed = first.ask("get")
    first.kill()
    start_daemon(state_directory=state).stop()

    third = start_daemon(state_directory=state)
    assert third.ask("get") == changed
    assert overrides_of(third) == {"auth.require_sealing": True, "record.directory": ' a \\ "b" ',
                                   "guardian.awake_delay": 0.1 + 0.2}
    assert "auth.require_sealing = true, until a reload" in third.nestctl("status").stdout
    assert "overridden by nestctl set, until a reload: auth.require_sealing: " in third.log
    assert stat.S_IMODE((state / "nestd.overrides").stat().st_mode) == 0o600

    third.ask("reload")
    assert overrides_of(third) == {}
    third.kill()
    assert start_daemon(state_directory=state).ask("get") == configured


def test_an_override_that_is_pointless_or_no_longer_loads_goes_and_the_rest_stay(start_daemon):
    old = start_daemon()
    old.ask("set", "bat.range=12", "limits.messages_per_second=61", "creatures.wake_radius=900",
            "creatures.sleep_radius=1000")
    old.stop()

    new = start_daemon({"bat.range": 12, "server.tick_rate": 40},
                       state_directory=old.state_directory)

    kept = {"creatures.wake_radius": 900, "creatures.sleep_radius": 1000}
    assert overrides_of(new) == kept
    assert "dropped an override that no longer loads: set: limits.messages_per_second" in new.log
    assert "kept 2 of 4 overrides" in new.log
    new.kill()
    assert overrides_of(start_daemon(state_directory=old.state_directory)) == kept


@pytest.mark.parametrize("content, saying", [
    ({"version": 1, "settings": [7]}, "is damaged; remove it"),
    ({"version": 2}, "is from a newer nestd"),
])
def test_overrides_that_cannot_be_read_are_not_passed_over(tmp_path, content, saying):
    (tmp_path / "nestd.overrides").write_text(json.dumps(content))
    assert_fails(run(NESTD, "--listen", "127.0.0.1:0", "--state-dir", tmp_path),
                 f"nestd.overrides: {saying}")


def test_a_change_that_cannot_be_stored_says_so(daemon):
    obstacle = daemon.state_directory / "nestd.scratch-nestd.overrides"
    obstacle.mkdir()
    assert_fails(daemon.nestctl("set", "bat.range=12"), "is in force, but a restart would undo it")
    assert overrides_of(daemon) == {"bat.range": 12}

    obstacle.rmdir()
    daemon.ask("set", "bat.range=12")
    assert "bat.range=12" in (daemon.state_directory / "nestd.overrides").read_text()
