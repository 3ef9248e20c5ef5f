"""A slip in the files or the settings refuses to start, and never begins an empty game."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from harness.build import NESTD, assert_fails, run
from harness.daemon import TINY_WORLD

TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema"


def contents(state):
    """SQLite rebuilds the log's index whenever it opens the database."""
    return {path.name: path.read_bytes() for path in state.iterdir()
            if path.is_file() and path.name not in ("nestd.pid", "nestd.db-shm")}


def assert_refused(state, saying, postgres=None):
    before = contents(state)
    options = ["--set", f"store.postgres={postgres.connection}"] if postgres else []
    assert_fails(run(NESTD, "--listen", "127.0.0.1:0", "--set", "http.listen=", "--state-dir",
                     state, *options), saying)
    assert contents(state) == before


@pytest.fixture
def play(start_daemon):
    """Returns a stopped daemon, whose game has a player."""
    def play_once(has_crashed=False, **options):
        daemon = start_daemon({"restart.keep_seconds": 0}, **options)
        daemon.join(name="Ada")
        daemon.kill() if has_crashed else daemon.stop()
        return daemon

    return play_once


def forget_marker(state):
    """As the first release left its directories."""
    (state / "nestd.game").unlink(missing_ok=True)


@pytest.mark.parametrize("is_marked", [True, False], ids=["marked", "unmarked"])
@pytest.mark.parametrize("has_crashed", [False, True], ids=["stopped", "crashed"])
def test_a_lost_database_is_refused_until_it_is_back(play, start_daemon, has_crashed, is_marked):
    old = play(has_crashed)
    state, kept = old.state_directory, old.database.read_bytes()
    if not is_marked:
        forget_marker(state)

    old.database.unlink()
    assert_refused(state, "nestd.db: is missing, but this directory has had a game; put the file")
    old.database.touch()
    assert_refused(state, "nestd.db: is empty, but this directory has had a game")

    old.database.write_bytes(kept)
    new = start_daemon(state_directory=state)
    assert new.public_key == old.public_key
    assert new.query("SELECT name FROM players") == [("Ada",)]
    assert json.loads((state / "nestd.game").read_text()) == {
        "version": 1, "store": "sqlite", "public_key": old.public_key}


def test_a_backup_that_was_restored_under_its_own_name_is_pointed_out(daemon, tmp_path):
    daemon.ask("backup", tmp_path / "friday.bak")
    assert_refused(tmp_path, "friday.bak: holds a game, but nestd looks for nestd.db; rename it")


def test_the_socket_left_by_a_crash_of_the_first_release_shows_that_there_was_a_game(play):
    state = play(has_crashed=True).state_directory
    for path in [*state.glob("nestd.db*"), state / "nestd.game"]:
        path.unlink()
    assert_refused(state, "nestd.db: is missing, but this directory has had a game")


def test_the_marker_alone_remembers_and_an_empty_directory_is_a_new_game(play, start_daemon):
    old = play()
    state = old.state_directory
    for path in state.glob("nestd.db*"):
        path.unlink()
    assert_refused(state, "to start a new game, move the directory away")

    state.rename(state.with_name("old"))
    new = start_daemon(state_directory=state)
    assert new.public_key != old.public_key
    assert f"starting a new game in {state}" in new.log


def test_a_restore_that_wrote_nothing_is_no_first_start(tmp_path):
    (tmp_path / "nestd.db").touch()
    assert_refused(tmp_path, "nestd.db: is empty")


def test_another_games_database_is_refused(play):
    ours, theirs = play(), play()
    shutil.copy(theirs.database, ours.database)
    assert_refused(ours.state_directory, f"that was here, whose public key is {ours.public_key}")


@pytest.mark.parametrize("reached", ["marker", "file", "tables", "key"])
def test_a_first_start_that_crashed_is_finished_by_the_next(start_daemon, tmp_path, reached):
    (tmp_path / "nestd.game").write_text('{"version": 1, "store": "sqlite", "public_key": ""}')
    if reached == "file":
        (tmp_path / "nestd.db").touch()
    elif reached != "marker":
        other = start_daemon()
        other.stop()
        with closing(sqlite3.connect(shutil.copy(other.database, tmp_path))) as database:
            database.executescript("DELETE FROM server" if reached == "tables" else "")

    daemon = start_daemon(state_directory=tmp_path)

    assert daemon.public_key in (tmp_path / "nestd.game").read_text()


@pytest.mark.parametrize("text, saying", [
    ("", "is damaged; remove it"),
    ('{"version": 1, "store": "sqlite", "public_key": 7}', "is damaged; remove it"),
    ('{"version": 2}', "is from a newer nestd"),
])
def test_a_marker_that_makes_no_sense_is_named(play, start_daemon, text, saying):
    old = play()
    (old.state_directory / "nestd.game").write_text(text)
    assert_refused(old.state_directory, f"nestd.game: {saying}")
    forget_marker(old.state_directory)
    assert start_daemon(state_directory=old.state_directory).public_key == old.public_key


# ---- PostgreSQL


def test_a_game_in_postgresql_runs_nowhere_else(play, start_daemon, postgres, shared_cluster):
    old = play(postgres=postgres)
    state, other = old.state_directory, shared_cluster.new_schema()

    assert_refused(state, "this game is in PostgreSQL, but store.postgres is empty; set it")
    assert_refused(state, "store.postgres: the database has no game", other)
    assert other.query(TABLES) == []
    play(postgres=other)
    assert_refused(state, "store.postgres: the database has another game", other)
    assert other.query("SELECT count(*) FROM servers") == [(1,)]

    assert start_daemon(state_directory=state, postgres=postgres).public_key == old.public_key


@pytest.mark.parametrize("is_marked", [True, False], ids=["marked", "unmarked"])
def test_postgresql_before_the_move_is_refused(play, postgres, is_marked):
    state = play().state_directory
    if not is_marked:
        forget_marker(state)
    assert_refused(state, "run nestd once with --move-to-postgres", postgres)
    assert postgres.query(TABLES) == []


def test_a_game_that_has_moved_runs_only_where_it_went(play, start_daemon, postgres,
                                                       shared_cluster):
    old = play()
    state = old.state_directory
    assert run(NESTD, "--state-dir", state, "--set", f"store.postgres={postgres.connection}",
               "--move-to-postgres").returncode == 0
    assert_refused(state, "the database has no game", shared_cluster.new_schema())
    start_daemon(state_directory=state, postgres=postgres).stop()

    (state / "nestd.db.moved").rename(old.database)
    assert start_daemon(state_directory=state).public_key == old.public_key


def test_a_game_that_nobody_played_gives_way_only_to_a_fleets(start_daemon, postgres):
    unplayed = start_daemon()
    unplayed.stop()
    state = unplayed.state_directory
    assert_refused(state, "run nestd once with --move-to-postgres", postgres)

    first = start_daemon(postgres=postgres)
    second = start_daemon(state_directory=state, postgres=postgres)
    assert second.public_key == first.public_key
    second.stop()
    assert_refused(state, "this game is in PostgreSQL")


# ---- Settings that no start could use


@pytest.mark.parametrize("setting", ["server.listen=0.0.0.0:0", "fleet.address=0.0.0.0:9"])
@pytest.mark.parametrize("task", [["--check-config"], []], ids=["check", "start"])
def test_a_fleet_member_with_no_address_is_refused_before_anything_is_made(postgres, tmp_path, task,
                                                                           setting):
    result = run(NESTD, "--state-dir", tmp_path / "state", "--set", "server.listen=127.0.0.1:0",
                 "--set", setting, "--set", f"store.postgres={postgres.connection}", *task)

    assert_fails(result, "fleet.address: other servers cannot send players to 0.0.0.0", status=2)
    assert list(tmp_path.iterdir()) == postgres.query(TABLES) == []


def test_the_check_knows_what_agones_provides(postgres):
    def check(port):
        return run("env", f"AGONES_SDK_HTTP_PORT={port}", NESTD, "--listen", "0.0.0.0:0", "--set",
                   f"store.postgres={postgres.connection}", "--check-config")

    assert check(9358).returncode == 0
    assert_fails(check("many"), "AGONES_SDK_HTTP_PORT is not a port", status=2)


def test_a_reload_refuses_a_file_that_the_next_start_would(start_daemon, postgres, tmp_path):
    file = tmp_path / "nestd.conf"
    file.write_text(TINY_WORLD.read_text())
    daemon = start_daemon(config=file, postgres=postgres)
    file.write_text(TINY_WORLD.read_text() + 'fleet.address = "0.0.0.0:9";\n')
    assert_fails(daemon.nestctl("reload"), "other servers cannot send players to 0.0.0.0")
