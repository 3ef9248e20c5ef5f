"""Whether the daemon stays the same size and speed while players come and go."""

import statistics
import sys
import time
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from programs import Failure, Plan, Program, directory_on_disk, report_of, serving, swarming

BOTS = 500
SECONDS = 1800
SUMMARY = "bots join and leave; fails unless memory, descriptors and CPU stay flat"

STAY_SECONDS = 20
GRACE_SECONDS = 10
SETTINGS = (f"server.grace_seconds={GRACE_SECONDS}",
            "player.starting_speed=10000")  # so that new guests raid, and do not only train

# Three equal parts: the warm-up, and two that are compared.
PERIODS_A_PART = 5


@dataclass(frozen=True)
class Period:
    """What was so at its end, or on average through it."""
    players: float
    rooms: float
    joins: float
    resumes: float
    resident_mb: float
    descriptors: int
    threads: int
    cpu_us: float  # for one player's tick
    tick_ms: float


# How much the last part's median may exceed that of the part before.
ALLOWANCES: list[tuple[str, Callable[[Period], float], float]] = [
    ("resident memory (MB)", lambda period: period.resident_mb, 0.03),
    ("descriptors", lambda period: period.descriptors, 0),
    ("threads", lambda period: period.threads, 0),
    ("CPU per player per tick (us)", lambda period: period.cpu_us, 0.15),
]


def scrape(server: Program) -> dict[str, float]:
    address = server.wait_for(r"live map at http://([\d.]+:\d+)/")[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://{address}/metrics", timeout=30) as page:
        lines = page.read().decode().splitlines()
    return {name: float(value) for name, value in
            (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))}


def count_entries(server: Program, directory: str) -> int:
    return len(list(Path(f"/proc/{server.process.pid}", directory).iterdir()))


def watch_period(server: Program, until: float) -> Period:
    before = scrape(server)
    time.sleep(max(0, until - time.monotonic()))
    # Before the scrape, which takes a descriptor itself.
    descriptors, threads = count_entries(server, "fd"), count_entries(server, "task")
    after = scrape(server)

    def gain(name: str) -> float:
        return after[name] - before[name]
    if not all(map(gain, ("nestd_joins_total", "nestd_resumes_total", "nestd_player_ticks_total"))):
        raise Failure("a period passed in which nobody joined or nobody resumed; if the bots "
                      "have not stopped, give more --bots or --seconds")
    return Period(
        after["nestd_players"], after["nestd_rooms"], gain("nestd_joins_total"),
        gain("nestd_resumes_total"), after["process_resident_memory_bytes"] / 1e6, descriptors,
        threads, 1e6 * gain("process_cpu_seconds_total") / gain("nestd_player_ticks_total"),
        1e3 * gain("nestd_tick_duration_seconds_sum") / gain("nestd_tick_duration_seconds_count"))


def watch(plan: Plan, server: Program) -> list[Period]:
    print(f"{'until (s)':>9}{'players':>9}{'rooms':>7}{'joins':>7}{'resumes':>9}{'MB':>8}"
          f"{'descriptors':>13}{'threads':>9}{'CPU (us)':>10}{'tick (ms)':>11}")
    began, periods = time.monotonic(), []
    for number in range(1, 3 * PERIODS_A_PART + 1):
        seconds = plan.seconds * number / (3 * PERIODS_A_PART)
        each = watch_period(server, began + seconds)
        periods.append(each)
        print(f"{seconds:9.0f}{each.players:9.0f}{each.rooms:7.0f}{each.joins:7.0f}"
              f"{each.resumes:9.0f}{each.resident_mb:8.2f}{each.descriptors:13}{each.threads:9}"
              f"{each.cpu_us:10.1f}{each.tick_ms:11.2f}"
              f"{'  warm-up' if number <= PERIODS_A_PART else ''}", flush=True)
    return periods


def find_growth(periods: list[Period]) -> list[str]:
    print(f"\n{'median':30}{'2nd third':>10}{'last third':>12}{'change':>9}{'allowed':>9}")
    grown = []
    for label, pick, allowance in ALLOWANCES:
        earlier = statistics.median(map(pick, periods[PERIODS_A_PART:-PERIODS_A_PART]))
        later = statistics.median(map(pick, periods[-PERIODS_A_PART:]))
        print(f"{label:30}{earlier:10.2f}{later:12.2f}{later / earlier - 1:+9.1%}{allowance:+9.0%}")
        if later > earlier * (1 + allowance):
            grown.append(label)
    return grown


def wait_until_empty(server: Program) -> None:
    deadline = time.monotonic() + GRACE_SECONDS + 30
    while left := {name: count for name, count in scrape(server).items() if count and
                   name in ("nestd_players", "nestd_rooms", "nestd_connections")}:
        if time.monotonic() > deadline:
            raise Failure(f"the bots have gone, but the server still has {left}")
        time.sleep(0.5)


def run(plan: Plan) -> None:
    # The bots outlast the last period, so that it does not see them leave.
    seconds = plan.warm_up_seconds + plan.seconds + 2
    options = ("--churn", str(STAY_SECONDS), "--seconds", str(seconds))
    # Characters that wait for a lost link have seats too.
    settings = (*SETTINGS, f"server.max_players={min(max(2 * plan.bots, 1024), 4000)}")
    with directory_on_disk(plan) as directory, \
            serving(plan, directory / "state", settings) as server:
        with swarming(plan, server, *options) as swarm:
            time.sleep(plan.warm_up_seconds)
            print(f"\nchurn: {plan.bots} players for {plan.seconds} s")
            grown = find_growth(watch(plan, server))
            report = report_of(swarm)
        wait_until_empty(server)
        server.stop()
    print(f"{report['joined']} visits, {report['resumes']} links resumed, "
          f"{report['deliveries']} eggs delivered, {report['violations']} violations")
    if report["sim_overloaded"]:
        print("bench: the bots could not keep time, so the load was uneven", file=sys.stderr)
    if grown:
        raise Failure(f"these grew: {', '.join(grown)}")
