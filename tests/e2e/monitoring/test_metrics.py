"""The metrics, the probes and the example alert rules."""

import json
import re
import resource
import signal
import subprocess
from contextlib import ExitStack

import pytest

from harness.build import ROOT, pb, run
from harness.client import INPUTS, RELIABLE
from harness.daemon import BIG_NEST, BRISK, SMALL_NEST, TINY_WORLD
from harness.web import get, scrape

RULES = ROOT / "deploy/alerts.yml"
PROMETHEUS_CONFIG = ROOT / "deploy/prometheus.yml"


def assert_promtool_accepts(page):
    result = subprocess.run(["promtool", "check", "metrics"], input=page, text=True,
                            capture_output=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def names_in(text):
    return set(re.findall(r"\b(?:nestd|process)_\w+", text))


def readiness(daemon):
    answer = get(daemon.http_port, "/readyz")
    return answer.status, answer.text.strip()


@pytest.mark.unsanitized
def test_promtool_accepts_the_metrics_and_the_rules(start_daemon):
    assert_promtool_accepts(get(start_daemon(config=None).http_port, "/metrics").text)
    result = run("promtool", "check", "config", "--lint-fatal", PROMETHEUS_CONFIG)
    assert result.returncode == 0 and "rules found" in result.stdout, result.stderr


def test_the_rules_and_the_manual_name_the_metrics_that_exist(daemon):
    page = get(daemon.http_port, "/metrics").text

    assert set() < names_in(RULES.read_text()) <= names_in(page)
    assert names_in((ROOT / "docs/monitoring.md").read_text()) == set(
        re.findall(r"# TYPE (\w+)", page))


def test_a_delivery_and_a_catch_are_counted_and_nobody_is_named(start_daemon):
    daemon = start_daemon(BRISK | {"guardian.awake_delay": 0.1})
    thief = daemon.join(name="Ada")
    thief.earn_egg(SMALL_NEST)
    thief.walk_to((28, 0))
    thief.take(BIG_NEST)
    daemon.crowd.until(lambda: thief.events("chase"), "the chase")
    thief.steer = lambda: pb.Input(move_x=1, throttle=1000)
    daemon.crowd.until(lambda: thief.events("caught"), "a catch")

    metrics = scrape(daemon.http_port)

    assert metrics.items() >= {
        "nestd_players": 1, "nestd_rooms": 1, "nestd_joins_total": 1,
        'nestd_eggs_delivered_total{biome="Yard"}': 1, "nestd_eggs_confirmed_total": 1,
        'nestd_chases_total{biome="Yard"}': 1,
        'nestd_chases_ended_total{biome="Yard",outcome="caught"}': 1,
        'nestd_chases_ended_total{biome="Yard",outcome="escaped"}': 0,
        'nestd_actions_total{outcome="done"}': 2,
    }.items()
    for name in ("tick_duration", "round_trip", "store_commit_duration"):
        assert metrics[f"nestd_{name}_seconds_count"] > 0 < metrics[f"nestd_{name}_seconds_sum"]
    assert metrics["nestd_sent_bytes_total"] > metrics["nestd_sent_datagrams_total"] > 0
    assert metrics["process_resident_memory_bytes"] > 1e6
    assert not re.search(f"Ada|127\\.0|{daemon.public_key}", "".join(metrics))


def test_refusals_are_counted_by_reason(start_daemon):
    daemon = start_daemon({"server.max_players": 1})
    player, latecomer = daemon.join(), daemon.connect()
    latecomer.ask_to_join()
    latecomer.expect_goodbye(pb.Goodbye.SERVER_FULL)
    player.send(RELIABLE, b"\xff")
    player.order(pb.Order.SELL, item="0" * 32)
    player.result_of(player.act(pb.Action.TakeEgg, egg=player.eggs[BIG_NEST].id))

    assert scrape(daemon.http_port).items() >= {
        'nestd_joins_refused_total{reason="server_full"}': 1,
        'nestd_joins_refused_total{reason="bad_name"}': 0,
        'nestd_messages_refused_total{reason="malformed"}': 1,
        'nestd_orders_total{outcome="no_such_item"}': 1,
        'nestd_actions_total{outcome="too_far"}': 1,
    }.items()


def test_input_packets_that_never_come_are_counted_as_lost(daemon):
    player = daemon.join()
    player.wait_ticks(3)
    send, losses = player.send_packet, [True, True, False, True]

    def lossy(channel, data):
        if not (channel == INPUTS and losses and losses.pop()):
            send(channel, data)

    player.send_packet = lossy
    daemon.crowd.until(lambda: not losses, "the losses")
    daemon.crowd.until(lambda: scrape(daemon.http_port)["nestd_input_packets_lost_total"] == 3,
                       "three to be counted")


def test_a_label_is_escaped(start_daemon, tmp_path):
    name = r'"Jardín \"}\\"'
    world = tmp_path / "world.conf"
    world.write_text(TINY_WORLD.read_text().replace('"Yard"', name))

    page = get(start_daemon(config=world).http_port, "/metrics").text

    assert f"nestd_chases_total{{biome={name}}} 0\n" in page
    assert_promtool_accepts(page)


def test_it_is_not_ready_while_draining(daemon):
    daemon.ask("drain", "on")
    assert readiness(daemon) == (503, "draining")
    assert scrape(daemon.http_port)["nestd_draining"] == 1

    daemon.ask("drain", "off")
    assert readiness(daemon) == (200, "ready")


def test_an_overload_turns_newcomers_away_until_the_load_goes(start_daemon):
    daemon = start_daemon({"limits.overload_share": 0.000001})  # which any tick is over
    player = daemon.join()
    daemon.crowd.until(lambda: readiness(daemon) == (503, "overloaded"), "the overload")
    metrics = scrape(daemon.http_port)
    assert metrics["nestd_overloaded"] == 1 and metrics["nestd_tick_load_ratio"] > 0
    assert daemon.ask("status")["overloaded"] and "OVERLOADED" in daemon.nestctl("status").stdout
    newcomer = daemon.connect()
    newcomer.ask_to_join()
    assert "too busy" in newcomer.expect_goodbye(pb.Goodbye.SERVER_FULL)
    daemon.wait_for_log("overloaded: ticks need")

    player.leave()
    daemon.crowd.until(lambda: readiness(daemon) == (200, "ready"), "the recovery")
    daemon.wait_for_log("no longer overloaded")
    daemon.join()


def test_it_is_not_ready_while_the_store_fails_or_it_is_stopping(start_daemon):
    daemon = start_daemon(BRISK)
    thief = daemon.join()
    thief.walk_to_nest(SMALL_NEST)
    thief.take(SMALL_NEST)
    assert readiness(daemon) == (200, "ready")

    limits = resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (4096, limits[1]))
    thief.deliver(SMALL_NEST)
    daemon.crowd.until(lambda: readiness(daemon) == (503, "the store is failing"), "the failure")
    metrics = scrape(daemon.http_port)
    assert metrics["nestd_store_failing"] == 1
    assert metrics["nestd_store_queue_jobs"] > 0 < metrics["nestd_store_failed_commits_total"]

    daemon.process.send_signal(signal.SIGTERM)
    daemon.crowd.until(lambda: readiness(daemon) == (503, "stopping"), "the stop")
    assert get(daemon.http_port, "/healthz").status == 200
    resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, limits)


@pytest.mark.unsanitized
def test_a_real_prometheus_scrapes_it(daemon, tmp_path):
    daemon.join()
    config, ports = re.subn(r":27451\b", f":{daemon.http_port}", PROMETHEUS_CONFIG.read_text())
    assert ports == 1
    (tmp_path / "prometheus.yml").write_text(config.replace("15s", "200ms"))
    (tmp_path / RULES.name).write_text(RULES.read_text())
    log = tmp_path / "log"
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
               "--web.listen-address=127.0.0.1:0"]

    with ExitStack() as stack:
        prometheus = stack.enter_context(
            subprocess.Popen(command, cwd=tmp_path, stderr=stack.enter_context(log.open("w"))))
        stack.callback(prometheus.kill)
        port = int(daemon.crowd.until(
            lambda: re.search(r'"Listening on" address=127\.0\.0\.1:(\d+)\n', log.read_text()),
            "Prometheus to listen")[1])

        def players():
            daemon.crowd.clients[0].wait_ticks(3)
            answer = get(port, "/api/v1/query?query=nestd_players")
            return answer.status == 200 and json.loads(answer.text)["data"]["result"]

        (series,) = daemon.crowd.until(players, "a scrape")

    assert (series["metric"]["job"], series["value"][1]) == ("nestd", "1")
