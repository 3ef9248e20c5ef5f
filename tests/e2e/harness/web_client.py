"""The test client over a WebSocket, on wsproto, which shares no code with the server."""

import socket
import ssl
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from wsproto import ConnectionType, WSConnection, events
from wsproto.connection import ConnectionState

from .build import PATIENCE_SECONDS
from .client import Client
from .crowd import Crowd

ROUND_TRIP, FIRST_REASON_CODE = 3, 4000


class WebClient(Client):
    """Waits for the answer to its upgrade, whose `status` is 101 if it has connected."""

    def __init__(self, crowd: Crowd, url: str, headers: dict[str, str] | None = None,
                 source: str = "127.0.0.1", trust: ssl.SSLContext | None = None,
                 window_bytes: int = 0):
        parts, headers = urlsplit(url), dict(headers or {})
        self.stream = socket.socket()
        if window_bytes:
            self.stream.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, window_bytes)
        self.stream.settimeout(PATIENCE_SECONDS)
        self.stream.bind((source, 0))
        self.stream.connect((parts.hostname, parts.port))
        self.stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if trust:
            self.stream = trust.wrap_socket(self.stream, server_hostname=parts.hostname)
        self.stream.setblocking(False)
        self.status = self.reads = 0
        self.close_code: int | None = None
        self.round_trips_ms: list[int] = []
        self._protocol = WSConnection(ConnectionType.CLIENT)
        self._message = b""
        self._write(events.Request(headers.pop("Host", parts.netloc), parts.path, extra_headers=[
            (name.encode(), value.encode()) for name, value in headers.items()]))
        self._begin(crowd)
        crowd.until(lambda: self.status or self.disconnect_data is not None, "the upgrade")

    def fileno(self) -> int:
        return self.stream.fileno()

    def _write(self, event: Any) -> None:
        with suppress(OSError):
            self.stream.sendall(self._protocol.send(event))

    def send_packet(self, channel: int, data: bytes) -> None:
        if self._protocol.state == ConnectionState.OPEN:
            self._write(events.BytesMessage(bytes([channel]) + data))

    def _serve_link(self) -> None:
        try:
            data = self.stream.recv(1 << 20)
        except (BlockingIOError, ssl.SSLWantReadError):
            return
        except OSError:
            data = b""
        self.reads += 1
        self._protocol.receive_data(data or None)
        for event in self._protocol.events():
            self._read_event(event)
        if not data:
            self.disconnect_data = self.disconnect_data or 0
            self.unplug()

    def _read_event(self, event: Any) -> None:
        if isinstance(event, (events.AcceptConnection, events.RejectConnection)):
            self.status = getattr(event, "status_code", 101)
            self.has_connected = self.status == 101
        elif isinstance(event, events.Ping) and self._protocol.state == ConnectionState.OPEN:
            self._write(event.response())
        elif isinstance(event, events.CloseConnection) and self.close_code is None:
            self.close_code = event.code
            self.disconnect_data = max(event.code - FIRST_REASON_CODE, 0)
            if self._protocol.state == ConnectionState.REMOTE_CLOSING:
                self._write(event.response())
        elif isinstance(event, events.BytesMessage):
            self._message += event.data
            if event.message_finished:
                message, self._message = self._message, b""
                self._read_whole(message[0], message[1:])

    def _read_whole(self, channel: int, packet: bytes) -> None:
        if channel == ROUND_TRIP:
            self.round_trips_ms.append(int.from_bytes(packet[:2], "big"))
        else:
            self._read_packet(channel, packet)

    def unplug(self) -> None:
        self.stream.close()
        self.crowd.clients.remove(self)
