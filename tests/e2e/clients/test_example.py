"""client/python/steal_egg.py, run as a newcomer would run it."""

import socket
import subprocess
import sys

from harness.build import ENVIRONMENT, ROOT, assert_fails, run
from harness.daemon import SMALL_NEST

EXAMPLE = (sys.executable, ROOT / "client/python/steal_egg.py")


def test_it_delivers_an_egg_in_the_built_in_world(start_daemon):
    daemon = start_daemon({"player.starting_speed": 10_000, "auth.require_sealing": True},
                          config=None)

    result = run(*EXAMPLE, daemon.address)

    assert (result.returncode, result.stderr) == (0, "")
    assert [line.split()[0] for line in result.stdout.splitlines()] == [
        "Joined", "Walking", "Took", "Delivered", "Confirmed"]
    assert daemon.stop()["deliveries"] == 1


def test_it_passes_over_an_empty_nest(start_daemon):
    daemon = start_daemon({"eggs.hold_seconds": 0.1})
    rival = daemon.join()
    rival.walk_to((4, 0))
    rival.take(SMALL_NEST)

    with subprocess.Popen([*EXAMPLE, daemon.address], env=ENVIRONMENT) as example:
        try:
            daemon.crowd.until(lambda: example.poll() is not None, "the example")
        finally:
            example.kill()

    assert example.returncode == 0
    assert daemon.stop()["deliveries"] == 1


def test_it_passes_on_a_refusal(start_daemon):
    daemon = start_daemon({"server.max_players": 1})
    daemon.join()

    result = run(*EXAMPLE, daemon.address)

    assert result.returncode == 1
    assert result.stderr == "steal_egg: the server says: The server is full.\n"


def test_it_joins_no_server_whose_key_has_changed(start_daemon):
    known = start_daemon({"server.max_players": 1})
    known.join()
    assert "full" in run(*EXAMPLE, known.address).stderr
    known.stop()
    stranger = start_daemon(port=known.port)

    assert_fails(run(*EXAMPLE, stranger.address), "has another key than before")
    assert stranger.stop()["joins"] == 0


def test_it_says_when_no_server_answers():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        result = run(*EXAMPLE, address)

    assert result.returncode == 1
    assert result.stderr == f"steal_egg: no answer from {address}; is nestd running?\n"


def test_it_says_what_an_address_looks_like():
    result = run(*EXAMPLE, "27450")

    assert result.returncode == 2
    assert "such as 127.0.0.1:27450" in result.stderr
