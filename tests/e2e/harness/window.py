"""A running nestplay, seen through its pixels and --verbose, and played with real key and mouse
events."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from .build import BUILD, assert_no_sanitizer_report
from .crowd import Crowd
from .screen import Screen

NESTPLAY = BUILD / "nestplay"
Box = tuple[int, int, int, int]  # left, top, width and height
WHOLE = (0, 0, 1280, 720)


class Window:
    def __init__(self, crowd: Crowd, screen: Screen, process: subprocess.Popen[bytes],
                 log_path: Path):
        self.crowd, self.screen, self.process, self._log_path = crowd, screen, process, log_path
        self._id, self._left, self._top = "", 0, 0

    @property
    def log(self) -> str:
        return self._log_path.read_text()

    def said(self, start: str) -> list[str]:
        """The lines so far that begin with this pattern."""
        return [found[0] for found in re.finditer(rf"(?m)^(nestplay: )?{start}\b.*", self.log)]

    def wait_for(self, start: str, times: int = 1) -> str:
        def is_said() -> list[str]:
            has_ended, lines = self.process.poll() is not None, self.said(start)[times - 1:]
            assert lines or not has_ended, f"nestplay ended before {start!r}:\n{self.log}"
            return lines
        return self.crowd.until(is_said, f"nestplay to say {start!r}")[0]

    def focus(self) -> None:
        """There is no window manager to do it."""
        def has_focus() -> bool:
            found = self.screen.xdotool("search", "--onlyvisible", "--name", "^nestplay$").strip()
            self._id = found and self.screen.xdotool("windowfocus", found, "getwindowfocus").strip()
            return bool(found) and self._id == found
        self.crowd.until(has_focus, "the window")
        place = re.search(r"Position: (\d+),(\d+)",
                          self.screen.xdotool("getwindowgeometry", self._id))
        assert place
        self._left, self._top = int(place[1]), int(place[2])

    def press(self, *keys: str) -> None:
        self.screen.xdotool("key", *keys)

    def hold(self, key: str, until: str) -> None:
        times = len(self.said(until)) + 1
        self.screen.xdotool("keydown", key)
        try:
            self.wait_for(until, times)
        finally:
            self.screen.xdotool("keyup", key)

    def click(self, at: tuple[int, int], times: int = 1, gap_ms: int = 0, button: int = 1) -> None:
        self.screen.xdotool("mousemove", "--window", self._id, *map(str, at), "click", "--repeat",
                            str(times), "--delay", str(gap_ms), str(button))

    def pixels(self, box: Box = WHOLE) -> list[list[int]]:
        left, top = self._left + box[0], self._top + box[1]
        return [[pixel & 0xffffff for pixel in row[left:left + box[2]]]
                for row in self.screen.rows()[top:top + box[3]]]

    def colours(self, box: Box = WHOLE) -> Counter[int]:
        return Counter(pixel for row in self.pixels(box) for pixel in row)

    def wait_to_show(self, colour: int, box: Box = WHOLE, least: int = 1) -> None:
        self.crowd.poll(lambda: self.colours(box)[colour] >= least,
                        f"{least} pixels of {colour:06x} in {box}")

    def wait_for_exit(self, status: int) -> None:
        self.crowd.until(lambda: self.process.poll() is not None, "nestplay to exit")
        assert_no_sanitizer_report(self.log)
        assert self.process.returncode == status

    def close(self, status: int = 0) -> None:
        self.process.terminate()
        self.wait_for_exit(status)
