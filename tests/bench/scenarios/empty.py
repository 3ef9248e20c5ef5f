"""What a server costs with nobody on it, and how soon it is ready."""

import os
import socket
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from programs import (START_SECONDS, Failure, Plan, Program, directory_on_disk, report_of, running,
                      serving, swarming)

SUMMARY = "how soon an empty server is ready, and what it then costs"
STARTS = 5
READY_WITHIN_SECONDS = 0.2
CORE_SHARE_MAX = 0.005
WATCHDOG_SECONDS = 10  # as in the unit
VISITORS = 16


@contextmanager
def supervised(plan: Plan, state: Path) -> Iterator[tuple[Program, float]]:
    """Plays systemd's part. Gives the server, and the seconds from its launch to READY=1."""
    options = ["--listen", "127.0.0.1:0", "--state-dir", str(state),
               "--set=http.listen=127.0.0.1:0"]
    with (tempfile.TemporaryDirectory() as directory,
          socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener,
          ThreadPoolExecutor(1) as reader):
        listener.bind(f"{directory}/notify")
        listener.settimeout(START_SECONDS)
        variables = {"PATH": os.environ["PATH"], "NOTIFY_SOCKET": listener.getsockname(),
                     "WATCHDOG_USEC": str(WATCHDOG_SECONDS * 1_000_000)}
        began = time.monotonic()
        with running(plan.build / "nestd", options, plan.server_core,
                     variables=variables) as server:
            if b"READY=1" not in listener.recv(4096):
                raise Failure(f"nestd did not report that it was ready:\n{server.log.read_text()}")
            ready_seconds = time.monotonic() - began
            # A few unread reports would fill the socket, and the server would wait.
            reader.submit(read_until_stopping, listener)
            yield server, ready_seconds


def read_until_stopping(listener: socket.socket) -> None:
    while b"STOPPING=1" not in listener.recv(4096):
        pass


def time_start(plan: Plan, state: Path) -> float:
    with supervised(plan, state) as (_, ready_seconds):
        return ready_seconds


def core_shares(plan: Plan, directory: Path) -> dict[str, float]:
    """Each server has had players, so that whatever they leave running is counted."""
    with ExitStack() as stack:
        servers = {"by itself": stack.enter_context(serving(plan, directory / "alone")),
                   "under a watchdog": stack.enter_context(supervised(plan, directory / "fed"))[0]}
        for server in servers.values():
            with swarming(replace(plan, bots=VISITORS), server, "--seconds", "0.5") as swarm:
                report_of(swarm)
        time.sleep(plan.warm_up_seconds)
        before = {label: server.cpu_seconds() for label, server in servers.items()}
        time.sleep(plan.seconds)
        after = {label: server.cpu_seconds() for label, server in servers.items()}
    return {label: (after[label] - before[label]) / plan.seconds for label in after}


def run(plan: Plan) -> None:
    with directory_on_disk(plan) as directory:
        states = [directory / str(number) for number in range(STARTS)]
        starts = {label: [time_start(plan, state) for state in states]
                  for label in ("first start", "later start")}
        shares = core_shares(plan, directory)

    print(f"\nempty: {SUMMARY}; {STARTS} starts of each kind, then {plan.seconds} s at rest")
    for label, seconds in starts.items():
        print(f"{label:18}{statistics.median(seconds):.3f} s median, "
              f"{max(seconds):.3f} s at the longest")
    for label, share in shares.items():
        print(f"{label:18}{share:.4%} of a core")
    if any(statistics.median(seconds) > READY_WITHIN_SECONDS for seconds in starts.values()):
        raise Failure(f"it was not ready within {READY_WITHIN_SECONDS} s")
    if max(shares.values()) >= CORE_SHARE_MAX:
        raise Failure(f"it did not stay under {CORE_SHARE_MAX:.1%} of a core")
