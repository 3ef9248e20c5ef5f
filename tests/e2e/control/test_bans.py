"""An operator keeps players and addresses out."""

import os
import re

import pytest

from harness.build import assert_fails, pb
from harness.issuer import Issuer

CALLER = rf"for uid {os.getuid()} \(\S+, pid \d+\)"


def ban_text(daemon, **fields):
    client = daemon.connect()
    client.ask_to_join(**fields)
    return client.expect_goodbye(pb.Goodbye.BANNED)


def test_an_account_stays_banned_through_deletion_and_restore(start_daemon, tmp_path):
    issuer = Issuer(tmp_path)
    daemon = start_daemon(issuer.settings)
    token = issuer.token("ann", name="<script>")
    ann = daemon.join(token=token)
    told = "You are banned from this server for another 7d. Reason: 100% cheating"

    assert daemon.nestctl("ban", "ann", "7d", "100% cheating").stdout == (
        f"Banned player {ann.player} (<script>) for 7d.\nThat ended the play of 1 player.\n")
    assert ann.expect_goodbye(pb.Goodbye.BANNED) == told
    daemon.wait_for_log(rf"banned player {ann.player} \(7d\) {CALLER}: 100% cheating")
    assert re.search(r"^1 +<script> +\S+ \S+ UTC +7d +100% cheating$",
                     daemon.nestctl("bans").stdout, re.M)

    daemon.ask("player", "delete", "ann")
    assert "(deleted)" in daemon.nestctl("bans").stdout
    (tmp_path / "restored").mkdir()
    daemon.ask("backup", tmp_path / "restored/nestd.db")
    restored = start_daemon(issuer.settings, state_directory=tmp_path / "restored")
    assert ban_text(restored, token=token) == told
    assert restored.query("SELECT id FROM players") == []

    assert restored.ask("unban", ann.player)["name"] is None
    restored.wait_for_log(f"unbanned player {ann.player} {CALLER}")
    assert restored.join(token=token).player != ann.player


@pytest.mark.usefixtures("either_store")
def test_bans_that_were_answered_outlast_a_kill(start_daemon):
    daemon = start_daemon()
    away, playing = daemon.join(name="Bo"), daemon.join()
    away.leave()
    assert daemon.ask("ban", "Bo")["players_ended"] == 0
    assert daemon.ask("ban", "127.0.0.0/8", "12h")["players_ended"] == 1
    assert "Your address" in playing.expect_goodbye(pb.Goodbye.BANNED)
    daemon.kill()

    daemon = start_daemon(state_directory=daemon.state_directory)
    assert ban_text(daemon) == "Your address is banned from this server for another 12h."
    player, addresses = daemon.ask("bans")["bans"]
    assert (player["player"], player["name"]) == (away.player, "Bo")
    assert player["expires_unix_ms"] is player["range"] is player["reason"] is None
    assert addresses["range"] == "127.0.0.0/8"
    assert addresses["expires_unix_ms"] - addresses["created_unix_ms"] == 12 * 3600 * 1000

    assert daemon.nestctl("unban", "127.0.0.0/8").stdout == "Lifted the ban of 127.0.0.0/8.\n"
    daemon.join(secret=playing.welcome.secret)
    assert ban_text(daemon, secret=away.welcome.secret) == "You are banned from this server."
    daemon.ask("unban", "Bo")
    daemon.join(secret=away.welcome.secret)
    assert daemon.query("SELECT * FROM bans") == []


def test_a_mistake_is_explained_and_bans_nobody(daemon):
    ada = daemon.join(name="Ada")
    daemon.join(name="Twin"), daemon.join(name="Twin")
    for arguments, saying in [
        (["ban", "203.0.113"], "not an IPv4 or IPv6 address"),
        (["ban", "203.0.113.256"], "not an IPv4 or IPv6 address"),
        (["ban", "203.0.113.7:7777"], "leave out any port"),
        (["ban", "0.0.0.0/0"], "the prefix must be from 1 to 32"),
        (["ban", "203.0.113.0/33"], "the prefix must be from 1 to 32"),
        (["ban", "203.0.113.0/"], "the prefix must be from 1 to 32"),
        (["ban", "128.0.0.0/2"], "the widest range is /8"),
        (["ban", "2000::/4"], "/24 for IPv6"),
        (["ban", "203.0.113.7/24"], "write 203.0.113.0/24, or 203.0.113.7 for one address"),
        (["ban", "Ada", "30"], "30: not a duration"),
        (["ban", "Ada", "cheating"], "and any reason after it"),
        (["ban", "Ada", "1h", "x" * 121], "at most 120 bytes"),
        (["ban", "Ada", "1h", "two\nlines"], "one line"),
        (["ban", "Nobody"], "Nobody: no player has"),
        (["ban", "x" * 300], "no id, account or name is longer"),
        (["ban", "Twin"], "2 players have this name"),
        (["unban", "Ada"], f"player {ada.player}: no such ban"),
        (["unban", "203.0.113.7"], "203.0.113.7/32: no such ban"),
    ]:
        assert_fails(daemon.nestctl(*arguments), saying)
    assert daemon.nestctl("bans").stdout == "Nobody is banned.\n"
