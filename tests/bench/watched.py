"""What one open live map and a scrape each second cost a loaded server."""

import json
import os
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from typing import Any

from profiles import seed_over_all_biomes
from programs import Failure, Plan, Program, directory_on_disk, report_of, serving, swarming

SUMMARY = "one open live map, and a scrape of /metrics each second"
PER_SECOND = {"api/room": 8, "api/brain": 4, "api/overview": 1, "metrics": 1}  # as map.js polls
SETTLE_SECONDS = 0.0005  # for the server to get back to sleep after an answer


class Watcher:
    """Asks what the page asks, with a creature open, and notes what each answer cost the server."""

    def __init__(self, server: Program, connection: HTTPConnection):
        self.server, self.connection = server, connection
        self.costs: dict[str, list[float]] = defaultdict(list)
        self.sizes: dict[str, int] = {}
        self.since = 0
        rooms = json.loads(self.get("api/overview"))["rooms"]
        self.room = max(rooms, key=lambda room: int(room["players"]))["name"]
        self.creature = self.look()["creatures"][0]["creature"]

    def get(self, path: str, query: str = "") -> bytes:
        began = self.server.cpu_seconds()
        self.connection.request("GET", f"/{path}?{query}")
        response = self.connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise Failure(f"/{path} answered {response.status}")
        time.sleep(SETTLE_SECONDS)
        self.costs[path].append(self.server.cpu_seconds() - began)
        self.sizes[path] = len(body)
        return body

    def look(self) -> Any:
        room = json.loads(self.get("api/room", f"room={self.room}&since={self.since}"))
        self.since = room["story_next"]
        return room

    def watch_for_a_second(self) -> None:
        began = time.monotonic()
        # Each request falls anywhere in its turn, so that none keeps in step with the tick.
        for due, path in sorted(((turn + random.random()) / count, path)
                                for path, count in PER_SECOND.items() for turn in range(count)):
            time.sleep(max(0, began + due - time.monotonic()))
            if path == "api/room":
                self.look()
            else:
                self.get(path, f"room={self.room}&creature={self.creature}" * (path == "api/brain"))
        time.sleep(max(0, began + 1 - time.monotonic()))


def core_share(server: Program, during: Callable[[], None]) -> float:
    began, began_cpu = time.monotonic(), server.cpu_seconds()
    during()
    return (server.cpu_seconds() - began_cpu) / (time.monotonic() - began)


def print_table(watcher: Watcher, alone: float, watched: float) -> None:
    """A request that met a tick was charged for the tick too; the median leaves those out."""
    print(f"{'':16}{'per s':>7}{'bytes':>8}{'CPU each (us)':>15}{'share of a core (%)':>21}")
    total = 0.0
    for path, count in PER_SECOND.items():
        cost = statistics.median(watcher.costs[path])
        total += count * cost
        print(f"{'/' + path:16}{count:7}{watcher.sizes[path]:8}{1e6 * cost:15.0f}"
              f"{100 * count * cost:21.2f}")
    print(f"{'all requests':46}{100 * total:21.2f}")
    print(f"{'the whole server, unwatched':46}{100 * alone:21.2f}")
    print(f"{'the whole server, watched':46}{100 * watched:21.2f}", flush=True)


def run(plan: Plan) -> None:
    with ExitStack() as stack:
        stack.callback(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        directory = stack.enter_context(directory_on_disk(plan))
        seed_over_all_biomes(plan, directory)
        server = stack.enter_context(serving(plan, directory / "state"))
        swarm = stack.enter_context(swarming(
            plan, server, "--seconds", str(2 * plan.seconds + 1), "--warm-up",
            str(plan.warm_up_seconds), "--plain", "--identity-dir", str(directory / "identities")))
        os.sched_setaffinity(0, {plan.bot_core})
        time.sleep(plan.warm_up_seconds)
        address = server.wait_for(r"live map at http://(\S+)/")[1]
        watcher = Watcher(server, stack.enter_context(closing(HTTPConnection(address, timeout=10))))
        alone, watched = zip(*((core_share(server, lambda: time.sleep(1)),
                                core_share(server, watcher.watch_for_a_second))
                               for _ in range(plan.seconds)))
        report_of(swarm)
    print(f"\nwatched: {SUMMARY}; {plan.bots} players for {plan.seconds} s")
    print_table(watcher, statistics.mean(alone), statistics.mean(watched))
