"""nestd beside its baselines, at one number of players."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import baselines
import play
from programs import Failure, Plan
from rounds import Variant, run_rounds
from scenarios import resume
from tables import DOWN, print_side_by_side, print_targets, target

SUMMARY = "nestd, plain and sealed, beside bare ENet, the last release and Colyseus"
TARGET_PLAYERS = 512


def nestd_in(plan: Plan, scenario: str, name: str) -> Variant:
    return Variant(name, partial(play.measure, plan, play.SCENARIOS[scenario]))


def bare_enet(plan: Plan, name: str = "Bare ENet") -> Variant:
    return Variant(name, partial(baselines.measure_floor, plan))


def measure_and_print(plan: Plan, title: str, variants: list[Variant]) -> None:
    run_rounds(plan.rounds, variants)
    print(f"\n{title}; {plan.bots} players for {plan.seconds} s")
    print_side_by_side(variants, plan.rounds)


def require_a_run_each(variants: list[Variant]) -> None:
    lacking = [each.name for each in variants if each.counted() == 0]
    if lacking:
        raise Failure(f"no run counted for {', '.join(lacking)}; are both cores idle?")


def run_beside_floor(scenario: str, plan: Plan) -> None:
    nestd, floor = nestd_in(plan, scenario, "nestd"), bare_enet(plan)
    measure_and_print(plan, f"{scenario}: {play.SCENARIOS[scenario].summary}", [nestd, floor])
    if ratio := nestd.cpu_over(floor):
        print(f"\nCPU, nestd over bare ENet: {ratio.full(2)}")
    require_a_run_each([nestd, floor])


def run(released: Path | None, plan: Plan) -> None:
    plain, sealed = nestd_in(plan, "play", "Plain"), nestd_in(plan, "sealed", "Sealed")
    floor = bare_enet(plan)
    variants = [plain, floor, sealed]  # so that each runs next to what it is divided by
    sealed_over_released = colyseus_over_sealed = None
    if released:
        variants.append(nestd_in(replace(plan, build=released.resolve()), "sealed", "Last release"))
    if colyseus := baselines.install_colyseus():
        variants.append(Variant("Colyseus", partial(baselines.measure_colyseus, plan, colyseus)))
    measure_and_print(plan, f"compare: {SUMMARY}", variants)
    if released:
        sealed_over_released = sealed.cpu_over(variants[3])
    if colyseus:
        colyseus_over_sealed = variants[-1].cpu_over(sealed)

    print_targets([
        target("CPU, sealed over bare ENet", sealed.cpu_over(floor), 2, "at most", 1.05),
        target("CPU, plain over bare ENet", plain.cpu_over(floor), 2, "at most", 0.95),
        target("CPU, sealed over the last release", sealed_over_released, 2, "at most", 0.85),
        target("CPU, Colyseus over sealed", colyseus_over_sealed, 2, "at least", 4),
        target(f"{DOWN.label}, sealed", sealed.spread(DOWN.pick), 0, "at most", 3000),
        *resume.measure(plan),
    ])
    if plan.bots != TARGET_PLAYERS:
        print(f"\nThe targets are set for {TARGET_PLAYERS} players.")
    require_a_run_each(variants)
