"""A real nestd on a port of the kernel's choosing, with a directory to itself."""

import re
import signal
import subprocess
from pathlib import Path
from typing import Any

from .build import ENVIRONMENT, NESTD, ROOT, assert_no_sanitizer_report
from .client import Client, Crowd

TINY_WORLD = ROOT / "tests/e2e/tiny_world.conf"
SMALL_NEST, BIG_NEST = 0, 2  # in the tiny world


class Daemon:
    def __init__(self, crowd: Crowd, directory: Path, settings: dict[str, object] | None = None,
                 config: Path | None = TINY_WORLD, environment: dict[str, str] | None = None):
        """With no config it runs the built-in world."""
        self.crowd = crowd
        self.state_directory = directory / "state"
        self.state_directory.mkdir(exist_ok=True)
        self._log_path = directory / "log"

        command: list[str | Path] = [NESTD, "--listen", "127.0.0.1:0", "--seed", "1",
                                     "--state-dir", self.state_directory]
        command += ["--config", config] if config else []
        for name, value in (settings or {}).items():
            command += ["--set", f"{name}={str(value).lower() if type(value) is bool else value}"]
        with self._log_path.open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log,
                                            env=ENVIRONMENT | (environment or {}))

    @property
    def log(self) -> str:
        return self._log_path.read_text()

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        self.crowd.until(lambda: re.search(pattern, self.log) or self.process.poll() is not None,
                         f"{pattern!r} in the log")
        match = re.search(pattern, self.log)
        assert match, f"nestd exited with {self.process.returncode}:\n{self.log}"
        return match

    @property
    def port(self) -> int:
        return int(self.wait_for_log(r"listening on 127\.0\.0\.1:(\d+)\n")[1])

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    def connect(self, channels: int = 3) -> Client:
        return Client(self.crowd, self.port, channels)

    def join(self, **fields: Any) -> Client:
        """Takes the fields of Join."""
        client = self.connect()
        client.join(**fields)
        return client

    def stop(self, how: signal.Signals = signal.SIGTERM) -> dict[str, int]:
        """Insists on a clean exit, and returns the totals of the closing log line."""
        self.process.send_signal(how)
        self.crowd.until(lambda: self.process.poll() is not None, "nestd to exit")
        assert_no_sanitizer_report(self.log)
        assert self.process.returncode == 0, self.log
        totals = self.wait_for_log(r"stopped: (.*)")[1]
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)(?= |$)", totals)}

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
