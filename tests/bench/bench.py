"""Measures nestd under a swarm of bots, beside bare ENet with as many clients and no game.

The server has one core and the bots another, so use a machine with two that are idle.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

TICK_RATE = 30
START_SECONDS = 60


@dataclass(frozen=True)
class Scenario:
    summary: str
    settings: tuple[str, ...] = ()  # each is given to nestd --set
    bot_options: tuple[str, ...] = ()


SCENARIOS = {
    "play": Scenario("the default mix of bots"),
    "spread": Scenario("fast bots in the far biomes", settings=("player.starting_speed=1000000",)),
    "idle": Scenario("bots that stand still", bot_options=("--mix", "idle=1")),
    "lossy": Scenario("150 ms, 20 ms of jitter, 5% loss",
                      bot_options=("--latency", "150", "--jitter", "20", "--loss", "5")),
}


@dataclass(frozen=True)
class Plan:
    build: Path
    bots: int
    seconds: int
    warm_up_seconds: int
    server_core: int
    bot_core: int


@dataclass(frozen=True)
class Figures:
    core_share: float
    hz: float
    down_bytes_s: float
    up_bytes_s: float
    resident_mb: float | None = None


class Failure(Exception):
    """The run gave no figures worth printing."""


@dataclass(frozen=True)
class Program:
    process: subprocess.Popen[bytes]
    log: Path

    def wait_for(self, pattern: str) -> re.Match[str]:
        deadline = time.monotonic() + START_SECONDS
        while not (found := re.search(pattern, self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise Failure(f"{self.log.stem} did not start:\n{self.log.read_text()}")
            time.sleep(0.02)
        return found

    def cpu_seconds(self) -> float:
        """User and system time of every thread."""
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_resident_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        found = re.search(r"VmHWM:\s*(\d+)", status)
        if not found:
            raise Failure(f"{self.log.stem} stopped:\n{self.log.read_text()}")
        return int(found[1]) * 1024 / 1e6


@contextmanager
def running(path: Path, arguments: list[str], core: int) -> Iterator[Program]:
    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory, f"{path.name}.log")
        with log.open("wb") as errors, subprocess.Popen(
            [str(path), *arguments], cwd=directory, stdout=subprocess.PIPE, stderr=errors,
            preexec_fn=lambda: os.sched_setaffinity(0, {core}),
        ) as process:
            try:
                yield Program(process, log)
            finally:
                process.terminate()
                process.wait()


def measure_nestd(plan: Plan, scenario: Scenario) -> Figures:
    settings = (f"server.max_players={max(plan.bots, 1024)}", *scenario.settings)
    options = ["--listen", "127.0.0.1:0", "--seed", "1", *(f"--set={each}" for each in settings)]
    with running(plan.build / "nestd", options, plan.server_core) as server:
        address = server.wait_for(r"listening on ([\d.]+:\d+)\D")[1]
        options = ["--connect", address, "--bots", str(plan.bots), "--seconds", str(plan.seconds),
                   "--warm-up", str(plan.warm_up_seconds), "--json", *scenario.bot_options]
        with running(plan.build / "nestsim", options, plan.bot_core) as swarm:
            # nestsim counts its own window from this line too.
            swarm.wait_for("bots joined")
            time.sleep(plan.warm_up_seconds)
            began, began_cpu = time.monotonic(), server.cpu_seconds()
            time.sleep(plan.seconds)
            core_share = (server.cpu_seconds() - began_cpu) / (time.monotonic() - began)
            resident_mb = server.peak_resident_mb()

            output = swarm.process.communicate()[0]
            if swarm.process.returncode != 0 or (report := json.loads(output))["disconnects"]:
                raise Failure(f"the bots did not play cleanly:\n{swarm.log.read_text()}")
    if report["sim_overloaded"]:
        print("bench: the bots could not keep time, so these figures are unsound", file=sys.stderr)
    return Figures(core_share, report["snapshot_hz"], report["down_bytes_per_bot_s"],
                   report["up_bytes_per_bot_s"], resident_mb)


def measure_floor(plan: Plan) -> Figures:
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
    ]
    print(f"{'':30}{'nestd':>9}{'bare ENet':>12}{'ratio':>8}")
    for label, digits, pick in rows:
        ours, least = pick(nestd), pick(floor)
        beside = f"{least:12.{digits}f}{ours / least:8.2f}" if ours and least else ""
        print(f"{label:30}{ours:9.{digits}f}{beside}", flush=True)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from {least} to {most}")
        return int(text)
    return parse


def parse_arguments() -> tuple[Plan, list[str]]:
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__,
        epilog="scenarios:\n" + "".join(f"  {k:8}{v.summary}\n" for k, v in SCENARIOS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path("build"), help="where the programs are")
    parser.add_argument("--bots", type=whole_number(1, 4000), default=512, help="how many (512)")
    parser.add_argument("--seconds", type=whole_number(1, 600), default=20, help="measured (20)")
    parser.add_argument("--warm-up", type=whole_number(0, 600), default=10, metavar="SECONDS",
                        help="played first, so that the bots have spread out (10)")
    parser.add_argument("--scenario", action="append", choices=SCENARIOS,
                        help="may be repeated (play)")
    given = parser.parse_args()
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        print("bench: the bots must share the server's core, which skews this", file=sys.stderr)
    plan = Plan(given.build.resolve(), given.bots, given.seconds, given.warm_up, cores[0],
                cores[-1])
    return plan, given.scenario or ["play"]


def main() -> int:
    plan, names = parse_arguments()
    try:
        print("bench: measuring bare ENet", file=sys.stderr)
        floor = measure_floor(plan)
        for name in names:
            print(f"bench: measuring nestd ({name})", file=sys.stderr)
            figures = measure_nestd(plan, SCENARIOS[name])
            print(f"\n{name}: {SCENARIOS[name].summary}; {plan.bots} players for {plan.seconds} s")
            print_table(plan, figures, floor)
    except (Failure, OSError) as failure:
        print(f"bench: {failure}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
