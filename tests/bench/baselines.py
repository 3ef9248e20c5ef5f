"""One run of what nestd is held against: ENet with no game in it, and Colyseus."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from figures import LEAST_SHARE, TICK_RATE, Figures
from programs import Failure, Plan, running

COLYSEUS_SOURCE = Path(__file__).with_name("colyseus")
COLYSEUS_TOOLS = ("node", "npm", "ss", "taskset")


def figures_from(path: Path, arguments: list[object], core: int,
                 variables: dict[str, str] | None = None) -> Figures:
    with running(path, [*map(str, arguments)], core, variables=variables) as program:
        output = program.process.communicate()[0]
        if program.process.returncode != 0:
            raise Failure(f"{path.name} failed:\n{program.log.read_text()}")
    printed = json.loads(output)
    bot_hz = printed.pop("bot_hz")
    is_late = bot_hz < LEAST_SHARE * TICK_RATE
    return Figures(**printed, bots_lateness=f"{bot_hz:.2f} inputs a second" if is_late else "")


def measure_floor(plan: Plan) -> Figures:
    return figures_from(plan.build / "enet-floor",
                        [plan.bots, plan.seconds, plan.server_core, plan.bot_core],
                        plan.server_core)


def install_colyseus() -> Path | None:
    """Returns a copy outside the tree that has its packages, or says why there is none."""
    missing = [tool for tool in COLYSEUS_TOOLS if not shutil.which(tool)]
    if missing:
        print(f"bench: Colyseus is skipped, for want of {', '.join(missing)}", file=sys.stderr)
        return None
    copy = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nestd/colyseus")
    shutil.copytree(COLYSEUS_SOURCE, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
    wanted, installed = (copy / "package.json").read_text(), copy / "node_modules/.installed"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"bench: installing Colyseus in {copy}", file=sys.stderr)
        npm = subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts"],
                             cwd=copy, capture_output=True, text=True)
        if npm.returncode != 0:
            print(f"bench: Colyseus is skipped, since npm failed:\n{npm.stderr}", file=sys.stderr)
            return None
        installed.write_text(wanted)
    return copy


def measure_colyseus(plan: Plan, copy: Path) -> Figures:
    return figures_from(Path("node"),
                        [copy / "bots.mjs", plan.bots, plan.seconds, plan.server_core],
                        plan.bot_core, {"PATH": os.environ["PATH"], "NODE_ENV": "production"})
