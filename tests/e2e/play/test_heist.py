"""Stealing, as the players and the onlookers hear of it."""

from harness.build import pb
from harness.daemon import BIG_NEST, SMALL_NEST

QUICK = {"eggs.hold_seconds": 0.1, "guardian.awake_delay": 0.1}


def about(thief, attributes):
    return [(attribute.name, getattr(attribute, attribute.WhichOneof("value")))
            for attribute in attributes if attribute.entity == thief.entity]


def test_of_two_who_race_for_an_egg_one_wins_and_the_other_is_told(daemon):
    rivals = [daemon.join(), daemon.join()]
    for rival in rivals:
        rival.walk_to_nest(SMALL_NEST)

    holds = {rival: rival.act(pb.Action.TakeEgg, egg=rival.eggs[SMALL_NEST].id) for rival in rivals}
    winner, loser = sorted(rivals, key=lambda rival: rival.result_of(holds[rival]).outcome)

    began, won = winner.results[holds[winner]]
    assert (began.outcome, won.outcome) == (pb.ActionResult.HOLDING, pb.ActionResult.DONE)
    assert won.tick - began.tick == winner.welcome.rules.hold_ticks
    lost = loser.result_of(holds[loser])
    assert (lost.outcome, lost.text) == (pb.ActionResult.SOMEONE_WAS_FASTER, "Someone was faster.")
    assert [(egg.change, egg.holder) for egg in loser.events("egg")] == [
        (pb.Egg.TAKEN, winner.entity)]

    winner.deliver(SMALL_NEST)
    assert daemon.stop()["deliveries"] == 1


def test_an_onlooker_and_late_joiners_see_each_attribute_change_once_in_order(start_daemon):
    # A thief who is caught while behind has their flop timed from their own tick (L1).
    daemon = start_daemon(QUICK | {"lag.max_wait_seconds": 0})
    onlooker, thief = daemon.join(), daemon.join()
    thief.walk_to((28, 0))
    thief.take(BIG_NEST)
    daemon.crowd.until(lambda: onlooker.events("chase"), "the chase")

    mid_chase = daemon.join()
    thief.steer = lambda: pb.Input(move_x=1, throttle=1000)
    daemon.crowd.until(lambda: onlooker.events("caught") and mid_chase.events("caught"), "a catch")
    afterwards = daemon.join()

    rules = thief.welcome.rules
    changes = onlooker.events("attribute")
    flop_ends_ms = changes[-1].tick * 1000 // rules.tick_rate + 2000
    theft = [("SAE_Carrying", True), ("SAE_Chased", True)]
    catch = [("SAE_Chased", False), ("SAE_Carrying", False), ("SAE_KnockedUntil", flop_ends_ms)]
    assert about(thief, changes) == theft + catch
    assert changes[1].tick - changes[0].tick == rules.awake_delay_ticks
    assert onlooker.events("caught")[0].catcher_name == "Sloth"

    assert about(thief, mid_chase.state("attribute")) == theft + [("SAE_KnockedUntil", 0)]
    assert [chase.thief for chase in mid_chase.state("chase")] == [thief.entity]
    assert mid_chase.events("attribute") == changes[len(theft):]

    assert sorted(about(thief, afterwards.state("attribute"))) == sorted(catch)
    assert afterwards.events("attribute") == []


def test_the_egg_of_a_thief_who_vanishes_is_left_for_another(start_daemon):
    daemon = start_daemon(QUICK | {"server.grace_seconds": 0.2})
    thief, scavenger = daemon.join(), daemon.join()
    thief.walk_to_nest(SMALL_NEST)
    thief.take(SMALL_NEST)

    thief.unplug()
    daemon.crowd.until(lambda: scavenger.eggs[SMALL_NEST].state == pb.Egg.DROPPED, "the drop")

    where = scavenger.eggs[SMALL_NEST].position
    scavenger.walk_to((where.x, where.z))
    scavenger.take(SMALL_NEST)
    scavenger.deliver(SMALL_NEST)
