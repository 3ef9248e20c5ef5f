"""A game goes from SQLite into PostgreSQL whole, or not at all."""

import json
import shutil
import sqlite3
import struct
import subprocess
from contextlib import closing

import pytest

from harness.build import ENVIRONMENT, NESTD, ROOT, assert_fails, pb, run
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST

MOST, LEAST = 2**63 - 1, -2**63
ORDERS = {"server": "id", "players": "id", "items": "room_instance, egg", "used_saves": "id",
          "entitlements": "player, name", "feed": "position", "api_keys": "name",
          "list_entries": "player, list, name", "mod_states": "player"}
ODD_TEXTS = ["", "\\N", "\\.", "a\tb\nc\rd\\", "'); SELECT 1; --", '"%s\x01\x7f', "Åsa 🥚 \u202e"]
ODD_FRACTIONS = [0.0, 5e-324, 2.2250738585072014e-308, 0.1, 0.1 + 0.2, 1 - 2**-53, 1.0]
ODD_EARNINGS = [0.0, 5e-324, 1 / 3, 2.0**53 + 2, 1e22, 1.7976931348623157e308, float("inf")]

# What takes a database back from the version after.
STEPS_BACK = {3: "DROP TABLE used_saves", 2: "DROP TABLE bans", 1: "ALTER TABLE items DROP mark"}


def move_command(state, postgres):
    return [NESTD, "--state-dir", state, "--set", f"store.postgres={postgres.connection}",
            "--move-to-postgres"]


def move(state, postgres):
    return run(*move_command(state, postgres))


def edit(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def exactly(rows):
    return [[struct.pack("d", value) if isinstance(value, float) else value for value in row]
            for row in rows]


def assert_same(path, postgres):
    with closing(sqlite3.connect(path)) as database:
        tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
        for table, in database.execute(tables).fetchall():
            sent = database.execute(f"SELECT * FROM {table} ORDER BY {ORDERS.get(table, 'rowid')}")
            columns = ", ".join(column[0] for column in sent.description)
            arrived = postgres.query(
                f"SELECT {columns} FROM {table} ORDER BY {ORDERS.get(table, 'number')}")
            assert exactly(arrived) == exactly(sent), table


def assert_nothing_moved(state, postgres):
    assert postgres.query("SELECT id FROM players UNION SELECT egg FROM items") == []
    assert (state / "nestd.db").exists() and not (state / "nestd.db.moved").exists()


@pytest.fixture
def state(tmp_path):
    """A stopped server's, with awkward values in every column."""
    released = json.loads((ROOT / "tests/e2e/released/save-1.json").read_text())
    edit(tmp_path / "nestd.db", "\n".join(released["database"]))
    with closing(sqlite3.connect(tmp_path / "nestd.db")) as database, database:
        database.executescript(f"DELETE FROM players; UPDATE server SET eggs_delivered = {MOST}")
        for n, (text, fraction, earning) in enumerate(zip(ODD_TEXTS, ODD_FRACTIONS, ODD_EARNINGS)):
            player, signed = 2**33 + n, [LEAST + n, MOST - n][n % 2]
            credential = bytes([92, 0, 255, n] * 8)
            database.execute("INSERT INTO players VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (
                player, credential, text or None, text, signed, MOST - 1, MOST, MOST - 2, fraction,
                1 - fraction, MOST - 3, MOST - 4))
            database.execute("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", (
                signed, MOST, player, MOST - 5, text, n, MOST - 6, earning, n % 2, n % 3, MOST - 7,
                -n, text[::-1]))
            database.execute("INSERT INTO bans VALUES (?, ?, ?, ?, ?, ?, ?)", (
                *[(9 - n, 0, 0), (0, 2**32 - n, 32)][n % 2], signed, MOST, credential, text))
            database.execute("INSERT INTO used_saves VALUES (?, ?)", (credential[:16], signed))
    return tmp_path


def add_crowd(state, count):
    edit(state / "nestd.db", f"""
        WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {count})
        INSERT INTO players
        SELECT n, randomblob(32), NULL, hex(randomblob(48)), 0, 0, n, n, 1.0 / n, 0, 0, 0
        FROM numbers""")


def test_every_value_arrives_exactly_and_the_file_is_kept_as_it_was(state, postgres):
    add_crowd(state, 6000)  # more than a batch, either way
    before = (state / "nestd.db").read_bytes()

    result = move(state, postgres)

    assert (result.returncode, result.stderr) == (0, "")
    for line in ("players         6007 (the last id given out was 8589934598)",
                 "items           7 (2 sold)", "bans            7", f"eggs delivered  {MOST}"):
        assert line in result.stdout
    assert not (state / "nestd.db").exists()
    assert (state / "nestd.db.moved").read_bytes() == before
    assert_same(state / "nestd.db.moved", postgres)


@pytest.mark.parametrize("version", STEPS_BACK)
def test_an_older_schema_moves_without_being_upgraded(state, postgres, version):
    steps = [step for to, step in STEPS_BACK.items() if to >= version]
    edit(state / "nestd.db", ";".join([*steps, f"PRAGMA user_version = {version}"]))
    before = (state / "nestd.db").read_bytes()

    assert move(state, postgres).returncode == 0

    assert [path.name for path in state.iterdir()] == ["nestd.db.moved"]
    assert (state / "nestd.db.moved").read_bytes() == before
    assert_same(state / "nestd.db.moved", postgres)


def test_a_thief_goes_on_with_the_same_key_and_the_egg_in_hand(start_daemon, postgres):
    old = start_daemon(BRISK)
    thief, deleted = old.join(name="Ada"), old.join()
    old.ask("player", "delete", deleted.player)
    kept = thief.earn_egg(SMALL_NEST)
    thief.walk_to_nest(BIG_NEST)
    thief.take(BIG_NEST)
    assert_fails(run(*move_command(old.state_directory, postgres)), "in use by another")
    old.stop()

    assert old.public_key in move(old.state_directory, postgres).stdout

    new = start_daemon(BRISK, state_directory=old.state_directory, postgres=postgres)
    back = new.connect()
    assert back.shake_hands() == old.public_key
    back.join(ticket=thief.welcome.ticket)
    assert back.welcome.resumed and set(back.items) == {kept.id}
    back.deliver(BIG_NEST)
    new.crowd.until(lambda: new.ask("status")["eggs_delivered"] == 2, "the second egg")
    assert new.join().player == deleted.player + 1
    assert "warning" not in new.log


def test_a_backup_or_a_crashed_server_moves_with_its_guests_and_bans(start_daemon, tmp_path,
                                                                     shared_cluster):
    old = start_daemon()
    ada, cheat = old.join(name="Ada"), old.join()
    old.ask("ban", cheat.player)
    old.ask("backup", tmp_path / "nestd.db")
    old.kill()
    assert (old.state_directory / "nestd.db-wal").stat().st_size > 0

    for state in tmp_path, old.state_directory:
        postgres = shared_cluster.new_schema()
        assert move(state, postgres).returncode == 0
        assert_same(state / "nestd.db.moved", postgres)
        new = start_daemon(postgres=postgres)
        assert new.public_key == old.public_key
        assert new.join(secret=ada.welcome.secret).player == ada.player
        banned = new.connect()
        banned.ask_to_join(secret=cheat.welcome.secret)
        banned.expect_goodbye(pb.Goodbye.BANNED)
        new.kill()


# ---- An operator's slips


def test_one_who_forgot_to_move_is_refused_and_still_can(start_daemon, state, postgres):
    edit(state / "nestd.db", "UPDATE server SET eggs_delivered = 7")
    assert_fails(run(*move_command(state, postgres)[:-1], "--listen", "127.0.0.1:0"),
                 "run nestd once with --move-to-postgres")
    other = start_daemon(postgres=postgres)
    assert_fails(move(state, postgres), "a server is using the database; stop every one")
    other.stop()
    assert_nothing_moved(state, postgres)

    other.crowd.until(lambda: move(state, postgres).returncode == 0, "the servers to be gone")

    assert_same(state / "nestd.db.moved", postgres)


def test_the_stale_file_is_used_again_only_on_purpose(start_daemon, state, postgres):
    assert move(state, postgres).returncode == 0

    assert_fails(run(NESTD, "--state-dir", state, "--listen", "127.0.0.1:0"),
                 "this game was moved to PostgreSQL; set store.postgres")
    assert_fails(move(state, postgres), "has been moved already")
    shutil.copy(state / "nestd.db.moved", state / "nestd.db")
    assert_fails(move(state, postgres), "is left from an earlier move")
    assert start_daemon(state_directory=state).ask("status")["eggs_delivered"] == MOST


def test_another_game_is_left_alone(start_daemon, state, postgres):
    other = start_daemon(postgres=postgres)
    other.join(name="Bo")

    assert_fails(move(state, postgres), "already has another game's players or bans; name an empty")

    assert postgres.query("SELECT name FROM players") == [("Bo",)]
    assert (state / "nestd.db").exists()


def test_there_must_be_something_to_move_and_somewhere_to_put_it(tmp_path, postgres):
    assert_fails(run(NESTD, "--state-dir", tmp_path, "--move-to-postgres"),
                 "store.postgres is empty", status=2)
    assert_fails(move(tmp_path / "typo", postgres), "name the game's directory")
    assert_fails(move(tmp_path, postgres), "there is no nestd.db to move")
    assert list(tmp_path.iterdir()) == []
    for content, saying in (b"", "is empty"), (b"no database at all" * 99, "corrupt"):
        (tmp_path / "nestd.db").write_bytes(content)
        assert_fails(move(tmp_path, postgres), saying)
        assert (tmp_path / "nestd.db").read_bytes() == content


@pytest.mark.parametrize("text", ["x'41ff'", "x'410042'"])
def test_text_that_cannot_be_held_is_named(state, postgres, text):
    edit(state / "nestd.db", f"UPDATE bans SET reason = CAST({text} AS TEXT) WHERE player = 9")
    assert_fails(move(state, postgres), "nothing was moved: bans.reason, where player = 9, has a")
    assert_nothing_moved(state, postgres)


# ---- Interruptions


@pytest.fixture
def tables(start_daemon, postgres):
    """Empty, and with no server."""
    daemon = start_daemon(postgres=postgres)
    daemon.stop()
    daemon.crowd.until(lambda: not postgres.query(
        "SELECT 1 FROM pg_locks WHERE classid = 'servers'::regclass"), "the connection to end")
    return daemon


def test_a_move_that_is_killed_leaves_nothing_and_can_be_repeated(state, postgres, tables):
    with postgres.locked("items"):
        with subprocess.Popen(move_command(state, postgres), env=ENVIRONMENT) as mover:
            try:
                tables.crowd.until(lambda: postgres.query(
                    "SELECT 1 FROM pg_locks WHERE relation = 'items'::regclass AND NOT granted"),
                    "the players to be in, and the items to wait")
            finally:
                mover.kill()
    assert_nothing_moved(state, postgres)

    assert move(state, postgres).returncode == 0
    assert_same(state / "nestd.db.moved", postgres)


def test_a_move_cut_short_after_its_commit_is_finished_unless_play_went_on(state, postgres):
    assert move(state, postgres).returncode == 0
    (state / "nestd.db.moved").rename(state / "nestd.db")
    assert "was already in PostgreSQL" in move(state, postgres).stdout

    (state / "nestd.db.moved").rename(state / "nestd.db")
    postgres.query("UPDATE players SET coins = 1")
    assert_fails(move(state, postgres), "already has this game, but its players table differs")
    assert postgres.query("SELECT DISTINCT coins FROM players") == [(1,)]


@pytest.mark.parametrize("tampering", [
    "NEW.coins_per_second := NEW.coins_per_second * (1 - 2 ^ -53); RETURN NEW",
    "NEW.mark := upper(NEW.mark); RETURN NEW",
    "RETURN CASE WHEN NEW.rarity != 1 THEN NEW END",
], ids=["last bit", "text", "last row"])
def test_what_arrives_changed_is_rolled_back(state, postgres, tables, tampering):
    postgres.query(f"""
        CREATE FUNCTION tamper() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {tampering}; END';
        CREATE TRIGGER tamper BEFORE INSERT ON items FOR EACH ROW EXECUTE FUNCTION tamper()""")
    assert_fails(move(state, postgres), "the items table did not arrive as it was sent")
    assert_nothing_moved(state, postgres)


def test_grants_keep_their_keys_and_the_feed_its_cursors(start_daemon, postgres):
    settings = {"feed.enabled": True, "base.inventory_size": 1}
    old = start_daemon(settings)
    orders = [("grant", "account:ann", "egg=chick", "entitlement=vip", f"key={n}") for n in "ab"]
    answers = [old.ask(*order) for order in orders]
    cursor = old.ask("feed")["cursor"]
    old.stop()

    assert move(old.state_directory, postgres).returncode == 0
    assert_same(old.state_directory / "nestd.db.moved", postgres)
    new = start_daemon(settings, state_directory=old.state_directory, postgres=postgres)
    assert [new.ask(*order) for order in orders] == answers
    new.ask("refund", "a")
    assert [it["state"] for it in new.ask("grants", "id:1")["grants"]] == [
        "applied", "waiting", "applied"]
    assert [it["type"] for it in new.ask("feed", f"cursor={cursor}")["events"]] == ["refund"]
