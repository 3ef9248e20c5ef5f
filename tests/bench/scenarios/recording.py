"""What recording adds to the daemon's CPU time, measured in two ways."""

import json
import statistics
import time
from contextlib import ExitStack
from dataclasses import replace

from profiles import seed_over_all_biomes
from programs import (Failure, Plan, Program, directory_on_disk, nestctl, report_of, running,
                      serving, swarming)

SUMMARY = "what record.enabled adds to the daemon's CPU time"
TICK_RATE = 30
BOTS_MAX = 1024
ROUNDS = 3
TURN_SECONDS, SETTLE_SECONDS = 2, 0.5
SPARE_SECONDS = 5  # the bots play on, so that the last turn is like the rest


def take_turn(plan: Plan, server: Program, is_recording: bool) -> float:
    """Returns the microseconds that a player's tick took, over all threads."""
    nestctl(plan, server, "set", f"record.enabled={str(is_recording).lower()}")
    time.sleep(SETTLE_SECONDS)
    began, began_cpu = time.monotonic(), server.cpu_seconds()
    time.sleep(TURN_SECONDS)
    share = (server.cpu_seconds() - began_cpu) / (time.monotonic() - began)
    return 1e6 * share / plan.bots / TICK_RATE


def measure_daemon(plan: Plan) -> list[tuple[float, float]]:
    """Turns without and with, in pairs whose order alternates, so that a drift cancels out."""
    pairs = []
    count = max(2, plan.seconds // TURN_SECONDS)
    seconds = round(count * 2 * (TURN_SECONDS + SETTLE_SECONDS + 0.25)) + SPARE_SECONDS
    with ExitStack() as stack:
        directory = stack.enter_context(directory_on_disk(plan))
        seed_over_all_biomes(plan, directory)
        server = stack.enter_context(serving(plan, directory / "state"))
        swarm = stack.enter_context(swarming(
            plan, server, "--seconds", str(seconds), "--warm-up", str(plan.warm_up_seconds),
            "--plain", "--identity-dir", str(directory / "identities")))
        time.sleep(plan.warm_up_seconds)
        for pair in range(count):
            turns = {on: take_turn(plan, server, on) for on in (pair % 2 == 1, pair % 2 == 0)}
            pairs.append((turns[False], turns[True]))
        report_of(swarm)
        if "cannot record" in server.log.read_text() or not any(directory.glob("*/*/*.nestrec")):
            raise Failure(f"the game was not all recorded:\n{server.log.read_text()}")
    return pairs


def measure_twins(plan: Plan, seed: int) -> dict[str, float]:
    """See recording_cost.c."""
    with directory_on_disk(plan) as directory, running(
        plan.build / "recording-cost", [*map(str, (directory, plan.bots, plan.seconds, seed))],
        plan.server_core
    ) as program:
        output = program.process.communicate()[0]
        if program.process.returncode != 0:
            raise Failure(program.log.read_text())
    figures: dict[str, float] = json.loads(output)
    return figures


def print_row(label: str, values: list[float]) -> None:
    print(f"{label:44}{statistics.median(values):8.2f}{min(values):8.2f}{max(values):8.2f}")


def run(plan: Plan) -> None:
    plan = replace(plan, bots=min(plan.bots, BOTS_MAX))
    pairs = measure_daemon(plan)
    twins = [measure_twins(plan, seed) for seed in range(1, ROUNDS + 1)]
    daemon_us = statistics.median(without for without, _ in pairs)
    added_us = [each["with_us"] - each["without_us"] + each["writer_us"] for each in twins]

    print(f"\nrecording: {SUMMARY}; {plan.bots} players")
    print(f"{'CPU per player per tick':44}{'median':>8}{'least':>8}{'most':>8}")
    print_row("the daemon, not recording (us)", [without for without, _ in pairs])
    print_row("  added, by turns of 2 s (%)", [100 * (on / off - 1) for off, on in pairs])
    print_row("twins on a simulated network, without (us)", [each["without_us"] for each in twins])
    print_row("  added, on both threads (us)", added_us)
    print_row("  of that, by the writer (us)", [each["writer_us"] for each in twins])
    print_row("  added, against the daemon (%)", [100 * each / daemon_us for each in added_us])
    print_row("bytes per player per s", [each["bytes_s"] for each in twins])
