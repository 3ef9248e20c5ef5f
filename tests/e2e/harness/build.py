"""The programs under test, and the protobuf module generated for this run."""

import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .crowd import CROWD, PATIENCE_SECONDS

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("NESTD_BUILD", ROOT / "build")).resolve()
NESTD = BUILD / "nestd"
NESTCTL = BUILD / "nestctl"
NESTSIM = BUILD / "nestsim"

_generated = tempfile.TemporaryDirectory(prefix="nestd-e2e-")
subprocess.run(["protoc", f"-I{ROOT / 'proto'}", f"--python_out={_generated.name}", "nest.proto"],
               check=True)
sys.path.insert(0, _generated.name)
pb: Any = importlib.import_module("nest_pb2")

# If the tests themselves run as a service, a daemon must not use that service's socket or files.
_SUPERVISOR_VARIABLES = ("NOTIFY_SOCKET", "RUNTIME_DIRECTORY", "STATE_DIRECTORY", "JOURNAL_STREAM",
                         "WATCHDOG_PID", "WATCHDOG_USEC", "AGONES_SDK_HTTP_PORT")
# Nor may libpq, here or in a daemon, take a server or a password from the developer's environment.
for _name in [name for name in os.environ if name.startswith("PG")]:
    del os.environ[_name]
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if name not in _SUPERVISOR_VARIABLES}
ENVIRONMENT |= {"PYTHONPATH": _generated.name, "XDG_STATE_HOME": _generated.name}


def assert_no_sanitizer_report(stderr: str) -> None:
    assert "Sanitizer" not in stderr and "runtime error:" not in stderr, stderr


def assert_fails(result: subprocess.CompletedProcess[str], saying: str, status: int = 1) -> None:
    assert (result.returncode, result.stdout) == (status, "")
    assert saying in result.stderr


def run(*command: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs a program to its end while the clients play on. Takes subprocess.run's options."""
    # Not pipes, which a process that it leaves behind would hold open.
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        result = CROWD.during(subprocess.run, command, stdout=out, stderr=errors, check=False,
                              timeout=PATIENCE_SECONDS, **{"env": ENVIRONMENT, **options})
        out.seek(0)
        errors.seek(0)
        result.stdout, result.stderr = out.read(), errors.read()
    assert_no_sanitizer_report(result.stderr)
    return result
