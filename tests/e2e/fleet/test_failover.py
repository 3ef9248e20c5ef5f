"""A real standby is promoted, or a dump is restored, under servers that are running."""

import pytest

from harness.build import pb, run
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST
from harness.web import get

# The standby's counter of ids is up to 32 ahead of its rows.
SIGN_UPS = 35


def sign_up(daemon, name):
    """Returns the clients by their players' ids."""
    clients = [daemon.connect() for _ in range(SIGN_UPS)]
    for client in clients:
        client.ask_to_join(name=name)
    daemon.crowd.until(lambda: all(client.snapshots for client in clients), "the sign-ups")
    return {client.player: client for client in clients}


def wait_until_ready(daemon):
    daemon.crowd.poll(lambda: get(daemon.http_port, "/readyz").status == 200, "readiness")


@pytest.mark.parametrize("fault", ["crash", "freeze"])
def test_no_save_lands_on_the_next_player_with_the_same_id(start_daemon, own_postgres, fault):
    cluster = own_postgres.cluster
    both = f"{own_postgres.connection} host={cluster.directory},{cluster.directory} port=5432,5433"
    daemon = start_daemon(BRISK | {"store.postgres": both, "store.timeout_seconds": 2})
    veteran = daemon.join(name="Veteran")
    cluster.control("copy")
    *others, (_, lost) = sorted(sign_up(daemon, "Lost").items())
    for _, client in others:
        client.unplug()
    egg = lost.earn_egg(SMALL_NEST)
    cluster.control(fault)
    cluster.control("promote")
    own_postgres.connection += " port=5433"

    daemon.wait_for_log(r"error: store: the database has gone back in time.* since 20.* UTC")
    lost.expect_goodbye(pb.Goodbye.PROFILE_GONE)
    daemon.wait_for_log(rf"player {lost.player} \(Lost\): lost the chick egg {egg.id}")
    wait_until_ready(daemon)
    successors = sign_up(daemon, "Next")
    for client in successors.values():
        client.unplug()
    later = daemon.join(secret=successors[lost.player].welcome.secret)
    assert (later.player, later.welcome.profile.name, later.items) == (lost.player, "Next", {})
    veteran.earn_egg(BIG_NEST)
    assert own_postgres.query("SELECT owner FROM items") == [(veteran.player,)]


def test_a_dump_can_be_restored_under_live_servers(start_daemon, postgres, tmp_path):
    daemon = start_daemon(BRISK, postgres=postgres)
    idle, thief = daemon.join(), daemon.join(name="Ada")
    kept = thief.earn_egg(SMALL_NEST)
    programs, dump = postgres.cluster.programs, tmp_path / "nestd.dump"
    assert run(programs / "pg_dump", "--format=custom", f"--file={dump}", "--schema", postgres.name,
               postgres.connection).returncode == 0
    thief.order(pb.Order.SELL, item=kept.id)

    restore = run(programs / "pg_restore", "--clean", "--no-owner",
                  f"--dbname={postgres.connection}", dump)
    assert (restore.returncode, restore.stderr) == (0, "")
    thief.expect_goodbye(pb.Goodbye.PROFILE_GONE)
    daemon.wait_for_log(rf"\(Ada\) is put out, and goes back to .*: -{kept.price} coins")
    wait_until_ready(daemon)
    back = daemon.join(secret=thief.welcome.secret)
    assert (list(back.items), back.progress.coins) == ([kept.id], 0)
    idle.earn_egg(BIG_NEST)
