"""Measures several servers in turn, round after round, and sums up the runs that count."""

import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

from figures import Figures
from programs import Failure

Pick = Callable[[Figures], float | None]
INVALID_NOTE = "* From runs that do not count."


@dataclass(frozen=True)
class Spread:
    median: float
    least: float
    most: float
    is_valid: bool  # if not, no run counted, and these are from the others

    def brief(self, digits: int) -> str:
        return f"{self.median:,.{digits}f}{'' if self.is_valid else '*'}"

    def full(self, digits: int) -> str:
        least, most = f"{self.least:,.{digits}f}", f"{self.most:,.{digits}f}"
        return self.brief(digits) + (f" ({least} to {most})" if least != most else "")


def spread_of(values: list[tuple[float, bool]]) -> Spread | None:
    """Each value comes with whether it counts."""
    valid = [value for value, counts in values if counts]
    used = valid or [value for value, _ in values]
    return Spread(statistics.median(used), min(used), max(used), bool(valid)) if used else None


@dataclass
class Variant:
    name: str
    measure: Callable[[], Figures]
    runs: dict[int, Figures] = field(default_factory=dict)  # by round; a failed one is left out

    def counted(self) -> int:
        return sum(not run.faults() for run in self.runs.values())

    def spread(self, pick: Pick) -> Spread | None:
        return spread_of([(value, not run.faults()) for run in self.runs.values()
                          if (value := pick(run)) is not None])

    def cpu_over(self, other: "Variant") -> Spread | None:
        """Round by round, since the machine's speed drifts."""
        pairs = [(run, other.runs[each]) for each, run in self.runs.items() if each in other.runs]
        return spread_of([(ours.cpu_us / theirs.cpu_us, not ours.faults() + theirs.faults())
                          for ours, theirs in pairs])


def run_rounds(rounds: int, variants: list[Variant]) -> None:
    for number in range(1, rounds + 1):
        for variant in variants:
            print(f"bench: round {number} of {rounds}, {variant.name}: ", end="", file=sys.stderr,
                  flush=True)
            try:
                run = variant.runs[number] = variant.measure()
            except Failure as failure:
                print(f"does not count: {failure}", file=sys.stderr)
                continue
            faults = "; does not count: " + ", and ".join(run.faults()) if run.faults() else ""
            print(f"{run.cpu_us:.2f} µs{faults}", file=sys.stderr)
