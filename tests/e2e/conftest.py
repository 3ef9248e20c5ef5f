"""Run with: NESTD_BUILD=build /usr/bin/python3 -m pytest tests/e2e"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest

pytest.register_assert_rewrite("harness")

from harness.build import NESTD  # noqa: E402
from harness.client import Crowd  # noqa: E402
from harness.daemon import TINY_WORLD, Daemon  # noqa: E402


def pytest_configure() -> None:
    if not NESTD.exists():
        raise pytest.UsageError(f"{NESTD} is missing; run ./dev build, or set NESTD_BUILD")


@pytest.fixture
def start_daemon(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Daemon]]:
    """Takes settings, then Daemon's other arguments. Each daemon must stop cleanly at the end."""
    crowd = Crowd()
    with ExitStack() as cleanup:
        def start(settings: dict[str, object] | None = None, **options: Any) -> Daemon:
            daemon = Daemon(crowd, tmp_path_factory.mktemp("nestd"), settings, **options)
            cleanup.callback(lambda: print(daemon.log))  # shown only if the test fails
            cleanup.callback(daemon.kill)
            daemon.wait_for_log("listening on")
            cleanup.callback(lambda: daemon.was_ended or daemon.stop())
            if options.get("config", TINY_WORLD) is None:
                # Left to its schedule, it would make the eggs depend on the time of day.
                daemon.ask("event", "start", "brainrot")
            return daemon

        yield start
        crowd.disperse()


@pytest.fixture
def daemon(start_daemon: Callable[..., Daemon]) -> Daemon:
    """The tiny world, with nothing else changed."""
    return start_daemon()
