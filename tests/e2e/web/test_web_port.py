"""The players' HTTP port: its files, whom it cuts off, and TLS with and without nginx."""

import gzip
import http.client
import os
import socket
import ssl
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.request import urlopen

import pytest

from harness.build import NESTD, PATIENCE_SECONDS, assert_fails, pb, run
from harness.daemon import BRISK, SMALL_NEST
from harness.nginx import BEHIND_NGINX, nginx
from harness.tls import Certificate
from harness.web import call, exchange, get, is_connected, scrape
from harness.web_client import WebClient

UPGRADE = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
           "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ=="}


def fetch(url, certificate):
    with urlopen(url, timeout=PATIENCE_SECONDS, context=certificate.trust) as answer:
        return answer.read()


@pytest.fixture
def site(tmp_path):
    (tmp_path / "site/art").mkdir(parents=True)
    (tmp_path / "site/index.html").write_text("<p>the page")
    (tmp_path / "site/art/an egg.svg").write_text("<svg/>")
    return tmp_path / "site"


def test_it_serves_the_folder_and_none_of_the_operators_pages(start_daemon, site):
    port = start_daemon({"web.directory": site}).web_port

    page, picture = get(port, "/?room=den"), get(port, "/art/an%20egg.svg")

    assert (page.text, page.headers["Content-Type"]) == ("<p>the page", "text/html; charset=utf-8")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert (picture.text, picture.headers["Content-Type"]) == ("<svg/>", "image/svg+xml")
    for path in "/metrics", "/healthz", "/readyz", "/api/overview", "/map.js":
        assert get(port, path).status == 404
        assert get(port, path, {"Upgrade": "h2c"}).status == 404
        assert get(port, path, {"Upgrade": "websocket"}).status == 400


def test_no_path_escapes_the_folder(start_daemon, site, tmp_path):
    (tmp_path / "secret").write_text("hidden")
    (site / ".env").write_text("hidden")
    (site / "link").symlink_to(tmp_path / "secret")
    (site / "up").symlink_to(tmp_path)
    os.mkfifo(site / "pipe")
    port = start_daemon({"web.directory": site}).web_port

    for path in ["/../secret", "/%2e%2e/secret", "/art/..%2f..%2fsecret", "/art/../../secret",
                 f"/{tmp_path}/secret", "/..\\secret", "/.env", "/link", "/up/secret", "/pipe",
                 "/art", "/art/", "/" + "a/" * 3000]:
        assert get(port, path).status == 404, path


def test_a_file_is_sent_gzipped_if_that_is_current_and_not_twice(start_daemon, site):
    (site / "index.html.gz").write_bytes(gzip.compress(b"<p>the page"))
    port = start_daemon({"web.directory": site}).web_port
    browser = http.client.HTTPConnection("127.0.0.1", port, PATIENCE_SECONDS)

    def ask(**more):
        browser.request("GET", "/", headers={"Accept-Encoding": "gzip, br", **more})
        answer = browser.getresponse()
        return answer.status, answer.headers, answer.read()

    _, headers, body = ask()
    assert (headers["Content-Encoding"], gzip.decompress(body)) == ("gzip", b"<p>the page")
    assert ask(**{"If-None-Match": headers["ETag"]})[::2] == (304, b"")
    os.utime(site / "index.html.gz", (0, 0))
    assert ask(**{"If-None-Match": headers["ETag"]})[::2] == (200, b"<p>the page")


def test_with_no_page_it_says_so_and_with_no_address_it_is_off(start_daemon, tmp_path):
    daemon = start_daemon({"web.directory": tmp_path})
    assert "not installed" in get(daemon.web_port, "/").text
    assert f"warning: web.directory: {tmp_path} has no index.html" in daemon.log
    assert "game at" not in start_daemon({"web.listen": ""}).log


def test_a_handshake_is_answered_as_the_standard_shows_and_a_bad_one_is_refused(daemon):
    answer = get(daemon.web_port, "/", UPGRADE)
    assert answer.headers["Sec-WebSocket-Accept"] == "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="

    for change in {"Sec-WebSocket-Version": "8"}, {"Sec-WebSocket-Key": "short"}:
        assert get(daemon.web_port, "/", UPGRADE | change).status == 400
    assert b" 431 " in exchange(daemon.web_port, b"GET / HTTP/1.0\r\nA: " + b"a" * 9000 + b"\n\n")
    assert b" 405 " in exchange(daemon.web_port, b"POST / HTTP/1.0\r\nContent-Length: 9999\r\n\r\n")


@pytest.mark.unsanitized
def test_silent_and_slow_clients_are_cut_off_and_so_is_a_socket_that_never_joins(start_daemon,
                                                                                 tmp_path):
    certificate = Certificate(tmp_path)
    daemon = start_daemon(certificate.settings)
    idler = WebClient(daemon.crowd, daemon.web_url, trust=certificate.trust)
    with call(daemon.web_port) as silent, call(daemon.web_port) as plain:
        slow = certificate.trust.wrap_socket(plain, server_hostname="localhost")

        def drip():
            with suppress(OSError):
                slow.send(b"G")
            return not is_connected(silent) and not is_connected(slow)

        daemon.crowd.poll(drip, "both to be cut off")
    assert scrape(daemon.http_port)["nestd_web_cut_off_total"] == 2
    idler.expect_goodbye(pb.Goodbye.JOIN_TIMEOUT)


def test_one_address_cannot_use_up_the_connections(start_daemon, site):
    daemon = start_daemon({"web.directory": site})
    with ExitStack() as stack:
        patient = stack.enter_context(call(daemon.web_port))
        hogs = [stack.enter_context(call(daemon.web_port, "127.0.0.2")) for _ in range(600)]
        daemon.crowd.until(lambda: sum(map(is_connected, hogs)) < 512, "room to be made")

        patient.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert patient.recv(12).endswith(b" 200")
        daemon.join_by_web()


def test_a_player_steals_over_tls_and_stays_while_the_certificate_is_renewed(start_daemon, site,
                                                                             tmp_path):
    old, new = Certificate(tmp_path), Certificate(tmp_path, "renewed")
    daemon = start_daemon(BRISK | old.settings | {"web.directory": site})
    thief = daemon.join_by_web(options={"trust": old.trust})

    new.file.replace(old.file)
    assert fetch(daemon.web_url, old) == b"<p>the page"
    daemon.wait_for_log("the last good pair stays in use")
    new.key_file.replace(old.key_file)
    assert fetch(daemon.web_url, new) == b"<p>the page"

    thief.earn_egg(SMALL_NEST)
    daemon.stop()
    thief.expect_goodbye(pb.Goodbye.SHUTTING_DOWN)


def test_over_tls_a_narrow_window_and_tiny_records_lose_nothing(start_daemon, tmp_path):
    certificate = Certificate(tmp_path)
    daemon = start_daemon(certificate.settings, config=None)
    player = WebClient(daemon.crowd, daemon.web_url, trust=certificate.trust, window_bytes=1024)
    join = pb.ClientMessage(join=pb.Join(version=pb.PROTOCOL_VERSION, room="a" * 32, name="b" * 24))
    data = b"\0" + join.SerializeToString()

    for byte in bytes([0x82, 0x80 | len(data), 0, 0, 0, 0]) + data:
        player.stream.send(bytes([byte]))

    daemon.crowd.until(lambda: player.snapshots, "the first snapshot")
    assert player.welcome.room == "a" * 32 and player.welcome.ByteSize() > 10000


def test_over_tls_a_message_comes_in_one_record(start_daemon, tmp_path):
    certificate = Certificate(tmp_path)
    daemon = start_daemon(certificate.settings)
    player = WebClient(daemon.crowd, daemon.web_url, trust=certificate.trust)
    player.shake_hands()
    assert player.reads < 8


def test_a_tls_handshake_that_waits_for_its_client_costs_next_to_nothing(start_daemon, tmp_path):
    daemon = start_daemon(Certificate(tmp_path).settings)
    player = daemon.join()
    [thread] = (task for task in Path(f"/proc/{daemon.process.pid}/task").iterdir()
                if (task / "comm").read_text() == "web\n")
    with call(daemon.web_port) as caller:
        caller.send(b"\x16")
        player.wait_ticks(30)
        assert int((thread / "schedstat").read_text().split()[0]) / 1e9 < 0.25


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tls_takes_neither_plain_text_nor_an_old_version(start_daemon, tmp_path):
    certificate = Certificate(tmp_path)
    port = start_daemon(certificate.settings).web_port
    assert b"HTTP" not in exchange(port, b"GET / HTTP/1.0\r\n\r\n")

    old = certificate.trust
    old.set_ciphers("ALL:@SECLEVEL=0")
    old.minimum_version = old.maximum_version = ssl.TLSVersion.TLSv1_1
    with call(port) as caller, pytest.raises((ssl.SSLError, socket.error)):
        old.wrap_socket(caller, server_hostname="localhost")


def test_a_bad_certificate_is_a_bad_configuration(tmp_path):
    good, other = Certificate(tmp_path), Certificate(tmp_path, "other")
    for key, saying in {"": "set both", tmp_path / "none": "web.key_file: cannot read",
                        tmp_path: "not a file", other.key_file: "do not match"}.items():
        assert_fails(run(NESTD, "--check-config", f"--set=web.certificate_file={good.file}",
                         f"--set=web.key_file={key}"), saying, status=2)


def test_behind_nginx_a_player_steals_and_is_banned_by_their_own_address(start_daemon, site,
                                                                         tmp_path):
    certificate = Certificate(tmp_path)
    daemon = start_daemon(BRISK | BEHIND_NGINX | {"web.directory": site})
    with nginx(daemon, certificate, tmp_path) as url:
        assert fetch(url, certificate) == b"<p>the page"
        headers = {"Origin": url.rstrip("/"), "X-Forwarded-For": "192.0.2.66"}
        thief, bystander = (
            daemon.join_by_web(url, {"trust": certificate.trust, "headers": headers, "source": it})
            for it in ("127.0.0.2", "127.0.0.3"))
        thief.earn_egg(SMALL_NEST)

        daemon.ask("ban", "range:127.0.0.2")

        thief.expect_goodbye(pb.Goodbye.BANNED)
        bystander.wait_ticks(2)
