"""What a login costs as the database grows.

A client sees a login only to the nearest tick, which would hide any difference. So this also reads
the kernel's account of nestd's threads, in nanoseconds, and of what they fetched from the disk.
"""

import os
import random
import statistics
from pathlib import Path

from profiles import add_players, new_database, write_identities
from programs import Failure, Plan, Program, directory_on_disk, report_of, serving, swarming

SIZES = (10_000, 100_000)
ITEMS_EACH = 8
ROUNDS = 5
SUMMARY = f"returning players, among {SIZES[0]:,} and {SIZES[1]:,} profiles"

Costs = dict[str, float]


def seed(plan: Plan, directory: Path, size: int) -> None:
    """Leaves a state directory, and the bots' identities, which are spread all through it."""
    chosen = random.Random(1).sample(range(1, size + 1), plan.bots)
    # The names that nestsim will ask for, so that no login is also a renaming.
    names = {player: f"idle-{number}" for number, player in enumerate(chosen, 1)}

    with new_database(plan, directory) as database:
        database.execute("PRAGMA cache_size = -200000")
        add_players(database, ((player, names.get(player, f"Guest {player}"), player)
                               for player in range(1, size + 1)), ITEMS_EACH)
        # An egg for everybody, then another: a player's rows lie far apart, as they do in life.
        database.executemany(
            "INSERT INTO items (room_instance, egg, owner, gained_sequence, pet, rarity,"
            " weight_grams, coins_per_second, is_hatched, place, slot, ready_unix_ms)"
            " SELECT ?1, id, id, ?1, 'hen', 0, 1000, 1, 0, 0, 0, 0 FROM players ORDER BY id",
            ((turn,) for turn in range(1, ITEMS_EACH + 1)))
    write_identities(directory, chosen)


def drop_from_page_cache(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def spent_so_far(server: Program) -> Costs:
    process = Path(f"/proc/{server.process.pid}")
    threads_us = {int(task.name): int((task / "schedstat").read_text().split()[0]) / 1000
                  for task in (process / "task").iterdir()}
    if not any(threads_us.values()):
        raise Failure("this kernel does not time threads; it needs CONFIG_SCHED_INFO")
    io = dict(line.split(": ") for line in (process / "io").read_text().splitlines())
    return {
        "CPU, whole server (us)": sum(threads_us.values()),
        "CPU, store thread (us)": sum(threads_us.values()) - threads_us[server.process.pid],
        "read by SQLite (kB)": int(io["rchar"]) / 1000,
        "fetched from disk (kB)": int(io["read_bytes"]) / 1000,
    }


def measure(plan: Plan, directory: Path, is_cold: bool) -> Costs:
    options = ("--plain", "--mix", "idle", "--seconds", "0.1",
               "--identity-dir", str(directory / "identities"))
    with serving(plan, directory / "state") as server:
        database = directory / "state/nestd.db"
        if is_cold:
            drop_from_page_cache(database)
        else:
            database.read_bytes()
        before = spent_so_far(server)
        with swarming(plan, server, *options) as swarm:
            after = spent_so_far(server)
            login_ms = report_of(swarm)["login_ms"]
    return {label: (after[label] - before[label]) / plan.bots for label in after} | {
        "wait, p50 (ms)": login_ms["p50"], "wait, p99 (ms)": login_ms["p99"]}


def print_table(title: str, rounds: list[list[Costs]]) -> None:
    print(f"{title:30}{SIZES[0]:9,}{SIZES[1]:12,}{'ratio':>8}")
    for label in rounds[0][0]:
        small, large = (statistics.median(each[label] for each in size) for size in zip(*rounds))
        ratio = f"{large / small:8.2f}" if small else ""
        print(f"  {label:28}{small:9.1f}{large:12.1f}{ratio}", flush=True)


def run(plan: Plan) -> None:
    with directory_on_disk(plan) as parent:
        directories = [parent / str(size) for size in SIZES]
        for directory, size in zip(directories, SIZES):
            directory.mkdir()
            seed(plan, directory, size)
        print(f"\nlogins: {SUMMARY} of {ITEMS_EACH} items; "
              f"per login, the median of {ROUNDS} rounds of {plan.bots}")
        for title, is_cold in (("database in the page cache", False), ("database on disk", True)):
            # The sizes take turns, so that a change in the machine's load falls on both.
            print_table(title, [[measure(plan, directory, is_cold) for directory in directories]
                                for _ in range(ROUNDS)])
