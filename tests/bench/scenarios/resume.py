"""What a join and a resume cost on the wire."""

import subprocess
import time
from dataclasses import replace

from profiles import seed_over_all_biomes
from programs import Failure, Plan, address_of, directory_on_disk, serving, swarming
from rounds import spread_of
from tables import print_targets, target

SUMMARY = "bytes down to join a full room, and to resume on a known map"
OTHERS, ROOM = 15, "den"


def measure(plan: Plan) -> list[list[str]]:
    """Rows for print_targets."""
    plan = replace(plan, bots=OTHERS)
    with directory_on_disk(plan) as directory:
        seed_over_all_biomes(plan, directory)
        with (serving(plan, directory / "state") as server,
              swarming(plan, server, "--room", ROOM, "--seconds", "600",
                       "--identity-dir", str(directory / "identities"))):
            time.sleep(plan.warm_up_seconds)
            result = subprocess.run([plan.build / "resume-cost", address_of(server), ROOM],
                                    capture_output=True, text=True)
    if result.returncode != 0:
        raise Failure(result.stderr)
    join_bytes, resume_bytes = map(int, result.stdout.split())
    return [["Bytes to join", f"{join_bytes:,}", "", ""],
            target("Bytes to resume on a known map", spread_of([(resume_bytes, True)]), 0,
                   "at most", 3000)]


def run(plan: Plan) -> None:
    print_targets(measure(plan))
