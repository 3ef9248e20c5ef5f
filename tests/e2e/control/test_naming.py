"""An order reaches the player whom the operator means, or nobody."""

import pytest

from harness.build import assert_fails, pb
from harness.issuer import Issuer

pytestmark = pytest.mark.usefixtures("either_store")

ORDERS = [["ban", "WHO"], ["unban", "WHO"], ["give", "WHO", "coins", "5"], ["kick", "WHO"],
          ["kill", "WHO"], *(["player", verb, "WHO"]
                             for verb in ("show", "export", "delete", "revoke"))]


def assert_every_order_fails(daemon, who, saying):
    for order in ORDERS:
        assert_fails(daemon.nestctl(*(who if word == "WHO" else word for word in order)), saying)


def shown(daemon, who):
    return daemon.ask("player", "show", who)["id"]


def test_a_word_that_fits_two_players_is_refused(start_daemon, tmp_path):
    issuer = Issuer(tmp_path)
    daemon = start_daemon(issuer.settings)
    daemon.join(name="Ada").leave()
    one, ann = daemon.join(name="1"), daemon.join(token=issuer.token("ann", name="Annie"))
    impostor = daemon.join(name="ann")

    assert_every_order_fails(daemon, "1", f"write one of id:1, id:{one.player}\n")
    assert_every_order_fails(daemon, "ann", f"id:{ann.player}, id:{impostor.player}\n")
    assert [shown(daemon, who) for who in ("id:1", "name:1", "account:ann", "NAME:Ann")] == [
        1, one.player, ann.player, impostor.player]
    assert daemon.ask("kick", "name:1")["id"] == one.player
    assert daemon.ask("kill", "account:ann")["id"] == ann.player


def test_a_prefix_never_falls_back(start_daemon):
    daemon = start_daemon()
    for who, key in (("account:acct-3", "account"), ("id:99", "id"), ("name:Bo", "name")):
        guest = daemon.join(name=who)
        assert_every_order_fails(daemon, who, f"{who}: no player has this {key}\n")
        assert shown(daemon, f"name:{who}") == guest.player


def test_the_longest_account_can_be_named(start_daemon, tmp_path):
    issuer = Issuer(tmp_path)
    daemon = start_daemon(issuer.settings)
    player = daemon.join(token=issuer.token("a" * 255))
    assert shown(daemon, "account:" + "a" * 255) == player.player


def test_a_name_counts_before_it_is_stored(start_daemon):
    daemon = start_daemon({"store.save_seconds": 8})
    secrets = []
    for name in ("Ada", "Bo", "Cy"):
        guest = daemon.join(name=name)
        secrets.append(guest.welcome.secret)
        guest.leave()
    daemon.crowd.poll(lambda: daemon.ask("status")["players"] == 0, "them to have left")

    daemon.join(secret=secrets[1], name="Ada")
    assert_fails(daemon.nestctl("ban", "Ada"), "id:1, id:2")
    daemon.join(secret=secrets[2], name="Di")
    assert daemon.ask("give", "Di", "coins", 5)["id"] == 3


def test_a_guest_named_like_an_address_a_duration_or_an_option(start_daemon):
    daemon = start_daemon()
    for name in ("10.0.0.1", "10.0.0.0/8"):
        guest = daemon.join(name=name)
        for order in ("ban", "unban"):
            assert_fails(daemon.nestctl(order, name), f"range:{name}, id:{guest.player}\n")
        assert daemon.ask("ban", f"range:{name}")["players_ended"] == 0
        assert daemon.ask("unban", f"range:{name}")["player"] is None
    for name in ("7d", "forever"):
        daemon.join(name=name)
        assert_fails(daemon.nestctl("ban", name), "is a duration")
    assert daemon.ask("bans")["bans"] == []

    for name in ("10.0.0.2", "1h", "--json", "range:10.0.0.3"):
        guest = daemon.join(name=name)
        assert daemon.ask("ban", f"name:{name}", "1h")["player"] == guest.player
        guest.expect_goodbye(pb.Goodbye.BANNED)


def test_the_ban_of_a_deleted_player_is_told_from_a_guest_named_after_it(start_daemon):
    daemon = start_daemon()
    daemon.join()
    daemon.ask("ban", "id:1")
    daemon.ask("player", "delete", "id:1")
    daemon.join(name="1")
    daemon.ask("ban", "name:1")

    assert_fails(daemon.nestctl("unban", "1"), "id:2, id:1")
    assert [daemon.ask("unban", who)["player"] for who in ("name:1", "id:1")] == [2, 1]
