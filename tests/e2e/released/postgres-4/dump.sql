-- PostgreSQL database dump
-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE sample.servers (
    id bigint NOT NULL,
    host bigint DEFAULT 0 NOT NULL,
    port integer DEFAULT 0 NOT NULL,
    public_key bytea DEFAULT '\x'::bytea NOT NULL,
    version text DEFAULT ''::text NOT NULL,
    state integer DEFAULT 0 NOT NULL,
    players bigint DEFAULT 0 NOT NULL,
    max_players bigint DEFAULT 0 NOT NULL,
    rooms bigint DEFAULT 0 NOT NULL,
    beat_at timestamp with time zone DEFAULT now() NOT NULL,
    lease interval NOT NULL
)
WITH (fillfactor='50');
CREATE UNLOGGED TABLE sample.uptime (
    id integer NOT NULL,
    postmaster_start timestamp with time zone NOT NULL,
    since timestamp with time zone NOT NULL,
    CONSTRAINT uptime_id_check CHECK ((id = 1))
);
CREATE VIEW sample.leases AS
 SELECT servers.id,
    servers.host,
    servers.port,
    servers.public_key,
    servers.version,
    servers.state,
    servers.players,
    servers.max_players,
    servers.rooms,
    servers.beat_at,
    servers.lease,
        CASE
            WHEN (servers.state = 5) THEN LEAST(servers.beat_at, now())
            ELSE (GREATEST(servers.beat_at, COALESCE(( SELECT uptime.since
               FROM sample.uptime), now())) + servers.lease)
        END AS lapses_at
   FROM sample.servers;
CREATE VIEW sample.listings AS
 SELECT leases.id,
    leases.host,
    leases.port,
    leases.public_key,
    leases.version,
    leases.state,
    leases.players,
    leases.max_players,
    leases.rooms,
    (LEAST(GREATEST(((1000)::double precision * date_part('epoch'::text, (now() - leases.beat_at))), (0)::double precision), ('4294967295'::bigint)::double precision))::bigint AS silent_ms,
    (leases.lapses_at <= now()) AS has_lapsed
   FROM sample.leases;
CREATE TYPE sample.answer AS (
	number integer,
	status text,
	why text,
	amount bigint,
	holder sample.listings
);
CREATE TYPE sample.holding AS (
	id bigint,
	fence bigint,
	sequence bigint,
	name text,
	coins bigint,
	speed bigint,
	coin_fraction double precision,
	speed_fraction double precision,
	treadmill_level bigint,
	eggs_delivered bigint,
	room_instance bigint,
	egg bigint,
	pet text,
	mark text,
	rarity integer,
	weight_grams bigint,
	coins_per_second double precision,
	is_hatched integer,
	place integer,
	slot bigint,
	ready_unix_ms bigint
);
CREATE TYPE sample.job AS (
	kind text,
	number integer,
	player bigint,
	fence bigint,
	sequence bigint,
	unix_ms bigint,
	name text,
	coins bigint,
	speed bigint,
	coin_fraction double precision,
	speed_fraction double precision,
	treadmill_level bigint,
	eggs_delivered bigint,
	item_change text,
	room_instance bigint,
	egg bigint,
	pet text,
	mark text,
	rarity bigint,
	weight_grams bigint,
	coins_per_second double precision,
	is_hatched bigint,
	place bigint,
	slot bigint,
	ready_unix_ms bigint,
	credential bytea,
	account text,
	may_create boolean,
	summons boolean,
	network bigint,
	prefix_bits bigint,
	expires_unix_ms bigint,
	reason text
);
CREATE TYPE sample.news AS (
	topic text,
	first bigint,
	second bigint,
	third bigint,
	fourth bigint,
	listing sample.listings
);
CREATE FUNCTION sample.answer(job sample.job, status text, why text DEFAULT NULL::text, amount bigint DEFAULT NULL::bigint) RETURNS sample.answer
    LANGUAGE sql IMMUTABLE
    RETURN ROW((job).number, status, why, amount, NULL::sample.listings)::sample.answer;
CREATE FUNCTION sample.beat(me bigint, own_lease interval, report json, is_new_address boolean, prunes boolean) RETURNS SETOF sample.news
    LANGUAGE plpgsql
    AS $$
DECLARE
    self servers := json_populate_record(NULL::servers, report);
    listed bigint := 0;
BEGIN
    SET LOCAL synchronous_commit = off;
    self.id := me;
    self.lease := own_lease;
    IF is_new_address THEN
        PERFORM strike_off_earlier_runs(self);
    END IF;
    PERFORM renew_lease(self);
    IF report -> 'names' IS NOT NULL THEN
        listed := list_rooms(me, own_lease,
                             ARRAY(SELECT json_array_elements_text(report -> 'names')));
    END IF;
    IF prunes THEN
        PERFORM prune_servers();
    END IF;
    RETURN QUERY
    SELECT 'totals', listed, bans_version, eggs, 0::bigint, NULL::listings FROM server, egg_total;
    RETURN QUERY
    SELECT 'summons', player, fence, kind::bigint,
           least(greatest(1000 * date_part('epoch', now() - asked_at), 0), 2000)::bigint,
           NULL::listings FROM summonses
    WHERE server = me AND (kind != 0 OR asked_at > now() - interval '2 seconds')
    ORDER BY kind DESC, asked_at, player LIMIT 1024;
    RETURN QUERY
    WITH others AS (SELECT id, max_players - players AS seats FROM leases
                    WHERE id != me AND state = 1 AND lapses_at > now())
    SELECT topic, 0::bigint, 0::bigint, 0::bigint, 0::bigint, listing_of(id, own_lease) FROM (
        (SELECT 'neighbour' AS topic, id FROM others ORDER BY id < me, id LIMIT 4)
        UNION ALL
        (SELECT 'vacancy', id FROM others WHERE seats > 0 ORDER BY seats DESC, id LIMIT 12)
    ) AS chosen;
END $$;
CREATE FUNCTION sample.begin_run(offered_key bytea, own_lease interval, OUT run bigint, OUT game_key bytea, OUT eggs bigint) RETURNS record
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO server (id, secret_key) VALUES (1, offered_key) ON CONFLICT DO NOTHING;
    INSERT INTO servers (lease) VALUES (own_lease) RETURNING id INTO run;
    SELECT secret_key, egg_total.eggs INTO game_key, eggs FROM server, egg_total;
END $$;
CREATE FUNCTION sample.begin_session(me bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    class oid := 'servers'::regclass;
    object integer := me % 2147483648;
BEGIN
    IF NOT pg_try_advisory_lock(class::integer, object) THEN
        PERFORM pg_terminate_backend(pid) FROM pg_locks
        WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (class, object::oid, 2)
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
        PERFORM pg_advisory_lock(class::integer, object);
    END IF;
    IF NOT EXISTS (SELECT FROM uptime WHERE postmaster_start = pg_postmaster_start_time()) THEN
        INSERT INTO uptime VALUES (1, pg_postmaster_start_time(), now())
        ON CONFLICT (id) DO UPDATE SET postmaster_start = excluded.postmaster_start, since = now()
        WHERE uptime.postmaster_start != excluded.postmaster_start;
    END IF;
END $$;
CREATE FUNCTION sample.change_bans(job sample.job) RETURNS sample.answer
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.commit_jobs(me bigint, own_lease interval, list json) RETURNS SETOF sample.answer
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.create_players(jobs sample.job[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.delete_player(job sample.job) RETURNS sample.answer
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.do_job(me bigint, own_lease interval, job sample.job) RETURNS sample.answer
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN CASE job.kind
        WHEN 'write' THEN save_write(job)
        WHEN 'login' THEN log_in(me, own_lease, job)
        WHEN 'release' THEN release_player(job)
        WHEN 'delete' THEN delete_player(job)
        ELSE change_bans(job)
    END;
END $$;
CREATE FUNCTION sample.do_jobs(me bigint, own_lease interval, jobs sample.job[], one_by_one boolean) RETURNS sample.answer[]
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.find_players(who text, most integer) RETURNS TABLE(credential bytea, account text, created_unix_ms bigint, holding sample.holding)
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION sample.has_failed_to_start(run bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN EXISTS (SELECT FROM servers WHERE id = run AND state = 0) AND NOT EXISTS (
        SELECT FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 2
          AND (classid, objid) = ('servers'::regclass::oid, (run % 2147483648)::oid)
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database()));
END $$;
CREATE TABLE sample.players (
    id bigint NOT NULL,
    credential bytea NOT NULL,
    account text COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    created_unix_ms bigint NOT NULL,
    sequence bigint DEFAULT 0 NOT NULL,
    coins bigint NOT NULL,
    speed bigint NOT NULL,
    coin_fraction double precision NOT NULL,
    speed_fraction double precision NOT NULL,
    treadmill_level bigint NOT NULL,
    eggs_delivered bigint NOT NULL,
    owner bigint,
    fence bigint DEFAULT 0 NOT NULL,
    fenced_sequence bigint DEFAULT 0 NOT NULL,
    is_gaining boolean DEFAULT false NOT NULL,
    speed_key bigint GENERATED ALWAYS AS (
CASE
    WHEN is_gaining THEN (((25)::double precision * ln((GREATEST(speed, (1)::bigint))::double precision)))::bigint
    ELSE speed
END) STORED,
    CONSTRAINT players_account_check CHECK (((octet_length(account) >= 1) AND (octet_length(account) <= 255))),
    CONSTRAINT players_coin_fraction_check CHECK (((coin_fraction >= (0)::double precision) AND (coin_fraction <= (1)::double precision))),
    CONSTRAINT players_coins_check CHECK ((coins >= 0)),
    CONSTRAINT players_credential_check CHECK ((length(credential) = 32)),
    CONSTRAINT players_eggs_delivered_check CHECK ((eggs_delivered >= 0)),
    CONSTRAINT players_name_check CHECK ((octet_length(name) <= 96)),
    CONSTRAINT players_sequence_check CHECK ((sequence >= 0)),
    CONSTRAINT players_speed_check CHECK ((speed >= 0)),
    CONSTRAINT players_speed_fraction_check CHECK (((speed_fraction >= (0)::double precision) AND (speed_fraction <= (1)::double precision))),
    CONSTRAINT players_treadmill_level_check CHECK ((treadmill_level >= 0))
)
WITH (fillfactor='70');
CREATE FUNCTION sample.holdings(player sample.players, last_place integer) RETURNS SETOF sample.holding
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    RETURN QUERY
    SELECT player.id, player.fence, player.sequence, player.name COLLATE "default", player.coins,
           player.speed, player.coin_fraction, player.speed_fraction, player.treadmill_level,
           player.eggs_delivered, room_instance, egg, pet, mark, rarity, weight_grams,
           coins_per_second, is_hatched, place, slot, ready_unix_ms
    FROM (SELECT) AS one LEFT JOIN items ON owner = player.id AND place <= last_place
    ORDER BY gained_sequence;
END $$;
CREATE FUNCTION sample.judge_unapplied(job sample.job) RETURNS sample.answer
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.keeps_rooms(holder sample.listings) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((NOT (holder).has_lapsed) AND ((holder).state <> 3));
CREATE FUNCTION sample.leaders() RETURNS SETOF sample.players
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION sample.list_rooms(me bigint, own_lease interval, names text[]) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
    new_names text[] :=
        ARRAY(SELECT unnest(names) EXCEPT SELECT name FROM rooms WHERE server = me ORDER BY 1);
    old_names text[] :=
        ARRAY(SELECT name FROM rooms WHERE server = me EXCEPT SELECT unnest(names));
BEGIN
    INSERT INTO rooms SELECT unnest(new_names), me ON CONFLICT DO NOTHING;
    PERFORM FROM rooms WHERE name = ANY (new_names || old_names) ORDER BY name FOR UPDATE;
    DELETE FROM rooms WHERE name = ANY (old_names) AND server = me;
    UPDATE rooms SET server = me
    WHERE name = ANY (new_names) AND server != me AND NOT keeps_rooms(listing_of(server, own_lease));
    RETURN (SELECT count(*) FROM rooms WHERE server = me);
END $$;
CREATE FUNCTION sample.listing_of(wanted bigint, own_lease interval) RETURNS sample.listings
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
    listing listings;
BEGIN
    SELECT * INTO listing FROM listings WHERE id = wanted;
    IF NOT FOUND THEN
        listing.id := wanted;
        listing.state := 0;
        listing.silent_ms := 4294967295;
        listing.has_lapsed := EXISTS (SELECT FROM uptime WHERE since + own_lease <= now());
    END IF;
    RETURN listing;
END $$;
CREATE FUNCTION sample.load_player(wanted bytea) RETURNS SETOF sample.holding
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    RETURN QUERY SELECT holding.* FROM players, holdings(players, 1) AS holding
                 WHERE credential = wanted;
END $$;
CREATE FUNCTION sample.log_in(me bigint, own_lease interval, job sample.job) RETURNS sample.answer
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.match_players(who text, most integer) RETURNS SETOF sample.players
    LANGUAGE plpgsql STABLE
    AS $_$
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
END $_$;
CREATE FUNCTION sample.place_room(me bigint, own_lease interval, wanted text, may_claim boolean) RETURNS SETOF sample.listings
    LANGUAGE plpgsql
    AS $$
DECLARE
    listed bigint;
    holder listings;
BEGIN
    SET LOCAL synchronous_commit = off;
    LOOP
        SELECT server INTO listed FROM rooms WHERE name = wanted;
        IF FOUND THEN
            holder := listing_of(listed, own_lease);
            EXIT WHEN keeps_rooms(holder) OR (listed = me AND (may_claim OR holder.state != 3));
        END IF;
        IF NOT may_claim THEN
            RETURN;
        END IF;
        INSERT INTO rooms VALUES (wanted, me)
        ON CONFLICT (name) DO UPDATE SET server = me WHERE rooms.server = listed;
    END LOOP;
    RETURN NEXT holder;
END $$;
CREATE FUNCTION sample.prune_servers() RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM servers WHERE id = ANY (ARRAY(
        SELECT id FROM leases WHERE lapses_at < now() - interval '10 minutes'
        FOR UPDATE SKIP LOCKED));
    IF FOUND THEN
        DELETE FROM rooms WHERE name = ANY (ARRAY(
            SELECT name FROM rooms WHERE server NOT IN (SELECT id FROM servers)
            FOR UPDATE SKIP LOCKED));
    END IF;
    DELETE FROM summonses WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM summonses WHERE server NOT IN (SELECT id FROM servers)
        FOR UPDATE SKIP LOCKED));
END $$;
CREATE FUNCTION sample.release_player(job sample.job) RETURNS sample.answer
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE players SET owner = NULL, is_gaining = false
    WHERE id = job.player AND fence = job.fence;
    DELETE FROM summonses WHERE player = job.player AND fence = job.fence;
    RETURN NULL;
END $$;
CREATE FUNCTION sample.renew_lease(self sample.servers) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    self.beat_at := now();
    INSERT INTO servers SELECT (self).* ON CONFLICT (id) DO UPDATE
    SET (host, port, public_key, version, state, players, max_players, rooms, beat_at) =
        (self.host, self.port, self.public_key, self.version, self.state, self.players,
         self.max_players, self.rooms, self.beat_at);
END $$;
CREATE FUNCTION sample.resume_player(me bigint, wanted bytea, held_fence bigint, saved_by bigint) RETURNS SETOF sample.holding
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.save_item(job sample.job) RETURNS sample.answer
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.save_plain_writes(jobs sample.job[], ids bigint[]) RETURNS sample.job[]
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.save_write(job sample.job) RETURNS sample.answer
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION sample.strike_off_earlier_runs(self sample.servers) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM FROM servers WHERE id = self.id OR (host, port) = (self.host, self.port)
    ORDER BY id FOR UPDATE;
    UPDATE servers SET state = 5, beat_at = least(beat_at, now() - lease)
    WHERE id != self.id AND (host, port) = (self.host, self.port) AND state != 5;
END $$;
CREATE FUNCTION sample.summon(held sample.players, how integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO summonses VALUES (held.id, held.fence, held.owner, how)
    ON CONFLICT (player, fence) DO UPDATE SET server = held.owner, kind = how, asked_at = now();
END $$;
CREATE FUNCTION sample.try_job(me bigint, own_lease interval, job sample.job) RETURNS sample.answer
    LANGUAGE plpgsql
    AS $$
BEGIN
    RETURN do_job(me, own_lease, job);
EXCEPTION WHEN integrity_constraint_violation OR data_exception THEN
    RETURN answer(job, 'rejected', SQLERRM);
END $$;
CREATE TABLE sample.bans (
    player bigint NOT NULL,
    network bigint NOT NULL,
    prefix_bits integer NOT NULL,
    created_unix_ms bigint NOT NULL,
    expires_unix_ms bigint NOT NULL,
    credential bytea NOT NULL,
    reason text NOT NULL,
    number bigint NOT NULL,
    CONSTRAINT bans_check CHECK (((player = 0) <> (prefix_bits = 0))),
    CONSTRAINT bans_credential_check CHECK ((length(credential) = 32)),
    CONSTRAINT bans_network_check CHECK (((network >= 0) AND (network <= '4294967295'::bigint))),
    CONSTRAINT bans_player_check CHECK ((player >= 0)),
    CONSTRAINT bans_prefix_bits_check CHECK (((prefix_bits >= 0) AND (prefix_bits <= 32))),
    CONSTRAINT bans_reason_check CHECK ((octet_length(reason) <= 120))
);
ALTER TABLE sample.bans ALTER COLUMN number ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME sample.bans_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE sample.egg_counts (
    shard integer NOT NULL,
    eggs_delivered bigint NOT NULL
)
WITH (fillfactor='20');
CREATE TABLE sample.server (
    id integer NOT NULL,
    secret_key bytea NOT NULL,
    eggs_delivered bigint DEFAULT 0 NOT NULL,
    bans_version bigint DEFAULT 1 NOT NULL,
    CONSTRAINT server_eggs_delivered_check CHECK ((eggs_delivered >= 0)),
    CONSTRAINT server_id_check CHECK ((id = 1)),
    CONSTRAINT server_secret_key_check CHECK ((length(secret_key) = 32))
);
CREATE VIEW sample.egg_total AS
 SELECT (((server.eggs_delivered)::numeric + ( SELECT COALESCE(sum(egg_counts.eggs_delivered), (0)::numeric) AS "coalesce"
           FROM sample.egg_counts)))::bigint AS eggs
   FROM sample.server;
CREATE TABLE sample.items (
    room_instance bigint NOT NULL,
    egg bigint NOT NULL,
    owner bigint NOT NULL,
    gained_sequence bigint NOT NULL,
    pet text NOT NULL,
    rarity integer NOT NULL,
    weight_grams bigint NOT NULL,
    coins_per_second double precision NOT NULL,
    is_hatched integer NOT NULL,
    place integer NOT NULL,
    slot bigint NOT NULL,
    ready_unix_ms bigint NOT NULL,
    mark text DEFAULT ''::text NOT NULL,
    CONSTRAINT items_coins_per_second_check CHECK (((coins_per_second >= (0)::double precision) AND (coins_per_second <= 'Infinity'::double precision))),
    CONSTRAINT items_egg_check CHECK ((egg >= 0)),
    CONSTRAINT items_is_hatched_check CHECK ((is_hatched = ANY (ARRAY[0, 1]))),
    CONSTRAINT items_mark_check CHECK ((octet_length(mark) <= 63)),
    CONSTRAINT items_pet_check CHECK ((octet_length(pet) <= 63)),
    CONSTRAINT items_place_check CHECK (((place >= 0) AND (place <= 2))),
    CONSTRAINT items_rarity_check CHECK (((rarity >= 0) AND (rarity <= 10))),
    CONSTRAINT items_slot_check CHECK ((slot >= 0)),
    CONSTRAINT items_weight_grams_check CHECK ((weight_grams >= 0))
);
CREATE TABLE sample.nestd_schema (
    version integer
);
ALTER TABLE sample.players ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME sample.players_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE sample.rooms (
    name text NOT NULL COLLATE pg_catalog."C",
    server bigint NOT NULL
);
ALTER TABLE sample.servers ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME sample.servers_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE sample.summonses (
    player bigint NOT NULL,
    fence bigint NOT NULL,
    server bigint NOT NULL,
    kind integer NOT NULL,
    asked_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE sample.used_saves (
    id bytea NOT NULL,
    used_unix_ms bigint NOT NULL,
    CONSTRAINT used_saves_id_check CHECK ((length(id) = 16))
);
INSERT INTO sample.bans VALUES (3, 0, 0, 1798618757047, 9223372036854775807, '\x55e7e82817022fea17ab3452f4b1101b3cea53cdf4cb139d853b1747212d651f', 'speed hack', 1);
INSERT INTO sample.bans VALUES (0, 3325256704, 24, 1798618757172, 2113978757172, '\x0000000000000000000000000000000000000000000000000000000000000000', '', 2);
INSERT INTO sample.egg_counts VALUES (1, 4);
INSERT INTO sample.items VALUES (4658272473081131567, 4, 2, 3, 'chick', 0, 899, 0.899, 0, 0, 0, 0, '');
INSERT INTO sample.items VALUES (4658272473081131567, 1, 2, 1, 'chick', 0, 1177, 1.177, 1, 1, 0, 0, '');
INSERT INTO sample.items VALUES (4658272473081131567, 3, 2, 2, 'chick', 0, 4439, 4.439, 0, 1, 1, 1798618756736, '');
INSERT INTO sample.items VALUES (4658272473081131567, 5, 2, 4, 'chick', 0, 3590, 3.59, 0, 2, 0, 0, '');
INSERT INTO sample.nestd_schema VALUES (4);
INSERT INTO sample.players VALUES (2, '\xff1526ff66695cdabb7322a0f91cbd66895325d55f6434aa4974e18f50c9c740', NULL, 'Ада 🥚', 1798618749838, 9, 71, 0, 0.2354, 0, 0, 4, NULL, 1, 0, false, DEFAULT);
INSERT INTO sample.players VALUES (3, '\x55e7e82817022fea17ab3452f4b1101b3cea53cdf4cb139d853b1747212d651f', NULL, 'Cheat', 1798618749969, 0, 0, 0, 0, 0, 0, 0, NULL, 1, 0, false, DEFAULT);
INSERT INTO sample.players VALUES (4, '\x19626dbf7bf474a97260e801176bdc3296c040258a1dcaba28d5b593e4d24592', NULL, 'looter-1', 1798618757336, 0, 0, 0, 0, 0, 0, 0, NULL, 1, 0, false, DEFAULT);
INSERT INTO sample.players VALUES (5, '\xf0a691ba18f687eac415e2e8a07374a3c9d447b3d6a9d8b750d1a4c6dcba96ea', NULL, 'Guest 7306', 1798618757880, 0, 0, 0, 0, 0, 0, 0, NULL, 1, 0, false, DEFAULT);
INSERT INTO sample.players VALUES (6, '\x1c83d6dcfd60df02dad88222c9a85473e2a9b4e683f78d8638280749b1b76dc1', NULL, 'Carrier', 1798618758050, 0, 0, 0, 0, 0, 0, 0, 1, 1, 0, false, DEFAULT);
INSERT INTO sample.rooms VALUES ('public-1-4', 1);
INSERT INTO sample.server VALUES (1, '\x5e23c4384c33cac2badf52a8184fcbb0743a69c5f2a773028f89c913fbdf0cb6', 0, 3);
INSERT INTO sample.servers VALUES (1, 2130706433, 38367, '\x25b0708f139893527c6c00e5811850bdbfad3545b525f5e95d140e464a022a5b', '0.1.0', 4, 0, 1024, 0, '2026-12-30 08:19:18.91907+00', '00:00:05');
INSERT INTO sample.uptime VALUES (1, '2026-12-30 08:19:09.452098+00', '2026-12-30 08:19:09.632563+00');
SELECT pg_catalog.setval('sample.bans_number_seq', 2, true);
SELECT pg_catalog.setval('sample.players_id_seq', 6, true);
SELECT pg_catalog.setval('sample.servers_id_seq', 1, true);
ALTER TABLE ONLY sample.bans
    ADD CONSTRAINT bans_pkey PRIMARY KEY (player, network, prefix_bits);
ALTER TABLE ONLY sample.egg_counts
    ADD CONSTRAINT egg_counts_pkey PRIMARY KEY (shard);
ALTER TABLE ONLY sample.items
    ADD CONSTRAINT items_pkey PRIMARY KEY (room_instance, egg);
ALTER TABLE ONLY sample.players
    ADD CONSTRAINT players_credential_key UNIQUE (credential);
ALTER TABLE ONLY sample.players
    ADD CONSTRAINT players_pkey PRIMARY KEY (id);
ALTER TABLE ONLY sample.rooms
    ADD CONSTRAINT rooms_pkey PRIMARY KEY (name);
ALTER TABLE ONLY sample.server
    ADD CONSTRAINT server_pkey PRIMARY KEY (id);
ALTER TABLE ONLY sample.servers
    ADD CONSTRAINT servers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY sample.summonses
    ADD CONSTRAINT summonses_pkey PRIMARY KEY (player, fence);
ALTER TABLE ONLY sample.uptime
    ADD CONSTRAINT uptime_pkey PRIMARY KEY (id);
ALTER TABLE ONLY sample.used_saves
    ADD CONSTRAINT used_saves_pkey PRIMARY KEY (id);
CREATE INDEX items_by_owner ON sample.items USING btree (owner, place);
CREATE UNIQUE INDEX one_item_to_a_slot ON sample.items USING btree (owner, slot) WHERE (place = 1);
CREATE UNIQUE INDEX players_by_account ON sample.players USING btree (account) WHERE (account IS NOT NULL);
CREATE INDEX players_by_name ON sample.players USING btree (lower(name));
CREATE INDEX players_by_speed ON sample.players USING btree (is_gaining, speed_key DESC, id);
CREATE INDEX rooms_by_server ON sample.rooms USING btree (server);
CREATE INDEX summonses_by_server ON sample.summonses USING btree (server);
ALTER TABLE ONLY sample.items
    ADD CONSTRAINT items_owner_fkey FOREIGN KEY (owner) REFERENCES sample.players(id) ON DELETE CASCADE;
-- PostgreSQL database dump complete
