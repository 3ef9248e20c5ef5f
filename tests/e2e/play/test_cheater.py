"""Cheaters share a room with honest bots over real UDP. tests/client/cheater_test.c counts eggs."""

import json

import pytest

from harness.build import NESTSIM, run


@pytest.mark.unsanitized
def test_cheaters_break_no_rule_and_disturb_nobody(start_daemon):
    daemon = start_daemon({"player.starting_speed": 1_000_000}, config=None)

    result = run(NESTSIM, "--connect", daemon.address, "--json",
                 *"--bots 4 --mix cheater=1,looter=1 --seconds 8 --seed 1 --biome 1".split())

    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["joined"], report["violations"], report["disconnects"]) == (4, 0, 0)
    assert report["deliveries"] > 0
    # Their tricks were well formed, so it was the rules that stopped them and not the decoder.
    totals = daemon.stop()
    assert totals["malformed"] == totals["oversized"] == totals["out_of_turn"] == 0
