"""Whether a poor link loses chases. docs/measurements.md gives the method."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from itertools import product
from typing import Any

from profiles import escape_speeds, seed_speeds
from programs import POOR_LINK, Failure, Plan, directory_on_disk, report_of, serving, swarming

SUMMARY = "escape rates and prediction on a clean and a poor link, on simulated time"
UDP_SUMMARY = "the last biome's escape rates over real UDP"

CHASES = 500
BOTS = ("runner", "fighter")
LINKS = {"clean": (), "poor": POOR_LINK}
COMPENSATIONS = ("on", "off")

GAP_MAX_POINTS = 5
SLOW_FIGHTER_LEAST_PERCENT = 80
CORRECTION_P99_MAX_STUDS = 0.5

UDP_BOTS_MAX = 100
UDP_BIOME = 10
UDP_SECONDS = 60  # time for one theft from that biome, but not for two
UDP_CELLS = (("runner", 0.7, 1.4), ("fighter", 0.25, 0.25))

Columns = dict[tuple[str, ...], dict[str, Any]]  # by bot, compensation and link


def measure(plan: Plan, bot: str, compensation: str, link: str) -> dict[str, Any]:
    options = {"CK_FORK": "no", "CK_VERBOSITY": "silent", "FAIRNESS_CHASES": str(CHASES),
               "FAIRNESS_BOT": bot, "FAIRNESS_COMPENSATION": compensation, "FAIRNESS_LINK": link}
    result = subprocess.run([plan.build / "fairness"], env=os.environ | options,
                            capture_output=True, text=True, check=False)
    if result.returncode != 0:
        again = " ".join(f"{k}={v}" for k, v in options.items() if k != "CK_VERBOSITY")
        raise Failure(f"a chase did not end; for the cause, run {again} {plan.build}/fairness")
    column: dict[str, Any] = json.loads(result.stdout)
    return column


def print_escapes(columns: Columns) -> list[str]:
    """Returns the targets that were missed."""
    missed = []
    print(f"{'Escapes (%)':34}{'compensation on':>16}{'off':>16}")
    print(f"{'bot':9}{'biome':7}{'x escape speed':18}" + f"{'clean':>8}{'poor':>8}" * 2)
    for bot in BOTS:
        for cells in zip(*(columns[bot, *key]["cells"] for key in product(COMPENSATIONS, LINKS))):
            biome, pace = cells[0]["biome"], cells[0]["pace"]
            print(f"{bot:9}{biome:<7}{pace:18}" + "".join(f"{c['percent']:8.1f}" for c in cells))
            clean, poor = cells[0]["percent"], cells[1]["percent"]
            if abs(clean - poor) > GAP_MAX_POINTS:
                missed.append(f"the link decides for a {bot} in biome {biome} at {pace}")
            if (bot, pace) == ("fighter", "0.25") and min(clean, poor) < SLOW_FIGHTER_LEAST_PERCENT:
                missed.append(f"slow fighters escape too seldom in biome {biome}")
    return missed


def print_predictions(columns: Columns) -> list[str]:
    """Returns the targets that were missed."""
    missed = []
    print(f"\n{'Prediction':16}{'snapshots':>11}{'mispredicted':>14}{'corrected':>11}"
          f"{'p99 (studs)':>13}{'worst':>7}")
    for link, bot in product(LINKS, BOTS):
        each = columns[bot, "on", link]
        print(f"{link:7}{bot:9}{each['snapshots']:11}{each['mispredicted']:14}"
              f"{each['corrected']:11}{each['p99_studs']:13.2f}{each['worst_studs']:7.2f}")
        is_exact = each["mispredicted"] == 0
        if each["p99_studs"] >= CORRECTION_P99_MAX_STUDS or (link == "clean" and not is_exact):
            missed.append(f"a {bot} is predicted badly on the {link} link")
    return missed


def run(plan: Plan) -> None:
    keys = list(product(BOTS, COMPENSATIONS, LINKS))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        columns: Columns = dict(zip(keys, pool.map(lambda key: measure(plan, *key), keys)))
    print(f"\nfairness: {SUMMARY}; {CHASES} chases a cell")
    if missed := print_escapes(columns) + print_predictions(columns):
        raise Failure("; ".join(missed))


def run_over_udp(plan: Plan) -> None:
    """All at once, each cell and link with a server of its own."""
    plan = replace(plan, bots=min(plan.bots, UDP_BOTS_MAX))
    escape_speed = escape_speeds(plan)[UDP_BIOME - 1]
    print(f"\nfairness-udp: {UDP_SUMMARY}; {plan.bots} bots a row, each alone in a room")
    print(f"{'bot':9}{'x escape speed':16}{'link':7}{'escaped':>8}{'catches':>9}{'rtt (ms)':>10}"
          f"{'late ticks (%)':>16}")
    with ExitStack() as stack:
        swarms = {}
        for (bot, least, most), link in product(UDP_CELLS, LINKS):
            directory = stack.enter_context(directory_on_disk(plan))
            shares = (least + (most - least) * (i + 0.5) / plan.bots for i in range(plan.bots))
            seed_speeds(plan, directory, [round(escape_speed * share) for share in shares])
            server = stack.enter_context(serving(
                plan, directory / "state", ("creatures.enabled=false", "server.room_size=1")))
            swarms[f"{bot:9}{f'{least} to {most}':16}{link:7}"] = stack.enter_context(swarming(
                plan, server, "--plain", "--mix", f"{bot}=1", "--biome", str(UDP_BIOME),
                "--seconds", str(UDP_SECONDS), "--identity-dir", str(directory / "identities"),
                *LINKS[link]))
        for label, swarm in swarms.items():
            report = report_of(swarm)
            print(f"{label}{report['deliveries']:8}{report['catches']:9}"
                  f"{report['rtt_ms']['p50']:10}{report['sim_late_percent']:16.1f}", flush=True)
            if report["sim_overloaded"]:
                print("bench: those bots could not keep time; try fewer --bots", file=sys.stderr)
