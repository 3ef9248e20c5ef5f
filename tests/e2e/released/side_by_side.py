"""The last release's programs beside today's. `./dev upgrade-test` builds them and runs this."""

import itertools
import json
import os
from pathlib import Path

from harness.build import NESTCTL, assert_fails, pb, run
from harness.client import RELIABLE
from harness.crowd import CROWD
from harness.daemon import BRISK, SMALL_NEST
from harness.fleet import BOTS, Fleet, wait_for_discovery

RELEASE = Path(os.environ["NESTD_RELEASED_BUILD"])
OLD = {"program": RELEASE / "nestd"}


def test_a_fleet_is_upgraded_one_server_at_a_time_under_bots(start_daemon, postgres, tmp_path):
    def start_old_at_first(settings, **options):
        return start_daemon(settings, **options | ({} if "port" in options else OLD))

    fleet = Fleet(start_old_at_first, postgres)
    with fleet.under_bots(tmp_path) as swarm:
        for number, server in enumerate(list(fleet.servers)):
            server.stop()
            fleet.start_again(number)
            fleet.servers[number].wait_for_log(r"\d+ of \d+ players came back")
            for _ in range(4):  # time for hops between old and new
                fleet.wait_for_an_egg_each(swarm)
        report = swarm.finish()

    assert fleet.stop_and_audit(swarm) == sum(run.totals["deliveries"] for run in fleet.runs)
    assert report["playing_at_end"] == BOTS and report["hops"] > BOTS
    assert (report["disconnects"], report["carriers_lost"], report["violations"]) == (0, 0, 0)


def test_orders_reach_players_across_the_two_versions(start_daemon, postgres):
    old = start_daemon(BRISK, postgres=postgres, **OLD)
    new = start_daemon(BRISK, postgres=postgres)
    wait_for_discovery([old, new])
    for here, there in (old, new), (new, old):
        for order, reason in (["ban"], "BANNED"), (["player", "delete"], "PROFILE_GONE"):
            player = there.join()
            here.ask(*order, player.player)
            player.expect_goodbye(getattr(pb.Goodbye, reason))
        assert [server["state"] for server in here.ask("fleet")["servers"]] == ["open"] * 2

    thief = old.join()
    egg = thief.earn_egg(SMALL_NEST)
    secret = new.ask("player", "revoke", f"id:{thief.player}")["secret"]
    thief.wait_for_end()
    for server in old, new:
        assert list(server.join(secret=bytes.fromhex(secret)).items) == [egg.id]


def test_an_old_server_leaves_what_mods_keep_alone(start_daemon, postgres):
    old = start_daemon(BRISK, postgres=postgres, **OLD)
    thief = old.join()
    new = start_daemon(postgres=postgres)
    postgres.query("INSERT INTO mod_states VALUES (1, '{\"a\": 1}');"
                   "UPDATE players SET (purchases, mod_clock_ms) = (2, 3)")
    thief.earn_egg(SMALL_NEST)
    player = new.ask("player", "show", "id:1")
    assert (player["mods"], player["purchases"], player["mod_clock_ms"]) == ({"a": 1}, 2, 3)
    assert player["eggs_delivered"] == 1


def test_an_old_server_does_not_start_on_an_upgraded_database(start_daemon, postgres, tmp_path):
    start_daemon(postgres=postgres)
    assert_fails(run(RELEASE / "nestd", "--state-dir", tmp_path, "--listen", "127.0.0.1:0",
                     "--set", f"store.postgres={postgres.connection}"), "from a newer nestd")


def test_either_nestctl_backs_up_either_daemon(start_daemon, tmp_path):
    for nestctl, options in (NESTCTL, OLD), (RELEASE / "nestctl", {}):
        daemon, state = start_daemon(**options), tmp_path / str(len(options))
        state.mkdir()
        for command in ["status"], ["backup", state / "nestd.db"]:
            assert run(nestctl, "--state-dir", daemon.state_directory, *command).returncode == 0
        assert start_daemon(state_directory=state).public_key == daemon.public_key


def test_the_released_library_plays_on(start_daemon):
    daemon = start_daemon({"player.starting_speed": 1_000_000, "limits.exempt_loopback": False},
                          config=None)
    result = run(RELEASE / "nestsim", "--connect", daemon.address, "--bots", "8", "--seconds", "8",
                 "--biome", "1", "--json")
    assert result.returncode == 0 and json.loads(result.stdout)["deliveries"] > 0


def test_the_released_library_plays_on_beside_a_party_that_chats_and_shows_off(start_daemon):
    daemon = start_daemon({"player.starting_speed": 1_000_000, "base.grow_seconds": 0,
                           "chat.messages_per_minute": 600}, config=None)
    ann = daemon.join(name="Ann", social=True, party_size=2)
    bob = daemon.join(social=True, party=CROWD.until(lambda: ann.party, "a code").code)
    pet = daemon.ask("give", "name:Ann", "egg", "puffchick")["item"]["id"]
    ann.order(pb.Order.PLACE, item=pet)
    ann.order(pb.Order.HATCH, item=pet)
    ticks = itertools.count()

    def fidget():
        turn, wait = divmod(next(ticks), 10)
        if not wait:
            ann.send(RELIABLE, pb.ClientMessage(say=pb.Say(phrase=0)))
            ann.give_order(pb.Order.PLACE, item=pet, slot=turn % 2)
        return pb.Input()

    ann.steer = fidget
    result = run(RELEASE / "nestsim", "--connect", daemon.address, "--bots", "4", "--seconds", "8",
                 "--biome", "1", "--json")

    report = json.loads(result.stdout)
    assert (result.returncode, report["disconnects"], report["violations"]) == (0, 0, 0)
    assert report["deliveries"] > 0
    assert sum(it.change == pb.Player.JOINED for it in bob.events("player")) >= 4
    assert len(bob.chat) > 10
    assert sum(base.entity == ann.entity for update in bob.updates for base in update.bases) > 10
