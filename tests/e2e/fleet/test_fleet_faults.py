"""Bots hop between three servers while one dies, one freezes and the database restarts."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

from harness.build import assert_no_sanitizer_report
from harness.fleet import BOTS, IS_FULL_SIZE, SEED, Fleet, count_eggs

RECOVERY_MAX_SECONDS = 15 if IS_FULL_SIZE else 60
SETTINGS = {} if IS_FULL_SIZE else {"fleet.lease_seconds": 2}
LINGER_MAX_SECONDS = 3 if IS_FULL_SIZE else 0.5
RELEASE_TAKEN = 1


class Fault:
    """Each has a thread, so that they can overlap. `ended` is when the test last did harm."""

    def __init__(self, fleet, swarm, chance):
        self.fleet, self.swarm, self.poll = fleet, swarm, fleet.crowd.poll
        self.overlaps = chance.random() < 0.5
        self.delay_seconds, self.linger_seconds = (chance.uniform(0, LINGER_MAX_SECONDS)
                                                   for _ in range(2))
        self.has_begun, self.is_over = Event(), Event()

    def follow(self, last):
        try:
            if last:
                (last.has_begun if self.overlaps else last.is_over).wait()
            time.sleep(self.delay_seconds)
            self.eggs_before = self.swarm.egg_count
            self.strike()
            self.eggs_by_end = self.swarm.egg_count
        finally:
            self.has_begun.set()
            self.is_over.set()

    def begin(self):
        self.began = self.ended = time.time()
        self.has_begun.set()


class ServerFault(Fault):
    def __init__(self, server, *others):
        super().__init__(*others)
        self.server = server

    def wait_for_a_stayer(self):
        """With a dozen bots, a server can be empty for a moment."""
        self.poll(lambda: sum(player["connected"] for player
                              in self.server.ask("players")["players"]) >= 2, "two players")

    def has_lost_a_profile(self):
        return self.fleet.postgres.try_query(f"SELECT 1 FROM summonses WHERE kind = {RELEASE_TAKEN}"
                                             f" AND server = {self.server.server_id}")

    def wait_for_takeover(self):
        self.poll(self.has_lost_a_profile, "a takeover")
        self.poll(lambda: self.swarm.egg_count > self.eggs_before, "an egg")
        self.eggs_during = self.swarm.egg_count - self.eggs_before


class Kill(ServerFault):
    name = "SIGKILL"

    def strike(self):
        self.wait_for_a_stayer()
        self.server.kill()
        self.begin()
        self.eggs_before = self.swarm.egg_count
        assert_no_sanitizer_report(self.server.log)
        self.wait_for_takeover()


class Freeze(ServerFault):
    """It thaws so soon after the takeovers that its stale saves still have the right numbers."""
    name = "freeze"

    def strike(self):
        self.wait_for_a_stayer()
        self.server.process.send_signal(signal.SIGSTOP)
        self.begin()
        self.eggs_before = self.swarm.egg_count
        try:
            self.wait_for_takeover()
            time.sleep(self.linger_seconds / 3)
        finally:
            self.server.process.send_signal(signal.SIGCONT)
        self.ended = time.time()


class Outage(Fault):
    """No egg can be confirmed during this one, so it counts those that are brought home."""

    def __init__(self, survivor, *others):
        super().__init__(*others)
        self.survivor = survivor
        self.action, self.name = (("stop", "database restart") if SEED % 2
                                  else ("crash", "database crash"))

    def strike(self):
        self.poll(lambda: self.survivor.ask("status")["players"] >= 6, "players to keep busy")
        self.begin()
        self.fleet.postgres.cluster.control(self.action)
        self.poll(lambda: self.survivor.ask("status")["fleet"]["cut_off"], "it to be noticed")
        _, confirmed = count_eggs(self.survivor)
        self.poll(lambda: count_eggs(self.survivor)[0] > confirmed, "an egg to be brought home")
        time.sleep(self.linger_seconds)
        delivered, confirmed_since = count_eggs(self.survivor)
        assert confirmed_since == confirmed
        self.eggs_during = delivered - confirmed
        self.fleet.postgres.cluster.control("start")
        self.ended = time.time()


def inflict(faults):
    with ThreadPoolExecutor(len(faults)) as threads:
        list(threads.map(Fault.follow, faults, [None, *faults]))


def recovery_seconds(report, last_fault):
    """Until the last of those who were out of play within a second of it was back."""
    assert report["outages_omitted"] == 0
    assert [outage for outage in report["outages"] if not outage["until_unix_ms"]] == []
    return max([0] + [outage["until_unix_ms"] / 1000 - last_fault for outage in report["outages"]
                      if outage["from_unix_ms"] / 1000 <= last_fault + 1])


def longest_later_outage_seconds(report, last_fault):
    return max([(outage["until_unix_ms"] - outage["from_unix_ms"]) / 1000
                for outage in report["outages"] if outage["from_unix_ms"] / 1000 > last_fault + 1],
               default=0)


def test_every_confirmed_egg_is_kept_once_and_every_bot_plays_again(start_daemon, own_postgres,
                                                                    tmp_path, tell):
    assert own_postgres.query("SHOW fsync") == [("on",)]
    chance, fleet = random.Random(SEED), Fleet(start_daemon, own_postgres, SETTINGS)
    killed, frozen, survivor = chance.sample(fleet.servers, 3)

    with fleet.under_bots(tmp_path) as swarm:
        faults = [kind(server, fleet, swarm, chance) for kind, server
                  in chance.sample([(Kill, killed), (Freeze, frozen), (Outage, survivor)], 3)]
        inflict(faults)
        last_fault = max(fault.ended for fault in faults)
        frozen.wait_for_log(r"warning: player \d+ \(.+\) was taken over by another server; disc")
        fleet.wait_for_an_egg_each(swarm)
        if IS_FULL_SIZE:
            time.sleep(max(0, last_fault + RECOVERY_MAX_SECONDS - time.time()))
        report = swarm.finish()
    thawed, unharmed = (server.ask("status")["fleet"] for server in (frozen, survivor))
    stored = fleet.stop_and_audit(swarm)

    recovery = recovery_seconds(report, last_fault)
    later = longest_later_outage_seconds(report, last_fault)
    tell(f"\nseed {SEED}: {BOTS} bots on three servers")
    for fault in faults:
        eggs = fault.eggs_before, fault.eggs_during, swarm.egg_count - fault.eggs_by_end
        tell(f"  {fault.began - faults[0].began:4.1f} s to {fault.ended - faults[0].began:4.1f} s"
             f"  {fault.name:16}  eggs before, during and after: {eggs[0]}, {eggs[1]}, {eggs[2]}")
        assert min(eggs) > 0
    tell(f"  {swarm.egg_count} eggs confirmed, each stored once, of {stored} stored")
    tell(f"  {report['hops']} hops, {report['handovers']} without leaving; the thawed server fenced"
         f" {thawed['fencings']} players and discarded {frozen.log.count('never confirmed')} eggs")
    tell(f"  {report['playing_at_end']} playing again {recovery:.1f} s after the last fault;"
         f" longest outage {report['longest_outage_ms'] / 1000:.1f} s, or {later:.1f} s since then")

    assert (report["joined"], report["playing_at_end"], report["violations"]) == (BOTS, BOTS, 0)
    assert max(recovery, later) <= RECOVERY_MAX_SECONDS
    assert report["hops"] > report["handovers"] > 0 and report["rejoins"] > 0
    assert thawed["fencings"] == frozen.log.count("was taken over by another server") > 0
    assert unharmed["fencings"] == 0 or not IS_FULL_SIZE  # a busy machine may miss a short lease
