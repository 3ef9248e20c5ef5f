"""A stand-in for Agones's sidecar, on loopback: one GameServer, and the calls that nestd makes."""

import json
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import Any, BinaryIO

from .crowd import Crowd

STATES = {"/ready": "Ready", "/allocate": "Allocated", "/shutdown": "Shutdown"}
COUNTER = "/v1beta1/counters/players"
Fault = Callable[[BinaryIO], object]  # writes in place of the answer


def http_answer(status: int, body: object) -> bytes:
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return b"HTTP/1.1 %d X\r\nContent-Length: %d\r\n\r\n%s" % (status, len(data), data)


class Handler(BaseHTTPRequestHandler):
    server: "Listener"

    def serve(self) -> None:
        sidecar = self.server.sidecar
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        fault = sidecar.faults.get(self.path) or sidecar.faults.get("*")
        answer = b"" if fault else http_answer(*sidecar.obey(self.command, self.path, body))
        sidecar.calls.append(self.path)
        with suppress(OSError):
            fault(self.wfile) if fault else self.wfile.write(answer)

    do_GET = do_POST = do_PATCH = serve


class Listener(ThreadingHTTPServer):
    def __init__(self, sidecar: "Sidecar") -> None:
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.sidecar = sidecar
        self.socket.bind(self.server_address)
        self.thread = Thread(target=self.serve_forever, args=[0.05])


class Sidecar:
    """It holds its port from the first, but refuses connections until it is started."""

    def __init__(self) -> None:
        self.calls: list[str] = []  # their paths
        self.faults: dict[str, Fault] = {}  # by path, or "*" for all
        self.before_reading: Callable[[], None] = lambda: None
        self.annotations: dict[str, str] = {}
        self.status: dict[str, Any] = {
            "state": "Scheduled", "address": "127.0.0.9", "addresses": [],
            "ports": [{"name": "game", "port": 7001}],
            "counters": {"players": {"count": "0", "capacity": "1000"}},
        }
        self._listener = Listener(self)
        self._closed = Event()
        self.port: int = self._listener.socket.getsockname()[1]

    def start(self) -> None:
        self._listener.server_activate()
        self._listener.thread.start()

    def close(self) -> None:
        self._closed.set()
        if self._listener.thread.is_alive():
            self._listener.shutdown()
        self._listener.server_close()

    def wait_for_calls(self, crowd: Crowd, path: str, more: int) -> None:
        count = self.calls.count(path) + more
        crowd.until(lambda: self.calls.count(path) >= count, f"{more} more of {path}")

    def hang(self, _: BinaryIO) -> None:
        """A fault."""
        self._closed.wait()

    @property
    def state(self) -> str:
        return str(self.status["state"])

    @property
    def players(self) -> tuple[int, int]:
        """The counter's count and capacity."""
        counter = self.status["counters"]["players"]
        return int(counter["count"]), int(counter["capacity"])

    def allocate(self) -> None:
        """As a matchmaker's GameServerAllocation does."""
        self.annotations["agones.dev/last-allocated"] = f"after call {len(self.calls)}"
        self.status["state"] = "Allocated"

    def obey(self, method: str, path: str, body: bytes) -> tuple[int, object]:
        if (method, path) == ("GET", "/gameserver"):
            self.before_reading()
            return 200, {"object_meta": {"annotations": self.annotations}, "status": self.status}
        if (method, path) == ("PATCH", COUNTER):
            counter = json.loads(body)
            if not 0 <= int(counter["count"]) <= int(counter["capacity"]):
                return 500, {"code": 2, "message": "out of range"}
            self.status["counters"]["players"] = {key: str(n) for key, n in counter.items()}
            return 200, counter
        if method != "POST" or path not in [*STATES, "/health"] or body != b"{}":
            return 400, {"code": 3, "message": "no such call"}
        if path == "/allocate":
            self.allocate()
        self.status["state"] = STATES.get(path, self.state)
        return 200, {}
