"""Asking a daemon, or a Prometheus, over HTTP."""

import http.client
from contextlib import closing
from typing import NamedTuple

from .build import PATIENCE_SECONDS


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


def get(port: int, path: str, headers: dict[str, str] | None = None) -> Answer:
    with closing(http.client.HTTPConnection("127.0.0.1", port, PATIENCE_SECONDS)) as connection:
        connection.request("GET", path, headers=headers or {})
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read().decode())


def scrape(port: int) -> dict[str, float]:
    """Each sample's value, by its name and labels as they are written."""
    lines = get(port, "/metrics").text.splitlines()
    samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
    return {name: float(value) for name, _, value in samples}
