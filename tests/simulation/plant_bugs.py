#!/usr/bin/env python3
"""Plants bugs in a copy of the server, one at a time, to show that the simulation finds each.

Usage: tests/simulation/plant_bugs.py [NAME...], after ./dev build.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SEEDS = range(1, 121)


class Bug(NamedTuple):
    name: str
    file: str
    correct: str
    broken: str
    finding: str  # what the simulation must say, as a regular expression


BUGS = [
    Bug("egg-leaves-with-its-carrier", "server/game/room.c",
        "carry_lose(room, player, room->settings->eggs.drop_on_leave);", "",
        "who is gone|nobody owns it"),
    Bug("egg-is-confirmed-at-once", "server/accounts/account.c",
        "    profile_apply(&account->info.live, write);\n",
        "    profile_apply(&account->info.live, write);\n"
        "    if (write->item_change == ITEM_GAINED)\n"
        "        confirm(account, write, cause);\n",
        "confirmed before it was stored|confirmation twice"),
    Bug("slow-write-is-given-up", "server/store/store.c",
        "is_failing && job->kind != STORE_WRITE &&", "is_failing &&",
        "the database refused write|never stored|do not balance|went back"),
    Bug("last-second-is-not-paid", "server/match/member.c",
        "    inventory_settle(&info->inventory);\n", "",
        "coins"),
    Bug("end-of-chase-is-not-announced", "server/game/heist.c",
        ".chase = ending});\n    player_announce(room, thief, ATTRIBUTE_CHASED);",
        ".chase = ending});",
        "wrong about SAE_Chased"),
    Bug("heavy-egg-speeds-up", "server/game/player.c",
        "(1 - player->carry_penalty)", "(1 + player->carry_penalty)",
        "studs in a tick"),
    Bug("slide-ignores-second-wall", "proto/terrain.c",
        "contacts < 2", "contacts < 1",
        "a wall"),
    Bug("bat-throws-guardian-into-safe-zone", "server/game/guardian.c",
        "&room->world->terrain, allowed_floor(room, guardian));",
        "&room->world->terrain, room->world->terrain.floor);",
        "guardian .* is in the safe zone"),
    Bug("guardian-never-plans-again", "proto/pursuit.c",
        "route_is_done(route) || repath.tick >= *repath.due_tick", "*repath.due_tick == 0",
        "is stuck"),
    Bug("late-step-is-taken-twice", "server/game/room.c",
        "    play(room, actions, end);\n",
        "    play(room, actions, end);\n    player_steer(room, player, input);\n"
        "    players_move(room);\n",
        "studs in a tick"),
    Bug("used-save-runs-again", "server/store/sqlite/query.c",
        '"INSERT INTO used_saves', '"REPLACE INTO used_saves',
        "the save should have been"),
    Bug("restart-forgets-writes", "server/restart/restore.c",
        "write.sequence <= info->durable.sequence", "write.sequence > 0",
        "went back|do not balance|never stored|the database has"),
    Bug("room-does-not-wait", "server/match/match.c",
        "state.is_awaited && !session_of(*it)", "state.is_awaited && session_of(*it)",
        "went on without"),
    Bug("grant-is-read-before-its-decision-is-stored", "server/core/grants.c",
        "account->live.progress.last_grant_save > account->durable.sequence",
        "account->live.progress.last_grant_save > account->live.sequence",
        "the database refused write|do not balance|another answer|ended otherwise"),
    Bug("debit-takes-what-there-is", "server/game/grant.c",
        "-asked->coins > progress->coins || ", "",
        "do not balance|the database has"),
    Bug("restart-forgets-events", "server/restart/save_format.c",
        "    saved->event_type = cause.event.type;\n", "",
        "the feed"),
    Bug("base-is-shown-before-it-is-stored", "server/match/bases.c",
        "(member->inventory.account)->durable", "(member->inventory.account)->live",
        "wrong about the base"),
    Bug("stowed-pet-stays-on-show", "server/match/bases.c",
        " | (*filled ^ shown->filled_slots)", "",
        "wrong about the base"),
    Bug("base-changes-wait-two-seconds", "server/match/bases.c",
        "PERIOD_SECONDS 0.5", "PERIOD_SECONDS 2.0",
        "the base of"),
    Bug("late-joiner-gets-one-base", "server/match/bases.c",
        "? UINT64_MAX : 0", "? 1 : 0",
        "lacks the base"),
    Bug("slot-costs-as-the-next", "server/game/base.c",
        "slot_price_factor, bought)", "slot_price_factor, bought + 1)",
        "do not balance"),
    Bug("events-do-not-multiply-each-other", "server/match/world_version.c",
        "boost.earnings_mul *= ", "boost.earnings_mul = ",
        "do not balance"),
    Bug("rare-pet-is-not-collected", "server/game/base.c",
        "    collect(base, write);", "    if (item->rarity < RARITY_RARE) collect(base, write);",
        "collection"),
    Bug("block-works-the-wrong-way", "server/match/chat.c",
        "(it)->live, member_account(speaker)", "(speaker)->live, member_account(it)",
        "whom they have blocked"),
    Bug("friend-is-seated-anywhere", "server/match/admission.c",
        "return admission_find_party(lobby, admission->party);", "return NULL;",
        "of one party"),
    Bug("refused-call-takes-effect", "server/mods/call.c",
        "is_done = call->outcome == OUTCOME_DONE", "is_done = call->outcome != OUTCOME_STORE_BUSY",
        "doomed|do not match"),
    Bug("mod-data-misses-its-write", "server/accounts/account.c",
        "if (account->has_unwritten_mod_state && !mod_state)",
        "if (account->has_unwritten_mod_state && !mod_state && cause.kind != WRITE_FOR_GRANT)",
        "its data says"),
    Bug("purchase-costs-more", "server/accounts/inventory.c",
        "coins -= purchase->price;", "coins -= purchase->price < 10 ? 8 : purchase->price;",
        "do not balance"),
    Bug("potion-is-left-behind", "server/match/scripting.c",
        "is_restored || speeds_until_ms(owner) > owner->saved_ms", "is_restored",
        "a change of speed"),
    Bug("potion-starts-afresh", "server/match/scripting.c",
        "    save_clock(scripting, owner_at(scripting, seat));\n    remove_owner",
        "    remove_owner",
        "thousandths of their speed"),
    Bug("attribute-is-sent-only-at-first", "server/match/scripting.c",
        "change->is_new_state ? bit(index) : 0", "0",
        "wrong about the attribute"),
    Bug("effects-are-not-recorded", "server/match/match.c",
        "    recorder_add_commands(match->info.recorder, commands, count);",
        "    while (count > 0 && commands[count - 1].kind == COMMAND_EFFECT)\n        count--;\n"
        "    recorder_add_commands(match->info.recorder, commands, count);",
        "does not replay"),
]


def build(copy: Path) -> None:
    subprocess.run(["make", "-s", "-C", copy / "build", "simulate"], check=True,
                   stdout=subprocess.DEVNULL)


def is_found(copy: Path, bug: Bug) -> bool:
    source = copy / bug.file
    text = source.read_text()
    if text.count(bug.correct) != 1:
        sys.exit(f"{bug.name}: {bug.file} has changed; bring this bug's edit up to date")
    source.write_text(text.replace(bug.correct, bug.broken))
    build(copy)
    source.write_text(text)

    for seed in SEEDS:
        run = subprocess.run([copy / "build/simulate", "--seed", str(seed)],
                             capture_output=True, text=True)
        last_line = run.stderr.splitlines()[-1].strip()
        if re.search(rf"violation: .*({bug.finding})", last_line):
            print(f"{bug.name}: found by seed {seed}: {last_line}", flush=True)
            return True
        if run.returncode != 0:
            print(f"{bug.name}: seed {seed} fails in another way: {last_line}", flush=True)
    print(f"{bug.name}: NOT FOUND", flush=True)
    return False


def main() -> int:
    names = sys.argv[1:] or [bug.name for bug in BUGS]
    bugs = [bug for bug in BUGS if bug.name in names]
    if len(bugs) != len(set(names)):
        sys.exit("the bugs are: " + ", ".join(bug.name for bug in BUGS))
    if not (ROOT / "build/Makefile").exists():
        sys.exit("there is no build to copy; run ./dev build first")

    with tempfile.TemporaryDirectory() as directory:
        copy = Path(directory) / "nestd"
        shutil.copytree(ROOT, copy, symlinks=True,
                        ignore=shutil.ignore_patterns(".git", "build-*", "state"))
        return 0 if all([is_found(copy, bug) for bug in bugs]) else 1


if __name__ == "__main__":
    sys.exit(main())
