"""Asking a daemon, or a Prometheus, over HTTP."""

import http.client
import socket
from contextlib import closing, suppress
from typing import NamedTuple

from .build import PATIENCE_SECONDS

TCP_ESTABLISHED = 1


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


def get(port: int, path: str, headers: dict[str, str] | None = None) -> Answer:
    with closing(http.client.HTTPConnection("127.0.0.1", port, PATIENCE_SECONDS)) as connection:
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read().decode())


def call(port: int, source: str = "127.0.0.1") -> socket.socket:
    return socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS, (source, 0))


def exchange(port: int, request: bytes) -> bytes:
    """All that comes back until the daemon hangs up."""
    answer = b""
    with call(port) as caller, suppress(ConnectionResetError):
        caller.sendall(request)
        while more := caller.recv(65536):
            answer += more
    return answer


def is_connected(caller: socket.socket) -> bool:
    return caller.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 1)[0] == TCP_ESTABLISHED


def scrape(port: int) -> dict[str, float]:
    """Each sample's value, by its name and labels as they are written."""
    lines = get(port, "/metrics").text.splitlines()
    samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
    return {name: float(value) for name, _, value in samples}
