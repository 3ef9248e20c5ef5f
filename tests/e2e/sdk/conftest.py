"""The archives of ./dev sdk, unpacked outside the checkout, and the heist that each must play."""

import re
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness.build import ENVIRONMENT, ROOT

HEIST_WORLD = Path(__file__).with_name("heist_world.conf")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent:
            item.add_marker(pytest.mark.unsanitized)


@pytest.fixture(scope="session")
def unpack(tmp_path_factory):
    """Takes a glob of build/sdk/, and returns a new folder that holds what is in that archive."""
    def unpack_archive(pattern):
        archives = list((ROOT / "build/sdk").glob(pattern))
        assert len(archives) == 1, f"{pattern} is not one archive of build/sdk/; run ./dev sdk"
        is_tar = archives[0].suffix in (".gz", ".tgz")
        folder = tmp_path_factory.mktemp("sdk")
        subprocess.run([*(["tar", "-xf"] if is_tar else ["unzip", "-q"]), archives[0]], cwd=folder,
                       check=True)
        return folder

    return unpack_archive


@pytest.fixture
def play_heist(start_daemon, tmp_path_factory):
    """Runs a thief that behaves and prints as client/examples/steal.c does, with the server's
    address added to its command. It is caught, takes the egg again, keeps it through a restart and
    brings it home. Takes Popen's options, and returns what the thief printed."""
    def play(command, **options):
        daemon = start_daemon({"auth.require_sealing": True}, config=HEIST_WORLD)
        log = tmp_path_factory.mktemp("thief") / "log"
        with log.open("wb") as out:
            thief = cleanup.enter_context(subprocess.Popen(
                [*command, daemon.address], stdout=out, stderr=out,
                **{"env": ENVIRONMENT, **options}))
        cleanup.callback(lambda: print(log.read_text()))  # shown only if the test fails
        cleanup.callback(thief.kill)

        def wait_for(pattern):
            def has_said():
                return re.search(f"(?m)^{pattern}", log.read_text())

            daemon.crowd.until(lambda: has_said() or thief.poll() is not None, pattern)
            assert has_said()

        for line in ("Joined ", "SAE_Carrying = 1", "SAE_Chased = 1", "SAE_KnockedUntil = [1-9]",
                     "SAE_Carrying = 0", "SAE_Chased = 0"):
            wait_for(line)

        # From now on a catch leaves it lying with the egg, which gives time for the restart.
        daemon.ask("set", "guardian.drop_egg_on_catch=false", "guardian.stun_seconds=4")
        wait_for(r"SAE_Carrying = 1\n((?!SAE_Carrying).*\n)*SAE_KnockedUntil = [1-9]")
        assert daemon.stop()["deliveries"] == 0
        again = start_daemon({"auth.require_sealing": True}, config=HEIST_WORLD, port=daemon.port,
                             state_directory=daemon.state_directory)
        wait_for("Resumed in ")
        wait_for(r"Stole a chick egg of \d+ g")
        again.crowd.until(lambda: thief.poll() is not None, "the thief to leave")

        totals = again.stop()
        assert (thief.returncode, totals["resumes"], totals["deliveries"]) == (0, 1, 1)
        assert "SAE_Chased = 1" not in log.read_text().partition("Resumed in ")[2]  # no new theft
        return log.read_text()

    with ExitStack() as cleanup:
        yield play
