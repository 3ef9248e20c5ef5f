"""Headless Chromium, driven by the chromedriver that is installed beside it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from .crowd import CROWD

FLAGS = ["--headless=new", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-dev-shm-usage", "--no-proxy-server", "--window-size=1280,720"]

# chromedriver adds these, which would spare a hidden tab what a player's browser does to it.
KINDNESSES = ["disable-background-timer-throttling", "disable-backgrounding-occluded-windows"]


class Browser(webdriver.Chrome):
    def execute(self, *arguments: Any, **options: Any) -> Any:
        """Every command comes through here."""
        return CROWD.during(super().execute, *arguments, **options)


def installed(program: str) -> str:
    path = shutil.which(program)
    assert path, f"{program} is not on PATH; ./dev test installs it"
    return path


@contextmanager
def chromium(*flags: str, preferences: dict[str, object] | None = None
             ) -> Iterator[webdriver.Chrome]:
    options = webdriver.ChromeOptions()
    options.binary_location = installed("chromium")
    for flag in FLAGS + list(flags) + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.add_experimental_option("prefs", preferences or {})
    options.add_experimental_option("excludeSwitches", KINDNESSES)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    options.ignore_local_proxy_environment_variables()
    # Given a driver's path, Selenium does not go looking for one to download.
    with Browser(service=Service(installed("chromedriver")), options=options) as browser:
        yield browser
