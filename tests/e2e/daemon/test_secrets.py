"""No password gets out of a daemon, whatever slip its operator makes."""

from pathlib import Path

import pytest

from harness import web
from harness.build import NESTD, assert_fails, run
from harness.daemon import BRISK, SMALL_NEST, TINY_WORLD

PASSWORD = "zqzqzqzq"
URI = f"postgresql://nestd:{PASSWORD}@%2Fnowhere/nestd"


@pytest.mark.parametrize("arguments, said", [
    ([f"--store.postgres={URI}"], "--store.postgres: no such option"),
    ([f"--s=store.postgres={URI}"], "--s: no such option"),
    ([f"--set store.postgres={URI}"], "--set: no such option"),
    ([f"-set=store.postgres={URI}"], "-s: no such option"),
    ([f"--balance={URI}"], "--balance: takes no value"),
    ([URI], "unexpected argument"),
    (["--set", "store.postgres=host=/nowhere", f"pw={PASSWORD}"], "with the quotes"),
    (["--set", URI], "the = is missing"),
    (["--config", URI], "--config: takes a path"),
    (["--listen", URI], "not an IP address"),
    (["--seed", URI], "not a whole number"),
    (["--set"], "--set: needs a value"),
])
def test_bad_usage_is_explained_without_the_password(arguments, said):
    result = run(NESTD, "--check-config", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert said in result.stderr and PASSWORD not in result.stderr


def test_changing_the_setting_shows_only_that_it_changed(start_daemon, tmp_path):
    file = tmp_path / "nestd.conf"
    file.write_text(TINY_WORLD.read_text())
    daemon = start_daemon({"log.level": "debug"}, config=file)
    assert daemon.ask("get", "store.postgres") == {"store.postgres": ""}

    file.write_text(TINY_WORLD.read_text() + f'store.postgres = "{URI}";\n')
    assert daemon.ask("reload")["needs_restart"] == [
        {"key": "store.postgres", "from": "", "to": "(hidden)"}]
    file.write_text(f'store.postgres = "{URI};\n')
    for words in (["reload"], ["set", f"store.postgres={URI}"], ["set", "store.postgres", URI],
                  ["get", f"store.postgres={URI}"]):
        result = daemon.nestctl(*words)
        assert result.returncode == 1 and PASSWORD not in result.stdout + result.stderr

    daemon.stop()
    assert 'store.postgres: "" -> "(hidden)" needs a restart' in daemon.log
    assert PASSWORD not in daemon.log


@pytest.mark.usefixtures("postgres")  # for a build with libpq
@pytest.mark.parametrize("connection", [
    f"password='{PASSWORD}", f"password=a {PASSWORD}", f"postgresql://me:{PASSWORD}%@/db",
    f"postgresql://me:{PASSWORD}/x@%2Fnowhere/db"])
def test_a_malformed_connection_string_is_refused_unquoted(connection):
    result = run(NESTD, "--check-config", "--set", f"store.postgres={connection}")
    assert_fails(result, "store.postgres: the connection string is malformed", status=2)
    assert PASSWORD not in result.stderr


@pytest.mark.usefixtures("postgres")
def test_a_check_does_not_connect_and_printing_keeps_the_password(tmp_path):
    printed = run(NESTD, "--print-config", "--set", f"store.postgres={URI}").stdout
    assert f'postgres = "{URI}";' in printed
    (tmp_path / "nestd.conf").write_text(printed)
    assert run(NESTD, "--config", tmp_path / "nestd.conf", "--check-config").returncode == 0


def test_a_running_server_shows_its_password_nowhere(start_daemon, postgres, tmp_path):
    postgres.connection += f" password={PASSWORD}"
    daemon = start_daemon(BRISK | {"log.level": "debug", "record.enabled": True}, postgres=postgres)
    daemon.join().earn_egg(SMALL_NEST)
    assert daemon.ask("get", "store.postgres") == {"store.postgres": "(hidden)"}
    assert daemon.ask("reload")["needs_restart"] == []
    assert_fails(daemon.nestctl("backup", tmp_path / "backup.db"), "back it up with pg_dump")

    seen = [Path(f"/proc/{daemon.process.pid}/cmdline").read_bytes()]
    assert b"store.postgres=" in seen[0]
    seen += [str(daemon.ask(command)).encode() for command in ("get", "status", "fleet")]
    seen += [web.get(daemon.http_port, page).text.encode()
             for page in ("/metrics", "/readyz", "/api/overview", "/api/world")]
    daemon.stop()
    files = [path for path in daemon.state_directory.rglob("*") if path.is_file()]
    assert {"rooms.save", "recordings"} <= {part for path in files for part in path.parts}
    seen += [daemon.log.encode(), *map(Path.read_bytes, files)]
    assert PASSWORD.encode() not in b"".join(seen)
