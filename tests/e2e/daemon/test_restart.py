"""Play goes on from one process to the next."""

import json
import socket
import sqlite3
import stat
import subprocess
from contextlib import closing

import pytest

from harness.build import ENVIRONMENT, NESTD, NESTSIM, pb, run
from harness.daemon import BIG_NEST, BRISK, TINY_WORLD

BOTS = 32
LOOPBACK = ("127.0.0.1", 0)


def restart(start_daemon, daemon, settings=None, **options):
    port = daemon.port
    daemon.stop()
    return start_daemon(settings, state_directory=daemon.state_directory, port=port, **options)


def test_bots_go_on_with_their_eggs(start_daemon):
    settings = {"player.starting_speed": 1000}
    daemon = start_daemon(settings, config=None)
    with subprocess.Popen([NESTSIM, "--connect", daemon.address, "--bots", str(BOTS), "--json",
                           "--seconds", "60", "--mix", "looter=1"],
                          env=ENVIRONMENT, stdout=subprocess.PIPE) as nestsim:
        try:
            daemon.crowd.poll(lambda: sum(player["state"] == "carrying" for player
                                          in daemon.ask("players")["players"]) >= 4, "carriers")
            daemon = restart(start_daemon, daemon, settings, config=None)
            daemon.wait_for_log(f"{BOTS} of {BOTS} players came back")
            stored = daemon.ask("status")["eggs_delivered"]
            daemon.crowd.poll(lambda: daemon.ask("status")["eggs_delivered"] > stored, "an egg")
        finally:
            nestsim.terminate()
        report = json.loads(nestsim.communicate()[0])

    assert (report["resumes"], report["disconnects"], report["violations"]) == (BOTS, 0, 0)
    assert report["carriers_resumed"] == report["carriers_cut_off"] > 0
    assert report["pause_ms"]["count"] == BOTS
    assert not list(daemon.state_directory.glob("rooms.save*"))


@pytest.mark.usefixtures("either_store")
def test_a_client_is_told_to_hold_on_and_resumes_by_its_ticket(start_daemon):
    daemon = start_daemon(BRISK)
    thief = daemon.join()
    thief.walk_to_nest(BIG_NEST)
    thief.take(BIG_NEST)
    daemon.stop()
    thief.expect_goodbye(pb.Goodbye.SHUTTING_DOWN)
    assert thief.goodbye.hold_seconds == 60
    assert stat.S_IMODE((daemon.state_directory / "rooms.save").stat().st_mode) == 0o600

    again = start_daemon(BRISK, state_directory=daemon.state_directory)
    back = again.join(ticket=thief.welcome.ticket)
    assert back.welcome.resumed and back.entity == thief.entity
    assert back.eggs[BIG_NEST].id == thief.eggs[BIG_NEST].id
    back.deliver(BIG_NEST)


@pytest.mark.parametrize("cause", ["damaged", "used before", "too large"])
def test_a_save_that_must_not_run_is_set_aside(start_daemon, cause):
    daemon = start_daemon()
    player = daemon.join()
    daemon.stop()
    save = daemon.state_directory / "rooms.save"
    content = save.read_bytes()
    if cause == "used before":
        start_daemon(state_directory=daemon.state_directory).kill()
    with save.open("wb") as file:
        file.write(content[:-1] if cause == "damaged" else content)
        if cause == "too large":
            file.truncate(1 << 40)

    again = start_daemon(state_directory=daemon.state_directory)
    again.wait_for_log(f"warning: .*/rooms.save: .*{cause}.* set aside as rooms.save.aside")
    assert not save.exists() and save.with_name("rooms.save.aside").exists()
    back = again.join(secret=player.welcome.secret, ticket=player.welcome.ticket)
    assert back.player == player.player and not back.welcome.resumed


# ---- What an operator does meanwhile


@pytest.mark.parametrize("setting", ["server.listen", "http.listen"])
def test_a_start_that_fails_leaves_the_rooms_to_the_next(start_daemon, setting):
    daemon = start_daemon()
    player = daemon.join()
    daemon.stop()
    with socket.socket(type=socket.SOCK_DGRAM) as udp, socket.create_server(LOOPBACK) as tcp:
        udp.bind(LOOPBACK)
        taken = f"127.0.0.1:{(tcp if setting == 'http.listen' else udp).getsockname()[1]}"
        failed = run(NESTD, "--config", TINY_WORLD, "--set", f"{setting}={taken}",
                     "--state-dir", daemon.state_directory,
                     *(["--listen", "127.0.0.1:0"] * (setting == "http.listen")))
    assert failed.returncode == 1 and "in use" in failed.stderr

    again = start_daemon(state_directory=daemon.state_directory)
    assert again.join(ticket=player.welcome.ticket).welcome.resumed


def test_orders_that_would_miss_the_saved_rooms_are_refused_and_a_ban_holds(start_daemon):
    daemon = start_daemon(BRISK | {"store.stop_seconds": 60}, config=None)
    cheat = daemon.join()
    with closing(sqlite3.connect(daemon.database, isolation_level=None)) as database:
        database.execute("BEGIN IMMEDIATE")  # which keeps the ban, and so the stop, waiting
        with socket.socket(socket.AF_UNIX) as control:
            control.connect(str(daemon.socket))
            control.sendall(b'{"command": "ban", "arguments": ["127.0.0.1"]}\n')
            daemon.crowd.poll(lambda: daemon.ask("status")["store"]["failing"], "the ban")
            daemon.process.terminate()
            daemon.wait_for_log("in rooms.save")
            for order in ("say hello", f"kick {cheat.player}", f"kill {cheat.player}",
                          f"give {cheat.player} coins 1", "event start admin_abuse",
                          "event stop admin_abuse", "sense statue range=1"):
                result = daemon.nestctl(*order.split())
                assert result.returncode == 1 and "nestd is stopping" in result.stderr, order
    daemon.stop()

    again = start_daemon(config=None, state_directory=daemon.state_directory)
    again.wait_for_log("0 of 0 players came back")
    again.crowd.poll(lambda: again.ask("status")["players"] == 0, "the character to leave")
