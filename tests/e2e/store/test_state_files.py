"""The database's files are removed, replaced or overwritten under a server that is running.

tests/store/watch_test.c has more ways to do it.
"""

import os
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import web
from harness.build import NESTD, assert_fails, run
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST


@pytest.fixture
def game(start_daemon, tmp_path):
    """A daemon, and a thief with one confirmed egg. tmp_path has a backup from before it."""
    daemon = start_daemon(BRISK | {"store.stop_seconds": 1})
    thief = daemon.join(name="Ada")
    daemon.ask("backup", tmp_path / "backup.db")
    thief.earn_egg(SMALL_NEST)
    return daemon, thief


def eggs_in(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("SELECT count(*) FROM items").fetchone()[0]


def deliver_unconfirmed(daemon, thief):
    thief.walk_to_nest(BIG_NEST)
    thief.take(BIG_NEST)
    thief.deliver(BIG_NEST)
    daemon.crowd.poll(lambda: web.scrape(daemon.http_port)["nestd_store_queue_jobs"]
                      or len(thief.items) > 1, "the egg to wait")
    daemon.wait_for_log("store: cannot save")
    assert len(thief.items) == 1


def assert_unready(daemon, cause):
    daemon.wait_for_log(f"error: store: .*{cause}, so nothing more is saved or confirmed")
    answer = web.get(daemon.http_port, "/readyz")
    assert answer.status == 503 and cause in answer.text


def assert_start_refused(state, saying):
    assert_fails(run(NESTD, "--listen", "127.0.0.1:0", "--state-dir", state), saying)


def run_cure(daemon):
    subprocess.run(daemon.wait_for_log("stop nestd and run: (.*)")[1], shell=True, check=True)


SLIPS = {
    "rm -r $PWD": "nestd.db was removed",
    "mv $COPIES/backup.db nestd.db": "nestd.db was replaced",
    "cp $COPIES/backup.db nestd.db": "nestd.db was overwritten or truncated",
}


def slip(daemon, command, copies):
    subprocess.run(command, shell=True, check=True, cwd=daemon.state_directory,
                   env=os.environ | {"COPIES": str(copies)})


@pytest.mark.parametrize("command", SLIPS)
def test_nothing_is_confirmed_and_the_cure_keeps_every_egg(game, start_daemon, tmp_path, command):
    daemon, thief = game
    slip(daemon, command, tmp_path)
    left = daemon.database.read_bytes() if daemon.database.exists() else None

    deliver_unconfirmed(daemon, thief)
    assert_unready(daemon, SLIPS[command])
    daemon.stop(status=1)

    assert (daemon.database.read_bytes() if daemon.database.exists() else None) == left
    assert_start_refused(daemon.state_directory, "which rescued the game")
    run_cure(daemon)
    new = start_daemon(state_directory=daemon.state_directory)
    assert new.public_key == daemon.public_key
    assert set(thief.items) <= set(new.join(secret=thief.welcome.secret).items)


def test_an_idle_server_notices_and_a_crash_then_loses_nothing(game, start_daemon, tmp_path):
    daemon, thief = game
    thief.leave()
    daemon.database.unlink()

    assert_unready(daemon, "nestd.db was removed")
    assert daemon.ask("status")["store"]["fault"] == f"{daemon.database} was removed"
    assert f"{daemon.database} was removed" in daemon.nestctl("status").stdout
    assert web.scrape(daemon.http_port)["nestd_store_failing"] == 1
    daemon.ask("backup", tmp_path / "now.db")
    assert eggs_in(tmp_path / "now.db") == 1

    daemon.wait_for_log("rescued the whole game")
    daemon.kill()
    run_cure(daemon)
    assert start_daemon(state_directory=daemon.state_directory).ask("status")["eggs_delivered"] == 1


def test_play_goes_on_once_the_file_is_back(game, tmp_path):
    daemon, thief = game
    daemon.database.rename(tmp_path / "away")
    deliver_unconfirmed(daemon, thief)
    daemon.wait_for_log("store: rescued")

    (tmp_path / "away").rename(daemon.database)

    daemon.crowd.until(lambda: len(thief.items) == 2, "the confirmation")
    assert web.get(daemon.http_port, "/readyz").status == 200
    daemon.stop()
    assert eggs_in(daemon.database) == 2
    assert not (daemon.state_directory / "nestd.db.rescued").exists()


def test_a_restore_before_the_stop_harms_neither_game(game, start_daemon, tmp_path):
    daemon, _ = game
    state = daemon.state_directory
    state.rename(tmp_path / "old")
    state.mkdir()
    shutil.copy(tmp_path / "backup.db", daemon.database)
    restored = start_daemon(BRISK, state_directory=state)
    restored.join().earn_egg(SMALL_NEST)

    assert_unready(daemon, f"{state} was moved away")
    daemon.stop(status=1)

    assert restored.ask("status")["store"]["fault"] is None
    assert start_daemon(state_directory=tmp_path / "old").ask("status")["eggs_delivered"] == 1


def test_a_lost_index_needs_only_a_restart(game, start_daemon):
    daemon, _ = game
    (daemon.state_directory / "nestd.db-shm").unlink()
    assert_unready(daemon, "nestd.db-shm was removed")
    daemon.stop(status=1)
    assert start_daemon(state_directory=daemon.state_directory).ask("status")["eggs_delivered"] == 1


def test_with_no_room_for_a_rescue_a_stop_waits_for_a_backup(game, tmp_path):
    daemon, _ = game
    draft = daemon.state_directory / "nestd.scratch-rescued"
    draft.mkdir()
    daemon.database.unlink()
    daemon.wait_for_log("cannot rescue the game .* run nestctl backup to another disk")

    daemon.process.send_signal(signal.SIGTERM)
    daemon.wait_for_log("stopping on SIGTERM")
    ticks = daemon.ask("status")["ticks"]
    daemon.crowd.poll(lambda: daemon.ask("status")["ticks"] > ticks + 40, "the usual wait to pass")
    daemon.ask("backup", tmp_path / "last.db")

    daemon.wait_for_exit(status=1)
    assert eggs_in(tmp_path / "last.db") == 1
    assert_start_refused(daemon.state_directory, "could not rescue it; restore a backup")


def test_a_stop_that_is_the_first_to_notice_fails_too(game):
    daemon, thief = game
    thief.leave()
    daemon.database.unlink()
    daemon.stop(status=1)
    assert eggs_in(daemon.state_directory / "nestd.db.rescued") == 1


@pytest.mark.parametrize("name", ["nestd.db-wal", "nestd.game", "nestd.db.rescued"])
def test_a_backup_replaces_no_file_of_the_state(daemon, name):
    assert_fails(daemon.nestctl("backup", daemon.state_directory / name), "nestd's own files")


def test_a_file_that_was_overwritten_is_neither_read_nor_backed_up(game, tmp_path):
    daemon, _ = game
    shutil.copy(tmp_path / "backup.db", daemon.database)
    assert_fails(daemon.nestctl("backup", tmp_path / "now.db"), "was overwritten or truncated")
    assert daemon.nestctl("player", "show", "Ada").returncode == 1
    daemon.stop(status=1)
