"""A server's life under Agones, against a stand-in for the sidecar."""

import os
import signal
from contextlib import ExitStack

from harness.build import assert_fails, pb
from harness.daemon import BRISK, SMALL_NEST, TINY_WORLD, Daemon


def wait_for_state(daemon, sidecar, state):
    daemon.crowd.until(lambda: sidecar.state == state, state)


def test_it_is_ready_while_empty_and_allocated_while_people_play(start_pod, sidecar):
    daemon = start_pod({"server.max_players": 5, "fleet.allocation_seconds": 0})
    wait_for_state(daemon, sidecar, "Ready")
    daemon.crowd.until(lambda: sidecar.players == (0, 5), "the capacity")

    players = [daemon.join(), daemon.join()]
    wait_for_state(daemon, sidecar, "Allocated")
    daemon.crowd.until(lambda: sidecar.players == (2, 5), "the count")
    daemon.wait_for_log(r"players reach this server at 127\.0\.0\.9:7001\n")

    for player in players:
        player.leave()
    wait_for_state(daemon, sidecar, "Ready")
    daemon.crowd.until(lambda: sidecar.players == (0, 5), "the count of none")
    assert "warning: agones" not in daemon.log


def test_a_matchmakers_allocation_stands_until_its_players_are_overdue(start_pod, sidecar):
    daemon = start_pod({"fleet.allocation_seconds": 600})
    wait_for_state(daemon, sidecar, "Ready")
    sidecar.allocate()
    sidecar.wait_for_calls(daemon.crowd, "/gameserver", 2)
    assert sidecar.calls.count("/ready") == 1

    daemon.ask("set", "fleet.allocation_seconds=0")
    wait_for_state(daemon, sidecar, "Ready")


def test_each_new_allocation_of_an_allocated_server_begins_the_wait_again(start_pod, sidecar):
    sidecar.before_reading = sidecar.allocate
    daemon = start_pod({"fleet.allocation_seconds": 1})
    sidecar.wait_for_calls(daemon.crowd, "/gameserver", 3)
    assert "/ready" not in sidecar.calls


def test_sigterm_lets_an_egg_get_home_and_then_shuts_the_game_server_down(start_pod, sidecar):
    daemon = start_pod(BRISK | {"fleet.drain_seconds": 600})
    thief = daemon.join()
    thief.walk_to_nest(SMALL_NEST)
    thief.take(SMALL_NEST)

    daemon.process.send_signal(signal.SIGTERM)
    daemon.wait_for_log("draining on SIGTERM")
    daemon.process.send_signal(signal.SIGTERM)
    assert_fails(daemon.nestctl("drain", "off"), "Agones is deleting this server")
    latecomer = daemon.connect()
    latecomer.ask_to_join()
    latecomer.expect_goodbye(pb.Goodbye.DRAINING)
    daemon.crowd.until(lambda: sidecar.players == (1, 1), "the end of its spare capacity")
    sidecar.wait_for_calls(daemon.crowd, "/health", 1)
    assert sidecar.state == "Allocated"

    thief.deliver(SMALL_NEST)
    daemon.crowd.until(lambda: thief.confirmations, "the confirmation")
    thief.leave()
    assert daemon.wait_for_exit()["confirmations"] == 1
    assert sidecar.state == "Shutdown"
    assert daemon.log.count("draining on SIGTERM") == 1


def test_a_deleted_servers_players_go_to_the_address_that_agones_gave_another(
        start_pod, sidecar, make_sidecar, postgres):
    other = make_sidecar()
    other.status["ports"] = [{"name": "game", "port": 7002}]
    other.start()
    daemon, _ = start_pod(postgres=postgres), start_pod(beside=other, postgres=postgres)
    wait_for_state(daemon, sidecar, "Ready")
    player = daemon.join()
    daemon.stop()
    player.expect_goodbye(pb.Goodbye.DRAINING)
    assert player.goodbye.redirect.to.address == "127.0.0.9:7002"
    assert sidecar.state == "Shutdown"


def test_at_the_deadline_nobody_is_asked_to_hold_on(start_pod, sidecar):
    daemon = start_pod({"fleet.drain_seconds": 0})
    player = daemon.join()
    daemon.stop()
    player.expect_goodbye(pb.Goodbye.DRAINING)
    assert player.goodbye.hold_seconds == 0
    assert not (daemon.state_directory / "rooms.save").exists()
    assert sidecar.state == "Shutdown"


def test_a_sigterm_during_the_start_is_kept_and_the_server_is_never_offered(sidecar, tmp_path):
    config = tmp_path / "config"
    os.mkfifo(config)
    daemon = Daemon(tmp_path, config=config,
                    environment={"AGONES_SDK_HTTP_PORT": str(sidecar.port)})
    with ExitStack() as cleanup:
        cleanup.callback(daemon.kill)
        with config.open("w") as pipe:  # which waits for nestd to open it
            daemon.process.send_signal(signal.SIGTERM)
            pipe.write(TINY_WORLD.read_text())
        daemon.wait_for_exit()
    assert sidecar.state == "Shutdown" and "/ready" not in sidecar.calls


def test_sigint_cuts_a_drain_short(start_pod, sidecar):
    daemon = start_pod({"fleet.drain_seconds": 600})
    player = daemon.join()
    daemon.process.send_signal(signal.SIGTERM)
    daemon.wait_for_log("draining on SIGTERM")
    daemon.stop(signal.SIGINT)
    player.expect_goodbye(pb.Goodbye.SHUTTING_DOWN)
    assert player.goodbye.hold_seconds == 0
    assert sidecar.state == "Shutdown"


def test_an_operators_drain_can_be_called_off_until_it_has_emptied_the_server(start_pod, sidecar):
    daemon = start_pod({"server.max_players": 5, "fleet.allocation_seconds": 0})
    player = daemon.join()
    daemon.ask("drain")
    daemon.crowd.until(lambda: sidecar.players == (1, 1), "the end of its spare capacity")
    daemon.ask("drain", "off")
    daemon.crowd.until(lambda: sidecar.players == (1, 5), "its capacity again")

    daemon.ask("drain")
    offers = sidecar.calls.count("/ready")
    player.leave()
    daemon.wait_for_exit()
    assert (sidecar.state, sidecar.calls.count("/ready")) == ("Shutdown", offers)
