"""What mods keep, sell and pay: through SIGKILL, a drain, a backup and a move to PostgreSQL."""

import json
import math
import os
import random
import time
from collections import Counter
from contextlib import nullcontext

import pytest

from harness.build import NESTD, ROOT, assert_no_sanitizer_report, pb, run
from harness.daemon import BRISK, SMALL_NEST, TINY_WORLD
from harness.fleet import wait_for_discovery

KILLS = int(os.environ.get("NESTD_KILLS", 3))
KILL_SEED = int(os.environ.get("NESTD_KILL_SEED", 1))
SHOPPERS, ARRIVAL_SECONDS = 64, 0.1

# No pet earns or sells for anything, so each coin is a mod's.
MODS = BRISK | {"mods.directory": ROOT / "etc/mods", "base.coins_per_second": 0,
                "base.grow_seconds": 0, "eggs.restock_seconds": 0.2, "feed.enabled": True}
PRICE, MOST_POTIONS, DAILY_COINS, TASK_COINS = 250, 5, 500, [300, 500, 100]
SAVES = "SELECT sum(sequence) FROM players"


@pytest.fixture
def world(tmp_path):
    """The tiny one, with the quest's prize."""
    prize = '{ id = "thistle_fox"; name = "Fox"; rarity = "Common"; weight_kg = 1; }, '
    path = tmp_path / "world.conf"
    path.write_text(TINY_WORLD.read_text().replace("pets = (", "pets = (" + prize))
    return path


def buy_potion(client, number):
    return client.give_order(pb.Order.BUY, item="speed_potion", price=PRICE, level=number)


def attribute(client, name):
    """As the server has it in memory, which may be ahead of the store."""
    values = [event.number for event in client.state("attribute") + client.events("attribute")
              if (event.entity, event.name) == (client.entity, name)]
    return values[-1] if values else 0


def test_a_server_without_mods_keeps_shows_backs_up_moves_and_deletes_their_state(
        start_daemon, postgres, tmp_path):
    state = {"shop": {"note": "\\N\t\"🥚", "filler": "x" * 65_000}}
    first = start_daemon()
    secret = first.join().welcome.secret
    first.stop()
    first.change(f"INSERT INTO mod_states VALUES (1, '{json.dumps(state)}');")
    first.change("UPDATE players SET purchases = 3, mod_clock_ms = 4")

    second = start_daemon(BRISK, state_directory=first.state_directory)
    ada = second.join(secret=secret)
    ada.earn_egg(SMALL_NEST)
    assert ada.progress.purchases == 3
    assert "too much for a line" in second.nestctl("player", "show", "id:1").stdout
    second.ask("backup", tmp_path / "nestd.db")
    assert run(NESTD, "--state-dir", tmp_path, "--move-to-postgres",
               "--set", f"store.postgres={postgres.connection}").returncode == 0

    for daemon in second, start_daemon(state_directory=tmp_path, postgres=postgres):
        player = daemon.ask("player", "export", "id:1")
        assert (player["mods"], player["purchases"], player["mod_clock_ms"]) == (state, 3, 4)
        daemon.ask("player", "delete", "id:1")
        assert daemon.query("SELECT 1 FROM mod_states") == []


# ---- A drain


def ticks_of_potion(client):
    return client.snapshots[-1].self.speed_ticks


@pytest.mark.unsanitized
def test_potions_and_the_time_left_of_one_go_with_a_player_in_a_drain(start_daemon, postgres,
                                                                      world):
    here, there = (start_daemon(MODS, config=world, postgres=postgres) for _ in range(2))
    wait_for_discovery([here, there])
    ada = here.join()
    here.crowd.until(lambda: ada.grants, "the daily reward")
    buy_potion(ada, 1)
    buy_potion(ada, 2)
    here.crowd.until(lambda: ada.progress.purchases == 2, "two potions")
    [drink] = (tool for tool in ada.welcome.mods.tools if tool.id == "drink_potion")
    ada.act(pb.Action.modTool, tool=drink.number)
    here.crowd.until(lambda: ticks_of_potion(ada), "the potion to work")
    ada.wait_ticks(40)

    here.ask("drain")
    ada.expect_goodbye(pb.Goodbye.DRAINING)
    again = there.join(secret=ada.welcome.secret)
    first = there.crowd.until(lambda: [it.self for it in again.snapshots if it.self.speed_ticks],
                              "the potion to go on")[0]

    assert first.speed == ada.snapshots[-1].self.speed
    assert -150 < first.speed_ticks - ticks_of_potion(ada) <= 2
    assert (attribute(again, "potions"), again.progress.purchases) == (1, 2)
    assert not again.grants or attribute(again, "streak") == 2  # midnight has passed
    assert [tool.id for tool in again.welcome.mods.tools if tool.wait_ms] == [drink.id]


# ---- SIGKILL


class Shopper:
    """A player who does the quest and spends all that it pays, and remembers what they were told.
    Each method that waits is a generator, so that many can play at once."""

    def __init__(self, number):
        self.room = f"room{number}"
        self.client = self.player = None
        self.secret = b""
        self.rewards, self.eggs = Counter(), set()
        self.ordered = self.bought = 0

    def connect(self, daemon):
        self.client = daemon.connect(waits=False)
        self.life = self.live(self.client)

    def live(self, client):
        yield from self.wait(lambda: client.has_connected)
        client.ask_to_join(room=self.room, secret=self.secret)
        yield from self.wait(lambda: client.snapshots)
        for _ in zip(self.quest(client), self.shop(client)):
            yield True

    def wait(self, condition):
        while not condition():
            assert not self.client.goodbye
            yield True

    def answer_to(self, order):
        yield from self.wait(lambda: order in self.client.order_results)
        result = self.client.order_results[order]
        assert result.outcome == pb.ActionResult.DONE, result.text

    def shop(self, client):
        """An order that a kill left unanswered is sent again, as the library would."""
        while True:
            yield from self.wait(lambda: self.bought < self.ordered or (
                self.bought < MOST_POTIONS and client.progress.coins >= PRICE))
            soon = client.tick + 10  # so that orders are not all just after a commit
            yield from self.wait(lambda: client.tick >= soon)
            self.ordered = self.bought + 1
            if client.progress.purchases < self.ordered:  # their reward may have been lost too
                yield from self.wait(lambda: client.progress.coins >= PRICE)
            yield from self.answer_to(buy_potion(client, self.ordered))
            self.bought = self.ordered

    def quest(self, client):
        while (task := attribute(client, "tasks_done")) < len(TASK_COINS):
            eggs = [item.id for item in client.items.values() if not item.hatched]
            if task == 0 or not eggs:
                yield from self.steal(client)
            elif task == 1:
                taken = {item.slot for item in client.items.values() if item.hatched}
                client.give_order(pb.Order.PLACE, item=eggs[0], slot=max(taken, default=0) + 1)
                yield from self.answer_to(client.give_order(pb.Order.HATCH, item=eggs[0]))
            else:
                yield from self.answer_to(client.give_order(pb.Order.SELL, item=eggs[0]))
        yield from self.wait(lambda: self.bought == MOST_POTIONS and
                             any(item.gift for item in client.items.values()))

    def steal(self, client):
        nest, count = client.welcome.map.nests[SMALL_NEST].position, len(client.confirmations)
        client.head_for((nest.x, nest.z))
        yield from self.wait(lambda: math.dist(client.position, (nest.x, nest.z)) < 2 and
                             client.eggs[SMALL_NEST].state == pb.Egg.NEST)
        results = client.results[client.act(pb.Action.TakeEgg, egg=client.eggs[SMALL_NEST].id)]
        yield from self.wait(lambda: results and results[-1].outcome != pb.ActionResult.HOLDING)
        if results[-1].outcome == pb.ActionResult.DONE:
            client.head_for((-4, 0))
            yield from self.wait(lambda: len(client.confirmations) > count)

    def disconnect(self):
        client = self.client
        client.serve()
        client.unplug()
        self.client = None
        if client.welcome:
            self.player, self.secret = client.player, self.secret or client.welcome.secret
            self.rewards.update(grant.reason for grant in client.grants)
            self.eggs |= set(client.items)
            self.bought = max(self.bought, client.progress.purchases)
            self.earned = attribute(client, "streak") + attribute(client, "tasks_done")


class Town:
    """Newcomers arrive steadily, and go when they have finished, so there are always rewards."""

    def __init__(self):
        self.everybody, self.playing = [], []
        self.next_arrival = 0

    def play(self, daemon, seconds, until=lambda: False):
        def step():
            if len(self.playing) < SHOPPERS and time.monotonic() > self.next_arrival:
                self.next_arrival = time.monotonic() + ARRIVAL_SECONDS
                self.everybody.append(Shopper(len(self.everybody)))
                self.playing.append(self.everybody[-1])
            for shopper in list(self.playing):
                if not shopper.client:
                    shopper.connect(daemon)
                elif not next(shopper.life, False):
                    shopper.disconnect()
                    self.playing.remove(shopper)
            return time.monotonic() > end or until()

        end = time.monotonic() + seconds
        daemon.crowd.until(step, "the shoppers")


def data_of(state, mod, part="data"):
    return json.loads(state or "{}").get("mods", {}).get(mod, {}).get(part, {})


def audit(daemon, town):
    """Returns how many rewards and purchases each player has stored."""
    events = " UNION ALL ".join(
        f"SELECT player, details FROM {table} WHERE type IN ('mod_grant', 'purchase')"
        for table in (["feed", "new_events"] if daemon.postgres else ["feed"]))
    feed = Counter((player, json.loads(details).get("reason"))
                   for player, details in daemon.query(events))
    assert not [paid for paid, count in feed.items() if paid[1] and count > 1], "paid twice"
    prizes = Counter(owner for owner, in daemon.query("SELECT owner FROM items WHERE egg = 0"))
    eggs = {(owner, f"{room % 2**64:016x}-{egg}")
            for owner, room, egg in daemon.query("SELECT owner, room_instance, egg FROM items")}
    stored = {}
    for player, coins, purchases, state in daemon.query(
            "SELECT id, coins, purchases, state FROM players LEFT JOIN mod_states ON player = id"):
        days = data_of(state, "daily_reward").get("streak", 0)  # 2 if the test runs past midnight
        tasks = data_of(state, "quest").get("tasks_done", 0)
        paid = DAILY_COINS * sum(range(days + 1)) + sum(TASK_COINS[:tasks])
        assert data_of(state, "potion_shop").get("potions", 0) == purchases, "goods are missing"
        assert coins == paid - PRICE * purchases, "coins and rewards differ"
        assert feed[player, None] == purchases
        assert prizes[player] == (tasks == len(TASK_COINS))
        stored[player] = days + tasks, purchases

    for shopper in town.everybody:
        if shopper.player:
            assert shopper.bought <= stored[shopper.player][1] <= shopper.ordered
            assert all(count == feed[shopper.player, reason]
                       for reason, count in shopper.rewards.items())
            assert {(shopper.player, egg) for egg in shopper.eggs} <= eggs
    return stored


@pytest.mark.long
@pytest.mark.usefixtures("either_store")
def test_through_sigkill_no_reward_is_paid_twice_and_no_purchase_loses_its_goods(
        start_daemon, world, capsys):
    chance, town, cut_off = random.Random(KILL_SEED), Town(), Counter()
    daemon = start_daemon(MODS, config=world)
    for kill in range(1, KILLS + 1):
        town.play(daemon, chance.uniform(1, 4))
        # Writes pile up. Half of the kills come as soon as they are seen to be committed.
        with daemon.locked():
            town.play(daemon, chance.uniform(0.2, 0.8))
            before = daemon.query(SAVES)
        if kill % 2:
            town.play(daemon, 5, until=lambda: daemon.query(SAVES) != before)
        else:
            town.play(daemon, chance.uniform(0, 0.1))
        daemon.kill()
        assert_no_sanitizer_report(daemon.log)
        assert "switched off" not in daemon.log
        for shopper in (it for it in town.playing if it.client):
            shopper.disconnect()

        daemon = start_daemon(MODS, config=world, state_directory=daemon.state_directory,
                              port=daemon.port)
        stored = audit(daemon, town)
        for shopper in (it for it in town.playing if it.player):
            rewards, purchases = stored[shopper.player]
            cut_off["rewards undone"] += max(shopper.earned - rewards, 0)
            cut_off["purchases undone"] += shopper.ordered - purchases
            cut_off["purchases stored but unanswered"] += purchases - shopper.bought
        rewards, purchases = map(sum, zip(*stored.values()))
        told = sum(it.rewards.total() for it in town.everybody)
        with capsys.disabled() if "NESTD_KILLS" in os.environ else nullcontext():
            print(f"kill {kill}: {len(stored)} players, {rewards} rewards of coins "
                  f"({rewards - told} untold), {purchases} purchases; so far",
                  ", ".join(f"{count} {what}" for what, count in cut_off.items()))
    assert rewards > KILLS < purchases
