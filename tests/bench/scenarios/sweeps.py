"""How a player's cost changes with the number of players, and with the size of a room."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import chart
import play
from programs import Plan
from rounds import Variant, Spread, run_rounds
from scenarios.compare import bare_enet, require_a_run_each, nestd_in
from tables import (CORE, CPU, DOWN, MEMORY, SKIPPED, UP, Measure, print_side_by_side, print_table,
                    print_targets, target)

PLAYERS_SUMMARY = "sealed play and bare ENet at each of --players; a chart and a sizing table"
ROOMS_SUMMARY = "plain play in rooms of each of --room-sizes"
PLAYERS, ROOM_SIZES = (300, 1000, 2000, 4000), (16, 32, 64)
TARGET_PLAYERS, TARGET_MB, SKIPPED_PERCENT_MAX = 4000, 60, 0.1

Sweep = dict[int, Variant]


def most_held(sweep: Sweep) -> int:
    """The most players at which most runs counted, with next to no ticks skipped."""
    def holds(variant: Variant) -> bool:
        skipped = variant.spread(SKIPPED.pick)
        return (2 * variant.counted() > len(variant.runs) and skipped is not None
                and skipped.median < SKIPPED_PERCENT_MAX)
    return max((players for players, variant in sweep.items() if holds(variant)), default=0)


def print_costs(plan: Plan, nestd: Sweep, floor: Sweep) -> None:
    rows = [["Players", "nestd (µs)", "Bare ENet (µs)", "Ratio", "nestd skipped (%)",
             "ENet skipped (%)", "Runs that count"]]
    for players, ours in nestd.items():
        least = floor[players]
        ratio = ours.cpu_over(least)
        rows.append([f"{players:,}", CPU.full(ours), CPU.full(least),
                     ratio.full(2) if ratio else "", SKIPPED.brief(ours), SKIPPED.brief(least),
                     f"{ours.counted()} and {least.counted()} of {plan.rounds}"])
    print_table(rows)


def print_sizing(nestd: Sweep) -> None:
    def megabits_s(each_player: Measure, players: int) -> str:
        total = replace(each_player, digits=1,
                        pick=lambda run: 8e-6 * players * (each_player.pick(run) or 0))
        return total.brief(nestd[players])

    print_table([["Players", CORE.label, MEMORY.label, "Out (Mbit/s)", "In (Mbit/s)"],
                 *([f"{players:,}", CORE.brief(ours), MEMORY.brief(ours),
                    megabits_s(DOWN, players), megabits_s(UP, players)]
                   for players, ours in nestd.items())])


def points_of(sweep: Sweep, measure: Measure) -> chart.Points:
    return {players: spread for players, variant in sweep.items()
            if (spread := variant.spread(measure.pick))}


def run_players(counts: tuple[int, ...], chart_path: Path, plan: Plan) -> None:
    nestd = {each: nestd_in(replace(plan, bots=each), "sealed", f"nestd with {each}")
             for each in counts}
    floor = {each: bare_enet(replace(plan, bots=each), f"bare ENet with {each}") for each in counts}
    run_rounds(plan.rounds, [sweep[each] for each in counts for sweep in (nestd, floor)])

    print(f"\nplayers: CPU per player per tick, median (least to most); {plan.seconds} s a run")
    print_costs(plan, nestd, floor)
    print_sizing(nestd)
    fewest, most, held = counts[0], counts[-1], most_held(nestd)
    was_tried = most >= TARGET_PLAYERS
    print_targets([
        target(f"Most players held, of those tried (bare ENet: {most_held(floor):,})",
               Spread(held, held, held, True) if was_tried else None, 0, "at least",
               TARGET_PLAYERS),
        target(f"Memory at {most:,} players (MB)", nestd[most].spread(MEMORY.pick), 0,
               "at most", TARGET_MB),
        target(f"CPU per player, {most:,} over {fewest:,}", nestd[most].cpu_over(nestd[fewest]), 2,
               "at most", 1.2),
    ])
    chart_path.write_text(chart.draw("Players", {
        measure.label: {"nestd": points_of(nestd, measure), "Bare ENet": points_of(floor, measure)}
        for measure in (CPU, CORE)}), encoding="utf-8")
    print(f"\nThe chart is {chart_path}")
    require_a_run_each([nestd[fewest], floor[fewest]])


def run_rooms(sizes: tuple[int, ...], plan: Plan) -> None:
    def in_rooms_of(size: int) -> Variant:
        scenario = replace(play.SCENARIOS["play"], settings=(f"server.room_size={size}",))
        return Variant(f"Rooms of {size}", partial(play.measure, plan, scenario))

    variants = [in_rooms_of(size) for size in sizes]
    run_rounds(plan.rounds, variants)
    print(f"\nrooms: plain play; {plan.bots} players for {plan.seconds} s")
    print_side_by_side(variants, plan.rounds)
    print_targets([target(f"CPU per player, rooms of {sizes[-1]} over rooms of {sizes[0]}",
                          variants[-1].cpu_over(variants[0]), 2, "at most", 1.5)])
    require_a_run_each(variants)
