"""What `nestd --balance` says, and that it holds for a real client over UDP."""

import json
import re
import subprocess
import time
from contextlib import ExitStack

import pytest

from harness.build import ENVIRONMENT, NESTD, NESTSIM, run

LOW_CAP = ("--set", "movement.max_walk_speed=125")

# A stall of half a second on a busy machine loses a chase that was won, and can never win one that
# was lost. So the fast runner may try again, and the slow one may not.
FAST_RUNNERS_TRIES = 3


@pytest.fixture(scope="module")
def biomes():
    result = run(NESTD, "--balance", "--json")
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def test_the_json_gives_every_biome_its_speeds_and_odds(biomes):
    assert [biome["biome"] for biome in biomes] == list(range(1, 11))
    assert (biomes[0]["guardian_speed"], biomes[-1]["guardian_speed"]) == (25, 142)
    for biome in biomes:
        assert biome["winnable"] and biome["escape_speed"] > 0
        assert 0 <= biome["escape_speed_with_tools"] < biome["escape_speed"] / 100
        assert sum(biome["odds"].values()) == pytest.approx(1)
        assert biome["odds"]["Event"] == 0
    assert biomes[0]["odds"]["Rare"] == pytest.approx(320 / (2 * 1000 + 600 + 320 + 150 + 60))


def test_the_table_says_what_the_json_does(biomes):
    table = run(NESTD, "--balance").stdout

    for biome in biomes:
        assert re.search(rf"{biome['name']} +{biome['guardian_speed']:.1f}"
                         rf" +{biome['escape_walk_speed']:.1f} +{biome['escape_speed']}"
                         rf" +{biome['escape_speed_with_tools']}\n", table)
        assert re.search(rf"{biome['name']} +{100 * biome['odds']['Common']:.1f} ", table)


def test_a_biome_that_cannot_be_won_is_flagged():
    table, listed = run(NESTD, "--balance", *LOW_CAP), run(NESTD, "--balance", "--json", *LOW_CAP)

    assert table.returncode == listed.returncode == 1
    assert re.findall(r"^ ?(\d+) .*CANNOT BE WON", table.stdout, re.MULTILINE) == ["10"]
    assert "biome 10, Starless Reach, cannot be won" in listed.stderr
    last = json.loads(listed.stdout)[-1]
    assert (last["winnable"], last["escape_speed"]) == (False, None)
    assert last["escape_speed_with_tools"] > 0


def event_log(daemon):
    return re.findall(r" (took a big|is chasing|caught|delivered a big) ", daemon.log)


def is_decided(events, should_escape):
    tries = FAST_RUNNERS_TRIES if should_escape else 1
    return "delivered a big" in events or events.count("caught") >= tries


@pytest.mark.long
def test_a_runner_gets_home_with_twice_the_escape_speed_and_not_with_a_quarter(
        start_daemon, biomes):
    daemons = {}
    for biome in biomes:
        for should_escape, share in ((True, 2), (False, 0.25)):
            daemons[biome["biome"], should_escape] = start_daemon(
                {"creatures.enabled": False, "log.heists": True,
                 "player.starting_speed": int(biome["escape_speed"] * share)}, config=None)
    event_logs = dict.fromkeys(daemons, [])

    def changed_logs():
        time.sleep(0.2)  # twenty logs are too many to read without a pause
        return {case: events for case in runners
                if (events := event_log(daemons[case])) != event_logs[case]}

    with ExitStack() as cleanup:
        runners = {}
        for case, daemon in daemons.items():
            runners[case] = cleanup.enter_context(subprocess.Popen(
                [NESTSIM, "--connect", daemon.address, "--bots", "1", "--mix", "runner=1",
                 "--biome", str(case[0]), "--seconds", "300", "--quiet"], env=ENVIRONMENT))
            cleanup.callback(runners[case].kill)
        while runners:
            event_logs |= daemon.crowd.until(changed_logs, "a heist to go on")
            for case in [case for case in runners if is_decided(event_logs[case], case[1])]:
                runners.pop(case).kill()
                daemons[case].kill()

    assert {case: events[-3:] for case, events in event_logs.items()} == {
        case: ["took a big", "is chasing", "delivered a big" if case[1] else "caught"]
        for case in daemons}
