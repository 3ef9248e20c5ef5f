"""No password gets out of a daemon, whatever slip its operator makes."""

import pytest

from harness.build import NESTD, run
from harness.daemon import TINY_WORLD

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
    (["--listen", URI], "not an IPv4 address"),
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
