"""What a studio's backend costs a loaded server: its grants, and the feed that it reads."""

import json
import os
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from typing import Any

from play import read_totals
from profiles import seed_over_all_biomes
from programs import (Failure, Plan, Program, directory_on_disk, nestctl, report_of, serving,
                      swarming, thread_cpu_seconds)

SUMMARY = "200 grants a second over HTTP, and what the feed adds"
GRANTS_PER_SECOND, SENDERS = 200, 64
TURN_SECONDS, SETTLE_SECONDS = 2, 0.5
SPARE_SECONDS = 5  # the bots play on, so that the last turn is like the rest


@dataclass(frozen=True)
class Turn:
    core_share: float
    side_share: float  # of all but the tick: the store, HTTP and the log
    skipped_ticks: float
    events: int
    answer_ms: list[float]


class Backend:
    def __init__(self, plan: Plan, server: Program, stack: ExitStack):
        self.plan, self.server = plan, server
        self.senders = stack.enter_context(ThreadPoolExecutor(SENDERS))
        self.reader = stack.enter_context(ThreadPoolExecutor(1))
        self.address = server.wait_for(r"live map at http://(\S+)/")[1]
        self.key = nestctl(plan, server, "key", "create", "bench", "grant", "feed").strip()
        self.local, self.numbers, self.cursor = threading.local(), count(), "0_0"

    def ask(self, path: str, body: object = None, key: str = "") -> Any:
        """Each thread keeps its connection."""
        if not hasattr(self.local, "connection"):
            self.local.connection = HTTPConnection(self.address, timeout=10)
        headers = {"Authorization": f"Bearer {self.key}"}
        headers |= {"Idempotency-Key": key, "Content-Type": "application/json"} if body else {}
        self.local.connection.request("POST" if body else "GET", path,
                                      json.dumps(body) if body else None, headers)
        response = self.local.connection.getresponse()
        if response.status != 200:
            raise Failure(f"{path} answered {response.status}: {response.read().decode()}")
        return json.load(response)

    def grant(self, due: float) -> float:
        """Every other one is for somebody who is not playing. Returns how long it took, in ms."""
        number = next(self.numbers)
        whom = number // 2 % self.plan.bots + 1
        self.ask("/v1/grants", {"player": f"id:{whom}" if number % 2 else f"account:{whom}",
                                "coins": 1, "reason": "Thank you"}, f"order-{number}")
        return 1000 * (time.monotonic() - due)

    def read_feed(self) -> int:
        page = self.ask(f"/v1/feed?limit=1000&cursor={self.cursor}")
        self.cursor = page["cursor"]
        return len(page["events"]) + (self.read_feed() if page["more"] else 0)

    def read_totals(self) -> dict[str, float]:
        pid = self.server.process.pid
        return read_totals(self.server) | {
            "loop_seconds": thread_cpu_seconds(Path(f"/proc/{pid}/task/{pid}"))}

    def take_turn(self, has_grants: bool, has_feed: bool) -> Turn:
        """With the feed on, it is read once a second."""
        nestctl(self.plan, self.server, "set", f"feed.enabled={str(has_feed).lower()}")
        time.sleep(SETTLE_SECONDS)
        first, sent, reads = self.read_totals(), [], []
        for number in range(1, GRANTS_PER_SECOND * TURN_SECONDS + 1):
            due = first["seconds"] + number / GRANTS_PER_SECOND
            time.sleep(max(0, due - time.monotonic()))
            if has_grants:
                sent.append(self.senders.submit(self.grant, due))
            if has_feed and number % GRANTS_PER_SECOND == 0:
                reads.append(self.reader.submit(self.read_feed))
        events, answer_ms = sum(it.result() for it in reads), [it.result() for it in sent]
        grown = {name: total - first[name] for name, total in self.read_totals().items()}
        side_seconds = (grown["cpu_seconds"] - grown["loop_seconds"]
                        + grown["http_cpu_seconds_total"])
        return Turn(grown["cpu_seconds"] / grown["seconds"], side_seconds / grown["seconds"],
                    grown["ticks_skipped_total"], events, answer_ms)


def print_rows(label: str, pairs: list[dict[bool, Turn]]) -> None:
    for has_feed in (False, True):
        turns = [pair[has_feed] for pair in pairs]
        print(f"{label + ', feed ' + ('on' if has_feed else 'off'):24}"
              f"{100 * statistics.median(it.core_share for it in turns):8.1f}"
              f"{100 * statistics.median(it.side_share for it in turns):8.2f}"
              f"{sum(it.skipped_ticks for it in turns):9.0f}"
              f"{statistics.mean(it.events for it in turns) / TURN_SECONDS:10.0f}")
    # The tick does next to nothing for the feed, and brings most of the noise.
    in_all = [pair[True].core_share / pair[False].core_share - 1 for pair in pairs]
    aside = [(pair[True].side_share - pair[False].side_share) / pair[False].core_share
             for pair in pairs]
    for how, added in (("in all", in_all), ("aside from the tick", aside)):
        print(f"  {how}, the feed adds {100 * statistics.mean(added):.1f}% of the server's CPU"
              f" (standard error {100 * statistics.stdev(added) / len(added) ** 0.5:.1f})")


def run(plan: Plan) -> None:
    """Turns with the feed off and on, in pairs whose order alternates, so that a drift cancels."""
    rounds = max(2, plan.seconds // TURN_SECONDS)
    seconds = round(rounds * 4 * (TURN_SECONDS + SETTLE_SECONDS + 0.4)) + SPARE_SECONDS
    pairs: dict[bool, list[dict[bool, Turn]]] = {False: [], True: []}
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        directory = stack.enter_context(directory_on_disk(plan))
        seed_over_all_biomes(plan, directory)
        server = stack.enter_context(serving(plan, directory / "state"))
        swarm = stack.enter_context(swarming(
            plan, server, "--seconds", str(seconds), "--warm-up", str(plan.warm_up_seconds),
            "--plain", "--identity-dir", str(directory / "identities")))
        os.sched_setaffinity(0, {plan.bot_core})
        backend = Backend(plan, server, stack)
        time.sleep(plan.warm_up_seconds)
        for number in range(rounds):
            for has_grants in pairs:
                pairs[has_grants].append({on: backend.take_turn(has_grants, on)
                                          for on in (number % 2 == 1, number % 2 == 0)})
        if swarm.process.poll() is not None:
            raise Failure("the bots left before the last turn")
        report_of(swarm)

    answers = [ms for pair in pairs[True] for turn in pair.values() for ms in turn.answer_ms]
    print(f"\nbackend: {SUMMARY}; {plan.bots} players, {rounds} turns of each kind")
    print(f"{'share of a core (%)':24}{'in all':>8}{'aside':>8}{'skipped':>9}{'events/s':>10}")
    print_rows("play", pairs[False])
    print_rows("with grants", pairs[True])
    print(f"{len(answers)} grants, answered in {statistics.median(answers):.0f} ms at the median"
          f" and {statistics.quantiles(answers, n=100)[-1]:.0f} ms at the 99th percentile")
