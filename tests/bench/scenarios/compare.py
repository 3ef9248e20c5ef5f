"""nestd beside its baselines, at one number of players."""

from functools import partial

import baselines
import play
from programs import Failure, Plan
from rounds import Variant, run_rounds
from tables import DOWN, print_side_by_side, print_targets, target

SUMMARY = "nestd, plain and sealed, beside bare ENet and Colyseus"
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


def run(plan: Plan) -> None:
    plain, sealed = nestd_in(plan, "play", "Plain"), nestd_in(plan, "sealed", "Sealed")
    floor = bare_enet(plan)
    variants = [plain, floor, sealed]  # so that each runs next to the floor
    colyseus_over_plain = None
    if copy := baselines.install_colyseus():
        variants.append(Variant("Colyseus", partial(baselines.measure_colyseus, plan, copy)))
    measure_and_print(plan, f"compare: {SUMMARY}", variants)
    if copy:
        colyseus_over_plain = variants[-1].cpu_over(plain)

    print_targets([
        target("CPU, plain over bare ENet", plain.cpu_over(floor), 2, "at most", 1.25),
        target("CPU, sealed over bare ENet", sealed.cpu_over(floor), 2, "at most", 1.4),
        target("CPU, Colyseus over plain", colyseus_over_plain, 2, "at least", 4),
        target(f"{DOWN.label}, plain", plain.spread(DOWN.pick), 0, "at most", 5000),
    ])
    if plan.bots != TARGET_PLAYERS:
        print(f"\nThe targets are set for {TARGET_PLAYERS} players.")
    require_a_run_each(variants)
