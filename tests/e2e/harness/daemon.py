"""A real nestd on a port of the kernel's choosing, with a directory to itself."""

import json
import re
import signal
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from .build import ENVIRONMENT, NESTCTL, NESTD, ROOT, assert_no_sanitizer_report, run
from .client import Client
from .crowd import CROWD
from .postgres import Schema
from .web_client import WebClient

TINY_WORLD = ROOT / "tests/e2e/tiny_world.conf"
SMALL_NEST, BIG_NEST = 0, 2  # in the tiny world
BRISK = {"eggs.hold_seconds": 0.1, "eggs.pickup_cooldown": 0}  # settings that save waiting
ANY_PORTS: dict[str, object] = {"http.listen": "127.0.0.1:0"}
WEB: dict[str, object] = {"web.listen": "127.0.0.1:0", "web.directory": ROOT / "build/web"}


class Daemon:
    def __init__(self, directory: Path, settings: dict[str, object] | None = None,
                 config: Path | None = TINY_WORLD, environment: dict[str, str] | None = None,
                 state_directory: Path | None = None, port: int = 0,
                 postgres: Schema | None = None, program: Path = NESTD, host: str = "127.0.0.1"):
        """With no config it runs the built-in world. To restart, give another's state directory.
        Daemons with the same `postgres` are a fleet."""
        self.crowd = CROWD
        self.postgres = postgres
        self.host = {"0.0.0.0": "127.0.0.1", "[::]": "[::1]"}.get(host, host)
        self.state_directory = state_directory or directory / "state"
        self.database = self.state_directory / "nestd.db"
        self.socket = self.state_directory / "control.sock"
        self.was_ended = False
        self._log_path = directory / "log"

        command: list[str | Path] = [program, "--listen", f"{host}:{port}", "--seed", "1",
                                     "--state-dir", self.state_directory]
        command += ["--config", config] if config else []
        command += ["--set", f"store.postgres={postgres.connection}"] if postgres else []
        usual = ANY_PORTS | (WEB if program == NESTD else {})  # the last release has no web port
        for name, value in (usual | (settings or {})).items():
            if value is None:  # left at its default
                continue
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
        return int(self.wait_for_log(r"listening on \S+:(\d+)\n")[1])

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def http_port(self) -> int:
        return int(self.wait_for_log(r"live map at http://127\.0\.0\.1:(\d+)/\n")[1])

    @property
    def web_url(self) -> str:
        return self.wait_for_log(r"game at (\S+)\n")[1]

    @property
    def web_port(self) -> int:
        return int(self.web_url.rstrip("/").rpartition(":")[2])

    @property
    def public_key(self) -> str:
        return self.wait_for_log(r"public key ([0-9a-f]{64})\n")[1]

    @property
    def server_id(self) -> int:
        """This run's, in its fleet."""
        return int(self.wait_for_log(r"this is server (\d+) of its fleet")[1])

    def nestctl(self, *arguments: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
        return run(NESTCTL, "--state-dir", self.state_directory, *arguments, **options)

    def ask(self, *arguments: object) -> Any:
        """The result of a nestctl command that must succeed."""
        result = self.nestctl("--json", *map(str, arguments))
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    def query(self, sql: str) -> list[Any]:
        """Reads the database itself."""
        if self.postgres:
            return self.postgres.query(sql)
        with closing(sqlite3.connect(f"{self.database.as_uri()}?mode=ro", uri=True)) as database:
            return database.execute(sql).fetchall()

    def change(self, sql: str) -> None:
        """Writes to the database itself, once the daemon has stopped."""
        if self.postgres:
            self.postgres.query(sql)
            return
        with closing(sqlite3.connect(self.database)) as database, database:
            database.execute(sql)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Its database, as by somebody's forgotten sqlite3 shell."""
        if self.postgres:
            with self.postgres.locked():
                yield
            return
        with closing(sqlite3.connect(self.database, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE")
            yield

    def connect(self, channels: int = 3, **options: Any) -> Client:
        """Takes Client's other arguments."""
        return Client(self.crowd, self.port, channels, **options)

    def join(self, source: str = "127.0.0.1", **fields: Any) -> Client:
        """Takes the fields of Join."""
        client = self.connect(source=source)
        client.join(**fields)
        return client

    def join_by_web(self, url: str = "", options: dict[str, Any] | None = None,
                    **fields: Any) -> WebClient:
        """Sealed. `options` are WebClient's other arguments."""
        client = WebClient(self.crowd, url or self.web_url, **options or {})
        assert client.status == 101
        client.shake_hands()
        client.join(**fields)
        return client

    def stop(self, how: signal.Signals = signal.SIGTERM, status: int = 0) -> dict[str, int]:
        self.process.send_signal(how)
        return self.wait_for_exit(status)

    def wait_for_exit(self, status: int = 0) -> dict[str, int]:
        """Requires that exit status, and returns the totals of the closing log line."""
        self.was_ended = True
        self.crowd.until(lambda: self.process.poll() is not None, "nestd to exit")
        assert_no_sanitizer_report(self.log)
        assert self.process.returncode == status, self.log
        return self.totals

    @property
    def totals(self) -> dict[str, int]:
        totals = self.wait_for_log(r"stopped: (.*)")[1]
        return {name: int(count) for name, count in re.findall(r"(\w+)=(\d+)(?= |$)", totals)}

    def kill(self) -> None:
        self.was_ended = True
        self.process.kill()
        self.process.wait()
