"""Bots play the example mods, of which they know nothing."""

import json

from harness.build import ROOT
from harness.swarm import swarming

SETTINGS = {"mods.directory": str(ROOT / "etc/mods"), "player.starting_speed": 1_000_000,
            "eggs.hold_seconds": 0, "eggs.restock_seconds": 0, "store.save_seconds": 1}


def has_done_all(daemon):
    states = [json.loads(state)["mods"] for state, in daemon.query("SELECT state FROM mod_states")]
    return (any("tools" in it.get("smoke_bomb", {}) for it in states)
            and any("tools" in it.get("potion_shop", {}) for it in states)
            and any(it.get("quest", {}).get("data", {}).get("tasks_done") for it in states))


def test_bots_play_each_of_the_examples(start_daemon, tmp_path):
    daemon = start_daemon(SETTINGS, config=None)

    with swarming([daemon], tmp_path / "swarm",
                  "--mods --bots 6 --biome 1 --mix looter=2,runner=1") as swarm:
        while not has_done_all(daemon):
            assert swarm.egg_count < 500, "the bots deliver eggs, but leave a mod unplayed"
            swarm.wait_for_eggs()
        swarm.wait_for_eggs()
        report = swarm.finish()

    assert report["tool_uses_by_id"].keys() == {"smoke_bomb", "drink_potion"}
    assert report["tool_uses_by_id"]["drink_potion"] <= report["purchases"]
    assert report["grants_by_reason"]["Daily reward, day 1"] == 6
    assert report["grants_by_reason"]["Quest done: Bring home 3 eggs"] > 0
    assert report["tools_refused"] > 0 and report["mod_failures"] == 0
