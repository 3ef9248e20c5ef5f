"""Newcomers in a crowd, and room-hopping. crowds.c plays the games and prints the tables."""

import os
import subprocess

from programs import Failure, Plan

SUMMARY = "the wait for a first egg in a full room, and the rare eggs of a room-hopper"


def run(plan: Plan) -> None:
    print(f"\ncrowds: {SUMMARY}", flush=True)
    environment = dict(os.environ) | {"CK_FORK": "no", "CK_VERBOSITY": "silent"}
    if subprocess.run([plan.build / "crowds"], env=environment, check=False).returncode != 0:
        raise Failure("a target was missed, or the games did not finish")
