#!/usr/bin/python3
"""Joins a nestd server through libnestclient, steals the nearest egg and runs it home.

cffi reads the installed header, so no struct is described twice. Usage: steal.py HOST:PORT
"""

import math
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import cffi

FRAME_SECONDS = 0.01
PATIENCE_MS = 120_000


def installed(variable: str) -> Path:
    answer = subprocess.run(["pkg-config", f"--variable={variable}", "nestclient"],
                            capture_output=True, text=True)
    if answer.returncode:
        sys.exit("steal: pkg-config can't find nestclient; install it, or set PKG_CONFIG_PATH")
    return Path(answer.stdout.strip())


ffi = cffi.FFI()
header = (installed("includedir") / "nestclient.h").read_text()
ffi.cdef(re.sub(r"(?ms)^#ifdef __cplusplus.*?^#endif|^#[^\n]*", "", header))
nest = ffi.dlopen(str(installed("libdir") / "libnestclient.so.0"))


def clock_ms() -> int:
    return time.monotonic_ns() // 1_000_000


def text(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8")


def decide(client: Any, view: Any) -> dict[str, float]:
    """Stands in for the player: the fields of one nest_input."""
    me = view.figures[0]
    if me.egg:
        return {"move_x": -1, "throttle": 1}  # the safe zone is at low x
    if view.hold_progress > 0:
        return {}
    if view.prompt:
        nest.nest_client_act(client, nest.NEST_ACTION_TAKE_EGG, view.prompt.id)
        return {}
    count = ffi.new("uint32_t *")
    eggs = nest.nest_client_eggs(client, count)
    ways = [(egg.position.x - me.position.x, egg.position.z - me.position.z)
            for egg in eggs[0:count[0]] if egg.state == nest.NEST_EGG_IN_NEST]
    x, z = min(ways, key=lambda way: math.hypot(*way), default=(0, 0))
    return {"move_x": x, "move_z": z, "throttle": 1}


def play(socket: Any, client: Any) -> None:
    event = ffi.new("struct nest_event *")
    start_ms = clock_ms()
    while (now_ms := clock_ms()) - start_ms < PATIENCE_MS:
        nest.nest_socket_receive(socket, now_ms)
        while nest.nest_client_next_event(client, event):
            if event.kind == nest.NEST_EVENT_JOINED:
                print("Joined", text(event.text))
            elif event.kind == nest.NEST_EVENT_CONFIRMED:
                print(f"Stole a {text(event.item.pet)} egg of {event.item.weight_grams} g")
                nest.nest_client_leave(client)
            elif event.kind == nest.NEST_EVENT_CLOSED:
                if event.change != nest.NEST_OK:
                    sys.exit(f"steal: {text(event.text)}")
                return
        for _ in range(nest.nest_client_inputs_due(client, now_ms)):
            view = nest.nest_client_view(client, now_ms)
            fields = decide(client, view) if view else {}
            nest.nest_client_send_input(client, ffi.new("struct nest_input *", fields))
        nest.nest_socket_flush(socket, now_ms)
        time.sleep(FRAME_SECONDS)  # a game would draw here
    sys.exit("steal: got no egg home in two minutes")


def check(error: int) -> None:
    if error != nest.NEST_OK:
        sys.exit(f"steal: {text(nest.nest_error_text(error))}")


def main() -> None:
    why = ffi.new("char[128]", b"one address is needed")
    if len(sys.argv) != 2 or nest.nest_resolve(
            sys.argv[1].encode(), ffi.NULL, why, len(why)) != nest.NEST_OK:
        print(f"steal: {text(why)}\nUsage: steal.py HOST:PORT", file=sys.stderr)
        sys.exit(2)

    address = ffi.new("char[]", sys.argv[1].encode())
    options = ffi.new("struct nest_options *", {"address": address})
    socket, client = ffi.new("struct nest_socket **"), ffi.new("struct nest_client **")
    check(nest.nest_socket_create(1, socket))
    try:
        check(nest.nest_socket_use_abi(socket[0], nest.NEST_ABI_VERSION))
        check(nest.nest_client_connect(socket[0], options, clock_ms(), client))
        play(socket[0], client[0])
    finally:
        nest.nest_socket_destroy(socket[0])


if __name__ == "__main__":
    main()
