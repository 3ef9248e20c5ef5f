"""A guest's secret stays off plain connections, and can be replaced and revoked."""

import os

import pytest

from harness.build import NESTD, assert_fails, pb, run
from harness.issuer import Issuer


def assert_refused(daemon, reason, **fields):
    client = daemon.connect()
    client.ask_to_join(**fields)
    client.expect_goodbye(reason)


def test_a_stranger_must_seal_unless_the_operator_says_otherwise(start_daemon):
    daemon = start_daemon({"limits.exempt_loopback": False})
    assert_refused(daemon, pb.Goodbye.SEALING_REQUIRED)
    sealed = daemon.connect()
    sealed.shake_hands()
    sealed.join()

    daemon.ask("set", "auth.require_sealing=false")
    daemon.join()
    daemon.ask("set", "auth.require_sealing=auto")
    assert_refused(daemon, pb.Goodbye.SEALING_REQUIRED)


def test_each_state_of_require_sealing_is_shown_and_read_back(daemon, tmp_path):
    key = "auth.require_sealing"
    assert daemon.ask("get", key) == {key: "auto"}
    for value, text in ((True, "true"), (False, "false"), ("auto", '"auto"')):
        daemon.ask("set", f"{key}={text}")
        assert daemon.ask("get", key) == {key: value}
        printed = run(NESTD, "--set", f"{key}={text}", "--print-config").stdout
        assert f"require_sealing = {text};" in printed
        (tmp_path / "printed.conf").write_text(printed)
        assert run(NESTD, "--config", tmp_path / "printed.conf", "--print-config").stdout == printed
    assert_fails(daemon.nestctl("set", f"{key}=yes"), 'true, false or "auto"')


@pytest.mark.usefixtures("either_store")
def test_a_guest_replaces_a_secret_and_may_ask_again_after_a_crash(start_daemon):
    daemon = start_daemon()
    thief = daemon.join()
    secrets = {"secret": thief.welcome.secret, "next_secret": os.urandom(32)}
    for _ in range(2):
        owner = daemon.connect()
        owner.shake_hands()
        owner.join(**secrets)
        assert (owner.player, owner.welcome.secret_replaced) == (thief.player, True)
        assert_refused(daemon, pb.Goodbye.WRONG_SECRET, secret=thief.welcome.secret,
                       ticket=thief.welcome.ticket)
        daemon.kill()
        daemon = start_daemon(state_directory=daemon.state_directory, port=daemon.port)


@pytest.mark.usefixtures("either_store")
def test_an_operator_revokes_a_secret_and_the_profile_is_kept(start_daemon, tmp_path):
    issuer = Issuer(tmp_path)
    daemon = start_daemon(issuer.settings | {"log.level": "debug"})
    thief = daemon.join(name="Ada")
    daemon.ask("give", "Ada", "coins", 50)

    secret = daemon.nestctl("player", "revoke", "Ada").stdout.splitlines()[-1]

    assert "replaced" in thief.expect_goodbye(pb.Goodbye.WRONG_SECRET)
    assert_refused(daemon, pb.Goodbye.WRONG_SECRET, secret=thief.welcome.secret)
    assert daemon.join(secret=bytes.fromhex(secret)).progress.coins == 50
    daemon.wait_for_log(r"revoked the secret of player 1 \(Ada\) for uid")
    assert secret not in daemon.log

    daemon.ask("ban", "Ada")
    secret = daemon.ask("player", "revoke", "Ada")["secret"]
    assert_refused(daemon, pb.Goodbye.BANNED, secret=bytes.fromhex(secret))
    daemon.join(token=issuer.token("ann"))
    assert_fails(daemon.nestctl("player", "revoke", "account:ann"), "has no secret")
