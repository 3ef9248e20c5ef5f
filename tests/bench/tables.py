"""Prints results as Markdown tables that also line up in a terminal."""

import operator
from dataclasses import dataclass

from figures import Figures
from rounds import INVALID_NOTE, Variant, Pick, Spread

BOUNDS = {"at most": operator.le, "at least": operator.ge}


@dataclass(frozen=True)
class Measure:
    label: str
    digits: int
    pick: Pick

    def brief(self, variant: Variant) -> str:
        spread = variant.spread(self.pick)
        return spread.brief(self.digits) if spread else ""

    def full(self, variant: Variant) -> str:
        spread = variant.spread(self.pick)
        return spread.full(self.digits) if spread else ""


def skipped_percent(run: Figures) -> float | None:
    return None if run.skipped_share is None else 100 * run.skipped_share


CPU = Measure("CPU per player per tick (µs)", 2, lambda run: run.cpu_us)
CORE = Measure("Share of a core (%)", 0, lambda run: 100 * run.core_share)
DOWN = Measure("Bytes down per player per second", 0, lambda run: run.down_bytes_s)
UP = Measure("Bytes up per player per second", 0, lambda run: run.up_bytes_s)
MEMORY = Measure("Peak resident memory (MB)", 0, lambda run: run.resident_mb)
SKIPPED = Measure("Ticks skipped (%)", 2, skipped_percent)
MEASURES = (
    CPU, CORE, DOWN, UP, MEMORY, SKIPPED,
    Measure("CPU spent on the store thread (%)", 1, lambda run: run.store_percent),
    Measure("Snapshots a second", 1, lambda run: run.hz),
    Measure("Ticks a second with no snapshot due", 1, lambda run: run.skipped_hz or None),
    Measure("Inputs applied (%)", 1, lambda run: 100 * run.inputs_share),
    Measure("Egg confirmed, p50 (ms)", 0, lambda run: run.confirm_p50_ms),
    Measure("Egg confirmed, p99 (ms)", 0, lambda run: run.confirm_p99_ms),
    Measure("Syncs delayed", 0, lambda run: run.syncs_delayed),
)


def print_table(rows: list[list[str]]) -> None:
    """The first row is the heading."""
    widths = [max(3, *map(len, column)) for column in zip(*rows)]
    print()
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
    if any("*" in cell for row in rows for cell in row):
        print(f"\n{INVALID_NOTE}")


def print_side_by_side(variants: list[Variant], rounds: int) -> None:
    rows = [[measure.label, *map(measure.full, variants)] for measure in MEASURES]
    print_table([["Median (least to most)", *(each.name for each in variants)],
                 *(row for row in rows if any(row[1:])),
                 ["Runs that count", *(f"{each.counted()} of {rounds}" for each in variants)]])


def target(label: str, found: Spread | None, digits: int, bound: str, limit: float) -> list[str]:
    """A row for print_targets. Runs that do not count neither meet a target nor miss it."""
    verdict = "not measured"
    if found and found.is_valid:
        verdict = "met" if BOUNDS[bound](found.median, limit) else "MISSED"
    return [label, found.full(digits) if found else "", f"{bound} {limit:,g}", verdict]


def print_targets(rows: list[list[str]]) -> None:
    print_table([["Measure", "Median (least to most)", "Target", ""], *rows])
