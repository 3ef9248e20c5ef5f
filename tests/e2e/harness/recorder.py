"""A relay on loopback that keeps every datagram between one client and a daemon."""

import select
import socket
import threading


class Recorder:
    """Use it in a `with`, and connect to `port`."""

    def __init__(self, daemon_port: int) -> None:
        self.capture = bytearray()
        self._daemon = ("127.0.0.1", daemon_port)
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.port = int(self._socket.getsockname()[1])
        self._is_done = False
        self._thread = threading.Thread(target=self._relay)

    def __enter__(self) -> "Recorder":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_done = True
        self._thread.join()
        self._socket.close()

    def _relay(self) -> None:
        client = None
        is_last_round = False
        while not is_last_round:  # what was sent before the end is still passed on
            is_last_round = self._is_done
            select.select([self._socket], [], [], 0.02)
            while select.select([self._socket], [], [], 0)[0]:
                datagram, sender = self._socket.recvfrom(4096)
                self.capture += datagram
                client = client or sender
                self._socket.sendto(datagram, client if sender == self._daemon else self._daemon)
