"""A path with delay and loss for the kernel's own TCP, in a network namespace of its own."""

import fcntl
import os
import random
import select
import struct
import subprocess
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from programs import LIBC, Failure

NEAR, FAR = "10.9.0.1", "10.9.0.2"
CLONE_NEWNET, TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x40000000, 0x400454ca, 1, 0x1000


def reflect(device: int, delay_seconds: float, loss_percent: float, done: threading.Event) -> None:
    """Sends each packet back with its addresses swapped, which leaves its checksums right."""
    chance, queue = random.Random(1), deque[tuple[float, bytes]]()
    while not done.is_set():
        wait = max(queue[0][0] - time.monotonic(), 0) if queue else 0.1
        if select.select([device], [], [], wait)[0]:
            packet = os.read(device, 2048)
            if packet[0] >> 4 == 4 and 100 * chance.random() >= loss_percent:
                queue.append((time.monotonic() + delay_seconds,
                              packet[:12] + packet[16:20] + packet[12:16] + packet[20:]))
        while queue and queue[0][0] <= time.monotonic():
            os.write(device, queue.popleft()[1])


@contextmanager
def lossy_path(round_trip_ms: int, loss_percent: float) -> Iterator[None]:
    """Moves this thread, and what it starts, to where a call to FAR reaches NEAR by that path."""
    with open("/proc/thread-self/ns/net") as home:
        if LIBC.unshare(CLONE_NEWNET) != 0:
            raise Failure("a network namespace needs root")
        device, done = os.open("/dev/net/tun", os.O_RDWR), threading.Event()
        fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH22x", b"far", IFF_TUN | IFF_NO_PI))
        mirror = threading.Thread(target=reflect,
                                  args=(device, round_trip_ms / 2000, loss_percent, done))
        mirror.start()
        try:
            subprocess.run(["ip", "-batch", "-"], check=True, text=True, input=(
                f"link set lo up\naddress add {NEAR} peer {FAR} dev far\nlink set far up\n"))
            yield
        finally:
            done.set()
            mirror.join()
            os.close(device)
            LIBC.setns(home.fileno(), CLONE_NEWNET)
