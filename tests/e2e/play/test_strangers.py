"""One address against everybody. Each 127.0.0.x stands for an address on the internet."""

import os
import re

import pytest

from harness.build import pb
from harness.stranger import HOST, Stranger, flooding
from harness.web import scrape

OPEN_TO_ALL = {"limits.exempt_loopback": False, "auth.require_sealing": False}


def try_to_join(daemon, source, **fields):
    client = daemon.connect(source=source)
    client.ask_to_join(**fields)
    daemon.crowd.until(lambda: client.welcome or not client.is_connected, "an answer")
    return client


def assert_ten_honest_players_get_in(daemon):
    for number in range(10):
        daemon.join(source=f"127.0.1.{number + 1}")


def test_waiting_characters_count_against_their_last_address_which_is_shown(start_daemon):
    daemon = start_daemon(OPEN_TO_ALL | {"server.max_players": 48,
                                         "limits.new_guests_per_minute": 1000})
    for _ in range(48):
        last = try_to_join(daemon, HOST)
        last.unplug()
    assert last.goodbye.reason == pb.Goodbye.TOO_MANY_CONNECTIONS
    players = daemon.ask("players")["players"]
    assert len(players) == 36 and not any(player["connected"] for player in players)
    assert {player["address"].split(":")[0] for player in players} == {HOST}
    assert_ten_honest_players_get_in(daemon)
    assert daemon.log.count(f"limits.connections_per_address: refused {HOST} ") == 1


def test_one_address_cannot_pass_seats_to_another_and_take_more(start_daemon):
    daemon = start_daemon(OPEN_TO_ALL | {"limits.connections_per_address": 3})
    for _ in range(6):
        first = daemon.join(source=HOST)
        again = daemon.join(source="127.0.0.67", secret=first.welcome.secret)
        assert again.welcome.resumed
        again.unplug()
    assert try_to_join(daemon, HOST).goodbye.reason == pb.Goodbye.TOO_MANY_CONNECTIONS


def test_a_caller_who_reads_no_reply_gets_no_profile_and_at_most_three_times_their_bytes(daemon):
    stranger = Stranger(daemon.port)
    # They are granted the slot, the session and the time, and guess stock ENet's sequence number.
    for _ in range(3):
        stranger.request()
        header, sequence, sent_time = daemon.crowd.until(stranger.read, "the answer")[-1]
        if sequence != 1:  # or they are right, as once in 65,536 times
            break
    join = pb.ClientMessage(join=pb.Join(version=pb.PROTOCOL_VERSION))
    stranger.acknowledge(header, 1, sent_time, join.SerializeToString())

    honest = daemon.join()
    honest.wait_ticks(60)
    stranger.read()
    assert stranger.bytes_received <= 3 * stranger.bytes_sent
    assert daemon.query("SELECT id FROM players") == [(honest.player,)]


@pytest.mark.unsanitized
@pytest.mark.parametrize("is_exempt", [False, True])
def test_a_flood_of_connections_that_acknowledge_nothing_keeps_nobody_out(start_daemon, is_exempt):
    daemon = start_daemon(OPEN_TO_ALL | {"limits.exempt_loopback": is_exempt})
    player = daemon.join(source="127.0.0.2")
    with flooding(daemon.port, 20_000):
        daemon.crowd.poll(lambda: sum(count for name, count in scrape(daemon.http_port).items()
                                      if "joins_refused" in name) > 100, "the flood to build up")
        assert_ten_honest_players_get_in(daemon)
    ticks = [snapshot.tick for snapshot in player.snapshots]
    assert ticks == list(range(ticks[0], ticks[-1] + 1))


def test_logins_are_bounded_for_each_player_and_each_address(start_daemon):
    daemon = start_daemon(OPEN_TO_ALL)
    secret = daemon.join(source=HOST).welcome.secret

    def refusal(source, **fields):
        clients = [daemon.connect(source=source, waits=False) for _ in range(10)]
        daemon.crowd.until(lambda: all(each.has_connected for each in clients), "connections")
        for client in clients:
            client.ask_to_join(**fields)
        daemon.crowd.until(lambda: all(each.welcome or each.goodbye for each in clients), "answers")
        for client in clients:
            client.unplug()
        goodbyes = [each.goodbye for each in clients if each.goodbye]
        return next((each.text for each in goodbyes
                     if each.reason == pb.Goodbye.TOO_MANY_CONNECTIONS), "")

    assert any("You are logging in too often" in refusal(f"127.0.2.{number + 1}", secret=secret)
               for number in range(10))
    assert any("Too many logins from your address" in refusal(HOST, secret=bytes(32))
               for _ in range(100))
    assert_ten_honest_players_get_in(daemon)
    assert re.search(r"limits\.player_logins_per_minute: refused 127\.0\.2\.\d+ ", daemon.log)
    assert f"limits.logins_per_minute: refused {HOST} " in daemon.log


@pytest.mark.unsanitized
def test_no_room_is_claimed_for_somebody_who_is_then_refused(start_daemon, postgres):
    daemon = start_daemon(OPEN_TO_ALL | {"limits.named_rooms_per_minute": 1}, postgres=postgres)
    postgres.query("CREATE TABLE claims (name text);"
                   "CREATE FUNCTION note_claim() RETURNS trigger LANGUAGE plpgsql AS"
                   " 'BEGIN INSERT INTO claims VALUES (NEW.name); RETURN NEW; END';"
                   "CREATE TRIGGER note AFTER INSERT ON rooms FOR EACH ROW"
                   " EXECUTE FUNCTION note_claim()")
    for number in range(20):
        client = try_to_join(daemon, HOST, secret=os.urandom(32), room=f"name-{number}")
        assert client.goodbye.reason == pb.Goodbye.WRONG_SECRET
    daemon.join(source=HOST, room="first")
    assert try_to_join(daemon, HOST, room="second").goodbye.reason == pb.Goodbye.TOO_MANY_ROOMS
    assert postgres.query("SELECT name FROM claims") == [("first",)]
