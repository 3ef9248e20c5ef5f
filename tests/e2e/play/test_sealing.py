"""Sealed connections, from a client whose Noise is not ours."""

import pytest

from harness.build import pb
from harness.client import INPUTS, RELIABLE, Client
from harness.daemon import BRISK, SMALL_NEST
from harness.issuer import Issuer
from harness.recorder import Recorder


def join_sealed(daemon, **fields):
    client = daemon.connect()
    client.shake_hands()
    client.join(**fields)
    return client


def tampered(packet):
    """Only the tag is touched, so that the message would still make sense if it were let in."""
    return packet[:-1] + bytes([packet[-1] ^ 1])


def test_a_sealed_client_steals_an_egg_and_sells_it(start_daemon):
    daemon = start_daemon(BRISK)
    thief = join_sealed(daemon)

    egg = thief.earn_egg(SMALL_NEST)
    sale = thief.order(pb.Order.SELL, item=egg.id)
    thief.leave()

    assert [confirmed.item for confirmed in thief.confirmations] == [egg]
    assert (sale.outcome, sale.item.place) == (pb.ActionResult.DONE, pb.Item.SOLD)
    assert sale.progress.coins == egg.price > 0
    totals = daemon.stop()
    assert (totals["deliveries"], totals["forged"], totals["replayed"]) == (1, 0, 0)


@pytest.mark.parametrize("is_sealed", [True, False], ids=["sealed", "plain"])
def test_a_capture_shows_secrets_only_if_the_login_was_plain(start_daemon, tmp_path, is_sealed):
    issuer = Issuer(tmp_path)
    daemon = start_daemon(issuer.settings)
    capture = bytearray()

    def recorded_login(**fields):
        with Recorder(daemon.port) as recorder:
            client = Client(daemon.crowd, recorder.port)
            if is_sealed:
                client.shake_hands()
            client.join(**fields)
            client.unplug()
        capture.extend(recorder.capture)
        return client.welcome

    token = issuer.token("ann")
    guest = recorded_login()
    assert recorded_login(secret=guest.secret, ticket=guest.ticket).resumed
    member = recorded_login(token=token)

    for secret in guest.secret, guest.ticket, token.encode(), member.ticket:
        # Either half will do, as ENet may split a long message anywhere.
        half = len(secret) // 2
        assert (secret[:half] in capture or secret[half:] in capture) != is_sealed


def test_a_tampered_or_replayed_input_is_counted_and_play_goes_on(daemon):
    client = join_sealed(daemon)
    die = pb.Inputs(sequence=1, inputs=[pb.Input()],
                    actions=[pb.Action(id=1, sequence=1, kind=pb.Action.reset)])
    client.results[1] = []

    client.send_packet(INPUTS, tampered(client.pack(INPUTS, die)))
    client.send_packet(INPUTS, die.SerializeToString())
    client.wait_ticks(5)
    assert client.results[1] == []

    genuine = client.pack(INPUTS, die)
    for _ in range(4):
        client.send_packet(INPUTS, genuine)
    client.wait_ticks(5)
    client.leave()

    assert [result.outcome for result in client.results[1]] == [pb.ActionResult.DONE]
    totals = daemon.stop()
    assert (totals["forged"], totals["replayed"]) == (2, 3)


@pytest.mark.parametrize("fault", ["forged", "replayed"])
def test_a_bad_reliable_packet_ends_the_connection_and_the_ticket_resumes(daemon, fault):
    client = join_sealed(daemon)
    client.walk_to((-10, 0))
    if fault == "forged":
        packet = tampered(client.pack(RELIABLE, pb.ClientMessage(leave=pb.Leave())))
    else:
        packet = client.pack(RELIABLE, pb.ClientMessage(leaderboard=pb.LeaderboardRequest()))
        client.send_packet(RELIABLE, packet)
        daemon.crowd.until(lambda: client.leaderboards, "the leaderboard")

    client.send_packet(RELIABLE, packet)
    client.expect_goodbye(pb.Goodbye.BAD_SEAL)
    back = join_sealed(daemon, ticket=client.welcome.ticket)

    assert len(client.leaderboards) == (fault == "replayed")
    assert back.welcome.resumed
    assert (back.player, back.entity) == (client.player, client.entity)
    assert back.position[0] < -7
    totals = daemon.stop()
    assert totals[fault] == totals["forged"] + totals["replayed"] == 1


@pytest.mark.parametrize("hello", [b"short", bytes(32)], ids=["short", "low order"])
def test_a_bad_hello_is_refused(daemon, hello):
    client = daemon.connect()

    client.send(RELIABLE, pb.ClientMessage(handshake=pb.Handshake(noise=hello)))

    client.expect_goodbye(pb.Goodbye.BAD_SEAL)


def test_a_server_that_requires_sealing_names_the_setting(start_daemon):
    daemon = start_daemon({"auth.require_sealing": True})
    plain = daemon.connect()
    plain.ask_to_join()

    assert "auth.require_sealing" in plain.expect_goodbye(pb.Goodbye.SEALING_REQUIRED)
    assert join_sealed(daemon).welcome.secret


def test_a_server_proves_the_key_that_it_logs_and_keeps_it_over_a_restart(start_daemon):
    daemon = start_daemon()
    key = daemon.public_key
    assert daemon.connect().shake_hands() == key

    daemon.stop()
    restarted = start_daemon(state_directory=daemon.state_directory)

    assert restarted.connect().shake_hands() == key
    assert start_daemon().connect().shake_hands() != key
