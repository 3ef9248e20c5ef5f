"""What PostgreSQL adds to the daemon, and what the daemon asks of PostgreSQL."""

import sys
import time
from dataclasses import dataclass, replace
from functools import partial

import play
from cluster import Cluster, temporary_cluster
from postgres_profiles import PETS_EACH, new_database, seed_over_all_biomes
from programs import Failure, Plan, directory_on_disk, report_of, serving, swarming
from rounds import Variant, Spread
from scenarios import empty
from scenarios import postgres_work as work
from scenarios.compare import require_a_run_each, measure_and_print, nestd_in
from tables import print_table, print_targets, target

SUMMARY = "nestd on PostgreSQL beside SQLite, and the database's work for a player"
FLEET_SIZES = (1, 50, 500)


@dataclass(frozen=True)
class Sizes:
    players: tuple[int, ...] = (512, 3000)
    profiles: int = 100_000
    checkpoint_seconds: int = 60


def note(step: str) -> None:
    sys.stdout.flush()
    print(f"bench: {step}", file=sys.stderr)


def single(value: float) -> Spread:
    return Spread(value, value, value, is_valid=True)


def print_columns(title: str, columns: dict[str, work.Rows]) -> None:
    labels = next(iter(columns.values()))
    print_table([[title, *columns],
                 *([label, *(rows[label] for rows in columns.values())] for label in labels)])


def compare_stores(plan: Plan, cluster: Cluster) -> list[Variant]:
    scenario = play.Scenario(SUMMARY, (cluster.setting(),),
                             seed=partial(seed_over_all_biomes, cluster))
    variants = [nestd_in(plan, "play", "SQLite"),
                Variant("PostgreSQL", partial(play.measure, plan, scenario))]
    measure_and_print(plan, f"postgres: {SUMMARY}", variants)
    return variants


def core_share_when_empty(plan: Plan, cluster: Cluster) -> float:
    note("an empty server")
    new_database(plan, cluster)
    cluster.query("CHECKPOINT")
    with directory_on_disk(plan) as state, serving(plan, state, (cluster.setting(),)) as server:
        with swarming(replace(plan, bots=empty.VISITORS), server, "--seconds", "0.5") as swarm:
            report_of(swarm)
        time.sleep(plan.warm_up_seconds)
        before = server.cpu_seconds()
        time.sleep(plan.seconds)
        return (server.cpu_seconds() - before) / plan.seconds


def print_work(plan: Plan, cluster: Cluster, sizes: Sizes) -> None:
    profiles = sizes.profiles
    plan = replace(plan, seconds=sizes.checkpoint_seconds)
    visitors, *crowds = work.choose_players(profiles, [work.VISITS, *sizes.players])
    note(f"storing {profiles:,} players with {PETS_EACH} pets each")
    stored = work.fill(plan, cluster, profiles)
    note("playing among them")
    print_columns(f"Players on one server, for {plan.seconds} s", {
        f"{len(crowd):,}": work.measure_play(replace(plan, bots=len(crowd)), cluster, crowd)
        for crowd in crowds})
    print_columns("Stored players", {f"{profiles:,}": stored | work.time_leaderboard(cluster)})
    note("visits and heartbeats")
    print_columns("PostgreSQL's work for", {
        "A login and logout": work.measure_visits(plan, cluster, visitors),
        **{f"A heartbeat among {size}": work.measure_heartbeats(plan, cluster, size)
           for size in FLEET_SIZES}})


def run(sizes: Sizes, plan: Plan) -> None:
    if sizes.profiles < (needed := work.VISITS + sum(sizes.players)):
        raise Failure(f"the bots need {needed:,} stored players; raise --profiles")
    with temporary_cluster(plan) as cluster:
        print_work(plan, cluster, sizes)
        empty_share = core_share_when_empty(plan, cluster)
        sqlite, postgres = compare_stores(plan, cluster)
        connections = cluster.most_connections()

    print_targets([
        target("CPU, PostgreSQL over SQLite", postgres.cpu_over(sqlite), 3, "at most", 1.05),
        target(f"Connections, up to {max(*sizes.players, plan.bots):,} players",
               single(connections), 0, "at most", 2),
        target("An empty server (% of a core)", single(100 * empty_share), 3, "at most",
               100 * empty.CORE_SHARE_MAX),
    ])
    require_a_run_each([sqlite, postgres])
