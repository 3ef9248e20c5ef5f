"""Measures nestd under a swarm of bots, beside bare ENet with as many clients and no game.

The server has one core and the bots another, so use a machine with two that are idle.
"""

import argparse
import functools
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import cheater
import churn
import creatures
import fairness
import logins
import nestplay
import recording
import restart
import watched
from profiles import seed_over_all_biomes
from programs import (POOR_LINK, Failure, Plan, Program, directory_on_disk, report_of, running,
                      serving, swarming)

TICK_RATE = 30


@dataclass(frozen=True)
class Scenario:
    summary: str
    settings: tuple[str, ...] = ()  # each is given to nestd --set
    bot_options: tuple[str, ...] = ()
    sealed: bool = False
    slow_disk: bool = False


SCENARIOS = {
    "play": Scenario("the default mix of bots, spread over all biomes"),
    "sealed": Scenario("the same on sealed connections", sealed=True),
    "no-creatures": Scenario("play without creatures", settings=("creatures.enabled=false",)),
    "idle": Scenario("bots that stand still", bot_options=("--mix", "idle=1")),
    "lossy": Scenario("150 ms, 20 ms of jitter, 5% loss",
                      bot_options=POOR_LINK),
    "slow-disk": Scenario("every sync takes 1 s", slow_disk=True),
}
SUMMARIES = {name: each.summary for name, each in SCENARIOS.items()} | {
    "logins": logins.SUMMARY, "creatures": creatures.SUMMARY, "fairness": fairness.SUMMARY,
    "fairness-udp": fairness.UDP_SUMMARY, "cheater": cheater.SUMMARY, "nestplay": nestplay.SUMMARY,
    "watched": watched.SUMMARY, "churn": churn.SUMMARY, "recording": recording.SUMMARY,
    "restart": restart.SUMMARY}


@dataclass(frozen=True)
class Figures:
    core_share: float
    hz: float
    down_bytes_s: float
    up_bytes_s: float
    resident_mb: float | None = None
    confirm_p50_ms: int | None = None
    confirm_p99_ms: int | None = None
    ticks_skipped: int | None = None
    syncs_delayed: int | None = None


def count_delayed_syncs(server: Program) -> int:
    return server.log.read_text().count("slow-sync: delayed")


def measure_nestd(plan: Plan, scenario: Scenario) -> Figures:
    preload = plan.build / "slow-sync.so" if scenario.slow_disk else None
    options = ["--seconds", str(plan.seconds), "--warm-up", str(plan.warm_up_seconds),
               *scenario.bot_options, *([] if scenario.sealed else ["--plain"])]
    with ExitStack() as stack:
        directory = stack.enter_context(directory_on_disk(plan))
        seed_over_all_biomes(plan, directory)
        server = stack.enter_context(serving(plan, directory / "state", scenario.settings, preload))
        swarm = stack.enter_context(
            swarming(plan, server, *options, "--identity-dir", str(directory / "identities")))
        time.sleep(plan.warm_up_seconds)
        began, began_cpu = time.monotonic(), server.cpu_seconds()
        began_syncs = count_delayed_syncs(server)
        time.sleep(plan.seconds)
        core_share = (server.cpu_seconds() - began_cpu) / (time.monotonic() - began)
        syncs_delayed = count_delayed_syncs(server) - began_syncs
        resident_mb = server.peak_resident_mb()
        report = report_of(swarm)
        server.stop()
        ticks_skipped = int(server.wait_for(r"stopped: .*ticks_skipped=(\d+)")[1])

    confirm_ms = report["confirm_ms"] if report["confirm_ms"]["count"] else {}
    if preload and (syncs_delayed == 0 or confirm_ms.get("p50", 1000) < 1000):
        raise Failure(f"saves did not wait for a slow sync: {preload} did not take effect, or the "
                      "run was too short for any save")
    if report["sim_overloaded"]:
        print("bench: the bots could not keep time, so these figures are unsound", file=sys.stderr)
    return Figures(core_share, report["snapshot_hz"], report["down_bytes_per_bot_s"],
                   report["up_bytes_per_bot_s"], resident_mb, confirm_ms.get("p50"),
                   confirm_ms.get("p99"), ticks_skipped, syncs_delayed if preload else None)


@functools.cache
def measure_floor(plan: Plan) -> Figures:
    print("bench: measuring bare ENet", file=sys.stderr)
    arguments = (plan.bots, plan.seconds, plan.server_core, plan.bot_core)
    with running(plan.build / "enet-floor", [*map(str, arguments)], plan.server_core) as floor:
        output = floor.process.communicate()[0]
        if floor.process.returncode != 0:
            raise Failure(floor.log.read_text())
    return Figures(**json.loads(output))


def print_table(plan: Plan, nestd: Figures, floor: Figures) -> None:
    rows: list[tuple[str, int, Callable[[Figures], float | None]]] = [
        ("CPU per player per tick (us)", 1, lambda f: 1e6 * f.core_share / plan.bots / TICK_RATE),
        ("share of a core (%)", 1, lambda f: 100 * f.core_share),
        ("bytes down per player per s", 0, lambda f: f.down_bytes_s),
        ("bytes up per player per s", 0, lambda f: f.up_bytes_s),
        ("snapshots per s", 1, lambda f: f.hz),
        ("peak resident memory (MB)", 1, lambda f: f.resident_mb),
        ("egg confirmed, p50 (ms)", 0, lambda f: f.confirm_p50_ms),
        ("egg confirmed, p99 (ms)", 0, lambda f: f.confirm_p99_ms),
        ("syncs delayed", 0, lambda f: f.syncs_delayed),
        ("ticks skipped", 0, lambda f: f.ticks_skipped),
    ]
    print(f"{'':30}{'nestd':>9}{'bare ENet':>12}{'ratio':>8}")
    for label, digits, pick in rows:
        ours, least = pick(nestd), pick(floor)
        if ours is None:
            continue
        beside = f"{least:12.{digits}f}{ours / least:8.2f}" if ours and least else ""
        print(f"{label:30}{ours:9.{digits}f}{beside}", flush=True)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from {least} to {most}")
        return int(text)
    return parse


def parse_arguments() -> list[tuple[str, Plan]]:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__,
        epilog="scenarios:\n" + "".join(f"  {k:14}{v}\n" for k, v in SUMMARIES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path("build"), help="where the programs are")
    parser.add_argument("--bots", type=whole_number(1, 4000),
                        help=f"how many (512; churn: {churn.BOTS})")
    parser.add_argument("--seconds", type=whole_number(1, 86400),
                        help=f"measured (20; churn: {churn.SECONDS})")
    parser.add_argument("--warm-up", type=whole_number(0, 600), default=15, metavar="SECONDS",
                        help="played first, so that the bots have spread out (15)")
    parser.add_argument("--scenario", action="append", choices=SUMMARIES,
                        help="may be repeated (play)")
    given = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        print("bench: the bots must share the server's core, which skews this", file=sys.stderr)

    def plan_for(name: str) -> Plan:
        bots, seconds = (churn.BOTS, churn.SECONDS) if name == "churn" else (512, 20)
        return Plan(given.build.resolve(), given.bots or bots, given.seconds or seconds,
                    given.warm_up, cores[0], cores[-1])
    return [(name, plan_for(name)) for name in given.scenario or ["play"]]


def main() -> int:
    runs = parse_arguments()
    try:
        for name, plan in runs:
            print(f"bench: measuring nestd ({name})", file=sys.stderr)
            if name not in SCENARIOS:
                {"logins": logins.run, "creatures": creatures.run, "fairness": fairness.run,
                 "fairness-udp": fairness.run_over_udp, "cheater": cheater.run,
                 "nestplay": nestplay.run, "watched": watched.run, "churn": churn.run,
                 "recording": recording.run, "restart": restart.run}[name](plan)
                continue
            figures, floor = measure_nestd(plan, SCENARIOS[name]), measure_floor(plan)
            print(f"\n{name}: {SUMMARIES[name]}; {plan.bots} players for {plan.seconds} s")
            print_table(plan, figures, floor)
    except (Failure, OSError) as failure:
        print(f"bench: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
