"""How long a restart stops play, as the bots see it."""

import time
from contextlib import ExitStack

from profiles import seed_over_all_biomes
from programs import Failure, Plan, address_of, directory_on_disk, report_of, serving, swarming

SUMMARY = "how long a restart stops play, and whether everybody resumes"
RESTARTS = 3
SECONDS_BETWEEN = 5


def run(plan: Plan) -> None:
    with directory_on_disk(plan) as directory, ExitStack() as stack:
        seed_over_all_biomes(plan, directory)
        state, identities = directory / "state", directory / "identities"
        server = stack.enter_context(serving(plan, state))
        address = address_of(server)
        seconds = plan.warm_up_seconds + RESTARTS * SECONDS_BETWEEN + 2
        swarm = stack.enter_context(swarming(plan, server, "--seconds", str(seconds),
                                             "--identity-dir", str(identities)))
        time.sleep(plan.warm_up_seconds)
        for _ in range(RESTARTS):
            next_at = time.monotonic() + SECONDS_BETWEEN
            server.stop()
            server = stack.enter_context(serving(plan, state, address=address))
            time.sleep(max(0, next_at - time.monotonic()))
        report = report_of(swarm)

    pause_ms = report["pause_ms"]
    print(f"\nrestart: {SUMMARY}; {plan.bots} players, {RESTARTS} restarts")
    print(f"pause       {pause_ms['p50']} ms median, {pause_ms['max']} ms at the longest")
    print(f"resumed     {report['resumes']} of {RESTARTS * plan.bots}")
    print(f"eggs kept   {report['carriers_resumed']} of {report['carriers_cut_off']}")
    print(f"violations  {report['violations']}")
    if (report["resumes"] != RESTARTS * plan.bots
            or report["carriers_resumed"] != report["carriers_cut_off"]):
        raise Failure("not everybody went on where they had stopped")
