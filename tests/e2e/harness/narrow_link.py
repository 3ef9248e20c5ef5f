"""A loopback UDP relay for one client, which is slow on the way down and has a deep buffer."""

import select
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

IP_UDP_HEADER_BYTES = 28


def _relay(near: socket.socket, far: socket.socket, bytes_per_second: float, buffer_bytes: int,
           is_over: Event) -> None:
    queue: deque[tuple[float, bytes]] = deque()
    client, free_at = None, 0.0
    while not is_over.is_set():
        ready = select.select([near, far], [], [], 0.005)[0]
        now = time.monotonic()
        if near in ready:
            datagram, client = near.recvfrom(4096)
            far.send(datagram)
        if far in ready:
            datagram = far.recv(4096)
            done_at = max(free_at, now) + (len(datagram) + IP_UDP_HEADER_BYTES) / bytes_per_second
            if (done_at - now) * bytes_per_second <= buffer_bytes:
                queue.append((free_at := done_at, datagram))
        while client and queue and queue[0][0] <= now:
            near.sendto(queue.popleft()[1], client)


@contextmanager
def narrow_link(port: int, bits_per_second: int, buffer_bytes: int) -> Iterator[str]:
    """Gives the address for the client to call."""
    with (socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as near,
          socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as far):
        near.bind(("127.0.0.1", 0))
        far.connect(("127.0.0.1", port))
        is_over = Event()
        thread = Thread(target=_relay, args=(near, far, bits_per_second / 8, buffer_bytes, is_over))
        thread.start()
        try:
            yield f"127.0.0.1:{near.getsockname()[1]}"
        finally:
            is_over.set()
            thread.join()
