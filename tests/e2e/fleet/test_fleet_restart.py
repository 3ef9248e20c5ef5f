"""Three servers are restarted one at a time, under bots that have eggs in their hands."""

import pytest

from harness.fleet import BOTS, SEED, Fleet, count_eggs, wait_for_discovery

pytestmark = pytest.mark.unsanitized


def carriers(server):
    return [player for player in server.ask("players")["players"] if player["state"] == "carrying"]


def check_and_tell(fleet, swarm, tell, how):
    fleet.wait_for_an_egg_each(swarm)
    report = swarm.finish()
    stored = fleet.stop_and_audit(swarm)
    tell(f"\nseed {SEED}: {BOTS} bots through three {how}")
    tell(f"  {report['playing_at_end']} playing at the end, {report['disconnects']} disconnected,"
         f" {report['carriers_lost']} eggs lost from hand; {report['resumes']} resumes,"
         f" {report['moves']} moves, {report['hops']} hops")
    tell(f"  {swarm.egg_count} eggs confirmed, each stored once, of {stored} stored; the longest"
         f" outage was {report['longest_outage_ms'] / 1000:.1f} s")
    assert (report["joined"], report["playing_at_end"]) == (BOTS, BOTS)
    assert (report["disconnects"], report["carriers_lost"], report["violations"]) == (0, 0, 0)
    assert not any("discarded" in run.log for run in fleet.runs)
    assert stored == sum(run.totals["deliveries"] for run in fleet.runs)
    return report


def test_plain_restarts_lose_no_player_and_no_carried_egg(start_daemon, postgres, tmp_path, tell):
    fleet = Fleet(start_daemon, postgres)
    with fleet.under_bots(tmp_path) as swarm:
        for number, server in enumerate(list(fleet.servers)):
            fleet.crowd.poll(lambda: carriers(server), "an egg in hand")
            server.stop()
            fleet.start_again(number)
            fleet.servers[number].wait_for_log(r"\d+ of \d+ players came back")
            swarm.wait_for_eggs()
        report = check_and_tell(fleet, swarm, tell, "plain restarts")

    tell(f"  {report['carriers_cut_off']} had an egg in hand at a stop, and"
         f" {report['carriers_resumed']} had it after the start")
    assert report["carriers_resumed"] == report["carriers_cut_off"] > 0


def test_drains_lose_no_player_and_no_carried_egg(start_daemon, postgres, tmp_path, tell):
    fleet, brought_home = Fleet(start_daemon, postgres), 0
    with fleet.under_bots(tmp_path) as swarm:
        for number, server in enumerate(list(fleet.servers)):
            fleet.crowd.poll(lambda: carriers(server), "an egg in hand")
            server.ask("drain")
            delivered, _ = count_eggs(server)
            fleet.crowd.poll(lambda: server.ask("status")["players"] == 0, "the server to empty")
            brought_home += server.stop()["deliveries"] - delivered
            assert "time is up" not in server.log
            fleet.start_again(number)
            wait_for_discovery(fleet.servers)
        report = check_and_tell(fleet, swarm, tell, "drains, stops and starts")

    tell(f"  {brought_home} eggs were in hand when a drain began, and were brought home during it")
    assert brought_home > 0 and report["moves"] > 0
