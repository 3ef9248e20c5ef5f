"""A game with the four example mods is rerun from its recording alone."""

import os
import subprocess
from pathlib import Path

import pytest
from harness.build import NESTD, ROOT, pb, run
from harness.daemon import BIG_NEST, BRISK

MODDED = {"mods.directory": ROOT / "etc/mods", "guardian.awake_delay": 0.1, "record.enabled": True,
          "record.keep_free_megabytes": 0}


def use(client, tool):
    [number] = [each.number for each in client.welcome.mods.tools if each.id == tool]
    result = client.result_of(client.act(pb.Action.modTool, tool=number))
    assert result.outcome == pb.ActionResult.DONE, result.text


def record_heist(start_daemon) -> Path:
    """The daily reward buys a potion, and with that and a smoke bomb the quest gets its egg."""
    daemon = start_daemon(BRISK | MODDED)
    thief = daemon.join(name="Ada")
    daemon.crowd.until(lambda: thief.progress.coins > 0, "the daily reward")
    [potion] = thief.welcome.mods.shop
    bought = thief.order(pb.Order.BUY, item=potion.id, price=potion.price, level=1)
    assert bought.outcome == pb.ActionResult.DONE, bought.text

    thief.walk_to((28, 0))
    thief.take(BIG_NEST)
    daemon.crowd.until(lambda: thief.events("chase"), "the chase")
    use(thief, "smoke_bomb")
    daemon.crowd.until(lambda: thief.events("chase")[1:], "the guardian to give up")
    use(thief, "drink_potion")
    daemon.crowd.until(lambda: any(each.self.speed_ticks for each in thief.snapshots), "the potion")
    thief.deliver(BIG_NEST)
    daemon.crowd.until(lambda: "Quest: Bring home 3 eggs (1/3)" in thief.notices, "the quest")
    daemon.stop()
    [path] = (daemon.state_directory / "recordings").iterdir()
    return Path(path)


def assert_agrees(program: Path, recording: Path) -> None:
    result = run(program, "--replay", recording)
    assert (result.returncode, result.stderr) == (0, "")
    for words in ("a mod made Sloth lose sight of its thief for 3.0 s", "Sloth gave up on Ada [1]",
                  "a mod gave Ada [1] 1.5 times the speed for 20.0 s", "\nThe rerun agrees: "):
        assert words in result.stdout
    assert result.stdout.count("a mod gave") == 1


def test_it_replays_with_no_mods_and_tells_what_they_did(start_daemon):
    assert_agrees(NESTD, record_heist(start_daemon))


@pytest.mark.long
def test_it_replays_in_a_build_without_lua(start_daemon, tmp_path):
    for command in ([str(ROOT / "configure"), "--without-lua", "--disable-nestplay", "CFLAGS=-O0"],
                    ["make", "-s", "generated"], ["make", "-s", f"-j{os.cpu_count()}", "nestd"]):
        subprocess.run(command, cwd=tmp_path, check=True, timeout=900)
    assert "liblua" in run("ldd", NESTD).stdout
    assert "liblua" not in run("ldd", tmp_path / "nestd").stdout
    assert_agrees(tmp_path / "nestd", record_heist(start_daemon))
