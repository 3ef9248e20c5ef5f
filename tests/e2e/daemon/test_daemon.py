"""nestd as its operator and systemd see it."""

import re
import signal

import pytest

from harness.build import NESTD, pb, run


@pytest.fixture
def nestd(tmp_path):
    """Runs to its end, and off the usual port in case it wrongly starts."""
    return lambda *more: run(NESTD, "--listen", "127.0.0.1:0", "--state-dir", tmp_path,
                             "--set=http.listen=", *more)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_a_signal_tells_every_client_why(daemon, how):
    clients = [daemon.join(), daemon.join(room="other"), daemon.connect()]
    clients[0].wait_ticks(2)

    assert daemon.stop(how)["joins"] == 2

    for client in clients:
        assert client.expect_goodbye(pb.Goodbye.SHUTTING_DOWN) == "The server is shutting down."
    assert f"stopping on {how.name}" in daemon.log


def test_a_client_that_does_not_answer_cannot_hold_up_a_stop(daemon):
    frozen = daemon.join()
    daemon.crowd.clients.remove(frozen)
    assert daemon.stop()["joins"] == 1


def test_a_port_in_use_says_so(daemon, nestd):
    second = nestd("--listen", daemon.address)

    assert second.returncode == 1
    assert f"cannot listen on {daemon.address}: the port is in use" in second.stderr
    daemon.join()


def test_help_and_version_go_to_stdout(nestd):
    usage, version = nestd("--help"), nestd("--version")

    assert (usage.returncode, usage.stderr) == (version.returncode, version.stderr) == (0, "")
    assert usage.stdout.startswith("Usage: nestd")
    assert re.fullmatch(r"nestd \d+\.\d+\S*\n", version.stdout)


@pytest.mark.parametrize("arguments, named", [
    ("--frobnicate", "--frobnicate"),
    ("stray.conf", "--config"),
    ("--listen nowhere", "nowhere"),
    ("--seed -1", "--seed"),
    ("--config missing.conf", "missing.conf"),
    ("--set guardian.awake_dely=1", "awake_delay"),
    ("--set server.room_size=65 --check-config", "server.room_size"),
])
def test_bad_usage_or_configuration_exits_2_and_names_the_mistake(nestd, arguments, named):
    result = nestd(*arguments.split())

    assert (result.returncode, result.stdout) == (2, "")
    assert named in result.stderr


def test_a_printed_configuration_runs_a_server(nestd, start_daemon, tmp_path):
    printed = nestd("--set", "server.room_size=3", "--print-config")
    assert printed.returncode == 0
    path = tmp_path / "printed.conf"
    path.write_text(printed.stdout)

    assert nestd("--config", path, "--check-config").returncode == 0
    assert start_daemon(config=path).join().welcome.rules.room_size == 3
