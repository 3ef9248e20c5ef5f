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

-- It never beat, and has lost the lock that begin_session takes.
CREATE FUNCTION has_failed_to_start(run bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (SELECT FROM servers WHERE id = run AND state = 0) AND NOT EXISTS (
        SELECT FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 2
          AND (classid, objid) = ('servers'::regclass::oid, (run % 2147483648)::oid)
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database()));
END $$;

-- The fence stays, so the lease must not come from a run that may still write under it: one later
-- than `saved_by` has used a copy of the same save. The rows of a refusal have the fence -1.
CREATE FUNCTION resume_player(me bigint, wanted bytea, held_fence bigint, saved_by bigint)
RETURNS SETOF holding LANGUAGE plpgsql AS $$
DECLARE
    held players;
BEGIN
    SET LOCAL synchronous_commit = off; -- rooms stand still meanwhile, and no fence changes
    SELECT * INTO held FROM players WHERE credential = wanted FOR UPDATE;
    IF NOT FOUND THEN
        RETURN;
    ELSIF held.fence = held_fence AND (held.owner IS NULL OR held.owner <= saved_by
                                       OR held.owner = me OR has_failed_to_start(held.owner)) THEN
        UPDATE players SET owner = me WHERE id = held.id;
        UPDATE summonses SET server = me WHERE player = held.id AND fence = held_fence;
    ELSE
        held.fence := -1;
    END IF;
    RETURN QUERY SELECT * FROM holdings(held, 1);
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
