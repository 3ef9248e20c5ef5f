"""What creatures cost, awake and asleep. creature_cost.c says how it is measured."""

import json
import statistics
from dataclasses import replace

from programs import Failure, Plan, running

SUMMARY = "the cost of creatures, awake and asleep, on a simulated network"
ROUNDS = 5
BOTS_MAX = 1024
COMPARISONS = {"creatures": "creatures, against none", "sleepers": "ten times as many, asleep"}


def measure(plan: Plan, comparison: str, seed: int) -> tuple[float, float]:
    arguments = [comparison, str(plan.bots), str(plan.seconds), str(seed)]
    with running(plan.build / "creature-cost", arguments, plan.server_core) as program:
        output = program.process.communicate()[0]
        if program.process.returncode != 0:
            raise Failure(program.log.read_text())
    figures = json.loads(output)
    return figures["without_us"], figures["with_us"]


def run(plan: Plan) -> None:
    plan = replace(plan, bots=min(plan.bots, BOTS_MAX))
    print(f"\ncreatures: {SUMMARY}; {plan.bots} players, the median of {ROUNDS} rounds of "
          f"{plan.seconds} s")
    print(f"{'CPU per player per tick (us)':30}{'without':>9}{'with':>9}{'added':>9}"
          f"{'least':>9}{'most':>9}")
    for comparison, label in COMPARISONS.items():
        rounds = [measure(plan, comparison, seed) for seed in range(1, ROUNDS + 1)]
        added = [after - before for before, after in rounds]
        row = [*map(statistics.median, (*zip(*rounds), added)), min(added), max(added)]
        print(f"{label:30}" + "".join(f"{each:9.2f}" for each in row), flush=True)
