"""PostgreSQL as operators really run it, and fleets whose members are set up amiss."""

import os
import random
import re
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from harness.build import ROOT, pb, run
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST
from harness.fleet import wait_for_discovery
from harness.postgres import temporary_cluster

MANUAL = (ROOT / "docs/fleet.md").read_text()


@pytest.fixture
def open_directory():
    """For servers that will not run as root."""
    with tempfile.TemporaryDirectory() as directory:
        if os.geteuid() == 0:
            shutil.chown(directory, "nobody")
        yield Path(directory)


@pytest.fixture
def pooler(postgres, open_directory):
    """PgBouncer in transaction mode, with one backend for everybody. Gives a connection string."""
    role = f"{postgres.name}_role"
    advice = re.search(r"ALTER ROLE nestd SET search_path = NAME", MANUAL)[0]
    postgres.query(f"CREATE ROLE {role} LOGIN IN ROLE nestd;"
                   + advice.replace("nestd", role).replace("NAME", postgres.name), user="postgres")
    settings = open_directory / "pgbouncer.ini"
    settings.write_text(f"""
[databases]
game = host={postgres.cluster.directory} dbname=postgres user={role}
[pgbouncer]
unix_socket_dir = {open_directory}
auth_type = any
pool_mode = transaction
default_pool_size = 1
""")
    command = ["/usr/sbin/pgbouncer", *["--user", "nobody"] * (os.geteuid() == 0), settings]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("process up" in line for line in process.stderr)
            yield f"host={open_directory} port=6432 dbname=game"
        finally:
            process.kill()


def test_a_pooler_in_transaction_mode_is_safe_for_a_fleet_and_for_others(pooler, start_daemon,
                                                                         postgres):
    def look():
        with closing(psycopg2.connect(pooler)) as connection, connection.cursor() as cursor:
            cursor.execute("SELECT name, setting FROM pg_settings UNION ALL SELECT locktype, mode"
                           " FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()")
            return {row for row in cursor if not row[0].startswith(("plpgsql.", "application"))}

    before = look()
    here, there = (start_daemon(BRISK | {"store.postgres": pooler}) for _ in range(2))
    thief = here.join()
    egg = thief.earn_egg(SMALL_NEST)
    assert list(there.join(secret=thief.welcome.secret).items) == [egg.id]
    assert look() == before


def test_a_database_whose_changes_are_captured_is_made_and_played_in(start_daemon):
    with temporary_cluster("wal_level = logical") as cluster:
        postgres = cluster.new_schema()
        postgres.query("CREATE PUBLICATION everything FOR ALL TABLES", user="postgres")
        daemon = start_daemon(BRISK, postgres=postgres)
        daemon.join().earn_egg(SMALL_NEST)
        daemon.stop()
        assert postgres.query(
            "SELECT relname FROM pg_publication_tables JOIN pg_class ON relname = tablename"
            " WHERE relreplident = 'd' AND NOT EXISTS"
            " (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary)") == []


def test_the_manuals_advice_on_tls_works(start_daemon, open_directory):
    host = "127." + ".".join(str(random.randint(1, 254)) for _ in range(3))
    key, certificate = open_directory / "key.pem", open_directory / "certificate.pem"
    assert run("openssl", "req", "-x509", "-noenc", "-newkey", "ec", "-pkeyopt",
               "ec_paramgen_curve:P-256", "-subj", f"/CN={host}", "-keyout", key,
               "-out", certificate).returncode == 0
    shutil.chown(key, open_directory.owner())
    advice = re.search(r"`(sslmode=verify-full[^`]*)`", MANUAL)[1]
    with temporary_cluster(f"listen_addresses = '{host}'\nssl = on\nssl_key_file = '{key}'\n"
                           f"ssl_cert_file = '{certificate}'") as cluster:
        postgres = cluster.new_schema()
        connection = f"{postgres.connection} host={host} {advice.replace('FILE', str(certificate))}"
        daemon = start_daemon({"store.postgres": connection})
        daemon.join()
        assert postgres.query("SELECT count(*) FROM pg_stat_ssl WHERE ssl") == [(1,)]
        daemon.stop()


@pytest.mark.unsanitized
def test_a_handover_is_slow_but_works_when_every_commit_is(start_daemon, postgres):
    settings = BRISK | {"store.save_seconds": 1, "base.grow_seconds": 0}
    here, there = (start_daemon(settings, postgres=postgres) for _ in range(2))
    # Each has a pet that earns, so both servers are always in the middle of a commit.
    mover, stayer = here.join(), there.join()
    for client in (mover, stayer):
        egg = client.earn_egg(BIG_NEST)
        for kind in (pb.Order.PLACE, pb.Order.HATCH):
            assert client.order(kind, item=egg.id).outcome == pb.ActionResult.DONE
    postgres.query("""
        CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            PERFORM set_config('test.slept', 'yes', true), pg_sleep(2.2)
            WHERE current_setting('test.slept', true) IS DISTINCT FROM 'yes';
            RETURN NULL;
        END $$;
        CREATE CONSTRAINT TRIGGER dawdle AFTER UPDATE ON players INITIALLY DEFERRED
        FOR EACH ROW EXECUTE FUNCTION dawdle()""")

    moved = there.join(secret=mover.welcome.secret)

    postgres.query("CREATE OR REPLACE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql"
                   " AS 'BEGIN RETURN NULL; END'")
    assert moved.items.keys() == mover.items.keys()
    assert moved.progress.coins >= mover.progress.coins > 0
    assert "taken over" not in here.log


def test_nobody_is_sent_to_a_server_on_loopback_and_both_say_why(start_daemon, postgres):
    # These two addresses are only ever named: the test's clients follow no redirect.
    full, other = (start_daemon({"fleet.address": f"192.0.2.{number}:27450",
                                 "server.max_players": number}, postgres=postgres)
                   for number in (1, 2))
    hidden = start_daemon(postgres=postgres)
    wait_for_discovery([full, other, hidden])
    full.join()

    overflow = full.connect()
    overflow.ask_to_join()
    overflow.expect_goodbye(pb.Goodbye.SERVER_FULL)
    assert overflow.goodbye.redirect.to.address == "192.0.2.2:27450"
    assert hidden.log.count(f"error: fleet.address: {hidden.address} is a loopback address") == 1
    assert [it["state"] for it in other.ask("fleet")["servers"][1:]] == ["open", "unreachable"]
    assert f"Nobody is sent to server {hidden.server_id}, as" in other.nestctl("fleet").stdout


def test_the_log_and_nestctl_show_whose_rules_differ(start_daemon, postgres):
    usual = start_daemon(postgres=postgres)
    bigger = start_daemon({"server.max_players": 2000}, postgres=postgres)
    odd = start_daemon({"treadmill.price": 7, "bat.range": 3}, postgres=postgres)

    usual.wait_for_log(f"error: server {odd.server_id} at {odd.address} has other rules than this"
                       " one, in: bat, treadmill;")
    odd.wait_for_log(f"error: server {bigger.server_id} at .* has other rules")
    assert [it["differing_rules"] for it in usual.ask("fleet")["servers"]] \
        == [None, None, "bat, treadmill"]
    assert f"Server {odd.server_id} has other rules" in bigger.nestctl("fleet").stdout

    odd.ask("set", *(f"{name}={usual.ask('get', name)[name]}"
                     for name in ("treadmill.price", "bat.range")))
    usual.wait_for_log(f"server {odd.server_id} at .* has the same rules as this one again")
    assert usual.log.count("has other rules") == 1
