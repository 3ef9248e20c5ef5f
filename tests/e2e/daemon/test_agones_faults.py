"""Under Agones, with a sidecar that is late, wrong or stuck, or a tick that is."""

import signal
import subprocess

import pytest

from harness.build import ENVIRONMENT, NESTD, PATIENCE_SECONDS, assert_fails
from harness.sidecar import COUNTER, http_answer

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
BAD_ANSWERS = {
    r"refused with status 503 \(not\\x0ayet\)": http_answer(503, {"message": "not\nyet"}),
    "the answer is not HTTP": b"\x00\x00\x06\x04 not HTTP\r\n\r\n",
    "the answer is not a JSON object": http_answer(200, b'{"status": [' * 5000),
    "the answer has no status": http_answer(200, {"status": 7}),
    "the answer is over 262144 bytes": CHUNKED + b"1" * 1_000_000,
}


def node(address, *addresses, ports=({"name": "game", "port": 7001},)):
    return {"address": address, "ports": ports,
            "addresses": [{"type": kind, "address": host} for kind, host in addresses]}


NODES = {
    r"at 127\.0\.0\.3:7001\n": node("node.invalid", ("InternalIP", "127.0.0.2"),
                                    ("ExternalDNS", "node.invalid"), ("ExternalIP", "::1"),
                                    ("ExternalIP", "127.0.0.3")),
    r"at 127\.0\.0\.2:7001\n": node("node.invalid", ("InternalDNS", "node.invalid"),
                                    ("PodIP", "127.0.0.4"), ("InternalIP", "127.0.0.2")),
    r"at 127\.0\.0\.1:2\n": node("localhost", ("ExternalDNS", "localhost"),
                                 ("InternalIP", "127.0.0.2"),
                                 ports=[{"name": "web", "port": 1}, {"name": "game", "port": 2}]),
    r"at \[::1\]:7001\n": node("::1"),
    r"at \[2001:db8::7\]:7001\n": node("node.invalid", ("InternalIP", "127.0.0.2"),
                                       ("ExternalIP", "2001:db8::7")),
    "an IPv4 address is four numbers": node("127.0.1"),
    "too long for a host name": node("n" * 300),
    "the GameServer has no port": node("127.0.0.2", ports=[{"port": 70000}]),
    "the GameServer has no address": node(7),
}


def test_a_sidecar_that_starts_late_is_waited_for_while_people_play(start_pod, make_sidecar):
    sidecar = make_sidecar()
    daemon = start_pod(beside=sidecar)
    daemon.wait_for_log("no answer from the sidecar")
    daemon.join().wait_ticks(70)
    sidecar.start()
    daemon.crowd.until(lambda: (sidecar.state, sidecar.players[0]) == ("Allocated", 1), "an update")
    daemon.wait_for_log("the sidecar answers")
    assert daemon.log.count("no answer from the sidecar") == 1
    assert "/ready" not in sidecar.calls


def test_what_a_restarted_sidecar_forgot_is_said_again(start_pod, sidecar):
    daemon = start_pod()
    daemon.crowd.until(lambda: (sidecar.state, sidecar.players) == ("Ready", (0, 1024)), "Ready")
    sidecar.status["state"] = "Scheduled"
    daemon.crowd.until(lambda: sidecar.state == "Ready", "Ready again")

    daemon.join()
    daemon.crowd.until(lambda: (sidecar.state, sidecar.players[0]) == ("Allocated", 1), "an update")
    sidecar.status |= {"state": "Ready", "counters": {"players": {"count": "0", "capacity": "9"}}}
    daemon.crowd.until(lambda: (sidecar.state, sidecar.players) == ("Allocated", (1, 1024)),
                       "another update")


def test_each_kind_of_bad_answer_is_logged_once_and_outlived(start_pod, make_sidecar):
    pods = []
    for complaint, answer in BAD_ANSWERS.items():
        sidecar = make_sidecar()
        sidecar.faults["/gameserver"] = lambda out, answer=answer: out.write(answer)
        sidecar.start()
        pods.append((start_pod(beside=sidecar), sidecar, complaint))
    for daemon, sidecar, complaint in pods:
        daemon.wait_for_log(f"agones: /gameserver: {complaint}")
        daemon.crowd.until(lambda: sidecar.calls.count("/gameserver") >= 2, "a second try")
        assert sidecar.state == "Scheduled"
        sidecar.faults.clear()
    for daemon, sidecar, _ in pods:
        daemon.crowd.until(lambda: sidecar.state == "Ready", "Ready")
        assert daemon.log.count("agones: /gameserver: ") == 1


def test_calls_that_hang_hold_up_neither_play_nor_health_nor_the_exit(start_pod, sidecar):
    sidecar.faults = dict.fromkeys(["/gameserver", "/allocate", "/shutdown"], sidecar.hang)
    daemon = start_pod()
    daemon.join()
    daemon.crowd.until(lambda: sidecar.calls.count("/allocate") == 2, "a second try")
    assert sidecar.calls.count("/health") >= 2
    daemon.stop(signal.SIGINT)
    assert "the sidecar did not take the shutdown" in daemon.log
    assert daemon.log.count("no answer from the sidecar") == 1


def test_health_is_pinged_by_ticks_and_stops_with_them(start_pod, make_sidecar, sidecar):
    other = make_sidecar()
    other.start()
    daemon, clock = start_pod(), start_pod(beside=other)
    sidecar.wait_for_calls(daemon.crowd, "/health", 1)
    ticks = daemon.ask("status")["ticks"]

    daemon.process.send_signal(signal.SIGSTOP)
    try:
        other.wait_for_calls(clock.crowd, "/health", 1)
        pings = sidecar.calls.count("/health")
        other.wait_for_calls(clock.crowd, "/health", 2)
        assert sidecar.calls.count("/health") == pings
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    sidecar.wait_for_calls(daemon.crowd, "/health", 2)
    assert daemon.ask("status")["ticks"] >= ticks + 2  # though it is empty, and would rest


def test_the_public_address_is_the_best_one_or_the_log_says_why_not(start_pod, make_sidecar):
    pods = []
    for line, status in NODES.items():
        sidecar = make_sidecar()
        sidecar.status |= status
        sidecar.start()
        pods.append((start_pod(beside=sidecar), line))
    for daemon, line in pods:
        daemon.wait_for_log(f"agones: .*{line}")


def test_fleet_address_overrules_agones_and_a_missing_counter_is_named(start_pod, sidecar):
    sidecar.status["counters"] = {}
    daemon = start_pod({"fleet.address": "127.0.0.5:9"})
    sidecar.wait_for_calls(daemon.crowd, "/gameserver", 2)
    daemon.stop(signal.SIGINT)
    assert daemon.log.count('no counter "players"') == 1
    assert COUNTER not in sidecar.calls and "127.0.0.9" not in daemon.log


@pytest.mark.parametrize("port", ["0", "65536", "-1", "9358 ", "localhost:9358", "9" * 30])
def test_a_variable_that_is_no_port_stops_the_start(port, tmp_path):
    command = [NESTD, "--state-dir", tmp_path, "--listen", "127.0.0.1:0", "--set", "http.listen="]
    result = subprocess.run(command, env=ENVIRONMENT | {"AGONES_SDK_HTTP_PORT": port}, text=True,
                            capture_output=True, timeout=PATIENCE_SECONDS, check=False)
    assert_fails(result, "AGONES_SDK_HTTP_PORT is not a port", status=2)
