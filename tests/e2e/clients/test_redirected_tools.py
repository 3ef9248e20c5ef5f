"""nestsim and the Python example, sent from one server of a fleet to another."""

import json
import socket
import sys

import pytest

from harness.build import NESTSIM, ROOT, run
from harness.daemon import BRISK


@pytest.fixture
def fleet(start_daemon, postgres):
    """The one that starts last hears of the other at once."""
    settings = BRISK | {"fleet.lease_seconds": 2}
    return [start_daemon(settings, postgres=postgres) for _ in range(2)]


def test_the_example_goes_where_it_is_sent(fleet):
    other, draining = fleet
    draining.ask("drain")

    result = run(sys.executable, ROOT / "client/python/steal_egg.py", draining.address)

    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(f"Sent on to {other.address}.\n")
    assert other.stop()["deliveries"] == 1


def test_bots_do_not_slip_round_a_bad_network(fleet):
    draining = fleet[1]
    draining.ask("drain")

    result = run(NESTSIM, "--connect", draining.address, "--bots", "1", "--latency", "10")

    assert result.returncode == 1
    assert "work with one server only" in result.stderr


def test_bots_pass_over_a_dead_address_and_meet_in_their_room(fleet):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        servers = f"127.0.0.1:{silent.getsockname()[1]},{fleet[0].address},{fleet[1].address}"
        result = run(NESTSIM, "--connect", servers, "--json",
                     *"--bots 3 --room den --hop 0.2 --seconds 0.5".split())

    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["joined"], report["playing_at_end"], report["disconnects"]) == (3, 3, 0)
    assert min(report["hops"], report["redirects"], report["other_tries"]) > 0
