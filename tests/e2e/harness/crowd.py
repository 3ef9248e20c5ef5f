"""The test's clients. They share one thread, and play on while the test waits for anything."""

import select
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

# Reached only by a test that is failing, so it can allow for a very busy machine.
PATIENCE_SECONDS = 30

T = TypeVar("T")


class Crowd:
    def __init__(self) -> None:
        self.clients: list[Any] = []

    def until(self, condition: Callable[[], T | None], what: str) -> T:
        """Serves the clients until the condition gives something true, and returns that."""
        __tracebackhide__ = True
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (value := condition()):
            assert time.monotonic() < deadline, f"gave up waiting for {what}"
            select.select(self.clients, [], [], 0.005)
            for client in list(self.clients):
                client.serve()
        return value

    def poll(self, condition: Callable[[], T | None], what: str) -> T:
        """The same for a condition that is dear to test, such as by running nestctl."""
        __tracebackhide__ = True
        due = 0.0

        def when_due() -> T | None:
            nonlocal due
            if time.monotonic() < due:
                return None
            value, due = condition(), time.monotonic() + 0.1
            return value

        return self.until(when_due, what)

    def during(self, call: Callable[..., T], *arguments: Any, **options: Any) -> T:
        """Makes a call that blocks. A server drops a client that is not served for five seconds."""
        if not self.clients:
            return call(*arguments, **options)
        with ThreadPoolExecutor(1) as thread:
            result = thread.submit(call, *arguments, **options)
            self.until(result.done, f"{call.__name__} to return")
        return result.result()

    def disperse(self) -> None:
        while self.clients:
            self.clients[0].unplug()


CROWD = Crowd()
