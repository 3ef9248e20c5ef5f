"""nestplay in a window of a real X server, played with real key events."""

import json
import re
import socket
import subprocess
from contextlib import ExitStack

import pytest

from harness.build import BUILD, ENVIRONMENT, ROOT, assert_fails, assert_no_sanitizer_report
from harness.daemon import TINY_WORLD
from harness.screen import virtual_screen, without_desktop

NESTPLAY = BUILD / "nestplay"
LEAK_OPTIONS = f"suppressions={ROOT / 'tests/e2e/desktop_leaks.supp'}:print_suppressions=0"


@pytest.fixture(scope="module")
def screen():
    with virtual_screen() as started:
        yield started


@pytest.fixture
def environment(screen, tmp_path):
    return screen.environment(ENVIRONMENT) | {
        "XDG_STATE_HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache"),
        "LSAN_OPTIONS": LEAK_OPTIONS}


class Window:
    def __init__(self, daemon, screen, process, log_path):
        self.until, self.screen = daemon.crowd.until, screen
        self.process, self.log_path = process, log_path

    def wait_for(self, word):
        def is_said():
            has_ended, log = self.process.poll() is not None, self.log_path.read_text()
            found = re.search(rf"^(nestplay: )?{word}\b", log, re.MULTILINE)
            assert found or not has_ended, f"nestplay ended before {word!r}:\n{log}"
            return found
        self.until(is_said, f"nestplay to say {word!r}")

    def focus(self):
        """There is no window manager to do it."""
        def has_focus():
            found = self.screen.xdotool("search", "--onlyvisible", "--name", "^nestplay$")
            return found and self.screen.xdotool("windowfocus", found.split()[0],
                                                 "getwindowfocus") == found
        self.until(has_focus, "the window")

    def hold(self, key, until):
        self.screen.xdotool("keydown", key)
        try:
            self.wait_for(until)
        finally:
            self.screen.xdotool("keyup", key)

    def close(self):
        self.process.terminate()
        self.until(lambda: self.process.poll() is not None, "nestplay to exit")
        assert_no_sanitizer_report(self.log_path.read_text())
        assert self.process.returncode == 0


@pytest.fixture
def join(screen, environment, tmp_path_factory):
    with ExitStack() as cleanup:
        def start(daemon, *options, stdin=None):
            log_path = tmp_path_factory.mktemp("nestplay") / "log"
            with log_path.open("wb") as log:
                process = cleanup.enter_context(subprocess.Popen(
                    [NESTPLAY, "--connect", daemon.address, "--verbose", *options], stdin=stdin,
                    stderr=log, env=environment))
            cleanup.callback(lambda: print(log_path.read_text()))  # shown only if the test fails
            cleanup.callback(process.kill)
            window = Window(daemon, screen, process, log_path)
            window.wait_for("joined")
            return window

        yield start


@pytest.fixture
def walled_world(tmp_path):
    """A wall just behind the first nest stops the player there, however late a key is let go."""
    world, count = re.subn(r"obstacles = \(", 'obstacles = ({ x = [19, 21]; z = [-8, 8]; '
                           'height = 4; tag = "wall"; }, ', TINY_WORLD.read_text())
    assert count == 1
    (tmp_path / "world.conf").write_text(world)
    return tmp_path / "world.conf"


def test_keys_play_one_theft_and_delivery(start_daemon, walled_world, join, screen):
    daemon = start_daemon(config=walled_world)
    window = join(daemon)
    window.focus()

    window.hold("d", until="prompt")
    window.hold("e", until="carrying")
    colours = screen.colours()
    window.hold("Left", until="delivered")
    window.wait_for("confirmed")
    window.close()

    assert len(colours) > 20 and max(colours.values()) < 0.9 * colours.total()
    assert daemon.stop()["deliveries"] == 1


def test_a_second_run_is_the_same_player(daemon, join):
    for _ in range(2):
        join(daemon).close()

    assert daemon.stop()["joins"] == 2
    assert daemon.query("SELECT count(*) FROM players") == [(1,)]


def test_a_replacement_that_was_cut_short_is_finished_by_the_next_run(daemon, join, environment,
                                                                      tmp_path):
    join(daemon).close()
    (path,) = (tmp_path / "nestplay").iterdir()
    first = json.loads(path.read_text())
    daemon.run_beside(NESTPLAY, "--connect", daemon.address, "--replace-secret",
                      env=without_desktop(environment))
    both = json.loads(path.read_text())
    assert (both["version"], both["secret"]) == (2, first["secret"])

    join(daemon).close()

    assert json.loads(path.read_text()) == first | {"secret": both["next_secret"]}
    assert daemon.join(secret=bytes.fromhex(both["next_secret"])).player == 1


def test_a_secret_from_the_operator_is_kept_once_it_has_worked(daemon, join, environment, tmp_path):
    join(daemon).close()
    (path,) = (tmp_path / "nestplay").iterdir()
    before, pasted = path.read_text(), tmp_path / "pasted"
    secret = daemon.ask("player", "revoke", "id:1")["secret"]
    for mistake, saying in ((secret[:-1], "64 hex digits"), (secret[::-1], "knows no guest")):
        pasted.write_text(mistake)
        with pasted.open() as stdin:
            assert_fails(daemon.run_beside(NESTPLAY, "--connect", daemon.address, "--import-secret",
                                           stdin=stdin, env=environment), saying)
    assert path.read_text() == before

    pasted.write_text(f"\ufeff {secret.upper()} \r\n")
    with pasted.open() as stdin:
        join(daemon, "--import-secret", stdin=stdin).close()

    assert json.loads(path.read_text())["secret"] == secret
    assert [aside.read_text() for aside in path.parent.glob("*.until-*")] == [before]


def test_a_drain_moves_the_player_to_another_server(start_daemon, postgres, join):
    other, draining = (start_daemon(postgres=postgres) for _ in range(2))
    window = join(draining)

    draining.ask("drain")
    window.wait_for(f"moved: to {other.address}")
    window.close()

    assert postgres.query("SELECT count(*) FROM players") == [(1,)]


def test_no_display_gets_a_plain_message(daemon, environment):
    result = daemon.run_beside(NESTPLAY, "--connect", daemon.address,
                               env=without_desktop(environment))

    assert_fails(result, "display")


def test_no_server_gets_a_plain_message(daemon, environment):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        result = daemon.run_beside(NESTPLAY, "--connect", address, env=environment)

    assert_fails(result, address)
    assert "answer" in result.stderr


def test_a_changed_server_key_gets_a_plain_message(start_daemon, join, environment):
    known = start_daemon()
    join(known).close()
    known.stop()
    stranger = start_daemon(port=known.port)

    result = stranger.run_beside(NESTPLAY, "--connect", stranger.address, env=environment)

    assert_fails(result, "key")
    assert stranger.stop()["joins"] == 0
