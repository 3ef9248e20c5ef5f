"""How a backup gets to its caller. test_durability.py has what is in it."""

import json
import os
import pty
import signal
import socket
import subprocess
from contextlib import closing, contextmanager

import pytest

from harness.build import ENVIRONMENT, NESTCTL, PATIENCE_SECONDS

REQUEST = b'{"command": "backup"}\n'


def dial(daemon):
    caller = socket.socket(socket.AF_UNIX)
    caller.settimeout(PATIENCE_SECONDS)
    caller.connect(str(daemon.socket))
    return closing(caller)


def ask_with_file(daemon, file):
    """Every line that comes back."""
    with dial(daemon) as caller, caller.makefile("rb") as lines:
        socket.send_fds(caller, [REQUEST], [file.fileno()])
        return [json.loads(line) for line in lines]


@contextmanager
def frozen(daemon):
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_a_backup_goes_straight_to_the_callers_file_with_progress(daemon, tmp_path):
    path = tmp_path / "backup.db"
    untouched = daemon.state_directory.stat().st_mtime_ns
    with path.open("w+b") as file:
        *reports, reply = ask_with_file(daemon, file)

    assert reply == {"result": {"bytes": path.stat().st_size}}
    assert reports and all(set(it["progress"]) == {"bytes", "total_bytes"} for it in reports)
    assert daemon.state_directory.stat().st_mtime_ns == untouched
    daemon.wait_for_log(f"made a backup for .*: {path.stat().st_size} bytes in .* synced to the")


def test_nestctl_shows_the_progress_on_a_terminal(daemon, tmp_path):
    screen, terminal = pty.openpty()
    with open(screen, "rb", 0) as shown, open(terminal, "wb") as errors:
        subprocess.run([NESTCTL, "--socket", daemon.socket, "backup", tmp_path / "backup.db"],
                       stderr=errors, env=ENVIRONMENT, timeout=PATIENCE_SECONDS, check=True)
        errors.write(b".")
        errors.flush()
        assert b"Copied 0 of " in shown.read(1000)


def test_a_caller_who_brings_no_file_gets_one_line_and_the_copy(daemon, tmp_path):
    with dial(daemon) as caller:
        caller.sendall(REQUEST)
        caller.shutdown(socket.SHUT_WR)
        line, [descriptor], _, _ = socket.recv_fds(caller, 1000, 1)
    daemon.ask("backup", tmp_path / "backup.db")

    with open(descriptor, "rb") as copy:
        assert copy.read() == (tmp_path / "backup.db").read_bytes()
    assert "result" in json.loads(line)


@pytest.mark.parametrize("mode, content", [("r+b", b"precious"), ("rb", b""), ("a+b", b"")])
def test_a_file_that_cannot_take_a_backup_is_left_alone(daemon, tmp_path, mode, content):
    (tmp_path / "file").write_bytes(content)
    with (tmp_path / "file").open(mode) as file:
        assert "send an empty regular file" in ask_with_file(daemon, file)[-1]["error"]
    assert (tmp_path / "file").read_bytes() == content


def test_a_backup_that_nobody_waited_for_is_not_logged_as_made(daemon):
    with frozen(daemon), dial(daemon) as caller:
        caller.sendall(REQUEST)

    assert "the caller went away" in daemon.wait_for_log("backup for uid .*: .*")[0]
    assert "made a backup" not in daemon.log


def test_an_interrupted_nestctl_leaves_the_last_backup_and_nothing_else(daemon, tmp_path):
    path = tmp_path / "backup.db"
    path.write_text("old")
    with frozen(daemon), subprocess.Popen([NESTCTL, "--socket", daemon.socket, "backup", path],
                                          env=ENVIRONMENT) as nestctl:
        def is_calling():
            return any("socket" in os.path.realpath(file.path)
                       for file in os.scandir(f"/proc/{nestctl.pid}/fd") if int(file.name) > 2)

        try:
            daemon.crowd.until(is_calling, "nestctl to call")
        finally:
            nestctl.terminate()

    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"
