"""What mods cost a loaded server: the examples as bots play them, and one that never returns.

Each compares short turns of one process, in an order that alternates, so that a drift cancels."""

import os
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from play import read_metrics, read_totals
from profiles import seed_over_all_biomes
from programs import (Failure, Plan, Program, directory_on_disk, nestctl, report_of, serving,
                      swarming)

SUMMARY = "what the four example mods add, while bots play them"
RUNAWAY_SUMMARY = "what a mod that loops for ever on every event costs the tick"
EXAMPLES = {path.name: path.read_text()
            for path in (Path(__file__).resolve().parents[3] / "etc/mods").glob("*.lua")}
TURN_SECONDS, SETTLE_SECONDS = 2, 0.4
RELOAD_SECONDS = 0.3  # ten failures take ten ticks, so the mod is hardly ever off
TURN_MAX_SECONDS = 10  # the bots are stopped when the turns are over

LOOPS = {
    "nothing": "",
    "a loop in Lua": "while true do end",
    "inside pcall": "while true do pcall(function() while true do end end) end",
    "a pattern match": "string.find(('a'):rep(40), ('a*'):rep(40) .. 'b')",
}
RUNAWAY = """
local function run() %s end
for event in ("join leave pickup catch delivery hatch sale chat"):gmatch("%%a+") do
    nest.on(event, run)
end
nest.every(0.1, run)
nest.tool({ id = "run", name = "Run", on_use = run })
"""

Turn = Counter[str]  # how much each of the server's totals grew


def growth_during(server: Program, wait: Callable[[], None]) -> Turn:
    def read() -> dict[str, float]:
        page = read_metrics(server)
        buckets = re.findall(r'(?m)^nestd_tick_duration_seconds_bucket{(le=".*")} (\S+)$', page)
        return read_totals(server) | {name: float(ticks) for name, ticks in buckets} | {
            "failures": server.log.read_text().count(" failed in room ")}

    first = read()
    wait()
    return Counter({name: total - first.get(name, 0) for name, total in read().items()})


def install(mods: dict[str, str], directory: Path) -> None:
    directory.mkdir(exist_ok=True)
    for path in directory.iterdir():
        path.unlink()
    for name, text in mods.items():
        (directory / name).write_text(text)


def take_turns(plan: Plan, mod_sets: Iterable[dict[str, str]],
               take_turn: Callable[[Program], Turn]) -> tuple[list[list[Turn]], Any]:
    """The turns with each set of mods, and the bots' report. They join with the examples on."""
    rounds = max(2, plan.seconds // TURN_SECONDS)
    kinds: list[tuple[dict[str, str], list[Turn]]] = [(mods, []) for mods in mod_sets]
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        directory = stack.enter_context(directory_on_disk(plan))
        seed_over_all_biomes(plan, directory)
        install(EXAMPLES, directory / "mods")
        server = stack.enter_context(
            serving(plan, directory / "state", (f"mods.directory={directory / 'mods'}",)))
        swarm = stack.enter_context(swarming(
            plan, server, "--seconds", str(rounds * len(kinds) * TURN_MAX_SECONDS), "--warm-up",
            str(plan.warm_up_seconds), "--plain", "--mods", "--identity-dir",
            str(directory / "identities")))
        os.sched_setaffinity(0, {plan.bot_core})
        time.sleep(plan.warm_up_seconds)
        for number in range(rounds):
            for mods, turns in kinds[::-1] if number % 2 else kinds:
                install(mods, directory / "mods")
                nestctl(plan, server, "reload")
                turns.append(take_turn(server))
        if swarm.process.poll() is not None:
            raise Failure("the bots left before the last turn")
        swarm.process.terminate()
        report = report_of(swarm)
    return [turns for _, turns in kinds], report


def total(turns: list[Turn], name: str) -> float:
    return sum(turn[name] for turn in turns)


def cpu_us(turns: list[Turn]) -> float:
    return 1e6 * total(turns, "cpu_seconds") / total(turns, "player_ticks_total")


def run(plan: Plan) -> None:
    """A potion outlasts a turn, so the bots run as fast without the mods as with them. Their waits
    stand still between the turns with mods, so in those they shop as often as they always would."""
    def take_turn(server: Program) -> Turn:
        time.sleep(SETTLE_SECONDS)
        return growth_during(server, lambda: time.sleep(TURN_SECONDS))

    (off, on), report = take_turns(plan, ({}, EXAMPLES), take_turn)
    if not report["purchases"] or len(report["tool_uses_by_id"]) < 2 or report["mod_failures"]:
        raise Failure(f"the bots did not get to play every mod: {report}")

    print(f"\nmods: {SUMMARY}; {plan.bots} players, {len(on)} turns of each kind")
    print(f"{'':10}{'µs a player-tick':>18}{'skipped':>9}{'deliveries/s':>14}")
    for label, turns in (("no mods", off), ("four mods", on)):
        print(f"{label:10}{cpu_us(turns):18.2f}{total(turns, 'ticks_skipped_total'):9.0f}"
              f"{total(turns, 'eggs_confirmed_total') / total(turns, 'seconds'):14.1f}")
    added = [100 * (cpu_us([a]) - cpu_us([b])) / cpu_us(off) for a, b in zip(on, off)]
    print(f"The mods add {statistics.mean(added):.1f}% (standard error "
          f"{statistics.stdev(added) / len(added) ** 0.5:.1f}; "
          f"the median is {statistics.median(added):.1f}%)")
    print(f"{report['purchases']} purchases, {report['grants']} grants, tools used "
          f"{report['tool_uses_by_id']}, {report['tools_refused']} tools refused")


def ticks_over(turns: list[Turn]) -> dict[float, float]:
    """For each bound of the histogram, in seconds, how many ticks took longer."""
    return {float(name[4:-1]): total(turns, 'le="+Inf"') - total(turns, name)
            for name in turns[0] if name.startswith("le=")}


def run_runaway(plan: Plan) -> None:
    """The baseline is a mod that hears as much and does nothing, reloaded as often."""
    def keep_reloading(server: Program) -> None:
        start = time.monotonic()
        for number in range(1, round(TURN_SECONDS / RELOAD_SECONDS) + 1):
            nestctl(plan, server, "reload")
            time.sleep(max(0, start + number * RELOAD_SECONDS - time.monotonic()))

    all_turns, _ = take_turns(plan, ({"runaway.lua": RUNAWAY % loop} for loop in LOOPS.values()),
                              lambda server: growth_during(server, lambda: keep_reloading(server)))

    print(f"\nrunaway: {RUNAWAY_SUMMARY}; {plan.bots} players")
    print(f"{'the mod does':16}{'ticks':>7}{'stopped':>9}{'skipped':>9}{'over 25 ms':>12}"
          f"{'mean (ms)':>11}{'longest (ms)':>14}")
    for kind, turns in zip(LOOPS, all_turns):
        if LOOPS[kind] and not total(turns, "failures"):
            raise Failure(f"the mod was never stopped in {kind}, so it cannot have run")
        over, ticks = ticks_over(turns), total(turns, "tick_duration_seconds_count")
        longest = min(bound for bound in over if over[bound] == 0)
        print(f"{kind:16}{ticks:7.0f}{total(turns, 'failures'):9.0f}"
              f"{total(turns, 'ticks_skipped_total'):9.0f}{over[0.025]:12.0f}"
              f"{1000 * total(turns, 'tick_duration_seconds_sum') / ticks:11.2f}"
              f"{f'under {1000 * longest:g}':>14}")
