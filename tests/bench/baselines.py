"""One run of what nestd is held against: ENet with no game in it, and Colyseus."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from figures import LEAST_SHARE, TICK_RATE, Figures
from programs import Failure, Plan, running

COLYSEUS_SOURCE = Path(__file__).with_name("colyseus")
NODE_VERSION = 22  # the oldest that Colyseus takes, and newer than Debian's


class Colyseus(NamedTuple):
    copy: Path
    path: str  # on which its Node comes first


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


def find_node(cache: Path) -> Path | None:
    """The directory of a Node that is new enough: the system's, or else conda-forge's."""
    node, own = shutil.which("node"), cache / f"node-{NODE_VERSION}"
    if node and int(subprocess.check_output([node, "-v"])[1:].split(b".")[0]) >= NODE_VERSION:
        return Path(node).parent
    if not (own / "bin/node").exists() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-qy", "-p", own, "-c", "conda-forge",
                        f"nodejs={NODE_VERSION}"], stdout=sys.stderr)
    return own / "bin" if (own / "bin/node").exists() else None


def install_colyseus() -> Colyseus | None:
    """Makes a copy outside the tree that has its packages, or says why there is none."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nestd")
    node = find_node(cache)
    if not node:
        print(f"bench: Colyseus is skipped, for want of Node {NODE_VERSION} or micromamba",
              file=sys.stderr)
        return None
    copy, path = cache / "colyseus", f"{node}:{os.environ['PATH']}"
    shutil.copytree(COLYSEUS_SOURCE, copy, dirs_exist_ok=True, copy_function=shutil.copyfile)
    wanted, installed = (copy / "package.json").read_text(), copy / "node_modules/.installed"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"bench: installing Colyseus in {copy}", file=sys.stderr)
        shutil.rmtree(copy / "node_modules", ignore_errors=True)
        npm = subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--ignore-scripts",
                              "--no-package-lock"], cwd=copy, env=os.environ | {"PATH": path},
                             capture_output=True, text=True)
        if npm.returncode != 0:
            print(f"bench: Colyseus is skipped, since npm failed:\n{npm.stderr}", file=sys.stderr)
            return None
        installed.write_text(wanted)
    return Colyseus(copy, path)


def measure_colyseus(plan: Plan, colyseus: Colyseus) -> Figures:
    return figures_from(Path("node"),
                        [colyseus.copy / "bots.mjs", plan.bots, plan.seconds, plan.server_core],
                        plan.bot_core, {"PATH": colyseus.path, "NODE_ENV": "production"})
