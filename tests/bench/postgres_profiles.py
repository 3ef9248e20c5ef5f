"""Stored players in PostgreSQL, whose secrets are those of profiles.py."""

from pathlib import Path

from cluster import Cluster
from profiles import speeds_over_all_biomes, write_identities
from programs import Plan, directory_on_disk, serving

PETS_EACH = 8
COMMON_SPEED = 10**13  # beyond any bot


def new_database(plan: Plan, cluster: Cluster) -> None:
    """As nestd makes it."""
    cluster.empty()
    with directory_on_disk(plan) as state, serving(plan, state, (cluster.setting(),)) as server:
        server.stop()


def add_players(cluster: Cluster, count: int) -> None:
    """Two in three share the best Speed, which is the worst case for the leaderboard."""
    cluster.query(
        "INSERT INTO players (id, credential, name, created_unix_ms, coins, speed, coin_fraction,"
        " speed_fraction, treadmill_level, eggs_delivered)"
        " SELECT id, sha256('guest\\000'::bytea || sha256(id::text::bytea)),"
        "  'Guest ' || left(md5(id::text), 6), 0, 0,"
        "  CASE WHEN id %% 3 = 0 THEN 10 ^ (id %% 997 / 100.0::float8) ELSE %s END, 0, 0, 0, 0"
        " FROM generate_series(1, %s) AS id; SELECT setval('players_id_seq', %s)",
        COMMON_SPEED, count, count)


def add_pets(cluster: Cluster) -> None:
    """One for everybody, then another: a player's rows lie far apart, as they do in life."""
    for slot in range(PETS_EACH):
        cluster.query(
            "SET LOCAL session_replication_role = replica;"  # which skips the foreign key
            "INSERT INTO items (room_instance, egg, owner, gained_sequence, pet, rarity,"
            " weight_grams, coins_per_second, is_hatched, place, slot, ready_unix_ms)"
            " SELECT hashint8extended(id / 64, %s), id, id, 0, 'hen', 0, 1000, 1, 1, 1, %s, 0"
            " FROM players", slot, slot)


def deal_over_all_biomes(plan: Plan, cluster: Cluster, directory: Path, players: list[int]) -> None:
    """Makes these players the bots."""
    speeds = speeds_over_all_biomes(plan)
    cluster.query("UPDATE players SET speed = dealt FROM unnest(%s, %s) AS bots (player, dealt)"
                  " WHERE id = player",
                  players, [speeds[each % len(speeds)] for each in range(1, len(players) + 1)])
    write_identities(directory, players)


def seed_over_all_biomes(cluster: Cluster, plan: Plan, directory: Path) -> None:
    """The same players as its namesake puts in SQLite."""
    new_database(plan, cluster)
    add_players(cluster, plan.bots)
    cluster.query("UPDATE players SET coins = id")
    deal_over_all_biomes(plan, cluster, directory, list(range(1, plan.bots + 1)))
