"""Getting into a room, and being told why not."""

import re

from harness.build import pb
from harness.daemon import BRISK, SMALL_NEST
from harness.client import RELIABLE


def refusal(daemon, reason, **fields):
    client = daemon.connect()
    client.ask_to_join(**fields)
    text = client.expect_goodbye(reason)
    assert client.welcome is None
    return text


def names_seen_by(client):
    return [player.name for player in client.state("player") + client.events("player")]


def test_the_wrong_version_is_told_the_right_one(daemon):
    for version in (0, pb.PROTOCOL_VERSION + 1):
        text = refusal(daemon, pb.Goodbye.WRONG_VERSION, version=version)
        assert f"version {pb.PROTOCOL_VERSION}" in text
    assert daemon.stop()["joins_refused"] == 2


def test_a_full_server_says_so_until_somebody_leaves(start_daemon):
    daemon = start_daemon({"server.max_players": 2})
    first, _ = daemon.join(), daemon.join(room="elsewhere")

    assert refusal(daemon, pb.Goodbye.SERVER_FULL) == "The server is full."
    first.leave()
    daemon.join()


def test_a_full_room_refuses_those_who_name_it_and_the_rest_get_another(start_daemon):
    daemon = start_daemon({"server.room_size": 1})
    room = daemon.join().welcome.room

    assert refusal(daemon, pb.Goodbye.ROOM_FULL, room=room) == "That room is full."
    assert daemon.join().welcome.room != room


def test_friends_meet_in_a_named_room_and_strangers_stay_out(daemon):
    host = daemon.join(name="host", room="Tree-House")
    stranger = daemon.join(name="stranger")
    friend = daemon.join(name="friend", room="tree-house")

    daemon.crowd.until(lambda: host.events("player"), "the friend")
    assert host.welcome.room == friend.welcome.room == "tree-house"
    assert names_seen_by(host) == names_seen_by(friend) == ["host", "friend"]
    assert names_seen_by(stranger) == ["stranger"]


def test_bad_names_are_told_what_a_name_may_be(daemon):
    for name, why in ("x" * 25, "24"), ("two\nlines", "invisible"), ("\u0301", "accents"):
        assert why in refusal(daemon, pb.Goodbye.BAD_NAME, name=name)
    for room in ("x" * 33, "two words", "caf\u00e9"):
        assert "32" in refusal(daemon, pb.Goodbye.BAD_ROOM_NAME, room=room)


def test_a_name_that_is_not_utf8_is_refused(daemon):
    join = pb.ClientMessage(join=pb.Join(version=pb.PROTOCOL_VERSION, name="??"))
    client = daemon.connect()
    client.send(RELIABLE, join.SerializeToString().replace(b"??", b"\xff\xfe"))
    client.expect_goodbye(pb.Goodbye.BAD_NAME)


def test_the_longest_name_is_whole_wherever_it_goes(start_daemon):
    name = "\N{EGG}" * 24
    daemon = start_daemon(BRISK | {"log.heists": True, "log.level": "debug"})
    watcher, thief = daemon.join(), daemon.join(name=name)
    thief.earn_egg(SMALL_NEST)

    assert name in [player.name for player in watcher.events("player")]
    assert name in [entry.name for entry in watcher.leaderboard()]
    assert name in [player["name"] for player in daemon.ask("players")["players"]]
    assert (name,) in daemon.query("SELECT name FROM players")
    daemon.wait_for_log(f": {name} delivered a small egg")


def test_names_are_tidied_and_the_nameless_get_one(daemon):
    daemon.join(name="  e\u0301gg   thief ")
    daemon.join(name="\u5375" * 24)
    *named, nameless = names_seen_by(daemon.join())
    assert named == ["\u00e9gg thief", "\u5375" * 24]
    assert re.fullmatch(r"Guest \d{4}", nameless)


def test_one_address_may_open_only_so_many_rooms_and_connections(start_daemon):
    daemon = start_daemon({"limits.exempt_loopback": False, "limits.named_rooms_per_minute": 1,
                           "limits.connections_per_address": 2, "auth.require_sealing": False})
    daemon.join(room="first")
    refusal(daemon, pb.Goodbye.TOO_MANY_ROOMS, room="second")
    daemon.join(room="first")
    daemon.connect().expect_goodbye(pb.Goodbye.TOO_MANY_CONNECTIONS)


def test_a_client_that_never_joins_is_sent_away(start_daemon):
    daemon = start_daemon({"limits.join_seconds": 0.1})
    daemon.connect().expect_goodbye(pb.Goodbye.JOIN_TIMEOUT)
