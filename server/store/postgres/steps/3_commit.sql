-- A group of jobs, done in one statement. job.h has the rules.
--
-- So that servers cannot deadlock, a group goes in this order: it makes its new players, by
-- credential; locks its players, by id; then the bans, and the servers that it takes over from,
-- whose beats lock neither of those; and last its row of egg_counts.

CREATE TYPE job AS (
    kind text, number integer, player bigint, fence bigint, sequence bigint, unix_ms bigint,

    name text, coins bigint, speed bigint, coin_fraction float8, speed_fraction float8,
    treadmill_level bigint, eggs_delivered bigint,

    item_change text, room_instance bigint, egg bigint, pet text, mark text, rarity bigint,
    weight_grams bigint, coins_per_second float8, is_hatched bigint, place bigint, slot bigint,
    ready_unix_ms bigint,

    credential bytea, account text, may_create boolean, summons boolean,

    network bigint, prefix_bits bigint, expires_unix_ms bigint, reason text
);

-- A job that has simply been done has none, and a function then returns NULL. `amount` is a login's
-- fence, or, with the status 'eggs', a count of them.
CREATE TYPE answer AS (number integer, status text, why text, amount bigint, holder listings);

CREATE FUNCTION answer(job job, status text, why text = NULL, amount bigint = NULL)
RETURNS answer LANGUAGE sql IMMUTABLE
RETURN ROW(job.number, status, why, amount, NULL)::answer;

-- ---- Logins and leases

-- Ids are given in the order of the jobs.
CREATE FUNCTION create_players(jobs job[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    WITH newcomers AS MATERIALIZED (
        SELECT nextval('players_id_seq') AS id, * FROM unnest(jobs) AS job
        WHERE may_create
          AND (SELECT id FROM players WHERE players.credential = job.credential) IS NULL)
    INSERT INTO players (id, credential, account, name, created_unix_ms, coins, speed,
                         coin_fraction, speed_fraction, treadmill_level, eggs_delivered)
    SELECT id, credential, nullif(account, ''), name, unix_ms, coins, speed,
           coin_fraction, speed_fraction, treadmill_level, eggs_delivered
    FROM newcomers ORDER BY credential, id
    ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION summon(held players, how integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO summonses VALUES (held.id, held.fence, held.owner, how)
    ON CONFLICT (player, fence) DO UPDATE SET server = held.owner, kind = how, asked_at = now();
END $$;

CREATE FUNCTION log_in(me bigint, own_lease interval, job job) RETURNS answer
LANGUAGE plpgsql AS $$
DECLARE
    player players;
    holder listings;
BEGIN
    SELECT * INTO player FROM players WHERE credential = job.credential FOR UPDATE;
    IF NOT FOUND AND job.may_create THEN
        PERFORM create_players(ARRAY[job]);
        SELECT * INTO player FROM players WHERE credential = job.credential FOR UPDATE;
    END IF;
    IF player.id IS NULL THEN
        RETURN answer(job, CASE WHEN job.may_create THEN 'rejected' ELSE 'not found' END);
    ELSIF player.owner = me THEN
        RETURN answer(job, 'ok', amount => player.fence);
    ELSIF player.owner IS NOT NULL THEN
        holder := listing_of(player.owner, own_lease);
        -- A beat then comes either before, and stops the takeover, or after, and hears of it.
        IF holder.has_lapsed THEN
            PERFORM FROM servers WHERE id = holder.id FOR SHARE;
            holder := listing_of(player.owner, own_lease);
        END IF;
        IF NOT holder.has_lapsed THEN
            PERFORM summon(player, 0) WHERE job.summons;
            RETURN ROW(job.number, 'held', NULL, NULL, holder)::answer;
        END IF;
        PERFORM summon(player, 1);
    END IF;
    UPDATE players SET owner = me, fence = fence + 1, fenced_sequence = sequence
    WHERE id = player.id;
    RETURN answer(job, 'ok', amount => player.fence + 1);
END $$;

CREATE FUNCTION release_player(job job) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    UPDATE players SET owner = NULL, is_gaining = false
    WHERE id = job.player AND fence = job.fence;
    DELETE FROM summonses WHERE player = job.player AND fence = job.fence;
    RETURN NULL;
END $$;

CREATE FUNCTION delete_player(job job) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE
    deleted players;
BEGIN
    DELETE FROM players WHERE id = job.player RETURNING * INTO deleted;
    PERFORM FROM server FOR UPDATE;
    IF deleted.id IS NULL THEN
        RETURN answer(job, 'not found');
    END IF;
    PERFORM summon(deleted, 2) WHERE deleted.owner IS NOT NULL;
    UPDATE server SET bans_version = bans_version + 1
    WHERE EXISTS (SELECT FROM bans WHERE player = job.player);
    RETURN NULL;
END $$;

-- ---- Writes

-- For a write that is not the next under the current fence. An egg is confirmed on the strength of
-- this answer, so for one of those its number alone is not proof of a repeat.
CREATE FUNCTION judge_unapplied(job job) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE
    player players;
    is_repeat boolean;
BEGIN
    SELECT * INTO player FROM players WHERE id = job.player;
    IF NOT FOUND THEN
        RETURN answer(job, 'rejected', 'there is no such player');
    ELSIF job.item_change = 'gained' THEN
        is_repeat := EXISTS (
            SELECT FROM items WHERE (room_instance, egg) = (job.room_instance, job.egg)
                                AND (owner, gained_sequence) = (job.player, job.sequence));
    ELSE
        is_repeat := (job.fence = player.fence AND job.sequence <= player.sequence)
                  OR (job.fence = player.fence - 1 AND job.sequence <= player.fenced_sequence);
    END IF;
    RETURN CASE
        WHEN is_repeat THEN NULL
        WHEN job.fence != player.fence THEN answer(job, 'fenced')
        WHEN job.sequence <= player.sequence
            THEN answer(job, 'rejected', 'another write had its number')
        ELSE answer(job, 'rejected', 'the write before it is missing')
    END;
END $$;

CREATE FUNCTION save_item(job job) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    IF job.item_change = 'gained' THEN
        INSERT INTO items VALUES (job.room_instance, job.egg, job.player, job.sequence, job.pet,
                                  job.rarity, job.weight_grams, job.coins_per_second,
                                  job.is_hatched, job.place, job.slot, job.ready_unix_ms, job.mark);
        RETURN CASE WHEN job.egg != 0 THEN answer(job, 'eggs') END; -- number 0 is a gift
    END IF;
    UPDATE items
    SET (pet, rarity, weight_grams, coins_per_second, is_hatched, place, slot, ready_unix_ms, mark)
      = (job.pet, job.rarity, job.weight_grams, job.coins_per_second, job.is_hatched, job.place,
         job.slot, job.ready_unix_ms, job.mark)
    WHERE (room_instance, egg) = (job.room_instance, job.egg) AND owner = job.player AND place != 2;
    IF NOT FOUND THEN
        RAISE check_violation USING MESSAGE = 'the player has no such item';
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION save_write(job job) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    UPDATE players
    SET (sequence, name, coins, speed, coin_fraction, speed_fraction, treadmill_level,
         eggs_delivered, is_gaining)
      = (job.sequence, job.name, job.coins, job.speed, job.coin_fraction, job.speed_fraction,
         job.treadmill_level, job.eggs_delivered, is_gaining OR speed != job.speed)
    WHERE id = job.player AND fence = job.fence AND sequence + 1 = job.sequence;
    IF NOT FOUND THEN
        RETURN judge_unapplied(job);
    END IF;
    RETURN CASE WHEN job.item_change IS NOT NULL THEN save_item(job) END;
END $$;

-- Most jobs are the next save of coins and Speed for a player who has no other job in the group, and
-- one statement for all of those is several times cheaper. `ids` has the player of every job.
-- Returns the jobs that are left.
CREATE FUNCTION save_plain_writes(jobs job[], ids bigint[]) RETURNS job[] LANGUAGE plpgsql AS $$
DECLARE
    busy bigint[] := ARRAY(SELECT id FROM unnest(ids) AS id GROUP BY id HAVING count(*) > 1);
    saved integer[];
BEGIN
    WITH saves AS (
        UPDATE players
        SET (sequence, name, coins, speed, coin_fraction, speed_fraction, treadmill_level,
             eggs_delivered, is_gaining)
          = (job.sequence, job.name, job.coins, job.speed, job.coin_fraction, job.speed_fraction,
             job.treadmill_level, job.eggs_delivered, is_gaining OR players.speed != job.speed)
        FROM unnest(jobs) AS job
        WHERE kind = 'write' AND item_change IS NULL AND player != ALL (busy)
          AND (id, players.fence, players.sequence + 1) = (player, job.fence, job.sequence)
        RETURNING number)
    SELECT ARRAY(SELECT number FROM saves) INTO saved;
    RETURN ARRAY(SELECT job FROM unnest(jobs) AS job WHERE number NOT IN (SELECT unnest(saved)));
END $$;

-- ---- Bans

CREATE FUNCTION change_bans(job job) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM server FOR UPDATE;
    IF job.kind = 'clear bans' THEN
        DELETE FROM bans WHERE expires_unix_ms <= job.unix_ms;
    ELSE
        DELETE FROM bans
        WHERE (player, network, prefix_bits) = (job.player, job.network, job.prefix_bits);
    END IF;
    IF job.kind = 'ban' THEN
        IF NOT FOUND AND (SELECT count(*) FROM bans) >= 4096 THEN
            RETURN answer(job, 'rejected', 'there are too many bans');
        END IF;
        INSERT INTO bans VALUES (job.player, job.network, job.prefix_bits, job.unix_ms,
                                 job.expires_unix_ms, job.credential, job.reason);
    END IF;
    IF FOUND THEN
        UPDATE server SET bans_version = bans_version + 1;
    END IF;
    RETURN NULL;
END $$;

-- ---- The group

CREATE FUNCTION do_job(me bigint, own_lease interval, job job) RETURNS answer
LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE job.kind
        WHEN 'write' THEN save_write(job)
        WHEN 'login' THEN log_in(me, own_lease, job)
        WHEN 'release' THEN release_player(job)
        WHEN 'delete' THEN delete_player(job)
        ELSE change_bans(job)
    END;
END $$;

CREATE FUNCTION try_job(me bigint, own_lease interval, job job) RETURNS answer
LANGUAGE plpgsql AS $$
BEGIN
    RETURN do_job(me, own_lease, job);
EXCEPTION WHEN integrity_constraint_violation OR data_exception THEN
    RETURN answer(job, 'rejected', SQLERRM);
END $$;

CREATE FUNCTION do_jobs(me bigint, own_lease interval, jobs job[], one_by_one boolean)
RETURNS answer[] LANGUAGE plpgsql AS $$
DECLARE
    ids bigint[];
    credentials bytea[];
    job job;
    answer answer;
    answers answer[] := '{}';
    delivered bigint := 0;
BEGIN
    SELECT array_agg(player) FILTER (WHERE kind IN ('write', 'release', 'delete')),
           array_agg(credential) FILTER (WHERE kind = 'login')
    INTO ids, credentials FROM unnest(jobs);
    IF credentials IS NOT NULL THEN
        PERFORM create_players(jobs) WHERE NOT one_by_one;
        ids := ids || ARRAY(SELECT id FROM players WHERE credential = ANY (credentials));
    END IF;
    PERFORM FROM players WHERE id = ANY (ids) ORDER BY id FOR UPDATE;

    IF cardinality(jobs) >= 4 AND NOT one_by_one THEN
        jobs := save_plain_writes(jobs, ids);
    END IF;
    FOREACH job IN ARRAY jobs LOOP
        answer := CASE WHEN one_by_one THEN try_job(me, own_lease, job)
                       ELSE do_job(me, own_lease, job) END;
        IF answer.status = 'eggs' THEN
            delivered := delivered + 1;
        ELSIF answer.status IS NOT NULL THEN
            answers := answers || answer;
        END IF;
    END LOOP;

    IF delivered > 0 THEN
        INSERT INTO egg_counts VALUES (me % 64, delivered)
        ON CONFLICT (shard) DO UPDATE SET eggs_delivered = egg_counts.eggs_delivered + delivered;
    END IF;
    RETURN answers;
END $$;

-- Only a group in which a constraint breaks is done again with a subtransaction for each job. The
-- answers come in the order of the jobs, and then the count of all eggs.
CREATE FUNCTION commit_jobs(me bigint, own_lease interval, list json) RETURNS SETOF answer
LANGUAGE plpgsql AS $$
DECLARE
    jobs job[] := ARRAY(SELECT job FROM json_populate_recordset(NULL::job, list) AS job);
    answers answer[];
BEGIN
    BEGIN
        answers := do_jobs(me, own_lease, jobs, one_by_one => false);
    EXCEPTION WHEN integrity_constraint_violation OR data_exception THEN
        answers := do_jobs(me, own_lease, jobs, one_by_one => true);
    END;
    RETURN QUERY SELECT * FROM unnest(answers);
    RETURN QUERY SELECT -1, 'eggs', NULL::text, eggs, NULL::listings FROM egg_total;
END $$;
