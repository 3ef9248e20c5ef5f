"""Recordings on disk, and nestd --replay."""

import os

import pytest
from harness.build import NESTD, run
from harness.daemon import BRISK, SMALL_NEST
from harness.web import scrape

ROOMY = {"record.keep_free_megabytes": 0}  # whatever the disk of the test has left


def test_a_recording_begun_in_play_outlives_a_crash_and_tells_who_took_the_egg(start_daemon):
    daemon = start_daemon(BRISK | ROOMY)
    thief = daemon.join(name="Ada", room="den")
    recordings = daemon.state_directory / "recordings"
    assert not recordings.exists()
    daemon.ask("set", "record.enabled=true")
    thief.earn_egg(SMALL_NEST)
    daemon.crowd.until(lambda: any(b"saved" in each.read_bytes() for each in recordings.glob("*")),
                       "the event log to reach the disk")
    assert scrape(daemon.http_port)["nestd_record_written_bytes_total"] > 0
    daemon.kill()

    [path] = recordings.iterdir()
    assert path.name.endswith("Z-den.nestrec") and path.stat().st_mode & 0o077 == 0
    result = run(NESTD, "--replay", path)
    assert (result.returncode, result.stderr) == (0, "")
    for words in ("Ada [1] is in seat 0", "Ada [1] took a small egg", "Ada [1] delivered",
                  "The file is cut off after", "The rerun agrees up to the cut"):
        assert words in result.stdout

    path.write_bytes(path.read_bytes().replace(b"delivered a", b"delivered A"))
    result = run(NESTD, "--replay", path)
    assert result.returncode == 1 and "is damaged" in result.stdout


def test_a_stop_finishes_the_file_wherever_it_was_asked_for(start_daemon, tmp_path):
    daemon = start_daemon(ROOMY | {"record.enabled": True, "record.directory": tmp_path / "tapes"})
    daemon.join(name="Ada")
    daemon.stop()
    assert f"recordings go to {tmp_path}/tapes\n" in daemon.log

    [path] = (tmp_path / "tapes").iterdir()
    result = run(NESTD, "--replay", path)
    assert result.returncode == 0 and "\nThe rerun agrees: " in result.stdout


def test_a_disk_that_is_nearly_full_is_logged_and_counted_and_play_goes_on(start_daemon):
    daemon = start_daemon(BRISK | {"record.enabled": True, "record.keep_free_megabytes": 1e9})
    daemon.join().earn_egg(SMALL_NEST)

    daemon.wait_for_log("cannot record: the disk has less than record.keep_free_megabytes left")
    assert scrape(daemon.http_port)['nestd_record_failures_total{reason="write_failed"}'] >= 1
    assert not any((daemon.state_directory / "recordings").iterdir())


@pytest.mark.parametrize("arguments, complaint", [
    (["no-such-file"], "no-such-file: No such file or directory"),
    (["/"], "/: Is a directory"),
    ([os.devnull], "the file is empty"),
    ([__file__], "not a recording"),
    (["one", "two"], "two: unexpected argument; --replay takes one file at a time"),
    (["one", "--set", "bat.range=3"], "--replay: takes no other option"),
])
def test_what_cannot_be_replayed_is_refused_with_the_cause(arguments, complaint):
    result = run(NESTD, "--replay", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert complaint in result.stderr
