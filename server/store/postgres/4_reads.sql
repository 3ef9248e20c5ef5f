-- Reading players. These are functions so that a connection plans each query once.

-- A row for each of a player's items, in the order gained, or one with no item.
CREATE TYPE holding AS (
    id bigint, fence bigint, sequence bigint, name text, coins bigint, speed bigint,
    coin_fraction float8, speed_fraction float8, treadmill_level bigint, eggs_delivered bigint,

    room_instance bigint, egg bigint, pet text, mark text, rarity integer, weight_grams bigint,
    coins_per_second float8, is_hatched integer, place integer, slot bigint, ready_unix_ms bigint
);

CREATE FUNCTION holdings(player players, last_place integer) RETURNS SETOF holding
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY
    SELECT player.id, player.fence, player.sequence, player.name COLLATE "default", player.coins,
           player.speed, player.coin_fraction, player.speed_fraction, player.treadmill_level,
           player.eggs_delivered, room_instance, egg, pet, mark, rarity, weight_grams,
           coins_per_second, is_hatched, place, slot, ready_unix_ms
    FROM (SELECT) AS one LEFT JOIN items ON owner = player.id AND place <= last_place
    ORDER BY gained_sequence;
END $$;

-- Being STABLE, it sees one moment.
CREATE FUNCTION load_player(wanted bytea) RETURNS SETOF holding LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY SELECT holding.* FROM players, holdings(players, 1) AS holding
                 WHERE credential = wanted;
END $$;

-- The caller can tell from the rows whether its fence was current.
CREATE FUNCTION resume_player(me bigint, wanted bytea, held_fence bigint) RETURNS SETOF holding
LANGUAGE plpgsql AS $$
DECLARE
    resumed bigint;
BEGIN
    SET LOCAL synchronous_commit = off; -- rooms stand still meanwhile, and no fence changes
    UPDATE players SET owner = me WHERE credential = wanted AND fence = held_fence
    RETURNING id INTO resumed;
    UPDATE summonses SET server = me WHERE player = resumed AND fence = held_fence;
    RETURN QUERY SELECT * FROM load_player(wanted);
END $$;

-- The range has an upper end so that the planner expects few rows in it.
CREATE FUNCTION leaders() RETURNS SETOF players LANGUAGE plpgsql STABLE AS $$
DECLARE
    lowest_band bigint := (SELECT min(speed_key) FROM (
        SELECT speed_key FROM players WHERE is_gaining ORDER BY speed_key DESC LIMIT 20) AS top);
BEGIN
    RETURN QUERY
    (SELECT * FROM players WHERE NOT is_gaining ORDER BY speed_key DESC, id LIMIT 20)
    UNION ALL
    SELECT * FROM players WHERE is_gaining AND speed_key BETWEEN lowest_band AND 32767
    ORDER BY speed DESC, id LIMIT 20;
END $$;

-- As an id, then as an account, then as a name in any ASCII case.
CREATE FUNCTION match_players(who text, most integer) RETURNS SETOF players
LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF who COLLATE "C" ~ '^[1-9][0-9]{0,17}$' THEN
        RETURN QUERY SELECT * FROM players WHERE id = who::bigint;
    END IF;
    IF NOT FOUND THEN
        RETURN QUERY SELECT * FROM players WHERE account = regexp_replace(who, '^account:', '');
    END IF;
    IF NOT FOUND THEN
        RETURN QUERY
        WITH namesakes AS MATERIALIZED (
            SELECT * FROM players WHERE lower(name) = lower(who COLLATE "C"))
        SELECT * FROM namesakes ORDER BY id LIMIT most;
    END IF;
END $$;

-- With every item, sold ones too, only if there is exactly one match.
CREATE FUNCTION find_players(who text, most integer)
RETURNS TABLE (credential bytea, account text, created_unix_ms bigint, holding holding)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    matches players[] := ARRAY(SELECT match_players(who, most));
    player players;
BEGIN
    FOREACH player IN ARRAY matches LOOP
        RETURN QUERY
        SELECT player.credential, player.account COLLATE "default", player.created_unix_ms, held
        FROM holdings(player, CASE cardinality(matches) WHEN 1 THEN 2 ELSE -1 END) AS held;
    END LOOP;
END $$;
