"""How soon the browser game is played over a slow link, and what its frames cost."""

import queue
import socket
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from programs import Failure, Plan, directory_on_disk, serving, swarming, thread_cpu_seconds

sys.path.append(str(Path(__file__).parents[2] / "e2e"))

SUMMARY = "from opening the game's link to walking, and the script time of a frame, in Chromium"
BOTS = 15
LINK_BITS_PER_SECOND, LINK_DELAY_SECONDS = 10_000_000, 0.025  # each way
TARGET_SECONDS, TARGET_KB, TARGET_MS = 3, 600, 8
DESKTOP, PHONE = (1280, 720, 1), (390, 844, 3)  # width, height and density

# A player who presses Play as soon as it shows. The game sets a transform once for each picture.
PLAYER = """
  addEventListener('DOMContentLoaded', () => document.querySelector('#play').click());
  const { setTransform } = CanvasRenderingContext2D.prototype;
  window.pictures = 0;
  CanvasRenderingContext2D.prototype.setTransform = function (...matrix) {
    pictures++;
    setTransform.apply(this, matrix);
  };"""

# Holds a key, and gives the time since the link was opened at which your dot on the map moves.
WALKER = """
  window.walked = new Promise((resolve) => {
    let start;
    setInterval(() => {
      const now = document.querySelector('#dots i')?.style.left;
      if (now) dispatchEvent(new KeyboardEvent('keydown', { code: 'KeyW', key: 'w' }));
      if (now !== (start ||= now)) resolve(performance.now() / 1000);
    }, 10);
  });"""


class SlowLink:
    """A TCP proxy. Unlike Chromium's own throttle, it is sure to cover a Worker and a WebSocket."""

    def __init__(self, listener: socket.socket, server_port: int) -> None:
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        self.bytes_down = 0
        self._free_at = {True: 0.0, False: 0.0}  # of each way, which all connections share
        self._lock = Lock()
        Thread(target=self._accept, args=[listener, server_port], daemon=True).start()

    def _accept(self, listener: socket.socket, server_port: int) -> None:
        with suppress(OSError):
            while True:
                near = listener.accept()[0]
                far = socket.create_connection(("127.0.0.1", server_port))
                shaken_at = time.monotonic() + 2 * LINK_DELAY_SECONDS
                for ends in (near, far, False, shaken_at), (far, near, True, 0):
                    Thread(target=self._read, args=ends, daemon=True).start()

    def _read(self, source: socket.socket, sink: socket.socket, is_down: bool,
              shaken_at: float) -> None:
        in_flight: queue.Queue[tuple[float, bytes]] = queue.Queue()
        Thread(target=self._write, args=[in_flight, sink], daemon=True).start()
        with suppress(OSError):
            while data := source.recv(4096):
                with self._lock:
                    self.bytes_down += len(data) * is_down
                    begins_at = max(self._free_at[is_down], time.monotonic())
                    self._free_at[is_down] = begins_at + len(data) * 8 / LINK_BITS_PER_SECOND
                    in_flight.put((max(self._free_at[is_down], shaken_at) + LINK_DELAY_SECONDS,
                                   data))
        in_flight.put((0, b""))

    @staticmethod
    def _write(in_flight: "queue.Queue[tuple[float, bytes]]", sink: socket.socket) -> None:
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            for arrives_at, data in iter(in_flight.get, (0, b"")):
                time.sleep(max(0, arrives_at - time.monotonic()))
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


@contextmanager
def fresh_browser(screen: tuple[int, int, int], script: str) -> Iterator[Any]:
    """With a cold cache and no guest."""
    from harness.browser import chromium  # here, so that no other scenario needs Selenium

    width, height, density = screen
    with chromium() as browser:
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": density, "mobile": density > 1})
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": script})
        yield browser


def open_and_walk(port: int) -> tuple[float, float]:
    """Seconds, and kB from the server."""
    with (socket.create_server(("127.0.0.1", 0)) as listener,
          fresh_browser(PHONE, PLAYER + WALKER) as browser):
        link = SlowLink(listener, port)
        browser.get(link.url + "?room=den")
        return browser.execute_script("return walked"), link.bytes_down / 1000


def worker_seconds(process: int) -> float:
    """Of the Workers in that process and all below it."""
    seconds = 0.0
    for task in Path(f"/proc/{process}/task").glob("*"):
        with suppress(OSError):  # a thread may end meanwhile
            if (task / "comm").read_text() == "DedicatedWorker\n":
                seconds += thread_cpu_seconds(task)
            seconds += sum(map(worker_seconds, map(int, (task / "children").read_text().split())))
    return seconds


def spent(browser: Any) -> list[float]:
    """So far: pictures, then CPU seconds of script, of style and layout, and of the Worker."""
    metrics = {each["name"]: each["value"]
               for each in browser.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]}
    return [browser.execute_script("return pictures"), metrics["ScriptDuration"],
            metrics["RecalcStyleDuration"] + metrics["LayoutDuration"],
            worker_seconds(browser.service.process.pid)]


def draw_full_room(plan: Plan, port: int, screen: tuple[int, int, int]) -> list[float]:
    """Frames a second, and then what `spent` has, as milliseconds a frame."""
    with fresh_browser(screen, PLAYER) as browser:
        browser.get(f"http://127.0.0.1:{port}/")
        browser.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
        time.sleep(3)
        before = spent(browser)
        time.sleep(plan.seconds)
        frames, *seconds = (now - then for now, then in zip(spent(browser), before))
        players = browser.execute_script("return document.querySelectorAll('#dots i').length")
    if players <= BOTS:
        raise Failure(f"the game showed {players} players, so the room was not full")
    return [frames / plan.seconds, *(1000 * each / frames for each in seconds)]


@contextmanager
def serving_game(plan: Plan) -> Iterator[int]:
    """Gives the web port. Idle bots stay by the spawn points, and so are all in view."""
    with ExitStack() as stack:
        directory = stack.enter_context(directory_on_disk(plan))
        server = stack.enter_context(serving(plan, directory / "state", (
            "web.listen=127.0.0.1:0", f"web.directory={plan.build / 'web'}")))
        stack.enter_context(swarming(plan, server, "--seconds", "0", "--mix", "idle=1"))
        yield int(server.wait_for(r"game at http://[\d.]+:(\d+)/")[1])


def run(plan: Plan) -> None:
    plan = replace(plan, bots=BOTS)
    if not (plan.build / "web/index.html").exists():
        raise Failure(f"{plan.build / 'web'} has no game; run ./dev web")
    with serving_game(plan) as port:
        seconds, kilobytes = zip(*(open_and_walk(port) for _ in range(plan.rounds)))

    print(f"\nbrowser: {SUMMARY}")
    print(f"{'10 Mbit/s, 50 ms, a cold cache':34}{'median':>9}{'most':>9}{'target':>9}")
    for name, values, target in (("from the link to walking (s)", seconds, TARGET_SECONDS),
                                 ("sent by then (kB)", kilobytes, TARGET_KB)):
        print(f"{name:34}{statistics.median(values):9.2f}{max(values):9.2f}{target:9.2f}")

    print(f"\n{'a full room (mean CPU ms a frame)':34}"
          + "".join(f"{each:>9}" for each in ("frames/s", "script", "layout", "Worker", "target")))
    for screen in DESKTOP, PHONE:
        with serving_game(plan) as port:
            figures = draw_full_room(plan, port, screen)
        name = "{} x {} at {}x".format(*screen)
        print(f"{name:34}" + "".join(f"{each:9.2f}" for each in (*figures, TARGET_MS)))
