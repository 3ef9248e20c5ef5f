"""What one run under load measured, and whether it counts."""

from dataclasses import dataclass

TICK_RATE = 30
LEAST_SHARE = 0.99  # of snapshots and of inputs


@dataclass(frozen=True)
class Figures:
    cpu_us: float  # per player, per tick that was run
    core_share: float
    hz: float  # snapshots that a bot got
    inputs_share: float  # of those that the bots sent, applied
    down_bytes_s: float
    up_bytes_s: float
    skipped_hz: float = 0  # ticks that were run, for which a snapshot said that none was due
    skipped_share: float | None = None  # of ticks
    store_percent: float | None = None  # the store thread's part of the CPU time
    resident_mb: float | None = None
    confirm_p50_ms: int | None = None
    confirm_p99_ms: int | None = None
    syncs_delayed: int | None = None
    bots_lateness: str = ""  # how they failed to keep time, if they did
    is_lossy: bool = False  # the link drops snapshots and inputs on purpose

    def faults(self) -> list[str]:
        """Why the run does not count. A server that sheds work would look cheap."""
        found = [f"the bots did not keep time ({self.bots_lateness})"] if self.bots_lateness else []
        if not self.is_lossy and self.hz + self.skipped_hz < LEAST_SHARE * TICK_RATE:
            found.append(f"the bots got {self.hz:.2f} snapshots a second, of "
                         f"{TICK_RATE - self.skipped_hz:.2f} that were due")
        if not self.is_lossy and self.inputs_share < LEAST_SHARE:
            found.append(f"{self.inputs_share:.2%} of inputs were applied")
        return found
