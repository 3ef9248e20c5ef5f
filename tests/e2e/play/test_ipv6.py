"""The game over IPv6, which stock ENet does not speak, so the players here are nestsim's."""

import signal
import urllib.request
from functools import partial

import pytest

from harness.build import NESTSIM, assert_fails, run
from harness.daemon import BRISK
from harness.fleet import wait_for_discovery
from harness.swarm import swarming

FAST = BRISK | {"player.starting_speed": 1_000_000, "creatures.enabled": False}
THIEVES = "--bots 2 --biome 1 --mix looter=1"


def addresses(daemon):
    return [player["address"].rsplit(":", 1)[0] for player in daemon.ask("players")["players"]]


def test_a_heist_goes_on_through_a_restart_beside_a_stock_client_on_ipv4(start_daemon, tmp_path):
    daemon = start_daemon(FAST | {"http.listen": "[::1]:0"}, config=None, host="[::]")
    with swarming([daemon], tmp_path / "swarm", THIEVES) as swarm:
        swarm.wait_for_eggs()
        stock = daemon.join()
        assert sorted(addresses(daemon)) == ["127.0.0.1", "[::1]", "[::1]"]
        page = daemon.wait_for_log(r"live map at (http://\[::1\]:\d+/)")[1] + "metrics"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        assert b"\nnestd_players 3\n" in direct.open(page).read()
        stock.leave()

        daemon.stop()
        again = start_daemon(FAST, config=None, host="[::]", port=daemon.port,
                             state_directory=daemon.state_directory)
        again.wait_for_log("2 of 2 players came back")
        swarm.wait_for_eggs()
        assert swarm.finish()["resumes"] == 2


def test_a_ban_ends_a_waiting_character_and_outlasts_a_restart(start_daemon, either_store,
                                                               tmp_path):
    start = partial(start_daemon, {"fleet.address": "[::1]:0"}, host="[::]")
    daemon = start()
    with swarming([daemon], tmp_path / "swarm", "--bots 1 --mix idle=1") as swarm:
        daemon.wait_for_log(r"joined room \S+ from \[::1\]:")
        daemon.crowd.until(lambda: "bots joined" in swarm.log, "the bot")
        swarm.process.send_signal(signal.SIGSTOP)
        daemon.stop()
    daemon = start(state_directory=daemon.state_directory)
    assert addresses(daemon) == ["[::1]"]
    assert daemon.ask("ban", "::1")["players_ended"] == 1
    for wanted in "2001:DB8::7", "2001:db8:1::/48", "203.0.113.0/24":
        daemon.ask("ban", wanted)
    daemon.ask("unban", "2001:db8:1::/48")
    daemon.stop()

    daemon = start(state_directory=daemon.state_directory)
    assert [ban["range"] for ban in daemon.ask("bans")["bans"]] == [
        "::1/128", "2001:db8::/64", "203.0.113.0/24"]
    refused = run(NESTSIM, "--connect", daemon.address, "--bots", "1")
    assert refused.returncode == 1 and "Your address is banned" in refused.stderr
    daemon.join()
    assert_fails(daemon.nestctl("ban", "2001:db8::7/48"), "write 2001:db8::/48")
    assert_fails(daemon.nestctl("ban", "[2001:db8::7]:27450"), "leave out any port and brackets")


@pytest.mark.unsanitized
def test_a_fleet_redirects_to_an_ipv6_address(start_daemon, postgres, tmp_path):
    first, second = (start_daemon(postgres=postgres, host="[::1]") for _ in range(2))
    wait_for_discovery([first, second])
    assert [server["address"] for server in first.ask("fleet")["servers"]] == [
        first.address, second.address]
    with swarming([first], tmp_path / "host", "--bots 1 --room den --mix idle=1"):
        first.wait_for_log("joined room den")
        with swarming([second], tmp_path / "friend", "--bots 1 --room den --mix idle=1") as friend:
            first.crowd.until(lambda: "bots joined" in friend.log, "the friend")
            assert addresses(first) == ["[::1]"] * 2
            assert friend.finish()["redirects"] == 1
