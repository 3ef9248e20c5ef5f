"""The live map in a real browser, and the JSON behind it."""

import json
import math
from contextlib import closing
from http.client import HTTPConnection

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

from harness.browser import chromium
from harness.build import ROOT
from harness.daemon import BRISK, SMALL_NEST

NAME_LIMIT = 24


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def haunted(start_daemon):
    return start_daemon(BRISK, config=ROOT / "tests/e2e/haunted_world.conf")


def get(daemon, path):
    with closing(HTTPConnection("127.0.0.1", daemon.http_port, timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode()


class Page:
    def __init__(self, browser, daemon):
        self.browser, self.until = browser, daemon.crowd.poll

    def evaluate(self, script):
        return self.browser.execute_script(f"return {script}")

    def state(self, expression):
        """`expression` is JavaScript about the page's `state`."""
        return self.evaluate(f"import('./map.js').then(({{ state }}) => {expression})")

    def text(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector).text

    def players(self):
        return dict(self.state("state.shown?.players.map((each) => [each.id, each.at]) ?? []"))

    def picture(self):
        return self.evaluate("document.getElementById('map').toDataURL()")

    def click_on(self, creature):
        camera, (x, z) = self.state(
            f"[state.camera, state.shown.creatures.find((c) => c.creature === '{creature}').at]")
        ActionChains(self.browser, duration=0).move_to_element_with_offset(
            self.browser.find_element(By.ID, "map"), (x - camera["x"]) * camera["zoom"],
            (z - camera["z"]) * camera["zoom"]).click().perform()


@pytest.fixture
def page(browser, haunted):
    """Must end with a clean console, having fetched from the daemon alone."""
    site = f"http://127.0.0.1:{haunted.http_port}/"
    browser.get(site)
    yield Page(browser, haunted)
    fetched = browser.execute_script(
        "return performance.getEntriesByType('resource').map((each) => each.name)")
    browser.get("about:blank")
    assert browser.get_log("browser") == []
    assert fetched and all(url.startswith(site) for url in fetched)


def test_players_move_on_the_map_and_a_click_on_a_creature_opens_its_tree(haunted, page):
    page.until(lambda: "Nobody is playing" in page.text("main"), "the empty map")
    ada, _, _ = (haunted.join() for _ in range(3))
    page.until(lambda: len(page.players()) == 3, "the players")
    page.until(lambda: "3 of" in page.text("#rooms"), "the room to be listed")
    start, picture = page.players()[ada.entity], page.picture()

    ada.walk_to_nest(SMALL_NEST)  # in the statue's yard, so its tree runs while she stays
    page.until(lambda: math.dist(page.players()[ada.entity], start) > 5, "her to move")
    page.until(lambda: page.picture() != picture, "the map to be drawn again")

    page.click_on("statue-1")
    page.until(lambda: "RUNNING" in page.text("#tree"), "the running tree")
    assert "statue-1" in page.text("#brain-name").lower()
    assert "freeze" in page.text("#tree") and "stalk" in page.text("#tree")
    assert "IsWatched" in page.text("#blackboard")


def test_a_name_that_is_markup_is_shown_as_text(haunted, page):
    name = "<script>alert(1)</script>"[:NAME_LIMIT]
    ada = haunted.join(name=name)
    page.until(page.players, "the player")
    ada.walk_to_nest(SMALL_NEST)
    ada.take(SMALL_NEST)
    page.until(lambda: f"{name} took a small egg" in page.text("#feed"), "the theft in the feed")
    assert not page.browser.find_elements(By.CSS_SELECTOR, "body script")


def test_the_map_is_told_no_address_and_what_is_not_there_is_not_found(haunted):
    haunted.join(name="Ada")
    room = json.loads(get(haunted, "/api/overview")[1])["rooms"][0]["name"]
    for path in ("overview", f"world?room={room}", f"room?room={room}&since=-1",
                 f"brain?room={room}&creature=owl-1"):
        status, body = get(haunted, f"/api/{path}")
        assert status == 200 and json.loads(body) and "127.0.0.1" not in body
    for path in ("room", "room?room=nowhere", "world?room=nowhere", f"brain?room={room}",
                 f"brain?room={room}&creature=owl-2", f"secrets?room={room}"):
        assert get(haunted, f"/api/{path}")[0] == 404
