"""For the tests of nestplay, which run it in a window of a real X server."""

import subprocess
from contextlib import ExitStack

import pytest

from harness.build import ENVIRONMENT, ROOT
from harness.screen import virtual_screen
from harness.window import NESTPLAY, Window

LEAK_OPTIONS = f"suppressions={ROOT / 'tests/e2e/desktop_leaks.supp'}:print_suppressions=0"


@pytest.fixture(scope="module")
def screen():
    with virtual_screen() as started:
        yield started


@pytest.fixture
def desktop(screen, tmp_path):
    """The environment to run it in."""
    return screen.environment(ENVIRONMENT) | {
        "XDG_STATE_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "LSAN_OPTIONS": LEAK_OPTIONS}


@pytest.fixture
def launch(screen, desktop, tmp_path_factory):
    """Returns once the window has the focus and has said `until`."""
    with ExitStack() as cleanup:
        def start(daemon, *options, address=None, stdin=None, until="joined"):
            log_path = tmp_path_factory.mktemp("nestplay") / "log"
            with log_path.open("wb") as log:
                process = cleanup.enter_context(subprocess.Popen(
                    [NESTPLAY, "--connect", address or daemon.address, "--verbose", *options],
                    stdin=stdin, stderr=log, env=desktop))
            cleanup.callback(lambda: print(log_path.read_text()))  # shown only if the test fails
            cleanup.callback(process.kill)
            window = Window(daemon.crowd, screen, process, log_path)
            window.wait_for(until)
            window.focus()
            return window

        yield start
