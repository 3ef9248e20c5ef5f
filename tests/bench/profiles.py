"""Stored players for the bots to log in as."""

import hashlib
import json
import sqlite3
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from programs import Plan, serving


def secret_of(player: int) -> bytes:
    return hashlib.sha256(str(player).encode()).digest()


@contextmanager
def new_database(plan: Plan, directory: Path) -> Iterator[sqlite3.Connection]:
    """As nestd makes it, in `directory`/state."""
    with serving(plan, directory / "state") as server:
        server.stop()
    with closing(sqlite3.connect(directory / "state/nestd.db")) as database, database:
        yield database


def add_players(database: sqlite3.Connection, players: Iterable[tuple[int, str, int]],
                eggs_each: int = 0) -> None:
    """Each is an id, a name and a Speed."""
    database.executemany(
        "INSERT INTO players (id, credential, name, created_unix_ms, sequence, coins, speed,"
        " coin_fraction, speed_fraction, treadmill_level, eggs_delivered)"
        " VALUES (?1, ?2, ?3, 0, ?5, ?1, ?4, 0, 0, 0, ?5)",
        ((player, hashlib.sha256(b"guest\0" + secret_of(player)).digest(), name, speed, eggs_each)
         for player, name, speed in players))


def write_identities(directory: Path, players: Iterable[int]) -> None:
    (directory / "identities").mkdir()
    for number, player in enumerate(players, 1):
        (directory / f"identities/bot-{number}").write_text(
            f"nestsim-identity 1\nsecret {secret_of(player).hex()}\n")


def escape_speeds(plan: Plan) -> list[int]:
    balance = json.loads(subprocess.check_output([plan.build / "nestd", "--balance", "--json"]))
    return [biome["escape_speed"] for biome in balance]


def seed_speeds(plan: Plan, directory: Path, speeds: list[int]) -> None:
    """Deals these Speeds round the bots."""
    players = range(1, plan.bots + 1)
    with new_database(plan, directory) as database:
        add_players(database, ((each, f"Guest {each}", speeds[each % len(speeds)])
                               for each in players))
    write_identities(directory, players)


def speeds_over_all_biomes(plan: Plan) -> list[int]:
    """A little more than each one's escape speed."""
    return [speed * 6 // 5 for speed in escape_speeds(plan)]


def seed_over_all_biomes(plan: Plan, directory: Path) -> None:
    seed_speeds(plan, directory, speeds_over_all_biomes(plan))
