"""A temporary PostgreSQL cluster, and an empty schema in it for each game."""

import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import psycopg2
import pytest

from .build import BUILD, ENVIRONMENT, ROOT, run

SCRIPT = ROOT / "tests/support/with-postgres.sh"
EXIT_SKIPPED = 77


class Cluster:
    def __init__(self, variables: dict[str, str]):
        self.environment = ENVIRONMENT | variables
        self.directory = variables["NESTD_TEST_CLUSTER"]  # it has the socket, and `log`
        self.connection = variables["NESTD_TEST_POSTGRES"]
        self.programs = Path(variables["NESTD_TEST_PSQL"]).parent
        self._numbers = count(1)

    def new_schema(self) -> "Schema":
        return Schema(self, f"game{next(self._numbers)}")

    def control(self, action: str) -> None:
        """One of with-postgres.sh's."""
        result = run(SCRIPT, "--control", action, env=self.environment)
        assert result.returncode == 0, result.stderr


class Schema:
    """The first daemon makes the tables."""

    def __init__(self, cluster: Cluster, name: str):
        self.cluster = cluster
        self.name = name
        self.connection = f"{cluster.connection} options=-csearch_path={name}"
        self.query(f"CREATE SCHEMA {name}")

    def connect(self, user: str = "nestd") -> Any:
        connection = psycopg2.connect(self.connection, user=user, client_encoding="UTF8")
        connection.autocommit = True
        return connection

    def query(self, sql: str, user: str = "nestd") -> list[Any]:
        """The rows of the last statement, if it has any. The superuser is postgres."""
        with closing(self.connect(user)) as connection, connection.cursor() as cursor:
            cursor.execute(sql)
            rows = cursor.fetchall() if cursor.description else []
        return [tuple(bytes(value) if isinstance(value, memoryview) else value for value in row)
                for row in rows]

    def try_query(self, sql: str) -> list[Any] | None:
        """None while the database is down."""
        try:
            return self.query(sql)
        except (psycopg2.OperationalError, psycopg2.InterfaceError):
            return None

    @contextmanager
    def locked(self, tables: str = "players") -> Iterator[None]:
        """Against writes, as by somebody's forgotten psql."""
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            cursor.execute(f"BEGIN; LOCK TABLE {tables} IN EXCLUSIVE MODE")
            yield


@contextmanager
def temporary_cluster(settings: str = "") -> Iterator[Cluster]:
    """Takes lines for postgresql.conf. Skips the test if there is no PostgreSQL, unless
    NESTD_NEEDS_POSTGRES is set."""
    if 'HAVE_POSTGRES_TRUE"]=""' not in (BUILD / "config.status").read_text():
        assert not ENVIRONMENT.get("NESTD_NEEDS_POSTGRES"), "this build has no libpq"
        pytest.skip("built without libpq")
    environment = ENVIRONMENT | ({"NESTD_POSTGRES_SETTINGS": settings} if settings else {})
    with subprocess.Popen([SCRIPT, "--serve"], env=environment, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout
        lines = [server.stdout.readline().rstrip("\n") for _ in range(3)]
        if not all(lines) and server.wait() == EXIT_SKIPPED:
            pytest.skip("PostgreSQL is not installed")
        assert all(lines), "the cluster did not start"
        yield Cluster({name: value for name, _, value in (line.partition("=") for line in lines)})
