"""What is confirmed stays: through restarts, restores, a locked or full disk and SIGKILL."""

import os
import random
import resource
import shutil
import subprocess
import time
from collections import Counter
from contextlib import contextmanager, nullcontext

import pytest

from harness.build import ENVIRONMENT, NESTD, NESTSIM, assert_no_sanitizer_report, pb, run
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST

KILLS = int(os.environ.get("NESTD_KILLS", 3))
KILL_SEED = int(os.environ.get("NESTD_KILL_SEED", 1))
BOTS = 24

# On the built-in world, so that eggs are delivered, placed, hatched and sold many times a second.
HECTIC = BRISK | {"player.starting_speed": 1_000_000, "server.room_size": 2,
                  "eggs.restock_seconds": 0.2, "base.grow_seconds": 0.2, "base.grow_factor": 1,
                  "base.slots": 2}


class Bots:
    """The same players on every run. Their ledger has a line for each egg confirmed to them."""

    def __init__(self, directory):
        self.directory = directory
        self.ledgers = []

    @contextmanager
    def playing(self, daemon):
        """From when they have a few eggs confirmed."""
        ledger, log = (self.directory / f"{kind}{len(self.ledgers)}" for kind in ("ledger", "log"))
        ledger.touch()
        self.ledgers.append(ledger)
        options = f"--bots {BOTS} --seconds 60 --biome 1 --mix looter=1 --seed {len(self.ledgers)}"
        with log.open("w") as output:
            nestsim = subprocess.Popen(
                [NESTSIM, "--connect", daemon.address, *options.split(), "--ledger", ledger,
                 "--identity-dir", self.directory / "identities"],
                env=ENVIRONMENT, stdout=output, stderr=output)
        try:
            daemon.crowd.until(lambda: ledger.read_text().count("\n") >= 3,
                               f"confirmed eggs; see {log}")
            yield
        finally:
            nestsim.terminate()
            daemon.crowd.until(lambda: nestsim.poll() is not None, "nestsim to exit")
        assert_no_sanitizer_report(log.read_text())

    @property
    def confirmed(self):
        """(player, item) pairs."""
        lines = [line.split() for ledger in self.ledgers
                 for line in ledger.read_text().split("\n")[:-1]]
        return [(int(player), item) for player, item in lines]


def assert_accounted_for(daemon, confirmed):
    stored = [(owner, f"{room % 2**64:016x}-{egg}")
              for owner, room, egg in daemon.query("SELECT owner, room_instance, egg FROM items")]
    assert set(confirmed) <= set(stored)
    for eggs in (confirmed, stored):
        assert len({item for _, item in eggs}) == len(eggs)

    delivered = daemon.query("SELECT id, eggs_delivered FROM players WHERE eggs_delivered > 0")
    assert dict(delivered) == Counter(owner for owner, _ in stored)
    assert daemon.ask("status")["eggs_delivered"] == len(stored)
    if not daemon.postgres:
        assert daemon.query("PRAGMA integrity_check") == [("ok",)]
        assert daemon.query("PRAGMA foreign_key_check") == []


# ---- Starting


def start_in_vain(daemon):
    """Starts another on this one's state, and returns its complaint."""
    result = run(NESTD, "--listen", "127.0.0.1:0", "--state-dir", daemon.state_directory)
    assert result.returncode == 1 and "listening" not in result.stderr
    return result.stderr


def test_two_daemons_cannot_share_a_state_directory(daemon):
    assert f"in use by another nestd (process {daemon.process.pid})" in start_in_vain(daemon)

    daemon.join()
    assert daemon.ask("status")["players"] == 1


@pytest.mark.parametrize("offset, patch, saying", [
    pytest.param(0, b"no database at all", "corrupt", id="header"),
    pytest.param(8192, b"\xff" * 8192, "corrupt", id="pages"),
    pytest.param(60, (999).to_bytes(4, "big"), "newer", id="user_version"),
])
def test_a_corrupt_or_newer_database_stops_start_up_untouched(daemon, offset, patch, saying):
    daemon.join()
    daemon.stop()
    with daemon.database.open("r+b") as database:
        database.seek(offset)
        database.write(patch)
    before = daemon.database.read_bytes()

    complaint = start_in_vain(daemon)

    assert str(daemon.database) in complaint and saying in complaint.split("nestd.db")[1]
    assert daemon.database.read_bytes() == before


# ---- Coming back


def test_a_player_returns_after_a_restart_to_all_they_had_and_a_grown_egg(start_daemon):
    settings = BRISK | {"base.grow_seconds": 1, "treadmill.speed_per_second": 100}
    first = start_daemon(settings)
    ada = first.join(name="Ada")
    sold, kept, growing = (ada.earn_egg(nest) for nest in range(3))
    starting_speed = ada.progress.speed
    ada.order(pb.Order.SELL, item=sold.id)
    ada.walk_to((-24, 0))
    first.crowd.until(lambda: ada.progress.speed > starting_speed, "Speed from the treadmill")
    ready_unix_ms = ada.order(pb.Order.PLACE, item=growing.id, slot=1).item.ready_unix_ms
    assert ada.order(pb.Order.HATCH, item=growing.id).outcome != pb.ActionResult.DONE
    first.stop()
    first.crowd.until(lambda: time.time() * 1000 > ready_unix_ms, "the egg to grow")

    second = start_daemon(settings, state_directory=first.state_directory)
    again = second.join(secret=ada.welcome.secret)

    assert second.public_key == first.public_key
    assert (again.player, again.welcome.profile.name) == (ada.player, "Ada")
    assert again.items == ada.items and set(again.items) == {kept.id, growing.id}
    assert again.progress.coins == sold.price > 0
    assert again.progress.speed >= ada.progress.speed
    assert again.order(pb.Order.HATCH, item=growing.id).item.hatched


def test_a_backup_taken_during_play_restores_the_key_and_the_players(start_daemon, tmp_path):
    original, bots = start_daemon(HECTIC, config=None), Bots(tmp_path)
    ada = original.join(name="Ada", room="alone")
    with bots.playing(original):
        confirmed = bots.confirmed
        original.ask("backup", tmp_path / "backup.db")
        original.crowd.until(lambda: len(bots.confirmed) > len(confirmed), "more confirmations")
    players = original.query("SELECT id, credential, name FROM players")

    (tmp_path / "restored").mkdir()
    shutil.copy(tmp_path / "backup.db", tmp_path / "restored/nestd.db")
    restored = start_daemon(config=None, state_directory=tmp_path / "restored")

    assert_accounted_for(restored, confirmed)
    assert restored.query("SELECT id, credential, name FROM players") == players
    again = restored.connect()
    assert again.shake_hands() == original.public_key
    again.join(secret=ada.welcome.secret)
    assert again.player == ada.player


# ---- A locked database


def deliver_unconfirmed(daemon, thief, nest):
    thief.walk_to_nest(nest)
    thief.take(nest)
    thief.deliver(nest)
    daemon.crowd.until(lambda: daemon.ask("status")["store"]["failing"], "a failed commit")


def test_with_the_database_locked_play_goes_on_and_saves_land_afterwards(start_daemon):
    daemon = start_daemon(BRISK)
    thief = daemon.join()
    with daemon.locked():
        deliver_unconfirmed(daemon, thief, SMALL_NEST)
        deliver_unconfirmed(daemon, thief, BIG_NEST)
        thief.wait_ticks(10)
        assert thief.confirmations == []
        assert daemon.ask("status")["store"]["queue"] == 2

    daemon.crowd.until(lambda: len(thief.confirmations) == 2, "both confirmations")
    assert_accounted_for(daemon, [(thief.player, item) for item in thief.items])
    assert daemon.stop()["confirmations"] == 2


def test_a_stop_waits_for_the_last_saves(start_daemon):
    daemon = start_daemon(BRISK)
    thief = daemon.join()
    with daemon.locked():
        deliver_unconfirmed(daemon, thief, SMALL_NEST)
        daemon.process.terminate()
        thief.expect_goodbye(pb.Goodbye.SHUTTING_DOWN)
        past_the_goodbyes = time.monotonic() + 3
        daemon.crowd.until(lambda: time.monotonic() > past_the_goodbyes, "a stop to drag on")
        assert daemon.ask("status")["store"]["queue"] == 1

    daemon.stop()
    assert daemon.query("SELECT owner FROM items") == [(thief.player,)]


@pytest.mark.usefixtures("either_store")
def test_a_stop_that_must_give_up_leaves_its_saves_to_the_next_start(start_daemon):
    daemon = start_daemon(BRISK | {"store.stop_seconds": 1})
    thief = daemon.join()
    with daemon.locked():
        deliver_unconfirmed(daemon, thief, SMALL_NEST)
        assert daemon.stop()["confirmations"] == 0
    assert daemon.query("SELECT owner FROM items") == []

    again = start_daemon(state_directory=daemon.state_directory)
    again.crowd.until(lambda: not (again.state_directory / "rooms.save").exists(), "the save to go")
    assert again.query("SELECT owner FROM items") == [(thief.player,)]


def test_a_stop_that_can_write_nothing_says_what_was_lost(start_daemon):
    daemon = start_daemon(BRISK | {"store.stop_seconds": 1})
    thief = daemon.join()
    (daemon.state_directory / "rooms.save").mkdir()
    with daemon.locked():
        deliver_unconfirmed(daemon, thief, SMALL_NEST)
        totals = daemon.stop(status=1)

    assert "rooms.save: cannot write it, so the rooms are lost" in daemon.log
    assert (totals["deliveries"], totals["confirmations"]) == (1, 0)
    assert "saves lost: 1" in daemon.log


# ---- A full or slow disk


@contextmanager
def disk_full(daemon):
    """No file may pass a page, which leaves room for the log but not for a commit."""
    usual = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, usual[1]))
    yield
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, usual)


def test_on_a_full_disk_play_goes_on_and_saves_land_once_there_is_room(start_daemon, tmp_path):
    daemon = start_daemon(BRISK)
    thief, known = daemon.join(), daemon.join()
    known.leave()
    with disk_full(daemon):
        deliver_unconfirmed(daemon, thief, SMALL_NEST)
        newcomer = daemon.connect()
        newcomer.ask_to_join()
        assert daemon.join(secret=known.welcome.secret).player == known.player
        assert daemon.nestctl("backup", tmp_path / "backup.db").returncode == 1
        newcomer.expect_goodbye(pb.Goodbye.STORE_UNAVAILABLE)
        assert thief.confirmations == []

    daemon.crowd.until(lambda: thief.confirmations, "the confirmation")
    assert_accounted_for(daemon, [(thief.player, item) for item in thief.items])
    assert daemon.query("SELECT count(*) FROM players") == [(2,)]


def test_ticks_go_on_while_a_sync_takes_a_second(start_daemon):
    first = start_daemon({"restart.keep_seconds": 0})
    secret = first.join().welcome.secret
    first.stop()
    daemon = start_daemon(BRISK, state_directory=first.state_directory,
                          environment={"LD_PRELOAD": str(NESTD.parent / "slow-sync.so")})
    thief = daemon.join(secret=secret)
    egg = thief.earn_egg(SMALL_NEST)

    delivered_tick = next(update.tick for update in thief.updates for event in update.events
                          if event.egg.change == pb.Egg.DELIVERED)
    assert "slow-sync: delayed" in daemon.log
    # A tick that waited for the disk would make up three at most.
    assert thief.tick - delivered_tick > 8
    daemon.kill()
    assert_no_sanitizer_report(daemon.log)
    assert daemon.query("SELECT printf('%016x-%d', room_instance, egg) FROM items") == [(egg.id,)]


# ---- SIGKILL


@pytest.mark.usefixtures("either_store")
def test_every_confirmed_egg_survives_sigkill_exactly_once(start_daemon, tmp_path, capsys):
    chance, bots = random.Random(KILL_SEED), Bots(tmp_path)
    daemon = start_daemon(HECTIC, config=None)
    for kill in range(1, KILLS + 1):
        with bots.playing(daemon):
            time.sleep(chance.uniform(0, 1.5))
            daemon.kill()
        assert_no_sanitizer_report(daemon.log)
        # The same seed again, so the same eggs: only their rooms' instances tell them apart.
        daemon = start_daemon(HECTIC, config=None, state_directory=daemon.state_directory,
                              port=daemon.port)
        assert_accounted_for(daemon, bots.confirmed)
        [(stored, sold)] = daemon.query(
            f"SELECT count(*), count(*) FILTER (WHERE place = {pb.Item.SOLD}) FROM items")
        with capsys.disabled() if "NESTD_KILLS" in os.environ else nullcontext():
            print(f"kill {kill}: {len(bots.confirmed)} confirmed, {stored} stored, {sold} sold")

    assert daemon.query("SELECT count(*) FROM players") == [(BOTS,)]
