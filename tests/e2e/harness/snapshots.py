"""Delta snapshot decoding."""

from collections import defaultdict
from typing import Any, NamedTuple

HISTORY_TICKS = 32
FIELDS_BY_BIT = {1: ("x", "z"), 2: ("facing",), 4: ("state", "height", "entity")}


class Pose(NamedTuple):
    x: int = 0
    z: int = 0
    facing: int = 0
    state: int = 0
    height: int = 0
    entity: int = 0

    @property
    def position(self) -> tuple[float, float]:
        return self.x / 16, self.z / 16


class Slots:
    def __init__(self) -> None:
        self.records: dict[int, dict[int, Pose]] = defaultdict(dict)  # by slot, then by tick
        self.oldest_age = 0

    def read(self, snapshot: Any) -> None:
        values = iter(snapshot.values)
        for slot, changes in zip(snapshot.slots, snapshot.changes, strict=True):
            age, history = changes >> 3, self.records[slot]
            base = history[snapshot.tick - age] if age else Pose()
            history[snapshot.tick] = base._replace(**{
                field: getattr(base, field) + next(values)
                for bit, fields in FIELDS_BY_BIT.items() if changes & bit for field in fields})
            self.records[slot] = {tick: pose for tick, pose in history.items()
                                  if snapshot.tick - tick < HISTORY_TICKS}
            self.oldest_age = max(self.oldest_age, age)
        assert next(values, None) is None, "values are left over"

    def poses(self) -> dict[int, Pose]:
        """The newest of everyone in view, by entity."""
        newest = (history[max(history)] for history in self.records.values())
        return {pose.entity: pose for pose in newest if pose.entity}
