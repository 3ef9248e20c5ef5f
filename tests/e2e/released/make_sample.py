"""Plays a little on a release, and keeps what it stored. From tests/e2e/:

    NESTD_BUILD=BUILD /usr/bin/python3 -m released.make_sample sqlite|postgres released/NAME
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness.build import BUILD, ENVIRONMENT, NESTSIM, pb, run
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST, Daemon
from harness.postgres import Schema, temporary_cluster

SETTINGS = BRISK | {"base.grow_seconds": 0, "eggs.restock_seconds": 1, "record.enabled": True,
                    "record.keep_free_megabytes": 0}


def wait_for_egg(client, nest):
    client.crowd.until(lambda: client.eggs[nest].change != pb.Egg.DELIVERED, "a new egg")
    return nest


def play(daemon):
    """Ada has a pet, an egg in a slot, one in her inventory and one sold. Returns the clients."""
    gone, ada, cheat = (daemon.join(name=name) for name in ("Gone", "Ада 🥚", "Cheat"))
    pet, egg, _, sold = (ada.earn_egg(wait_for_egg(ada, nest)).id
                         for nest in [SMALL_NEST, BIG_NEST] * 2)
    for kind, item, slot in [(pb.Order.PLACE, pet, 0), (pb.Order.HATCH, pet, 0),
                             (pb.Order.PLACE, egg, 1), (pb.Order.SELL, sold, 0)]:
        assert ada.order(kind, item=item, slot=slot).outcome == pb.ActionResult.DONE
    ada.leave()
    daemon.ask("player", "delete", gone.player)
    return ada, cheat


def visit_with_our_clients(daemon, sample):
    assert run(NESTSIM, "--connect", daemon.address, "--bots", "1", "--seconds", "0.1",
               "--identity-dir", sample / "nestsim").returncode == 0
    environment = ENVIRONMENT | {"XDG_STATE_HOME": str(sample), "SDL_VIDEODRIVER": "dummy"}
    with subprocess.Popen([BUILD / "nestplay", "--connect", daemon.address],
                          env=environment) as window:
        try:
            guest, = daemon.crowd.until(lambda: list(sample.glob("nestplay/*:*")), "a guest")
        finally:
            window.terminate()
    guest.resolve().rename(sample / "nestplay.json")
    shutil.rmtree(guest.parent)


def dump(postgres):
    text = run(postgres.cluster.programs / "pg_dump", "--no-owner", "--inserts", "--schema=sample",
               postgres.connection).stdout
    return re.sub(r"(?m)^(\\|--( Name| Data|$)|CREATE SCHEMA).*\n|^\n", "", text)


def make(sample, daemon):
    ada, cheat = play(daemon)
    daemon.ask("ban", cheat.player, "forever", "speed hack")
    daemon.ask("ban", "198.51.100.0/24", "3650d")
    visit_with_our_clients(daemon, sample)
    carrier = daemon.join(name="Carrier")
    carrier.walk_to_nest(SMALL_NEST)
    carrier.take(wait_for_egg(carrier, SMALL_NEST))
    facts = {"public_key": daemon.public_key, "ticket": carrier.welcome.ticket.hex(),
             "secret": ada.welcome.secret.hex(), "banned_secret": cheat.welcome.secret.hex(),
             "bans": daemon.ask("bans")["bans"], "last_id": carrier.player,
             "eggs_delivered": daemon.ask("status")["eggs_delivered"],
             "player": daemon.ask("player", "export", ada.player)}
    daemon.stop()

    (sample / "facts.json").write_text(json.dumps(facts, indent=1, ensure_ascii=False) + "\n")
    shutil.copy(daemon.state_directory / "rooms.save", sample)
    if daemon.postgres:
        (sample / "dump.sql").write_text(dump(daemon.postgres))
    else:
        shutil.copy(daemon.database, sample)
        shutil.copy(min(daemon.state_directory.glob("recordings/*")), sample / "room.nestrec")


def main(store, directory):
    Path(directory).mkdir()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cluster = store == "postgres" and stack.enter_context(temporary_cluster())
        daemon = Daemon(scratch, SETTINGS,
                        postgres=Schema(cluster, "sample") if cluster else None)
        stack.callback(daemon.kill)
        make(Path(directory).resolve(), daemon)


if __name__ == "__main__":
    main(*sys.argv[1:])
