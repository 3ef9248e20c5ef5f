"""PostgreSQL is down, frozen, slow or out of reach, and play goes on."""

from contextlib import contextmanager

import pytest

from harness.build import pb
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST
from harness.fleet import assert_accounted_for, wait_for_discovery
from harness.web import get, scrape
from harness.proxy import proxy_to

IMPATIENT = BRISK | {"store.timeout_seconds": 2, "store.stop_seconds": 1}
FAULTS = {"down": ("stop", "start"), "frozen": ("freeze", "thaw")}


@contextmanager
def database(postgres, fault):
    postgres.cluster.control(FAULTS[fault][0])
    try:
        yield
    finally:
        postgres.cluster.control(FAULTS[fault][1])


@pytest.fixture
def proxy(postgres):
    with proxy_to(postgres) as proxy:
        yield proxy


def bring_home(thief, nest):
    """Returns the id that the item is to have."""
    item = f"{thief.welcome.room_instance}-{thief.eggs[nest].id}"
    thief.walk_to_nest(nest)
    thief.take(nest)
    thief.deliver(nest)
    return item


def confirmed(*thieves):
    return [(thief.player, it.item.id) for thief in thieves for it in thief.confirmations]


def readiness(daemon):
    answer = get(daemon.http_port, "/readyz")
    return answer.status, answer.text.strip()


def try_to_join(daemon, **fields):
    client = daemon.connect()
    client.ask_to_join(**fields)
    return client


@pytest.mark.parametrize("fault", FAULTS)
def test_play_goes_on_without_the_database_and_all_catches_up(start_daemon, own_postgres, fault):
    daemon = start_daemon(IMPATIENT, postgres=own_postgres)
    thief, known, dropped = (daemon.join() for _ in range(3))
    known.leave()
    daemon.crowd.poll(lambda: daemon.query("SELECT 1 FROM players WHERE owner IS NULL"), "a leave")

    with database(own_postgres, fault):
        first_snapshot = len(thief.snapshots)
        refused = [try_to_join(daemon, secret=known.welcome.secret, room=room)
                   for room in ("", "den", "lair", "nook")] + [try_to_join(daemon)]
        eggs = [bring_home(thief, nest) for nest in (SMALL_NEST, BIG_NEST)]
        for client in refused:
            assert "cannot reach" in client.expect_goodbye(pb.Goodbye.STORE_UNAVAILABLE)
        daemon.wait_for_log("error: store: cannot save: .*PostgreSQL.*; play goes on")
        daemon.wait_for_log("error: store: cannot renew this server's lease: .*; play goes on")
        daemon.crowd.poll(lambda: scrape(daemon.http_port)["nestd_fleet_cut_off"], "the metric")
        assert readiness(daemon) == (503, "the store is failing")
        assert get(daemon.http_port, "/healthz").status == 200
        assert "cut off" in daemon.nestctl("status").stdout.lower()
        assert "database is not available" in daemon.nestctl("fleet").stderr
        dropped.unplug()
        assert daemon.join(ticket=dropped.welcome.ticket).welcome.resumed
        assert thief.is_connected and thief.confirmations == []
        ticks = [snapshot.tick for snapshot in thief.snapshots[first_snapshot:]]
        metrics = scrape(daemon.http_port)

    # A tick that waited for an answer would skip 2 s of them, and so would each one after it.
    assert metrics["nestd_ticks_skipped_total"] < (ticks[-1] - ticks[0]) / 2 < len(ticks)
    daemon.crowd.until(lambda: len(thief.confirmations) == 2, "both confirmations")
    daemon.crowd.poll(lambda: readiness(daemon) == (200, "ready"), "readiness")
    assert daemon.join(secret=known.welcome.secret).player == known.player
    assert confirmed(thief) == [(thief.player, egg) for egg in eggs]
    assert assert_accounted_for(own_postgres, confirmed(thief)) == 2
    assert own_postgres.query("SELECT count(*) FROM players") == [(3,)]
    daemon.wait_for_log("saving works again")
    daemon.wait_for_log("the lease is renewed again")
    # One as each thing fails, one as it mends, and a few for a machine that is too busy.
    assert daemon.log.count("cannot read") <= 2 and daemon.log.count(" store: ") <= 10


@pytest.mark.parametrize("fault", FAULTS)
def test_a_stop_gives_up_and_the_next_start_finishes_its_saves(start_daemon, own_postgres, fault):
    daemon = start_daemon(IMPATIENT, postgres=own_postgres)
    thief = daemon.join()
    with database(own_postgres, fault):
        egg = bring_home(thief, SMALL_NEST)
        for room in range(20):  # each of which would take its own 2 s to fail
            try_to_join(daemon, room=f"den{room}")
        thief.wait_ticks(5)
        assert daemon.stop()["confirmations"] == 0
    assert "the next start will finish its saves" in daemon.log

    again = start_daemon(BRISK, postgres=own_postgres, state_directory=daemon.state_directory)
    back = again.join(ticket=thief.welcome.ticket)
    again.crowd.until(lambda: egg in back.items, "the egg")
    assert back.welcome.resumed
    assert assert_accounted_for(own_postgres, [(thief.player, egg)]) == 1


def test_a_stop_that_finishes_its_saves_leaves_none_to_be_reported_lost(start_daemon, postgres):
    settings = BRISK | {"restart.keep_seconds": 0}
    daemon, other = (start_daemon(settings, postgres=postgres) for _ in range(2))
    thief = daemon.join()
    with postgres.locked():
        egg = bring_home(thief, SMALL_NEST)
        daemon.process.terminate()
        daemon.wait_for_log("in rooms.save for the next start")
    daemon.wait_for_exit()

    assert egg in other.join(secret=thief.welcome.secret).items
    again = start_daemon(postgres=postgres, state_directory=daemon.state_directory)
    assert "discarded" not in again.log


def test_a_slow_database_delays_a_confirmation_and_no_tick(proxy, start_daemon, postgres):
    daemon = start_daemon(BRISK | {"store.postgres": proxy.connection})
    thief = daemon.join()
    proxy.delay_seconds = 1

    thief.earn_egg(SMALL_NEST)

    delivered_tick = next(update.tick for update in thief.updates for event in update.events
                          if event.egg.change == pb.Egg.DELIVERED)
    assert thief.tick - delivered_tick > 8  # a tick that waited would make up three at most
    assert assert_accounted_for(postgres, confirmed(thief)) == 1
    proxy.delay_seconds = 0


def test_a_commit_whose_answer_is_lost_is_not_doubled(proxy, start_daemon, postgres):
    daemon = start_daemon(BRISK | {"store.postgres": proxy.connection})
    proxy.loses_answer_to = b'"login"'
    thief = daemon.join()
    proxy.loses_answer_to = b'"gained"'
    egg = thief.earn_egg(SMALL_NEST)
    proxy.loses_answer_to = b'"altered"'
    sale = thief.order(pb.Order.SELL, item=egg.id)
    thief.wait_ticks(3)

    assert (proxy.answers_lost, sale.outcome) == (3, pb.ActionResult.DONE)
    assert postgres.query("SELECT id, coins FROM players") == [(thief.player, egg.price)]
    assert len(thief.confirmations) == assert_accounted_for(postgres, confirmed(thief)) == 1
    daemon.crowd.poll(lambda: daemon.ask("status")["eggs_delivered"] == 1, "the count")


def test_a_server_that_was_cut_off_discards_the_egg_of_a_player_who_moved_on(proxy, start_daemon,
                                                                             postgres):
    settings = BRISK | {"fleet.lease_seconds": 1}
    cut_off = start_daemon(settings | {"store.postgres": proxy.connection}, postgres=postgres)
    other = start_daemon(settings | {"limits.join_seconds": 30}, postgres=postgres)
    wait_for_discovery([cut_off, other])
    ada, bob = cut_off.join(name="Ada"), cut_off.join(name="Bob")
    proxy.is_cut = True
    left_behind, kept = bring_home(ada, SMALL_NEST), bring_home(bob, BIG_NEST)

    again = other.join(secret=ada.welcome.secret)
    proxy.is_cut = False

    ada.expect_goodbye(pb.Goodbye.TAKEN_OVER)
    cut_off.wait_for_log(rf"warning: player {ada.player} \(Ada\) was taken over by another server")
    cut_off.wait_for_log(rf"\(Ada\): discarded the chick egg {left_behind}, which was never conf")
    cut_off.crowd.until(lambda: bob.confirmations, "Bob's confirmation")
    assert confirmed(ada, again, bob) == [(bob.player, kept)]
    assert assert_accounted_for(postgres, confirmed(bob)) == 1
    assert scrape(cut_off.http_port)["nestd_fencings_total"] == 1
