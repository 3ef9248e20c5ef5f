"""What a release stored opens whole. released/make_sample.py made the samples."""

import base64
import hashlib
import json
import math
import re
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from harness.build import BUILD, ENVIRONMENT, NESTD, NESTSIM, ROOT, pb, run
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST

RELEASED = ROOT / "tests/e2e/released"
SQLITE_SAMPLES = sorted(path.name for path in RELEASED.glob("sqlite-*"))


def varint(number):
    return bytes([number & 0x7f | 0x80]) + varint(number >> 7) if number > 0x7f else bytes([number])


def freshen(save):
    """A rooms.save as if it had just been made. Of two values for unix_ms, the later counts."""
    message = save[28:] + b"\x10" + varint(int(time.time() * 1000))
    return save[:12] + hashlib.blake2b(message, digest_size=16).digest() + message


def move(state, postgres):
    result = run(NESTD, "--state-dir", state, "--move-to-postgres",
                 "--set", f"store.postgres={postgres.connection}")
    assert result.returncode == 0, result.stderr


def unpack(sample, state, postgres=None):
    """Puts the sample's game in place, and returns what its release said of it."""
    source = RELEASED / sample
    if (source / "rooms.save").exists():
        (state / "rooms.save").write_bytes(freshen((source / "rooms.save").read_bytes()))
    if (source / "dump.sql").exists():
        postgres.query(re.sub(r"\bsample\.", f"{postgres.name}.",
                              (source / "dump.sql").read_text("utf-8")))
    else:
        shutil.copy(source / "nestd.db", state)
        if postgres:
            move(state, postgres)
    return json.loads((source / "facts.json").read_text("utf-8"))


def in_force(bans):
    return [ban | {"expires_in_seconds": None} for ban in bans
            if (ban["expires_unix_ms"] or math.inf) > time.time() * 1000]


def assert_whole(daemon, facts):
    player = facts["player"]
    assert daemon.public_key == facts["public_key"]
    exported = daemon.ask("player", "export", f"id:{player['id']}")
    later = dict.fromkeys(exported, 0) | {"entitlements": [], "grants": [], "blocked": [],
                                          "mods": {}}
    later["collection"] = sorted({item["pet"] for item in player["items"] if item["hatched"]})
    assert exported == later | player
    assert daemon.ask("status")["eggs_delivered"] == facts["eggs_delivered"]
    assert in_force(daemon.ask("bans")["bans"]) == in_force(facts["bans"])
    if facts["bans"]:
        banned = daemon.connect()
        banned.ask_to_join(secret=bytes.fromhex(facts["banned_secret"]))
        assert "speed hack" in banned.expect_goodbye(pb.Goodbye.BANNED)

    ada = daemon.join(secret=bytes.fromhex(facts["secret"]), room="own")
    assert set(ada.items) == {item["id"] for item in player["items"] if item["place"] != "sold"}
    ada.earn_egg(SMALL_NEST)
    assert daemon.join().player == facts["last_id"] + 1


@pytest.mark.parametrize("sample", SQLITE_SAMPLES)
def test_a_sqlite_database_opens_or_moves_whole(start_daemon, tmp_path, either_store, sample):
    facts = unpack(sample, tmp_path, either_store)
    assert_whole(start_daemon(BRISK, state_directory=tmp_path), facts)


def test_a_postgresql_database_opens_whole(start_daemon, tmp_path, postgres):
    facts = unpack("postgres-4", tmp_path, postgres)
    assert_whole(start_daemon(BRISK, state_directory=tmp_path, postgres=postgres), facts)


def test_the_collection_begins_with_pets_that_were_sold_too(start_daemon, tmp_path, either_store):
    facts = unpack("postgres-4" if either_store else "sqlite-4", tmp_path, either_store)
    change = ("UPDATE items SET pet = 'unhatched' WHERE is_hatched = 0;"
              "UPDATE items SET pet = 'dodo', is_hatched = 1 WHERE place = 2")
    if either_store:
        either_store.query(change)
    else:
        with closing(sqlite3.connect(tmp_path / "nestd.db")) as database:
            database.executescript(change)
    daemon = start_daemon(state_directory=tmp_path)
    ada = daemon.join(secret=bytes.fromhex(facts["secret"]), room="own")
    assert ada.welcome.profile.collection == ["chick", "dodo"]


def test_a_migration_keeps_all_that_the_servers_of_the_release_call(start_daemon, tmp_path,
                                                                    postgres):
    """They read results by position, so a type or a table can grow only at its end."""
    def interface():
        return set(postgres.query("""
            SELECT proname, pg_get_function_identity_arguments(oid), pg_get_function_result(oid)
            FROM pg_proc WHERE pronamespace = current_schema::regnamespace
            UNION ALL
            SELECT relname, attnum || ' ' || attname, atttypid::regtype::text
            FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
            WHERE relnamespace = current_schema::regnamespace AND relkind IN ('r', 'v', 'c')"""))

    unpack("postgres-4", tmp_path, postgres)
    released = interface()
    start_daemon(postgres=postgres)
    assert released < interface()


def test_a_chase_goes_on_through_an_upgrade(start_daemon, tmp_path, either_store):
    facts = unpack("postgres-4" if either_store else "sqlite-4", tmp_path, either_store)
    daemon = start_daemon(BRISK, state_directory=tmp_path)
    carrier = daemon.join(ticket=bytes.fromhex(facts["ticket"]))
    assert carrier.welcome.resumed and carrier.welcome.profile.name == "Carrier"
    carrier.deliver(SMALL_NEST)
    daemon.crowd.until(lambda: carrier.items, "the confirmation")


def test_a_write_that_a_release_left_unfinished_lands(start_daemon, tmp_path, either_store):
    """Ada had delivered an egg that the database had not taken, and was carrying the big one."""
    released = json.loads((RELEASED / "save-1.json").read_text())
    with closing(sqlite3.connect(tmp_path / "nestd.db")) as database:
        database.executescript("\n".join(released["database"]))
    (tmp_path / "rooms.save").write_bytes(freshen(base64.b64decode("".join(released["save"]))))
    if either_store:
        move(tmp_path, either_store)

    daemon = start_daemon(config=None, state_directory=tmp_path)
    ada = daemon.join(ticket=bytes.fromhex(released["ticket"]))
    assert ada.welcome.resumed and ada.welcome.profile.name == "Ada"
    ada.deliver(BIG_NEST)
    daemon.crowd.until(lambda: len(ada.items) == 2, "both eggs")


def test_a_recording_prints_its_event_log_and_reruns():
    result = run(NESTD, "--replay", RELEASED / "sqlite-4/room.nestrec")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("Ада 🥚 [2] delivered") == 4
    assert "\nThe rerun agrees: " in result.stdout


def test_identity_files_lead_to_the_same_players(start_daemon, tmp_path):
    facts = unpack("sqlite-4", tmp_path)
    daemon = start_daemon(state_directory=tmp_path)
    shutil.copytree(RELEASED / "sqlite-4/nestsim", tmp_path / "nestsim")
    (tmp_path / "nestplay").mkdir()
    shutil.copy(RELEASED / "sqlite-4/nestplay.json", tmp_path / f"nestplay/{daemon.address}.json")
    environment = ENVIRONMENT | {"XDG_STATE_HOME": str(tmp_path), "SDL_VIDEODRIVER": "dummy",
                                 "ASAN_OPTIONS": "detect_leaks=0"}  # fontconfig's

    for command in ([NESTSIM, "--bots", "1", "--seconds", "0.1", "--identity-dir", "nestsim"],
                    [BUILD / "nestplay", "--frame-stats", "0.1"]):
        result = run(*command, "--connect", daemon.address, env=environment, cwd=tmp_path)
        assert result.returncode == 0, result.stderr

    assert daemon.stop()["joins"] == 2
    assert daemon.query("SELECT max(id) FROM players") == [(facts["last_id"],)]
