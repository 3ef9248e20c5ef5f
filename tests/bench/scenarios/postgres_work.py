"""The work that PostgreSQL does for a player, a visit, a heartbeat and the leaderboard."""

import random
import statistics
import time
from contextlib import ExitStack
from dataclasses import replace

from cluster import Cluster, Totals
from play import growth_over
from postgres_profiles import PETS_EACH, add_pets, add_players, deal_over_all_biomes, new_database
from profiles import write_identities
from programs import Failure, Plan, directory_on_disk, report_of, serving, swarming

VISITS = 40
ROOMS_EACH = 125
QUICK_BEATS = "fleet.lease_seconds=1"  # four a second
BEATS_SECONDS = 15  # so that one of them prunes
COUNTS_LAG_SECONDS = 1.5
CHECKPOINTS_SECONDS = 60  # allowed for two

Rows = dict[str, str]


def fill(plan: Plan, cluster: Cluster, profiles: int) -> Rows:
    new_database(plan, cluster)
    add_players(cluster, profiles)
    add_pets(cluster)
    cluster.query("VACUUM ANALYZE")
    players, items = (cluster.value("SELECT pg_total_relation_size(%s)", table)
                      for table in ("players", "items"))
    return {"A stored player, with indexes (bytes)": f"{players / profiles:,.0f}",
            "A stored item, with indexes (bytes)": f"{items / profiles / PETS_EACH:,.0f}"}


def time_leaderboard(cluster: Cluster) -> Rows:
    def once_ms() -> float:
        began = time.monotonic()
        cluster.query("SELECT id FROM leaders()")
        return 1000 * (time.monotonic() - began)
    return {"The leaderboard (ms)": f"{statistics.median(once_ms() for _ in range(9)):,.2f}"}


# ---- Play

def describe_play(bots: int, daemon: Totals, work: Totals) -> Rows:
    seconds = work["seconds"]
    commits = daemon["store_commit_duration_seconds_count"]

    def each(name: str, digits: int, scale: float = 1) -> str:
        return f"{scale * work[name] / bots / seconds:,.{digits}f}"
    return {
        "PostgreSQL's CPU (% of a core)": f"{100 * work['cpu_seconds'] / seconds:.1f}",
        "Commits of saves a second": f"{commits / daemon['seconds']:.1f}",
        "Transaction ids a second": f"{work['transaction_ids'] / seconds:.1f}",
        "A commit, mean (ms)":
            f"{1000 * daemon['store_commit_duration_seconds_sum'] / commits:.1f}",
        "The daemon's CPU (% of a core)": f"{100 * daemon['cpu_seconds'] / daemon['seconds']:.0f}",
        "The store thread (% of the daemon's CPU)":
            f"{100 * daemon['store_cpu_seconds'] / daemon['cpu_seconds']:.1f}",
        "Saves that were HOT (%)": f"{100 * work['players_hot'] / work['players_updates']:.0f}",
        "Per player per second: CPU (µs)": each("cpu_seconds", 0, 1e6),
        "  saves": each("players_updates", 3),
        "  items gained": each("items_inserts", 4),
        "  items altered": each("items_updates", 4),
        "  rows written in all": each("rows", 3),
        "  WAL records (bytes)": each("wal_record_bytes", 0),
        "  WAL page images (bytes)": each("wal_image_bytes", 0),
        "  bytes to the database": each("bytes_in", 0),
        "  bytes from it": each("bytes_out", 0),
    }


def measure_play(plan: Plan, cluster: Cluster, players: list[int]) -> Rows:
    """From one checkpoint to the end of the next. These bots have pets, so like real players they
    always have coins to save."""
    most_seconds = plan.seconds + CHECKPOINTS_SECONDS
    with ExitStack() as stack:
        directory = stack.enter_context(directory_on_disk(plan))
        deal_over_all_biomes(plan, cluster, directory, players)
        cluster.query("CHECKPOINT")
        server = stack.enter_context(serving(plan, directory / "state", (cluster.setting(),)))
        swarm = stack.enter_context(swarming(
            plan, server, "--plain", "--identity-dir", str(directory / "identities"),
            "--seconds", str(most_seconds), "--warm-up", str(plan.warm_up_seconds)))
        time.sleep(plan.warm_up_seconds)
        cluster.query("CHECKPOINT")
        first = cluster.totals()
        daemon = growth_over(server, plan.seconds)
        cluster.query("CHECKPOINT")
        work = cluster.growth_since(first)
        swarm.process.terminate()
        report = report_of(swarm)
        server.stop()
    if work["players_updates"] == 0 or daemon["store_commit_duration_seconds_count"] == 0:
        raise Failure("nobody was saved while the database was measured; raise --seconds")
    return describe_play(plan.bots, daemon, work) | {
        "Snapshots a second": f"{report['snapshot_hz']:.1f}",
        "The bots kept time": "no" if report["sim_overloaded"] else "yes",
        "Most connections so far": str(cluster.most_connections())}


# ---- Heartbeats and visits

def list_stand_ins(cluster: Cluster, count: int) -> None:
    """Rows for a fleet of servers that are never run. Nobody is sent to them."""
    cluster.query("DELETE FROM servers; DELETE FROM rooms")
    cluster.query(
        "INSERT INTO servers (host, port, public_key, version, state, players, max_players, lease)"
        " SELECT x'7f000001'::bigint, number, sha256(''), 'stand-in', 1, number * 37 %% 2000, 2000,"
        "  '1 hour' FROM generate_series(1, %s) AS number;"
        "INSERT INTO rooms SELECT format('public-%%s-%%s', id, number), id"
        " FROM servers, generate_series(1, %s) AS number", count, ROOMS_EACH)
    cluster.query("VACUUM ANALYZE servers, rooms")


def measure_heartbeats(plan: Plan, cluster: Cluster, fleet_size: int) -> Rows:
    list_stand_ins(cluster, fleet_size - 1)
    with (directory_on_disk(plan) as state,
          serving(plan, state, (cluster.setting(), QUICK_BEATS))):
        time.sleep(COUNTS_LAG_SECONDS)
        first = cluster.totals()
        time.sleep(BEATS_SECONDS)
        work = cluster.growth_since(first)
    list_stand_ins(cluster, 0)
    return describe_each(work, work["servers_updates"])


def describe_each(work: Totals, count: float) -> Rows:
    return {"CPU (µs)": f"{1e6 * work['cpu_seconds'] / count:,.0f}",
            "Rows written": f"{work['rows'] / count:.1f}",
            "WAL records (bytes)": f"{work['wal_record_bytes'] / count:,.0f}",
            "Page images (bytes)": f"{work['wal_image_bytes'] / count:,.0f}",
            "Bytes to the database": f"{work['bytes_in'] / count:,.0f}",
            "Bytes from it": f"{work['bytes_out'] / count:,.0f}"}


def measure_visits(plan: Plan, cluster: Cluster, players: list[int]) -> Rows:
    """One at a time, so each has commits and a room to itself. As long at rest is taken off."""
    plan = replace(plan, bots=1)
    cluster.query("UPDATE players SET name = 'idle-1' WHERE id = ANY (%s)", players)
    cluster.query("VACUUM ANALYZE")  # or autovacuum would tidy up after the bots meanwhile
    cluster.query("CHECKPOINT")
    with (directory_on_disk(plan) as directory,
          serving(plan, directory / "state", (cluster.setting(),)) as server):
        time.sleep(COUNTS_LAG_SECONDS)
        first = cluster.totals()
        for player in players:
            (home := directory / str(player)).mkdir()
            write_identities(home, [player])
            with swarming(plan, server, "--plain", "--mix", "idle", "--seconds", "0.1",
                          "--identity-dir", str(home / "identities")) as swarm:
                report_of(swarm)
        time.sleep(2 * COUNTS_LAG_SECONDS)
        visited = cluster.growth_since(first)
        first = cluster.totals()
        time.sleep(visited["seconds"])
        rested = cluster.growth_since(first) | {"wal_image_bytes": 0}
    return describe_each({name: visited[name] - rested[name] for name in visited}, len(players))


def choose_players(profiles: int, counts: list[int]) -> list[list[int]]:
    """From all through the table, and nobody twice."""
    chosen = iter(random.Random(1).sample(range(1, profiles + 1), sum(counts)))
    return [[next(chosen) for _ in range(count)] for count in counts]
