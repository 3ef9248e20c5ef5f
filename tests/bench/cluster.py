"""A temporary PostgreSQL cluster, set up as for real use, and the totals of its work."""

import os
import re
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg2

from programs import Failure, Plan, require_disk, thread_cpu_seconds

SCRIPT = Path(__file__).parents[1] / "support/with-postgres.sh"
PARENT = Path("/var/tmp")  # on a disk, and within reach of the cluster's owner
SEGMENT_HEADER_BYTES = 52

# A checkpoint comes only when asked for, and the log is kept long enough to be read back.
ROOMY = ("shared_buffers = 1GB", "max_wal_size = 8GB", "checkpoint_timeout = 1h",
         "wal_keep_size = 2GB", "log_connections = on", "log_disconnections = on")

Totals = dict[str, float]


@dataclass(frozen=True)
class Cluster:
    directory: Path
    port: int
    password: str
    cursor: Any  # the superuser's, whose work is left out of every total

    def query(self, sql: str, *values: object) -> list[Any]:
        try:
            self.cursor.execute(sql, values or None)
        except psycopg2.Error as error:
            raise Failure(f"PostgreSQL says: {error}") from error
        return list(self.cursor) if self.cursor.description else []

    def value(self, sql: str, *values: object) -> Any:
        return self.query(sql, *values)[0][0]

    def empty(self) -> None:
        self.query("DROP SCHEMA IF EXISTS game CASCADE; CREATE SCHEMA game AUTHORIZATION nestd")

    def setting(self) -> str:
        return (f"store.postgres=host=127.0.0.1 port={self.port} dbname=postgres user=nestd "
                f"password={self.password} options=-csearch_path=game")

    def most_connections(self) -> int:
        """At one moment, ever. The log misses none, as sampling might."""
        now = most = 0
        for event in re.findall(r"(connection authorized|disconnection):.* user=nestd .*",
                                (self.directory / "log").read_text()):
            now += -1 if event == "disconnection" else 1
            most = max(most, now)
        return most

    def cpu_seconds(self) -> float:
        """Of all its processes, those that have ended too."""
        postmaster = (self.directory / "data/postmaster.pid").read_text().split()[0]
        fields = Path(f"/proc/{postmaster}/stat").read_text().rpartition(")")[2].split()
        seconds = (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
        children = [pid for pid, in self.query(
            "SELECT pid FROM pg_stat_activity WHERE pid != pg_backend_pid()")]
        for pid in [postmaster, *children]:
            with suppress(FileNotFoundError, ProcessLookupError):
                seconds += thread_cpu_seconds(Path(f"/proc/{pid}"))
        return seconds

    def wire_bytes(self) -> Totals:
        """Of the connections that are open."""
        sockets = subprocess.check_output(
            ["ss", "-Htin", "state", "established", f"sport = :{self.port}"], text=True)

        def total(name: str) -> int:
            return sum(map(int, re.findall(rf"\b{name}:(\d+)", sockets)))
        return {"bytes_in": total("bytes_received") + SEGMENT_HEADER_BYTES * total("segs_in"),
                "bytes_out": total("bytes_sent") + SEGMENT_HEADER_BYTES * total("segs_out")}

    def totals(self) -> Totals:
        """PostgreSQL's counts of rows are up to a second behind."""
        counts = {"seconds": time.monotonic(), "cpu_seconds": self.cpu_seconds(),
                  "wal_position": self.value("SELECT pg_current_wal_flush_lsn() - '0/0'"),
                  "transaction_ids": self.value("SELECT pg_snapshot_xmax(pg_current_snapshot())"),
                  **self.wire_bytes(), "rows": 0}
        for table, inserts, updates, hot, deletes in self.query(
                "SELECT relname, n_tup_ins, n_tup_upd, n_tup_hot_upd, n_tup_del"
                " FROM pg_stat_user_tables"):
            counts |= {f"{table}_inserts": inserts, f"{table}_updates": updates,
                       f"{table}_hot": hot, "rows": counts["rows"] + inserts + updates + deletes}
        return {name: float(count) for name, count in counts.items()}

    def growth_since(self, first: Totals) -> Totals:
        """The log is told apart into records, and the images of pages that a checkpoint causes."""
        last = self.totals()
        (records, images), = self.query(
            "SELECT sum(record_size), sum(fpi_size)"
            " FROM pg_get_wal_stats('0/0'::pg_lsn + %s, '0/0'::pg_lsn + %s)",
            int(first["wal_position"]), int(last["wal_position"]))
        return {name: last[name] - first[name] for name in last} | {
            "wal_record_bytes": float(records), "wal_image_bytes": float(images)}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def restart_for_use(plan: Plan, directory: Path, port: int) -> None:
    """On the bots' core, with every commit synced, and nestd let in over TCP."""
    with (directory / "data/postgresql.conf").open("a") as settings:
        print("fsync = on", "synchronous_commit = on", "autovacuum = on",
              "listen_addresses = '127.0.0.1'",
              f"port = {port}", *ROOMY, sep="\n", file=settings)
    with (directory / "data/pg_hba.conf").open("a") as rules:
        print("host postgres nestd 127.0.0.1/32 scram-sha-256", file=rules)
    if subprocess.call([SCRIPT, "--control", "restart"],
                       env=os.environ | {"NESTD_TEST_CLUSTER": str(directory)},
                       preexec_fn=lambda: os.sched_setaffinity(0, {plan.bot_core})) != 0:
        raise Failure("PostgreSQL did not restart")


@contextmanager
def temporary_cluster(plan: Plan) -> Iterator[Cluster]:
    require_disk(PARENT)
    with subprocess.Popen([SCRIPT, "--serve"], env=os.environ | {"TMPDIR": str(PARENT)}, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as script:
        assert script.stdout
        found = re.search("NESTD_TEST_CLUSTER=(.*)",
                          "".join(script.stdout.readline() for _ in range(3)))
        if not found:
            raise Failure("PostgreSQL did not start")
        directory, port = Path(found[1]), free_port()
        restart_for_use(plan, directory, port)
        with closing(psycopg2.connect(host=directory, port=port, user="postgres",
                                      options="-csearch_path=game,public")) as connection:
            connection.autocommit = True
            cluster = Cluster(directory, port, secrets.token_hex(16), connection.cursor())
            cluster.query("ALTER ROLE nestd PASSWORD %s; CREATE EXTENSION pg_walinspect",
                          cluster.password)
            yield cluster
