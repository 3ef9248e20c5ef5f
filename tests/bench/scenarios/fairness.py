"""Whether a bad link loses chases. docs/fairness.md gives the method."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import product

from lossy_path import FAR, lossy_path
from profiles import escape_speeds, seed_speeds
from programs import (Failure, Plan, Program, directory_on_disk, report_of, serving, swarming,
                      web_port_of)

SUMMARY = "escape rates and prediction on five links, on simulated time"
UDP_SUMMARY = "some of those escape rates over real UDP"
TCP_SUMMARY = "the runner's over real TCP, as root"

CHASES = 500
CHASER_P99_MAX_STUDS = 2

# As nestsim's options, but for the last.
LINKS: dict[str, dict[str, int]] = {
    "clean": {},
    "150 ms": {"latency": 150, "jitter": 20, "loss": 5},
    "250 ms": {"latency": 250, "jitter": 20, "loss": 10},
    "gaps": {"latency": 60, "gaps": 5},
    "TCP": {"latency": 150, "loss": 1, "stream": 1},
}
LOSS_MAX_POINTS = {"150 ms": 5, "250 ms": 10, "gaps": 5, "TCP": 5}
CREATURE_LOSS_MAX_POINTS = 10


@dataclass(frozen=True)
class Row:
    bot: str
    least: float  # shares of the least Speed for a perfect run
    most: float
    shown: bool = False  # or of the Speed shown
    creatures: bool = False  # it robs a nest that one stands by, in place of the guardian's
    unarmed: bool = False
    friend: bool = False
    setting: str = ""  # that turns a rule off, to show what it does

    def biomes(self) -> tuple[int, ...]:
        return (5, 10) if self.creatures else (1, 5, 10)

    def pace(self) -> str:
        shares = f"{self.least}" if self.least == self.most else f"{self.least} to {self.most}"
        return shares + " x shown" * self.shown

    def label(self) -> str:
        notes = ("unarmed" * self.unarmed, "creature" * self.creatures, self.setting)
        return ", ".join(filter(None, (self.bot, self.pace(), *notes)))


RUNNER = Row("runner", 0.7, 1.4)
CHEATER = replace(RUNNER, bot="cheater")
ANTICIPATING = Row("anticipating", 0.25, 0.25)
AGAINST_CREATURES = Row("anticipating", 0.02, 0.02, creatures=True)
AT_THE_SPEED_SHOWN = Row("reacting", 1, 1, shown=True, unarmed=True)
AT_HALF = replace(AT_THE_SPEED_SHOWN, least=0.5, most=0.5)
FRIEND = Row("runner", 1.25, 1.25, friend=True)

JUDGED = (RUNNER, Row("runner", 1.25, 1.25), replace(ANTICIPATING, bot="reacting"), ANTICIPATING,
          replace(AGAINST_CREATURES, bot="reacting"), AGAINST_CREATURES)
SHOWN = (AT_THE_SPEED_SHOWN, AT_HALF, CHEATER, replace(AGAINST_CREATURES, unarmed=True),
         replace(RUNNER, setting="lag.max_wait_seconds=0"),
         replace(AGAINST_CREATURES, setting="creatures.warning_seconds=0"))
FRIENDS = (FRIEND, replace(FRIEND, setting="lag.max_rewind_seconds=0"))

Cells = dict[tuple[Row, int, str], dict[str, float]]  # by row, biome and link


def measure(plan: Plan, row: Row, biome: int, link: str) -> dict[str, float]:
    chosen = vars(row) | LINKS[link] | {"biome": biome, "chases": CHASES}
    options = {name.upper(): str(int(value) if value is True else value)
               for name, value in chosen.items() if value} | {"CK_FORK": "no"}
    result = subprocess.run([plan.build / "fairness"], capture_output=True, text=True, check=False,
                            env=options | {"CK_VERBOSITY": "silent"})
    if result.returncode != 0:
        again = " ".join(f"{name}={value}" for name, value in options.items())
        raise Failure(f"a chase did not end; for the cause, run {again} {plan.build}/fairness")
    cell: dict[str, float] = json.loads(result.stdout)
    return cell


def print_table(title: str, cells: Cells, rows: tuple[Row, ...], key: str) -> None:
    print(f"\n{title:60}{'biome':>6}" + "".join(f"{link:>9}" for link in LINKS))
    for row in rows:
        for biome in row.biomes():
            print(f"{row.label():60}{biome:6}"
                  + "".join(f"{cells[row, biome, link][key]:9.1f}" for link in LINKS))


def print_predictions(cells: Cells) -> None:
    print(f"\n{'Prediction':11}{'snapshots':>11}{'mispredicted':>14}{'corrected':>11}"
          f"{'their p99 (studs)':>19}{'chaser p99':>12}   (percentiles of the worst cell)")
    for link in LINKS:
        judged = [cells[row, biome, link] for row in JUDGED for biome in row.biomes()]
        counts = (sum(cell[key] for cell in judged)
                  for key in ("snapshots", "mispredicted", "corrected"))
        print("{:11}{:11.0f}{:14.0f}{:11.0f}".format(link, *counts)
              + f"{max(cell['correction_p99'] for cell in judged):19.2f}"
              + f"{max(cell['chaser_p99'] for cell in judged):12.2f}")


def missed_targets(cells: Cells) -> Iterator[str]:
    for (row, biome, link), cell in cells.items():
        where = f"{row.label()} in biome {biome} on the {link} link"
        lost = cells[row, biome, "clean"]["percent"] - cell["percent"]
        most = CREATURE_LOSS_MAX_POINTS if row.creatures else LOSS_MAX_POINTS.get(link, 0)
        if row in JUDGED and lost > most and not (row.creatures and link == "TCP"):
            yield f"{lost:.1f} points are lost by {where}"
        if row in JUDGED and cell["chaser_p99"] > CHASER_P99_MAX_STUDS:
            yield f"the chaser is drawn badly for {where}"
        if row in JUDGED and link == "clean" and cell["mispredicted"] > 0:
            yield f"prediction is not exact for {where}"
        if row == AT_THE_SPEED_SHOWN and cell["percent"] < 99:
            yield f"the Speed shown is too low for {where}"
        if row == AT_HALF and cell["percent"] >= 5:
            yield f"the Speed shown is too high for {where}"
        if row == CHEATER and cell["percent"] > cells[RUNNER, biome, "clean"]["percent"]:
            yield f"an honest runner is beaten by {where}"


def run(plan: Plan) -> None:
    keys = [key for row in JUDGED + SHOWN + FRIENDS for key in product([row], row.biomes(), LINKS)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        cells: Cells = dict(zip(keys, pool.map(lambda key: measure(plan, *key), keys)))
    print(f"\nfairness: {SUMMARY}; {CHASES} chases a cell")
    print_table("Escapes (%): bot, x perfect run's Speed", cells, JUDGED + SHOWN, "percent")
    print_table("Hits (%) by a friend who bats the guardian as it passes", cells, FRIENDS,
                "friend_percent")
    print_predictions(cells)
    if missed := list(missed_targets(cells)):
        raise Failure("; ".join(missed))


# ---- Over real sockets

REAL_BOTS_MAX = 100
REAL_BIOME = 10
REAL_SECONDS = 60  # time for one theft from that biome, but not for two
REAL_RUNNER = Row("runner", 0.3, 0.7, shown=True)
UDP_CELLS = (*product([REAL_RUNNER], ("clean", "gaps")),
             *product([Row("anticipating", 0.12, 0.12, shown=True)], ("clean", "250 ms")))
TCP_CELLS = (*product([REAL_RUNNER], ("clean", "TCP")),
             (replace(REAL_RUNNER, setting="lag.max_wait_seconds=0"), "TCP"))
WEB = ("web.listen=0.0.0.0:0", f"limits.proxies={FAR}")


def udp_options(_: Program, link: str) -> list[str]:
    return [f"--{name}={value}" for name, value in LINKS[link].items()]


def tcp_options(server: Program, link: str) -> list[str]:
    return ["--connect", f"ws://{FAR if LINKS[link] else '127.0.0.1'}:{web_port_of(server)}"]


def run_on_sockets(plan: Plan, title: str, cells: tuple[tuple[Row, str], ...],
                   options: Callable[[Program, str], list[str]], *settings: str) -> None:
    """All at once, each cell with a server of its own."""
    plan = replace(plan, bots=min(plan.bots, REAL_BOTS_MAX))
    escape_speed = escape_speeds(plan)[REAL_BIOME - 1]
    print(f"\n{title}; {plan.bots} bots a row, each alone in a room")
    print(f"{'bot, Speed':52}{'link':8}{'escaped':>8}{'catches':>9}{'rtt (ms)':>10}"
          f"{'late ticks (%)':>16}")
    with ExitStack() as stack:
        swarms = {}
        for row, link in cells:
            directory = stack.enter_context(directory_on_disk(plan))
            shares = (row.least + (row.most - row.least) * (i + 0.5) / plan.bots
                      for i in range(plan.bots))
            seed_speeds(plan, directory, [round(escape_speed * share) for share in shares])
            chosen = ("server.room_size=1", *settings, *filter(None, [row.setting]))
            server = stack.enter_context(serving(plan, directory / "state", chosen))
            swarms[f"{row.label():52}{link:8}"] = stack.enter_context(swarming(
                plan, server, "--mix", f"{row.bot}=1", "--biome", str(REAL_BIOME),
                "--seconds", str(REAL_SECONDS), "--identity-dir", str(directory / "identities"),
                *options(server, link)))
        for label, swarm in swarms.items():
            report = report_of(swarm)
            print(f"{label}{report['deliveries']:8}{report['catches']:9}"
                  f"{report['rtt_ms']['p50']:10}{report['sim_late_percent']:16.1f}", flush=True)
            if report["sim_overloaded"]:
                print("bench: those bots could not keep time; try fewer --bots", file=sys.stderr)


def run_over_udp(plan: Plan) -> None:
    run_on_sockets(plan, f"fairness-udp: {UDP_SUMMARY}", UDP_CELLS, udp_options)


def run_over_tcp(plan: Plan) -> None:
    with lossy_path(LINKS["TCP"]["latency"], LINKS["TCP"]["loss"]):
        run_on_sockets(plan, f"fairness-tcp: {TCP_SUMMARY}", TCP_CELLS, tcp_options, *WEB)
