"""nestctl and the control socket, against a real daemon."""

import json
import os
import re
import resource
import socket
import sqlite3
import stat
import subprocess
from contextlib import ExitStack, closing

import pytest

from harness.build import ENVIRONMENT, NESTCTL, NESTD, PATIENCE_SECONDS, assert_fails, pb, run
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST

CLIENTS_MAX = 16


def dial(daemon):
    caller = socket.socket(socket.AF_UNIX)
    caller.settimeout(PATIENCE_SECONDS)
    caller.connect(str(daemon.socket))
    return caller


def read_reply(caller):
    with caller.makefile("rb") as stream:
        return json.loads(stream.readline())


# ---- status


def test_status_counts_what_is_going_on(start_daemon):
    daemon = start_daemon(BRISK)
    thief, _ = daemon.join(), daemon.join(room="other")
    thief.earn_egg(SMALL_NEST)
    thief.send(0, b"\xff")
    thief.walk_to_nest(BIG_NEST)
    thief.take(BIG_NEST)
    daemon.crowd.until(lambda: thief.events("chase"), "the chase")

    status, text = daemon.ask("status"), daemon.nestctl("status").stdout

    expected = {"players": 2, "rooms": 2, "guardians_awake": 1, "guardians_out_of_bounds": 0,
                "eggs_delivered": 1, "public_key": daemon.public_key, "listen": daemon.address}
    assert {key: status[key] for key in expected} == expected
    assert status["refused_messages"]["malformed"] == 1
    assert status["store"]["commits"] > 0 and not status["store"]["failing"]
    assert status["ticks_skipped"] <= daemon.stop()["ticks_skipped"]
    assert re.search(r"^Players +2$", text, re.M)
    assert re.search(r"^Refused messages +1 malformed$", text, re.M)


# ---- player


def test_show_and_export_tell_what_a_player_has_and_had(start_daemon):
    daemon = start_daemon(BRISK)
    ada = daemon.join(name="Ada Løvlie", room="den")
    sold, kept = ada.earn_egg(SMALL_NEST), ada.earn_egg(BIG_NEST)
    ada.order(pb.Order.SELL, item=sold.id)
    placed = ada.order(pb.Order.PLACE, item=kept.id, slot=3).item

    shown = daemon.ask("player", "show", "Ada Løvlie")
    text = daemon.nestctl("player", "show", str(ada.player)).stdout
    exported = json.loads(daemon.nestctl("player", "export", str(ada.player)).stdout)

    assert (shown["id"], shown["room"], shown["account"]) == (ada.player, "den", None)
    assert (shown["coins"], shown["eggs_delivered"], shown["items_sold"]) == (sold.price, 2, 1)
    assert shown["items"] == [{
        "id": kept.id, "pet": "chick", "rarity": "Common", "weight_grams": kept.weight_grams,
        "coins_per_second": kept.coins_per_second, "hatched": False, "place": "slot", "slot": 3,
        "ready_unix_ms": placed.ready_unix_ms}]
    assert re.search(r"^Name +Ada Løvlie$", text, re.M)
    assert re.search(rf"^{kept.id} +egg +chick +Common .* slot 3, ready 2", text, re.M)
    assert [(item["id"], item["place"]) for item in exported["items"]] == [
        (kept.id, "slot"), (sold.id, "sold")]


def test_show_and_export_tell_of_a_mark(start_daemon):
    daemon = start_daemon(BRISK)
    ada = daemon.join()
    ada.earn_egg(SMALL_NEST)
    ada.leave()
    with closing(sqlite3.connect(daemon.database)) as database, database:
        database.execute("UPDATE items SET mark = 'luminous'")

    exported = json.loads(daemon.nestctl("player", "export", str(ada.player)).stdout)
    assert [item["mark"] for item in exported["items"]] == ["luminous"]
    assert re.search(r"Common +luminous ", daemon.nestctl("player", "show", str(ada.player)).stdout)


@pytest.fixture
def hoarder(daemon):
    """A player who has left, with an account, a hostile name and 5,000 sales behind them."""
    client = daemon.join()
    client.leave()
    with closing(sqlite3.connect(daemon.database)) as database, database:
        database.execute("UPDATE players SET account = 'steam:7', name = ?", ["\x1b[2J%n\n"])
        database.executemany(
            "INSERT INTO items VALUES (1, ?, ?, 1, 'chick', 0, 1, 1, 0, 2, 0, 0, '')",
            [(egg, client.player) for egg in range(1, 5001)])
    return client.player


def test_an_idle_server_exports_a_long_history_whole(daemon, hoarder):
    exported = daemon.ask("player", "export", "steam:7")

    assert (exported["id"], exported["account"]) == (hoarder, "steam:7")
    assert sorted(int(item["id"].split("-")[1]) for item in exported["items"]) == [*range(1, 5001)]


def test_a_name_cannot_steer_the_terminal(daemon, hoarder):
    text = daemon.nestctl("player", "show", str(hoarder)).stdout

    assert "\x1b" not in text and r"\x1b[2J%n\x0a" in text
    assert re.search(r"^Room +\(not playing\)$", text, re.M)


def test_a_shared_name_lists_the_matches_and_deletes_nobody(daemon):
    twins = [daemon.join(name="Twin"), daemon.join(name="Twin")]

    result = daemon.nestctl("player", "delete", "Twin")

    assert_fails(result, "2 players have this name")
    assert sorted(map(int, re.findall(r"^ +(\d+) .*Twin$", result.stderr, re.M))) == [
        twin.player for twin in twins]
    assert daemon.query("SELECT count(*) FROM players") == [(2,)]


def test_delete_ends_a_players_play_and_leaves_nothing_of_them(start_daemon):
    daemon = start_daemon(BRISK)
    ada, bystander = daemon.join(name="Ada"), daemon.join()
    ada.earn_egg(SMALL_NEST)

    result = daemon.nestctl("player", "delete", "Ada")

    assert result.stdout.startswith(f"Deleted player {ada.player} (Ada)")
    ada.expect_goodbye(pb.Goodbye.PROFILE_GONE)
    daemon.wait_for_log(rf"deleted player {ada.player} for uid {os.getuid()} ")
    assert_fails(daemon.nestctl("player", "show", str(ada.player)), "no player has")
    assert daemon.query("SELECT id FROM players") == [(bystander.player,)]
    assert daemon.query("SELECT * FROM items") == []
    again = daemon.connect()
    again.ask_to_join(secret=ada.welcome.secret)
    again.expect_goodbye(pb.Goodbye.WRONG_SECRET)
    bystander.wait_ticks(2)


# ---- backup (restoring is in test_durability.py)


def test_a_backup_is_private_and_replaces_the_last_one(daemon, tmp_path):
    path = tmp_path / "backup.db"
    path.write_text("old")

    result = daemon.ask("backup", path)

    assert result == {"file": str(path), "bytes": path.stat().st_size}
    assert path.read_bytes().startswith(b"SQLite format 3")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [path]
    daemon.wait_for_log(f"made a backup for uid {os.getuid()} ")


def test_a_backup_that_fails_harms_nothing(daemon, tmp_path):
    path, pipe = tmp_path / "backup.db", tmp_path / "pipe"
    path.write_text("old")
    os.mkfifo(pipe)
    daemon.join()

    usual = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (5000, usual[1]))
    assert_fails(daemon.nestctl("backup", path), "cannot write")
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, usual)
    daemon.wait_for_log("no backup for .*: cannot write the copy: File too large")
    assert_fails(daemon.nestctl("backup", tmp_path / "missing/backup.db"), "cannot write")
    assert_fails(daemon.nestctl("backup", pipe), "not a regular file")
    assert_fails(daemon.nestctl("backup", daemon.database), "a database in use")
    assert path.read_text() == "old"
    assert sorted(tmp_path.iterdir()) == [path, pipe]
    assert "made a backup" not in daemon.log


# ---- nestctl itself


def test_help_and_version_go_to_stdout():
    assert "  player export WHO " in run(NESTCTL, "--help").stdout
    assert re.fullmatch(r"nestctl \(nestd\) \d+\.\d+\S*\n", run(NESTCTL, "--version").stdout)


@pytest.mark.parametrize("arguments, named", [
    ("", "no command"),
    ("stats", "stats: no such command"),
    ("player", "player: no such command"),
    ("player show", "needs WHO"),
    ("player show Ada Lovelace", "quote an argument"),
    ("player show \udcff", "not UTF-8"),
    ("event begin", "try event list, event start, event stop"),
    ("event start", "needs ID [SECONDS]"),
    ("event start brainrot 60 now", "takes only ID [SECONDS]"),
    ("sense statue" + " Range=1" * 16, "at most 16 arguments"),
    ("status now", "no argument"),
    ("--colour status", "--colour"),
    ("--socket a.sock status", "only one"),
])
def test_bad_usage_exits_2_and_names_the_mistake(tmp_path, arguments, named):
    assert_fails(run(NESTCTL, "--state-dir", tmp_path, *arguments.split()), named, status=2)


def test_a_daemon_that_stopped_or_died_is_not_running(start_daemon):
    killed = start_daemon()
    killed.kill()
    assert killed.socket.exists()
    assert_fails(killed.nestctl("status"), "nestd is not running")

    successor = start_daemon(state_directory=killed.state_directory)
    assert successor.ask("status")["listen"] == successor.address
    successor.stop()
    assert not successor.socket.exists()
    assert_fails(successor.nestctl("status"), "nestd is not running")


def test_the_socket_is_for_its_owner_and_group_only(daemon):
    assert stat.S_IMODE(daemon.socket.stat().st_mode) == 0o660
    daemon.socket.chmod(0)
    # Root heeds a mode only once it has given up the right not to.
    humbly = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    assert_fails(run(*humbly, NESTCTL, "--socket", daemon.socket, "status"), "permission denied")


def test_a_state_directory_may_be_too_deep_for_a_socket_address(start_daemon, tmp_path):
    daemon = start_daemon(state_directory=tmp_path / ("deep" * 50))
    assert daemon.socket.is_socket()
    assert daemon.ask("status")["listen"] == daemon.address


@pytest.mark.parametrize("variable, value, state", [
    ("HOME", "", ".local/state/nestd"),
    ("XDG_STATE_HOME", "xdg", "xdg/nestd"),
    ("STATE_DIRECTORY", "unit", "unit"),
])
def test_with_no_options_nestctl_finds_nestd(tmp_path, variable, value, state):
    environment = ENVIRONMENT | {"XDG_STATE_HOME": "", variable: str(tmp_path / value)}
    with subprocess.Popen([NESTD, "--listen", "127.0.0.1:0", "--set=http.listen="], env=environment,
                          text=True, stderr=subprocess.PIPE) as nestd, ExitStack() as cleanup:
        cleanup.callback(nestd.terminate)
        address = next(line for line in nestd.stderr if "listening on" in line).split()[-1]
        assert (tmp_path / state / "control.sock").is_socket()
        assert address in subprocess.check_output([NESTCTL, "status"], env=environment, text=True)


def test_nestctl_looks_in_the_state_directory_of_a_clone(daemon):
    result = run(NESTCTL, "status", cwd=daemon.state_directory.parent)
    assert daemon.address in result.stdout


def test_a_runtime_directory_takes_the_socket_of_one_daemon(start_daemon, tmp_path):
    environment = {"RUNTIME_DIRECTORY": str(tmp_path)}
    daemon = start_daemon(environment=environment)

    second = run(NESTD, "--listen", "127.0.0.1:0", "--state-dir", tmp_path / "second",
                 env=ENVIRONMENT | environment)

    assert_fails(second, "another nestd is using it")
    assert not daemon.socket.exists()
    assert daemon.address in run(NESTCTL, "--socket", tmp_path / "control.sock", "status").stdout


# ---- Bad clients


def test_a_bad_request_is_told_what_is_wrong(daemon):
    for request, saying in [
        (b"status\n", "not a JSON object"),
        (b"[]\n", "not a JSON object"),
        (b'{"command": "\xff"}\n', "not a JSON object"),
        (b"[" * 4000 + b"\n", "not a JSON object"),
        (b'{"command": "sta', "not a JSON object"),
        (b'{"command": "player show", "arguments": ["a\\u0000b"]}\n', "not a JSON object"),
        (b" " * 5000, "longer than 4096 bytes"),
        (b'{"command": 1}\n', 'no "command"'),
        (b'{"command": "dance"}', "no such command"),
        (b'{"command": "status", "arguments": ["now"]}\n', "takes no argument"),
        (b'{"command": "player show", "arguments": [1]}\n', "a list of strings"),
        (b'{"command": "player show", "arguments": "Ada"}\n', "a list of strings"),
        (b'{"command": "player show", "arguments": [""]}\n', "no argument may be empty"),
        (b'{"command": "player show"}\n', "needs WHO"),
        (b'{"command": "sense", "arguments": [%s"a"]}\n' % (b'"a",' * 99), "at most 16"),
        (b'{"command": "player show", "arguments": ["%s"]}\n' % (b"a" * 256), "longer than 255"),
    ]:
        with dial(daemon) as caller:
            caller.sendall(request)
            caller.shutdown(socket.SHUT_WR)
            assert saying in read_reply(caller)["error"], request


def test_silent_clients_are_sent_away_and_play_goes_on(daemon):
    player = daemon.join()
    with ExitStack() as cleanup:
        silent = [cleanup.enter_context(dial(daemon)) for _ in range(CLIENTS_MAX)]
        player.wait_ticks(3)

        assert daemon.ask("status")["players"] == 1

        for caller in silent:
            assert "no whole request" in read_reply(caller)["error"]


def test_clients_that_hang_up_or_never_read_cost_nothing(daemon, hoarder):
    export = b'{"command": "player export", "arguments": ["%d"]}\n' % hoarder
    for request in [b"", export, b'{"command": "backup"}\n'] * CLIENTS_MAX:
        with dial(daemon) as caller:
            caller.sendall(request)

    with dial(daemon) as deaf:
        deaf.sendall(export)
        assert deaf.recv(10) == b'{"result":'
        daemon.join().wait_ticks(2)
        assert daemon.ask("status")["players"] == 1
        daemon.stop()
