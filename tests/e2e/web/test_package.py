"""The npm package as packed, installed in an empty project as a studio would have it."""

import re
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from harness.browser import chromium
from harness.build import ENVIRONMENT, PATIENCE_SECONDS, ROOT, run
from harness.crowd import CROWD
from harness.daemon import BRISK
from harness.fleet import wait_for_discovery
from harness.issuer import Issuer

pytestmark = pytest.mark.unsanitized

TOOLS = ROOT / "client/web/node_modules"
EXAMPLE = re.findall(r"```js\n(.*?)```", (ROOT / "docs/javascript.md").read_text(), re.S)[0]


def succeed(project, *command):
    result = subprocess.run(command, cwd=project, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    tarballs = list((ROOT / "build/sdk").glob("nestclient-*.tgz"))
    assert tarballs, "the package is missing; run ./dev sdk npm"
    project = tmp_path_factory.mktemp("project")
    succeed(project, "npm", "install", "--prefix", ".", "--prefer-offline", "--no-audit", *tarballs)
    (project / "steal.mjs").write_text(EXAMPLE)
    shutil.copytree(Path(__file__).with_name("package"), project, dirs_exist_ok=True)
    return project


class Scenario:
    """One of package/scenarios.mjs, as it runs."""

    def __init__(self, process, log_path):
        self.process, self.log_path = process, log_path

    def wait_for(self, word):
        def has_said():
            return word in self.log_path.read_text().splitlines()

        CROWD.until(lambda: has_said() or self.process.poll() is not None, word)
        assert has_said(), self.log_path.read_text()

    def finish(self):
        self.wait_for("passed")
        assert self.process.wait(PATIENCE_SECONDS) == 0


@pytest.fixture
def begin(project, tmp_path):
    with ExitStack() as cleanup:
        def start(*arguments):
            with (tmp_path / "log").open("wb") as log:
                process = cleanup.enter_context(subprocess.Popen(
                    ["node", project / "scenarios.mjs", *arguments], stdout=log, stderr=log,
                    env=ENVIRONMENT))
            cleanup.callback(process.kill)
            return Scenario(process, tmp_path / "log")

        yield start


def test_the_manuals_example_steals_an_egg_in_thirty_lines(project, start_daemon):
    daemon = start_daemon({"player.starting_speed": 10_000, "auth.require_sealing": True},
                          config=None)

    result = run("node", project / "steal.mjs", daemon.web_url)

    assert (result.returncode, result.stderr) == (0, "")
    assert [line.split()[0] for line in result.stdout.splitlines()] == ["Joined", "Stole"]
    assert daemon.stop()["deliveries"] == 1
    assert len(EXAMPLE.splitlines()) <= 30


def test_the_example_type_checks_and_a_mistake_does_not(project):
    (project / "mistake.mts").write_text(
        "import { connect } from 'nestclient';\n"
        "// @ts-expect-error\n"
        "(await connect({ address: '' })).on('confirmed', ({ item }) => item.rarity === 'shiny');")
    succeed(project, TOOLS / ".bin/tsc", "--noEmit", "--strict", "--checkJs", "--module",
            "nodenext", "--typeRoots", TOOLS / "@types", "--types", "node", "steal.mjs",
            "mistake.mts")


def test_it_carries_the_licences_of_what_is_inside(project):
    notices = (project / "node_modules/nestclient/dist/licenses.txt").read_text()
    assert re.findall(r"(?m)^==== (.*?)[-.\d]*$", notices) == [
        "nestd", "protobuf-c", "libsodium", "utf8proc", "wasi-libc"]


def test_state_events_actions_and_orders_reach_javascript(begin, start_daemon):
    daemon = start_daemon(BRISK | {"base.grow_seconds": 0.2})
    begin("state", daemon.web_url, daemon.public_key).finish()


def test_friends_meet_see_bases_and_chat(begin, chatty_daemon):
    friends = begin("together", chatty_daemon.web_url)
    friends.wait_for("met")
    chatty_daemon.ask("grant", "name:Ann", "coins=1", "egg=puffchick")
    friends.finish()


def test_a_mods_potion_is_bought_and_drunk(begin, shop_daemon, tmp_path):
    shopper = begin("mods", shop_daemon.web_url)
    shopper.wait_for("drunk")
    (tmp_path / "mods/daily_reward.lua").unlink()
    shop_daemon.ask("reload")
    shopper.finish()


def test_slow_frames_never_put_the_clock_ahead_of_the_servers(begin, daemon):
    begin("clock", daemon.web_url).finish()


def test_prediction_is_exact(begin, daemon):
    begin("prediction", daemon.web_url).finish()


def test_a_thief_stands_for_the_hold_and_no_longer(begin, daemon):
    begin("holding", daemon.web_url).finish()


def test_a_thief_makes_up_the_inputs_that_a_stall_missed(begin, start_daemon):
    begin("stall", start_daemon(BRISK).web_url).finish()


def test_it_keeps_its_egg_through_a_restart(begin, start_daemon):
    daemon = start_daemon(BRISK)
    thief = begin("restart", daemon.web_url)
    thief.wait_for("carrying")
    daemon.stop()
    thief.wait_for("waiting")

    again = start_daemon(BRISK | {"web.listen": f"127.0.0.1:{daemon.web_port}"},
                         state_directory=daemon.state_directory)

    thief.finish()
    assert again.stop()["deliveries"] == 1


def test_it_follows_a_drain_to_another_server(begin, start_daemon, postgres):
    settings = BRISK | {"fleet.lease_seconds": 2}
    draining, other = (start_daemon(settings, postgres=postgres) for _ in range(2))
    wait_for_discovery([draining, other])
    player = begin("drain", draining.web_url, other.web_url)
    player.wait_for("playing")

    draining.ask("drain", 1)

    player.finish()
    assert other.stop()["deliveries"] == 1


def test_a_guest_is_linked_and_hears_of_a_grant(begin, start_daemon, tmp_path):
    issuer = Issuer(tmp_path)
    daemon = start_daemon(issuer.settings | BRISK)
    player = begin("linking", daemon.web_url, issuer.longest_token("ada"))
    player.wait_for("linked")
    daemon.ask("grant", "account:ada", "coins=5", "slots=2", "entitlement=vip", "reason=Order 7")
    player.wait_for("granted")
    daemon.ask("player", "rename", "account:ada", "Robin")
    player.finish()


def test_secrets_keys_and_tokens_say_who_is_who(begin, start_daemon, tmp_path):
    issuer = Issuer(tmp_path)
    begin("identity", start_daemon(issuer.settings).web_url, issuer.token("ada")).finish()


def test_refusals_and_a_closed_client_give_plain_errors(begin, start_daemon):
    daemon = start_daemon({"server.max_players": 1})
    player = begin("refusals", daemon.web_url)
    player.wait_for("playing")

    daemon.ask("ban", "name:Pest", "forever")

    player.finish()


def test_it_waits_for_a_slow_socket_and_survives_odd_messages(begin):
    begin("oddServer").finish()


def test_events_that_nobody_takes_are_bounded_and_the_players_own_are_kept(begin):
    begin("backlog").finish()


def test_it_says_when_no_server_answers(begin):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        begin("silence", f"ws://127.0.0.1:{refusing.getsockname()[1]}/").finish()


def test_a_page_under_a_sub_path_keeps_its_place_while_its_thread_is_stuck(project, start_daemon):
    folder = project / "site/games"
    succeed(project, TOOLS / ".bin/esbuild", "page.js", "--bundle", "--format=esm",
            f"--outdir={folder}")
    for name in ("worker.js", "nestclient.wasm"):
        shutil.copy(project / "node_modules/nestclient/dist" / name, folder)
    (folder / "page.html").write_text('<script type="module" src="page.js"></script>')
    daemon = start_daemon({"web.directory": folder.parent})

    with chromium() as browser:
        browser.get(f"{daemon.web_url}games/page.html")
        walked, reconnects = browser.execute_script("""
            const client = await joining;
            const frame = () => new Promise(client.onFrame.bind(client));
            const before = await frame();
            client.setInput({ moveX: 1, throttle: 0.1 });
            for (const end = performance.now() + 6000; performance.now() < end; );
            let after;
            do after = await frame(); while (after.self.tick < before.self.tick + 150);
            return [after.me.position.x - before.me.position.x, client.status.reconnects];""")

    assert reconnects == 0
    assert 1 < walked < 18  # of the 36 studs that six seconds would give
