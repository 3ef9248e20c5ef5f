"""One address that breaks ENet's rules, with datagrams written by hand. It stays on loopback."""

import multiprocessing
import select
import socket
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .build import PATIENCE_SECONDS

HOST = "127.0.0.66"
HAS_TIME, NO_SLOT, CONTROL_CHANNEL, WANTS_ACK = 0x8000, 0xFFF, 0xFF, 0x80
ACK, CONNECT, VERIFY_CONNECT, RELIABLE = 1, 2, 3, 6


class Stranger:
    def __init__(self, port: int) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self.socket.bind((HOST, 0))
        self.socket.connect(("127.0.0.1", port))
        self.socket.setblocking(False)
        self.bytes_sent = self.bytes_received = self.requests = 0

    def send(self, header: int, commands: bytes) -> None:
        self.bytes_sent += self.socket.send(struct.pack("!HH", header | HAS_TIME, 0) + commands)

    def request(self) -> None:
        self.requests += 1
        self.send(NO_SLOT, struct.pack("!BBHHBB10I", CONNECT | WANTS_ACK, CONTROL_CHANNEL, 1, 0,
                                       0xFF, 0xFF, 1400, 65536, 3, 0, 0, 5000, 2, 2,
                                       self.requests, 0))

    def acknowledge(self, header: int, sequence: int, sent_time: int, message: bytes = b"") -> None:
        """The answer to a request, with a reliable message behind it if there is one."""
        behind = struct.pack("!BBHH", RELIABLE | WANTS_ACK, 0, 1, len(message)) + message
        self.send(header, struct.pack("!BBHHH", ACK, CONTROL_CHANNEL, sequence, sequence, sent_time)
                  + (behind if message else b""))

    def read(self) -> list[tuple[int, int, int]]:
        """Counts all that has come, and returns what would acknowledge each answer in it."""
        answers = []
        with suppress(BlockingIOError):
            while True:
                datagram = self.socket.recv(4096)
                self.bytes_received += len(datagram)
                if datagram[0] & 0x80 and datagram[4] & 0x0F == VERIFY_CONNECT:
                    sent_time, sequence, slot, session = struct.unpack_from("!2xH2xHHxB", datagram)
                    answers.append((slot | session << 12, sequence, sent_time))
        return answers


def _flood(port: int, per_second: int) -> None:
    stranger, began = Stranger(port), time.monotonic()
    while (seconds := time.monotonic() - began) < PATIENCE_SECONDS:
        for _ in range(min(int(seconds * per_second) - stranger.requests, 200)):
            stranger.request()
        for answer in stranger.read():
            stranger.acknowledge(*answer)
        select.select([stranger.socket], [], [], 0.002)


@contextmanager
def flooding(port: int, per_second: int) -> Iterator[None]:
    """Opens so many connections a second, and acknowledges nothing on any of them."""
    process = multiprocessing.Process(target=_flood, args=(port, per_second))
    process.start()
    try:
        yield
        assert process.is_alive()
    finally:
        process.kill()
        process.join()
