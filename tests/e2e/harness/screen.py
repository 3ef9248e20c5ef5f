"""An X server of the caller's own, with no monitor. The benchmark uses it too."""

import os
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SIZE = "1280x800x24"
DESKTOP_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS",
                     "SDL_VIDEODRIVER")


def without_desktop(environment: dict[str, str]) -> dict[str, str]:
    """So that nothing appears on the screen of whoever runs this."""
    return {name: value for name, value in environment.items() if name not in DESKTOP_VARIABLES}


@dataclass(frozen=True)
class Screen:
    display: str
    frame_buffer: Path

    def environment(self, base: dict[str, str]) -> dict[str, str]:
        return without_desktop(base) | {"DISPLAY": self.display, "SDL_VIDEODRIVER": "x11"}

    def xdotool(self, *arguments: str) -> str:
        """What it printed, which is nothing if it failed."""
        return subprocess.run(["xdotool", *arguments], env=self.environment(dict(os.environ)),
                              stdout=subprocess.PIPE, text=True, timeout=30, check=False).stdout

    def set_layout(self, *layout: str) -> None:
        subprocess.run(["setxkbmap", *layout], env=self.environment(dict(os.environ)), timeout=30,
                       check=True)

    def rows(self) -> list[memoryview]:
        """A screenshot, as rows of 0xRRGGBB. The file is in xwd's format."""
        image = self.frame_buffer.read_bytes()
        height, row_bytes = (struct.unpack_from(">I", image, offset)[0] for offset in (20, 48))
        return [memoryview(image)[start:start + row_bytes].cast("I")
                for start in range(len(image) - height * row_bytes, len(image), row_bytes)]


@contextmanager
def virtual_screen() -> Iterator[Screen]:
    with tempfile.TemporaryDirectory() as directory, subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-screen", "0", SIZE, "-fbdir", directory, "-nolisten", "tcp",
         "-noreset"], stdout=subprocess.PIPE, text=True,
    ) as server:
        try:
            number = server.stdout.readline().strip() if server.stdout else ""
            if not number:
                raise OSError("Xvfb did not start")
            yield Screen(f":{number}", Path(directory, "Xvfb_screen0"))
        finally:
            server.terminate()
