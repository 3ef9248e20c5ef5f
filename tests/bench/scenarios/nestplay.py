"""How long nestplay takes to draw a full room."""

import json
import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from programs import Failure, Plan, address_of, directory_on_disk, running, serving, swarming

sys.path.append(str(Path(__file__).parents[2] / "e2e"))
from harness.screen import virtual_screen  # noqa: E402

SUMMARY = "the time to draw a frame of a full room, under Xvfb"
BOTS = 15
TARGET_MS = 8


def run(plan: Plan) -> None:
    plan = replace(plan, bots=BOTS)
    with ExitStack() as stack:
        directory = stack.enter_context(directory_on_disk(plan))
        screen = stack.enter_context(virtual_screen())
        server = stack.enter_context(serving(plan, directory / "state"))
        # Idle bots stay by the spawn points, where the window's player is, and so all in view.
        stack.enter_context(swarming(plan, server, "--seconds", "0", "--mix", "idle=1"))
        window = stack.enter_context(running(
            plan.build / "nestplay",
            ["--connect", address_of(server), "--frame-stats", str(plan.seconds)], plan.server_core,
            variables=screen.environment(dict(os.environ)) | {"XDG_STATE_HOME": str(directory)}))
        output = window.process.communicate()[0]
        if window.process.returncode != 0:
            raise Failure(window.log.read_text())
    stats = json.loads(output)
    if stats["figures"] <= BOTS:
        raise Failure(f"nestplay drew {stats['figures']} figures, so the room was not full")

    print(f"\nnestplay: {SUMMARY}; {stats['figures']} figures, {stats['frames']} frames")
    print(f"{'':30}{'p50':>9}{'p99':>9}{'target':>9}")
    print(f"{'drawing a frame (ms)':30}{stats['draw_ms']['p50']:9.2f}"
          f"{stats['draw_ms']['p99']:9.2f}{TARGET_MS:9.2f}")
