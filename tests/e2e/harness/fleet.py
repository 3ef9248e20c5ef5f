"""Three servers under bots that hop between them, and the audit that must pass afterwards.

`./dev fleet-test` sets NESTD_FLEET_SEED, which asks for the full size."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .daemon import BRISK, Daemon
from .postgres import Schema
from .swarm import Swarm, swarming
from .web import scrape

IS_FULL_SIZE = "NESTD_FLEET_SEED" in os.environ
SEED = int(os.environ.get("NESTD_FLEET_SEED", 1))
BOTS, HOP_SECONDS = (300, 10) if IS_FULL_SIZE else (12, 4)

# On the built-in world, so that eggs are delivered, placed, hatched and sold many times a second.
BUSY = BRISK | {"player.starting_speed": 1_000_000, "server.room_size": 4, "base.slots": 2,
                "eggs.restock_seconds": 0.2, "base.grow_seconds": 0.2, "base.grow_factor": 1}

# It knows nothing of fences: a profile's holder is whichever server last took it.
OWNER_AUDIT = """
CREATE TABLE audited_holders (player bigint PRIMARY KEY, server text);
CREATE TABLE foreign_writes (player bigint, server text, holder text);
CREATE FUNCTION audit_owner() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    writer text := current_setting('application_name');
BEGIN
    IF NEW.owner IS DISTINCT FROM OLD.owner THEN
        INSERT INTO audited_holders
        VALUES (NEW.id, CASE WHEN NEW.owner IS NOT NULL THEN writer END)
        ON CONFLICT (player) DO UPDATE SET server = excluded.server;
    ELSE
        INSERT INTO foreign_writes SELECT player, writer, server FROM audited_holders
        WHERE player = NEW.id AND server IS DISTINCT FROM writer AND NEW IS DISTINCT FROM OLD;
    END IF;
    RETURN NULL;
END $$;
CREATE TRIGGER audit_owner AFTER UPDATE ON players FOR EACH ROW EXECUTE FUNCTION audit_owner();
"""


def assert_accounted_for(postgres: Schema, confirmed: list[tuple[int, str]]) -> int:
    """Once nothing more is being written. Returns how many eggs are stored."""
    stored = postgres.query(
        "SELECT owner, lpad(to_hex(room_instance), 16, '0') || '-' || egg FROM items")
    assert not set(confirmed) - set(stored)
    for eggs in (confirmed, stored):
        assert not [item for item, count in Counter(item for _, item in eggs).items() if count > 1]

    delivered = postgres.query("SELECT id, eggs_delivered FROM players WHERE eggs_delivered > 0")
    assert dict(delivered) == Counter(owner for owner, _ in stored)
    assert postgres.query("SELECT eggs FROM egg_total") == [(len(stored),)]
    return len(stored)


def count_eggs(daemon: Daemon) -> tuple[int, int]:
    """How many have been brought home in this run, and how many of those are confirmed."""
    metrics = scrape(daemon.http_port)
    delivered = sum(count for name, count in metrics.items() if "eggs_delivered_total" in name)
    return int(delivered), int(metrics["nestd_eggs_confirmed_total"])


def wait_for_discovery(daemons: list[Daemon]) -> None:
    """Until each has sent a heartbeat that found all of them open, and has acted on the reply."""
    postgres, crowd = daemons[0].postgres, daemons[0].crowd
    assert postgres
    ids = ", ".join(str(daemon.server_id) for daemon in daemons)

    def all_sent_heartbeat(since: object) -> bool:
        return postgres.query(f"SELECT count(*) FROM servers WHERE id IN ({ids}) AND state = 1"
                              f" AND beat_at > '{since}'") == [(len(daemons),)]

    crowd.poll(lambda: all_sent_heartbeat("-infinity"), "every server to be listed")
    for _ in range(2):  # a server sends the second only once it has heard the first
        [(now,)] = postgres.query("SELECT now()")
        crowd.poll(lambda: all_sent_heartbeat(now), "a heartbeat from every server")


class Fleet:
    def __init__(self, start_daemon: Callable[..., Daemon], postgres: Schema,
                 settings: dict[str, object] | None = None):
        self.postgres = postgres
        self._start_daemon = start_daemon
        self._settings = BUSY | (settings or {})
        self.servers = [self._start(name) for name in "ABC"]
        self.runs = list(self.servers)
        self.crowd = self.servers[0].crowd
        postgres.query(OWNER_AUDIT)

    def _start(self, name: str, **options: Any) -> Daemon:
        return self._start_daemon(self._settings, config=None, postgres=self.postgres,
                                  environment={"PGAPPNAME": name}, **options)

    def start_again(self, number: int) -> None:
        old = self.servers[number]
        self.servers[number] = self._start("ABC"[number], state_directory=old.state_directory,
                                           port=old.port)
        self.runs.append(self.servers[number])

    @contextmanager
    def under_bots(self, directory: Path) -> Iterator[Swarm]:
        """From when each has had an egg confirmed."""
        options = f"--bots {BOTS} --hop {HOP_SECONDS} --seed {SEED} --biome 1 --mix scavenger=1"
        with swarming(self.servers, directory / "bots", options) as swarm:
            self.wait_for_an_egg_each(swarm)
            yield swarm

    def wait_for_an_egg_each(self, swarm: Swarm) -> None:
        before = swarm.egg_count
        self.crowd.poll(lambda: len({player for player, _ in swarm.confirmed[before:]}) == BOTS,
                        "every bot to have an egg confirmed")
        self.crowd.poll(self._has_one_connection_each, "a connection from each server, and no more")

    def _has_one_connection_each(self) -> bool:
        """A second is allowed, while the database ends one that was given up on."""
        counts = dict(self.postgres.query(
            "SELECT application_name, count(*) FROM pg_stat_activity"
            " WHERE application_name IN ('A', 'B', 'C') GROUP BY 1"))
        assert max(counts.values(), default=0) <= 2
        return counts == {name: 1 for name, it in zip("ABC", self.servers) if not it.was_ended}

    def stop_and_audit(self, swarm: Swarm) -> int:
        """Stops the servers. Returns how many eggs are stored."""
        for server in self.servers:
            if not server.was_ended:
                server.stop()
        assert self.postgres.query("SELECT * FROM foreign_writes") == []
        assert self.postgres.query("SELECT count(*) FROM audited_holders") == [(BOTS,)]
        assert self.postgres.query("SELECT count(*) FROM players") == [(BOTS,)]
        for run in self.runs:
            assert "refused" not in run.log.replace("_refused=", "")
        return assert_accounted_for(self.postgres, swarm.confirmed)
