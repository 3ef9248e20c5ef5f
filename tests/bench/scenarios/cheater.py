"""What cheating gains. cheater_gain.c plays the games and prints the table."""

import os
import subprocess

from programs import Failure, Plan

SUMMARY = "eggs a minute of a cheater and of an honest looter, on a simulated network"


def run(plan: Plan) -> None:
    print(f"\ncheater: {SUMMARY}", flush=True)
    environment = dict(os.environ) | {"CK_FORK": "no", "CK_VERBOSITY": "silent"}
    if subprocess.run([plan.build / "cheater-gain"], env=environment, check=False).returncode != 0:
        raise Failure("the cheater delivered more than the looter, or the games did not finish")
