"""TLS for bots, which have none: nginx adds it, on the bots' core."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from programs import Plan, running

NGINX = """
daemon off; master_process off; pid {directory}/nginx.pid; error_log stderr notice;
worker_rlimit_nofile 16384; events {{ worker_connections 16384; }}
http {{
    access_log off; {temporary_paths}
    server {{
        listen 127.0.0.1:{port};
        location / {{
            proxy_pass https://127.0.0.1:{secure_port};
            proxy_ssl_protocols TLSv1.3;
            proxy_http_version 1.1;
            proxy_set_header Upgrade $http_upgrade;
            proxy_set_header Connection $http_connection;
        }}
    }}
}}
"""


def make_certificate(directory: Path) -> tuple[str, ...]:
    """Returns the settings that name it."""
    pem = directory / "game.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=game",
                    "-out", pem, "-keyout", pem], check=True, capture_output=True)
    return f"web.certificate_file={pem}", f"web.key_file={pem}"


@contextmanager
def adding_tls(plan: Plan, secure_port: int, directory: Path) -> Iterator[int]:
    """Gives a port that takes plain WebSockets."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    paths = "".join(f"{kind}_temp_path {directory}/nginx;"
                    for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = directory / "nginx.conf"
    config.write_text(NGINX.format(directory=directory, port=port, secure_port=secure_port,
                                   temporary_paths=paths))
    with running(Path("/usr/sbin/nginx"), ["-e", "stderr", "-c", str(config)],
                 plan.bot_core) as nginx:
        nginx.wait_for("event method")
        yield port
