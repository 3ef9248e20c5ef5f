"""Tabs of the browser game. A file's tests share one Chromium."""

from collections.abc import Callable, Iterator
from typing import Any

import pytest
from selenium import webdriver

from harness.browser import chromium
from harness.daemon import Daemon
from harness.game import CORNER_WORLD, GAME_FLAGS, Tab


@pytest.fixture(scope="module")
def browser() -> Iterator[webdriver.Chrome]:
    with chromium(*GAME_FLAGS) as started:
        yield started


@pytest.fixture
def start_game(start_daemon: Callable[..., Daemon]) -> Callable[..., Daemon]:
    """As start_daemon, in the world of corners."""
    return lambda settings=None, **options: start_daemon(settings,
                                                         **{"config": CORNER_WORLD} | options)


@pytest.fixture
def open_tab(browser: webdriver.Chrome,
             start_game: Callable[..., Daemon]) -> Iterator[Callable[..., Tab]]:
    """Takes a daemon, a URL if not that daemon's, and Tab's other arguments.

    Each tab must end with a clean console, having fetched nothing from elsewhere. Chromium itself
    logs each try at a server that is down, so those lines pass.
    """
    tabs: list[Tab] = []

    def open_one(daemon: Daemon, url: str = "", **options: Any) -> Tab:
        tabs.append(Tab(browser, daemon.crowd, **options))
        tabs[-1].open(url or daemon.web_url)
        return tabs[-1]

    yield open_one
    fetched_elsewhere = [url for tab in tabs for url in tab.close()]
    complaints = [entry["message"] for entry in browser.get_log("browser")
                  if "WebSocket connection to" not in entry["message"]]
    assert (fetched_elsewhere, complaints) == ([], [])
