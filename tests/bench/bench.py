"""Measures nestd under a swarm of bots, beside bare ENet and Colyseus with as many clients.

The server has one core and the bots another, so use a machine with two that are idle. Over
2,000 bots are shared between two cores if there is a third.
"""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import play
from programs import Failure, Plan
from scenarios import (backend, backup, browser, cheater, churn, compare, creatures, crowds, empty,
                       fairness, logins, mods, nestplay, postgres, recording, restart, resume, rush,
                       social, sweeps, watched, websocket)


def scenarios(given: argparse.Namespace) -> dict[str, tuple[str, Callable[[Plan], None]]]:
    """Each one's summary, and what runs it."""
    chart = given.chart or given.build / "players.svg"
    sizes = postgres.Sizes(given.players or postgres.Sizes.players, given.profiles,
                           given.checkpoint)
    return {
        "compare": (compare.SUMMARY, partial(compare.run, given.released)),
        "players": (sweeps.PLAYERS_SUMMARY,
                    partial(sweeps.run_players, given.players or sweeps.PLAYERS, chart)),
        "rooms": (sweeps.ROOMS_SUMMARY, partial(sweeps.run_rooms, given.room_sizes)),
        "websocket": (websocket.SUMMARY, websocket.run),
        "postgres": (postgres.SUMMARY, partial(postgres.run, sizes)),
        **{name: (each.summary, partial(compare.run_beside_floor, name))
           for name, each in play.SCENARIOS.items()},
        "logins": (logins.SUMMARY, logins.run),
        "creatures": (creatures.SUMMARY, creatures.run),
        "fairness": (fairness.SUMMARY, fairness.run),
        "fairness-udp": (fairness.UDP_SUMMARY, fairness.run_over_udp),
        "fairness-tcp": (fairness.TCP_SUMMARY, fairness.run_over_tcp),
        "cheater": (cheater.SUMMARY, cheater.run),
        "crowds": (crowds.SUMMARY, crowds.run),
        "nestplay": (nestplay.SUMMARY, nestplay.run),
        "browser": (browser.SUMMARY, browser.run),
        "watched": (watched.SUMMARY, watched.run),
        "backend": (backend.SUMMARY, backend.run),
        "social": (social.SUMMARY, social.run),
        "mods": (mods.SUMMARY, mods.run),
        "runaway": (mods.RUNAWAY_SUMMARY, mods.run_runaway),
        "churn": (churn.SUMMARY, churn.run),
        "recording": (recording.SUMMARY, recording.run),
        "restart": (restart.SUMMARY, restart.run),
        "resume": (resume.SUMMARY, resume.run),
        "backup": (backup.SUMMARY, backup.run),
        "rush": (rush.SUMMARY, rush.run),
        "empty": (empty.SUMMARY, empty.run),
    }


def whole_number(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not a whole number from {least} to {most}")
        return int(text)
    return parse


def whole_numbers(least: int, most: int) -> Callable[[str], tuple[int, ...]]:
    def parse(text: str) -> tuple[int, ...]:
        numbers = sorted({whole_number(least, most)(each) for each in text.split(",")})
        if len(numbers) < 2:
            raise argparse.ArgumentTypeError(f"{text} is no sweep; give two numbers or more")
        return tuple(numbers)
    return parse


def file_to_write(text: str) -> Path:
    if Path(text).is_dir() or not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a file in a directory that exists")
    return Path(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=Path("build"), help="where the programs are")
    parser.add_argument("--released", type=Path, metavar="BUILD",
                        help="where the last release's are; ./dev builds them from the history")
    parser.add_argument("--bots", type=whole_number(1, 4000),
                        help=f"how many ({compare.TARGET_PLAYERS}; churn: {churn.BOTS}; "
                             f"backup: {backup.BOTS})")
    parser.add_argument("--seconds", type=whole_number(1, 86400),
                        help=f"measured (20; churn: {churn.SECONDS})")
    parser.add_argument("--warm-up", type=whole_number(0, 600), default=15, metavar="SECONDS",
                        help="played first, so that the bots have spread out (15)")
    parser.add_argument("--rounds", type=whole_number(1, 100), default=3,
                        help="runs of each server, in the scenarios down to slow-disk and in "
                             "social, and backups of each size (3)")
    parser.add_argument("--players", type=whole_numbers(1, 4000), metavar="N,N...",
                        help=f"to sweep ({','.join(map(str, sweeps.PLAYERS))}; "
                             f"postgres: {','.join(map(str, postgres.Sizes.players))})")
    parser.add_argument("--profiles", type=whole_number(1, 10_000_000), metavar="N",
                        default=postgres.Sizes.profiles,
                        help="stored in PostgreSQL beforehand (%(default)s)")
    parser.add_argument("--checkpoint", type=whole_number(5, 300), metavar="SECONDS",
                        default=postgres.Sizes.checkpoint_seconds,
                        help="between the two that PostgreSQL's work is counted from and to "
                             "(%(default)s)")
    parser.add_argument("--room-sizes", type=whole_numbers(1, 64), default=sweeps.ROOM_SIZES,
                        metavar="N,N...",
                        help=f"to sweep ({','.join(map(str, sweeps.ROOM_SIZES))})")
    parser.add_argument("--chart", type=file_to_write, metavar="FILE",
                        help="where the sweep of players is drawn (build/players.svg)")
    known = scenarios(parser.parse_args([]))
    parser.add_argument("--scenario", action="append", choices=known, metavar="NAME",
                        help="may be repeated (compare)")
    parser.epilog = "scenarios:\n" + "".join(f"  {k:14}{v[0]}\n" for k, v in known.items())
    return parser.parse_args()


def main() -> int:
    given = parse_arguments()
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        print("bench: the bots must share the server's core, which skews this", file=sys.stderr)

    status = 0
    for name in given.scenario or ["compare"]:
        bots, seconds = ((churn.BOTS, churn.SECONDS) if name == "churn"
                         else (backup.BOTS, 0) if name == "backup"
                         else (compare.TARGET_PLAYERS, 20))
        plan = Plan(given.build.resolve(), given.bots or bots, given.seconds or seconds,
                    given.warm_up, cores[0], cores[-1], given.rounds, tuple(cores[1:-1]))
        print(f"bench: measuring nestd ({name})", file=sys.stderr)
        try:
            scenarios(given)[name][1](plan)
        except (Failure, OSError) as failure:
            sys.stdout.flush()
            print(f"bench: {failure}", file=sys.stderr)
            status = 1
        except KeyboardInterrupt:
            return 1
        sys.stdout.flush()
    return status


if __name__ == "__main__":
    sys.exit(main())
