"""Bots play against a real daemon, and find no rule broken."""

import json

import pytest

from harness.build import NESTSIM, run

BOTS = 8


@pytest.mark.parametrize("link, least_round_trip_ms", [
    pytest.param("", 0, id="clean"),
    pytest.param("--latency 150 --jitter 20 --loss 5", 100, id="poor"),
])
def test_bots_deliver_with_no_violation_or_disconnect(start_daemon, link, least_round_trip_ms):
    daemon = start_daemon({"player.starting_speed": 1_000_000}, config=None)

    result = run(NESTSIM, "--connect", daemon.address, "--json",
                 *f"--bots {BOTS} --seconds 6 --seed 1 --biome 1 {link}".split())

    assert result.returncode == 0, result.stderr
    report, totals = json.loads(result.stdout), daemon.stop()
    assert (report["joined"], report["violations"], report["disconnects"]) == (BOTS, 0, 0)
    assert 0 < report["deliveries"] <= totals["deliveries"]
    assert report["rtt_ms"]["p50"] >= least_round_trip_ms
    assert totals["malformed"] == totals["oversized"] == totals["out_of_turn"] == 0
