"""A crowd logs in at one moment, while others play."""

import re
import time
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection

from profiles import seed_over_all_biomes
from programs import Failure, Plan, Program, directory_on_disk, report_of, serving, swarming

CROWD = 1000
WITHIN_SECONDS = 5
SUMMARY = f"{CROWD:,} sealed logins at once, and what those already playing notice"


def ticks_skipped(server: Program) -> int:
    with closing(HTTPConnection(server.wait_for(r"live map at http://([^/]+)/")[1])) as http:
        http.request("GET", "/metrics")
        page = http.getresponse().read().decode()
    return int(re.findall(r"^nestd_ticks_skipped_total (\d+)$", page, re.MULTILINE)[0])


def run(plan: Plan) -> None:
    with directory_on_disk(plan) as directory:
        seed_over_all_biomes(plan, directory)
        with (serving(plan, directory / "state", (f"server.max_players={plan.bots + CROWD}",))
              as server,
              swarming(plan, server, "--seconds", "0", "--identity-dir",
                       str(directory / "identities")) as residents):
            time.sleep(plan.warm_up_seconds)
            skipped_before = ticks_skipped(server)
            # New guests are the dearest logins: each waits for a commit.
            with swarming(replace(plan, bots=CROWD), server, "--seconds", "1",
                          "--join-rate", "1000000") as crowd:
                seconds = float(crowd.wait_for(r"bots joined in ([\d.]+) s")[1])
                skipped = ticks_skipped(server) - skipped_before
                residents.process.terminate()
                stayed, came = report_of(residents), report_of(crowd)

    login_ms = came["login_ms"]
    print(f"\nrush: {SUMMARY}; {plan.bots} were playing")
    print(f"all playing       {came['joined']} after {seconds:.1f} s")
    print(f"wait              {login_ms['p50']} ms median, {login_ms['max']} ms at the longest")
    print(f"snapshots missed  {stayed['snapshots_missed']}, at {stayed['snapshot_hz']} a second")
    print(f"ticks skipped     {skipped}")
    if seconds > WITHIN_SECONDS:
        raise Failure(f"the crowd was not all playing within {WITHIN_SECONDS} s")
    if stayed["snapshots_missed"] or skipped:
        raise Failure("those who were playing lost snapshots")
