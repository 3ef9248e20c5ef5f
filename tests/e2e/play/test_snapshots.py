"""Movement and snapshots are as docs/protocol.md says."""

import math

import pytest

from harness.build import pb


def snap(studs):
    return math.trunc(studs * 1024) / 1024


def span(start, end, least, most):
    if start != end:
        return sorted(((least - start) / (end - start), (most - start) / (end - start)))
    return (-math.inf, math.inf) if least < start < most else (math.inf, -math.inf)


def slide(start, end, box):
    """The page's slide, for a map with one obstacle."""
    low, high = (box.min_x - 1, box.min_z - 1), (box.max_x + 1, box.max_z + 1)
    x, z = map(span, start, end, low, high)
    enter, leave = max(x[0], z[0]), min(x[1], z[1])
    if enter >= leave or enter >= 1 or leave <= 0:
        return end
    axis = 0 if x[0] > z[0] else 1
    face = low[axis] if end[axis] > start[axis] else high[axis]
    return (face, end[1]) if axis == 0 else (end[0], face)


def predict(client, move, ticks):
    bounds, (obstacle,) = client.welcome.map.bounds, client.welcome.map.obstacles
    speed = client.snapshots[-1].self.speed / 1024
    studs = speed * move.throttle / (1000 * client.welcome.rules.tick_rate)
    length = math.sqrt(move.move_x ** 2 + move.move_z ** 2)
    path = [client.position]
    for _ in range(ticks):
        x = path[-1][0] + snap(move.move_x / length * studs)
        z = path[-1][1] + snap(move.move_z / length * studs)
        end = (min(max(x, bounds.min_x + 1), bounds.max_x - 1),
               min(max(z, bounds.min_z + 1), bounds.max_z - 1))
        path.append(slide(path[-1], end, obstacle.box))
    return path


def test_the_documented_step_predicts_a_walk_along_walls_exactly(daemon):
    walker = daemon.join()
    move = pb.Input(move_x=7, move_z=9, throttle=937)
    path = predict(walker, move, ticks=100)

    walker.steer = lambda: move
    daemon.crowd.until(lambda: walker.position[0] > 20, "the walk past the wall")

    seen = {(snapshot.self.x / 1024, snapshot.self.z / 1024) for snapshot in walker.snapshots}
    assert seen <= set(path)
    assert sum(x == 9 for x, _ in seen) > 1, "it slid along the obstacle"
    assert walker.position[1] == 29, "and then along the side of the corridor"


@pytest.mark.parametrize("absolute", [False, True], ids=["delta", "absolute"])
def test_a_watcher_who_loses_most_snapshots_still_sees_where_a_walker_was(daemon, absolute):
    watcher, walker = daemon.join(absolute_snapshots=absolute), daemon.join()
    watcher.loses = lambda snapshot: snapshot.tick % 3 != 0

    walker.walk_to((20, -20))
    walker.wait_ticks(3)

    truth = {snapshot.tick: (snapshot.self.x / 1024, snapshot.self.z / 1024)
             for snapshot in walker.snapshots}
    seen = {tick: pose.position for records in watcher.slots.records.values()
            for tick, pose in records.items() if pose.entity == walker.entity and tick in truth}
    assert len(set(seen.values())) > 1
    for tick, position in seen.items():
        assert position == pytest.approx(truth[tick], abs=1 / 32)
    assert (watcher.slots.oldest_age == 0) == absolute


def test_a_slot_is_emptied_when_its_player_leaves(daemon):
    watcher, walker = daemon.join(), daemon.join()
    (guardian,) = watcher.welcome.map.guardians
    daemon.crowd.until(lambda: watcher.slots.poses().keys() == {guardian.entity, walker.entity},
                       "the walker to appear")

    walker.leave()

    daemon.crowd.until(lambda: watcher.slots.poses().keys() == {guardian.entity}, "an empty slot")
    assert watcher.slots.poses()[guardian.entity].position == (guardian.home.x, guardian.home.z)
