"""Runs the programs of a benchmark, each on its own core."""

import ctypes
import json
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

LIBC = ctypes.CDLL(None)
START_SECONDS = 60
POOR_LINK = ("--latency", "150", "--jitter", "20", "--loss", "5")  # as nestsim's options


@dataclass(frozen=True)
class Plan:
    build: Path
    bots: int
    seconds: int
    warm_up_seconds: int
    server_core: int
    bot_core: int
    rounds: int = 1
    spare_cores: tuple[int, ...] = ()


class Failure(Exception):
    """The run gave no figures worth printing."""


def thread_cpu_seconds(task: Path) -> float:
    """Of a directory in /proc."""
    return int((task / "schedstat").read_text().split()[0]) / 1e9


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
        """User and system time of every thread, to the nanosecond."""
        clock = ctypes.c_int()
        if LIBC.clock_getcpuclockid(self.process.pid, ctypes.byref(clock)) != 0:
            raise Failure(f"{self.log.stem} stopped:\n{self.log.read_text()}")
        return time.clock_gettime(clock.value)

    def store_cpu_seconds(self) -> float:
        return sum(thread_cpu_seconds(task)
                   for task in Path(f"/proc/{self.process.pid}/task").iterdir()
                   if (task / "comm").read_text() == "store\n")

    def peak_resident_mb(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        found = re.search(r"VmHWM:\s*(\d+)", status)
        if not found:
            raise Failure(f"{self.log.stem} stopped:\n{self.log.read_text()}")
        return int(found[1]) * 1024 / 1e6

    def stop(self) -> None:
        self.process.terminate()
        if self.process.wait() != 0:
            raise Failure(f"{self.log.stem} did not stop cleanly:\n{self.log.read_text()}")


@contextmanager
def running(path: Path, arguments: list[str], core: int, preload: Path | None = None,
            variables: dict[str, str] | None = None) -> Iterator[Program]:
    environment = dict(variables or os.environ) | ({"LD_PRELOAD": str(preload)} if preload else {})
    with tempfile.TemporaryDirectory() as directory:
        log = Path(directory, f"{path.name}.log")
        environment["RUNTIME_DIRECTORY"] = directory  # short enough for a socket's path
        with log.open("ab") as errors, subprocess.Popen(
            [str(path), *arguments], cwd=directory, env=environment, stdout=subprocess.PIPE,
            stderr=errors, preexec_fn=lambda: os.sched_setaffinity(0, {core}),
        ) as process:
            try:
                yield Program(process, log)
            finally:
                process.terminate()
                process.wait()


def require_disk(path: Path) -> None:
    kind = subprocess.check_output(["stat", "--file-system", "--format=%T", path], text=True)
    if kind.strip() in ("tmpfs", "ramfs"):
        raise Failure(f"{path} is in memory, so saves would cost nothing; put it on a disk")


@contextmanager
def directory_on_disk(plan: Plan) -> Iterator[Path]:
    """Beside the programs, since /tmp is often in memory, where a sync costs nothing."""
    require_disk(plan.build)
    with tempfile.TemporaryDirectory(prefix="bench-", dir=plan.build) as directory:
        yield Path(directory)


@contextmanager
def serving(plan: Plan, state: Path, settings: tuple[str, ...] = (),
            preload: Path | None = None, address: str = "127.0.0.1:0") -> Iterator[Program]:
    settings = (f"server.max_players={max(plan.bots, 1024)}", "http.listen=127.0.0.1:0", *settings)
    options = ["--listen", address, "--seed", "1", "--state-dir", str(state),
               *(f"--set={each}" for each in settings)]
    with running(plan.build / "nestd", options, plan.server_core, preload) as server:
        address_of(server)
        yield server


def address_of(server: Program) -> str:
    return server.wait_for(r"listening on ([\d.]+:\d+)\D")[1]


def nestctl(plan: Plan, server: Program, *arguments: str) -> str:
    done = subprocess.run([plan.build / "nestctl", "--socket", server.log.parent / "control.sock",
                           *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        raise Failure(done.stderr.strip())
    return done.stdout


def web_port_of(server: Program) -> int:
    return int(server.wait_for(r"game at \S+:(\d+)/")[1])


def starting_swarm(plan: Plan, server: Program, *options: str) -> AbstractContextManager[Program]:
    """The bots use ENet, unless the options say where to connect."""
    connect = [] if "--connect" in options else ["--connect", address_of(server)]
    arguments = [*connect, "--bots", str(plan.bots), "--json", *options]
    return running(plan.build / "nestsim", arguments, plan.bot_core)


@contextmanager
def swarming(plan: Plan, server: Program, *options: str) -> Iterator[Program]:
    """Begins once all the bots have joined, which is when nestsim starts its own clock."""
    with starting_swarm(plan, server, *options) as swarm:
        swarm.wait_for("bots joined")
        yield swarm


def report_of(swarm: Program) -> dict[str, Any]:
    output = swarm.process.communicate()[0]
    report: dict[str, Any] = json.loads(output) if swarm.process.returncode == 0 else {}
    if not report or report["disconnects"]:
        raise Failure(f"the bots did not play cleanly:\n{swarm.log.read_text()}")
    return report
