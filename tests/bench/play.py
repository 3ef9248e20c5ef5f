"""One run of nestd under a swarm of bots."""

import re
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from pathlib import Path
from statistics import fmean

import tls
from figures import Figures
from profiles import seed_over_all_biomes
from programs import (POOR_LINK, Failure, Plan, Program, directory_on_disk, report_of, serving,
                      starting_swarm, web_port_of)

SPARE_SECONDS = 0.5  # the bots play on, so that none leaves while the server is measured
BOTS_ON_ONE_CORE = 2000


@dataclass(frozen=True)
class Scenario:
    summary: str
    settings: tuple[str, ...] = ()  # each is given to nestd --set
    bot_options: tuple[str, ...] = ()
    sealed: bool = False
    scheme: str = ""  # ws or wss, in place of ENet
    slow_disk: bool = False
    seed: Callable[[Plan, Path], None] = seed_over_all_biomes


SCENARIOS = {
    "play": Scenario("the default mix of bots, spread over all biomes"),
    "sealed": Scenario("the same on sealed connections", sealed=True),
    "ws": Scenario("sealed, over WebSocket", sealed=True, scheme="ws"),
    "wss": Scenario("the same with nestd serving TLS", sealed=True, scheme="wss"),
    "no-creatures": Scenario("play without creatures", settings=("creatures.enabled=false",)),
    "idle": Scenario("bots that stand still", bot_options=("--mix", "idle=1")),
    "lossy": Scenario("150 ms, 20 ms of jitter, 5% loss", bot_options=POOR_LINK),
    "slow-disk": Scenario("every sync takes 1 s", slow_disk=True),
}


def read_metrics(server: Program) -> str:
    address = server.wait_for(r"live map at http://(\S+)/")[1]
    with closing(HTTPConnection(address, timeout=10)) as connection:
        connection.request("GET", "/metrics")
        response = connection.getresponse()
        if response.status != 200:
            raise Failure(f"/metrics answered {response.status}")
        return response.read().decode()


def read_totals(server: Program) -> dict[str, float]:
    """The daemon's metrics that have no labels, and what is known of it from outside."""
    page = read_metrics(server)
    return {"seconds": time.monotonic(), "cpu_seconds": server.cpu_seconds(),
            "store_cpu_seconds": server.store_cpu_seconds(),
            "syncs_delayed": server.log.read_text().count("slow-sync: delayed"),
            **{name: float(value) for name, value in re.findall(r"(?m)^nestd_(\w+) (\S+)$", page)}}


def growth_over(server: Program, seconds: int) -> dict[str, float]:
    first = read_totals(server)
    time.sleep(seconds)
    return {name: total - first[name] for name, total in read_totals(server).items()}


def share_of_inputs_applied(grown: dict[str, float]) -> float:
    """The players' ticks alone would hide the inputs shed after a skipped tick, and the inputs'
    sequence numbers alone would hide a bot of which nothing is heard."""
    sent = grown["input_packets_total"] + grown["input_packets_lost_total"]
    return grown["inputs_applied_total"] / max(sent, grown["player_ticks_total"])


def share_out(plan: Plan, directory: Path) -> list[tuple[Plan, Path]]:
    """The bots and their identities, for one nestsim or for two."""
    first, second, half = directory / "identities", directory / "others", plan.bots // 2
    if plan.bots <= BOTS_ON_ONE_CORE or not plan.spare_cores:
        return [(plan, first)]
    second.mkdir()
    for number in range(1, half + 1):
        (first / f"bot-{plan.bots - half + number}").rename(second / f"bot-{number}")
    return [(replace(plan, bots=plan.bots - half), first),
            (replace(plan, bots=half, bot_core=plan.spare_cores[-1]), second)]


def measure(plan: Plan, scenario: Scenario) -> Figures:
    preload = plan.build / "slow-sync.so" if scenario.slow_disk else None
    options = ["--seconds", str(plan.seconds + SPARE_SECONDS), "--warm-up",
               str(plan.warm_up_seconds), *scenario.bot_options,
               *([] if scenario.sealed else ["--plain"])]
    with ExitStack() as stack:
        directory = stack.enter_context(directory_on_disk(plan))
        scenario.seed(plan, directory)
        settings = scenario.settings + (("web.listen=127.0.0.1:0",) if scenario.scheme else ())
        settings += tls.make_certificate(directory) if scenario.scheme == "wss" else ()
        server = stack.enter_context(serving(plan, directory / "state", settings, preload))
        if scenario.scheme:
            port = web_port_of(server)
            if scenario.scheme == "wss":
                port = stack.enter_context(tls.adding_tls(plan, port, directory))
            options += ["--connect", f"ws://127.0.0.1:{port}"]
        swarms = [stack.enter_context(starting_swarm(part, server, *options, "--seed", str(number),
                                                     "--identity-dir", str(identities)))
                  for number, (part, identities) in enumerate(share_out(plan, directory), 1)]
        for swarm in swarms:
            swarm.wait_for("bots joined")
        time.sleep(plan.warm_up_seconds)
        grown = growth_over(server, plan.seconds)
        resident_mb = server.peak_resident_mb()
        reports = [report_of(swarm) for swarm in swarms]
        server.stop()

    def mean(key: str) -> float:
        return fmean(each.get(key, 0) for each in reports)

    report = max(reports, key=lambda each: float(each["sim_late_percent"]))
    confirm_ms = report["confirm_ms"] if report["confirm_ms"]["count"] else {}
    if preload and (grown["syncs_delayed"] == 0 or confirm_ms.get("p50", 1000) < 1000):
        raise Failure(f"saves did not wait for a slow sync: {preload} did not take effect, or the "
                      "run was too short for any save")
    if grown["player_ticks_total"] == 0:
        raise Failure("nobody played while the server was measured")
    skipped = grown["ticks_skipped_total"]
    lateness = f"{report['sim_cpu_percent']}% of a core, {report['sim_late_percent']}% late"
    return Figures(
        cpu_us=1e6 * grown["cpu_seconds"] / grown["player_ticks_total"],
        core_share=grown["cpu_seconds"] / grown["seconds"],
        hz=mean("snapshot_hz"),
        skipped_hz=mean("skipped_hz"),
        inputs_share=share_of_inputs_applied(grown),
        down_bytes_s=mean("down_bytes_per_bot_s"),
        up_bytes_s=mean("up_bytes_per_bot_s"),
        skipped_share=skipped / (skipped + grown["tick_duration_seconds_count"]),
        store_percent=100 * grown["store_cpu_seconds"] / grown["cpu_seconds"],
        resident_mb=resident_mb,
        confirm_p50_ms=confirm_ms.get("p50"),
        confirm_p99_ms=confirm_ms.get("p99"),
        syncs_delayed=int(grown["syncs_delayed"]) if preload else None,
        bots_lateness=lateness if report["sim_overloaded"] else "",
        is_lossy="--loss" in scenario.bot_options)
