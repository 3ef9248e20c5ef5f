#!/usr/bin/env python3
"""Holds the C sources to the layout: includes point one way, and no files call in a circle.

Usage, from the top of the tree: scripts/check_layout.py FILE...
"""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# A folder may include itself and the rows below its own.
ROWS = [
    ["server/daemon", "server/nestctl", "server/nestmod"],
    ["server/http"],
    ["server/control", "server/agones"],
    ["server/core"],
    ["server/restart"],
    ["server/login"],
    ["server/fleet"],
    ["server/match"],
    ["server/mods"],
    ["server/accounts", "server/net", "server/replicate"],
    ["server/store/postgres"],
    ["server/store/sqlite"],
    ["server/store", "server/record"],
    ["server/config"],
    ["server/game"],
    ["server/nav"],
    ["transport"],
    ["proto"],
    ["server/util"],
]

# What a client is built from may include only itself and these folders and headers.
CLIENT_SIDE: dict[str, list[str]] = {
    "client/play": ["client/nestclient.h"],
    "client/godot/src": ["client/nestclient.h"],
    "client/examples": ["client/nestclient.h"],
    "client/web/nestclient/wasm": ["client", "transport", "proto"],
    "client/web/nestclient/wasm/include": [],
    "client-sim": ["client", "server/game/rng.h", "server/nav", "transport", "proto",
                   "server/util"],
    "client": ["transport", "proto"],
    "transport": ["proto"],
    "proto": [],
}

ALLOWED = {folder: [lower for row in ROWS[number + 1:] for lower in row]
           for number in range(len(ROWS)) for folder in ROWS[number]} | CLIENT_SIDE
ALLOWED["server/nestmod"] += ["client", "client-sim/fake_network.h"]  # it is both ends

# The files that include this header are one module, and may call each other freely.
RULES = "server/game/rules.h"

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])(.*?)[">]')
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])'""", re.S)
DEFINITION = re.compile(r"^(?=\w)[^;{}=#]*?(\w+)\((?:[^(){};]|\([^(){};]*\))*\) \{$", re.M)
CALL = re.compile(r"(?<![\w.])(?<!->)(\w+)\(")


def check_includes(file: Path) -> Iterator[str]:
    folder = str(file.parent)
    if folder not in ALLOWED:
        yield (f"{file}:1: {folder}/ is not a source folder; move the file into one, "
               f"or give the folder a row in scripts/check_layout.py")
        return
    for number, line in enumerate(file.read_text().splitlines(), 1):
        match = INCLUDE.match(line)
        if not match or match[2] == "config.h" or (match[1] == "<" and not Path(match[2]).exists()):
            continue
        if {match[2], str(Path(match[2]).parent)}.isdisjoint([folder] + ALLOWED[folder]):
            yield (f"{file}:{number}: {folder}/ may not include {match[2]}; move what both need "
                   "to a lower folder, or have a higher one pass it in "
                   "(scripts/check_layout.py has the order)")


def check_calls(sources: list[Path]) -> Iterator[str]:
    """Takes one folder, as the order of the includes leaves no circle between two."""
    code, module = {}, {}
    home: dict[str, str] = {}  # the module that defines each function
    for file in sources:
        text = file.read_text()
        is_rule = file.match("server/game/*") and f'#include "{RULES}"' in text
        module[file] = RULES if is_rule else str(file)
        code[file] = COMMENT_OR_LITERAL.sub(lambda match: "\n" * match[0].count("\n"), text)
        home |= {match[1]: module[file] for match in DEFINITION.finditer(code[file])
                 if "static" not in match[0].split()}

    calls: dict[str, dict[str, str]] = {name: {} for name in module.values()}
    for file in sources:
        own = {match[1] for match in DEFINITION.finditer(code[file])}
        for number, line in enumerate(code[file].splitlines(), 1):
            for name in CALL.findall(line):
                if name not in own and home.get(name, module[file]) != module[file]:
                    calls[module[file]].setdefault(home[name], f"{file}:{number}: calls {name}")
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        for caller, callee in zip(circle, circle[1:]):
            yield (f"{calls[caller][callee]}, in the circle {' -> '.join(circle)}; join the "
                   "files, or have one return or queue what the other must do")


def main() -> int:
    files = [Path(name) for name in sys.argv[1:]]
    problems = [problem for file in files for problem in check_includes(file)]
    for folder in sorted({file.parent for file in files}):
        problems += check_calls([it for it in files if it.parent == folder and it.suffix == ".c"])
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
