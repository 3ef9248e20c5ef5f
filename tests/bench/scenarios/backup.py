"""What a backup of a large game costs while people play, beside SQLite's own."""

import os
import sqlite3
import subprocess
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from play import read_totals
from profiles import seed_over_all_biomes
from programs import (Failure, Plan, Program, directory_on_disk, serving, swarming,
                      thread_cpu_seconds)

SUMMARY = "a backup of a million players during play, beside sqlite3's"
BOTS, PLAYERS, ITEMS_EACH = 256, 1_000_000, 10
MOST_OVER_SQLITE, MOST_OVER_TENTH = 3, 12
BOTS_SECONDS = 3600  # they are stopped sooner


@dataclass(frozen=True)
class Figures:
    megabytes: float
    start_seconds: float
    seconds: float
    cpu_seconds: float
    sqlite_cpu_seconds: float
    ticks_skipped: int


def fill(path: Path, bots: int, players: int) -> None:
    """Each player's items are scattered through the table, as play leaves them. Indexes are
    quicker to make afterwards."""
    with closing(sqlite3.connect(path)) as database:
        indexes = database.execute(
            "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND sql NOT NULL").fetchall()
        database.executescript(f"""
            PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000;
            PRAGMA ignore_check_constraints = ON;
            {"".join(f"DROP INDEX {name};" for name, _ in indexes)}
            CREATE TEMP TABLE thousand AS
            WITH RECURSIVE t(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM t LIMIT 1000)
            SELECT n FROM t;
            CREATE TEMP VIEW numbers AS SELECT (a.n * 1000 + b.n) * 1000 + c.n AS n
            FROM thousand a CROSS JOIN thousand b CROSS JOIN thousand c;
            INSERT INTO players (credential, name, created_unix_ms, sequence, coins, speed,
                                 coin_fraction, speed_fraction, treadmill_level, eggs_delivered)
            SELECT randomblob(32), 'Guest ' || n, 0, {ITEMS_EACH}, n, n, 0, 0, 0, {ITEMS_EACH}
            FROM numbers LIMIT {players - bots};
            INSERT INTO items (room_instance, egg, owner, gained_sequence, pet, rarity,
                               weight_grams, coins_per_second, is_hatched, place, slot,
                               ready_unix_ms)
            SELECT n / 1000, n % 1000, {bots + 1} + n * 7919 % {players - bots}, 1, 'Axolotl', 1,
                   1000, 1.5, 1, n % 2 * 2, 0, 0
            FROM numbers LIMIT {players * ITEMS_EACH};
            {"".join(f"{sql};" for _, sql in indexes)}
            PRAGMA journal_mode = WAL""")
    with path.open() as file:
        os.fsync(file.fileno())


def cpu_of(plan: Plan, *command: str | Path) -> float:
    """Runs it on the server's core."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL,
                          preexec_fn=lambda: os.sched_setaffinity(0, {plan.server_core})) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise Failure(f"{command[0]} failed")
    return float(usage.ru_utime + usage.ru_stime)


def cpu_of_ended_threads(server: Program) -> float:
    """A backup has a thread of its own, and the threads that play last."""
    return server.cpu_seconds() - sum(map(thread_cpu_seconds,
                                          Path(f"/proc/{server.process.pid}/task").iterdir()))


def back_up(plan: Plan, server: Program, copy: Path, players: int) -> tuple[float, float, float]:
    """The time, the CPU time, and the ticks that were skipped meanwhile."""
    before, ended = read_totals(server), cpu_of_ended_threads(server)
    cpu = cpu_of(plan, plan.build / "nestctl", "--socket", server.log.with_name("control.sock"),
                 "backup", copy)
    cpu += cpu_of_ended_threads(server) - ended
    after = read_totals(server)
    with closing(sqlite3.connect(copy)) as database:
        if database.execute("SELECT (SELECT max(id) FROM players), max(rowid) >= ? FROM items",
                            [players * ITEMS_EACH]).fetchone() != (players, 1):
            raise Failure("the backup is not whole")
    if after["players"] != plan.bots:
        raise Failure("not all the bots were playing")
    copy.unlink()
    return (after["seconds"] - before["seconds"], cpu,
            after["ticks_skipped_total"] - before["ticks_skipped_total"])


def back_up_with_sqlite(plan: Plan, database: Path, copy: Path) -> float:
    """Outside a transaction it would begin again at every save."""
    cpu = cpu_of(plan, "sqlite3", "-readonly", database, "BEGIN; SELECT id FROM server",
                 f'.backup "{copy}"')
    copy.unlink()
    return cpu


def measure(plan: Plan, players: int) -> Figures:
    with directory_on_disk(plan) as directory:
        database, copy = directory / "state/nestd.db", directory / "copy.db"
        seed_over_all_biomes(plan, directory)
        fill(database, plan.bots, players)
        launched = time.monotonic()
        with serving(plan, database.parent) as server:
            start_seconds = time.monotonic() - launched
            with swarming(plan, server, "--seconds", str(BOTS_SECONDS), "--identity-dir",
                          str(directory / "identities")):
                time.sleep(plan.warm_up_seconds)
                seconds, cpu, skipped, sqlite_cpu = zip(*(
                    (*back_up(plan, server, copy, players),
                     back_up_with_sqlite(plan, database, copy)) for _ in range(plan.rounds)))
        return Figures(database.stat().st_size / 1e6, start_seconds, median(seconds), median(cpu),
                       median(sqlite_cpu), int(sum(skipped)))


def run(plan: Plan) -> None:
    sizes = {players: measure(plan, players) for players in (PLAYERS // 10, PLAYERS)}
    print(f"\nbackup: {SUMMARY}; {plan.bots} bots, medians of {plan.rounds}")
    print("  players       items     MB  start (s)  backup (s)  its CPU  sqlite3's  ticks skipped")
    for players, it in sizes.items():
        print(f"{players:9,} {players * ITEMS_EACH:11,} {it.megabytes:6.0f} "
              f"{it.start_seconds:10.1f} {it.seconds:11.2f} {it.cpu_seconds:8.2f} "
              f"{it.sqlite_cpu_seconds:10.2f} {it.ticks_skipped:14}")
    tenth, whole = sizes.values()
    over_sqlite = whole.cpu_seconds / whole.sqlite_cpu_seconds
    over_tenth = whole.cpu_seconds / tenth.cpu_seconds
    print(f"CPU over sqlite3 .backup   {over_sqlite:5.2f} (at most {MOST_OVER_SQLITE})")
    print(f"CPU over a tenth the data  {over_tenth:5.2f} (at most {MOST_OVER_TENTH})")
    if (over_sqlite > MOST_OVER_SQLITE or over_tenth > MOST_OVER_TENTH
            or tenth.ticks_skipped + whole.ticks_skipped > 0):
        raise Failure("the backup missed a target, or ticks were skipped")
