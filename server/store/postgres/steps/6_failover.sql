-- A database that goes back in time, is slow to commit or is behind a pooler, and servers that are
-- set up amiss.

CREATE FUNCTION random_number() RETURNS bigint LANGUAGE sql
RETURN ('x' || md5(gen_random_uuid()::text))::bit(63)::bigint;

-- ---- Runs

-- After a failover or a restore a server's id can be given out again, but not its token. A row is
-- never pruned, as its absence means that the database has gone back.
CREATE TABLE runs (
    server bigint PRIMARY KEY,
    token bigint NOT NULL DEFAULT random_number(),
    last_change bigint NOT NULL DEFAULT 0,
    changed_at timestamptz NOT NULL DEFAULT now(),
    machine text NOT NULL, -- the same for servers that share a loopback interface
    is_pooled boolean NOT NULL,
    rules text[] -- GROUP=HASH for the world, and for each group of rules that is not the default
) WITH (fillfactor = 50);

CREATE FUNCTION note_uptime() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM uptime WHERE postmaster_start = pg_postmaster_start_time()) THEN
        INSERT INTO uptime VALUES (1, pg_postmaster_start_time(), now())
        ON CONFLICT (id) DO UPDATE SET postmaster_start = excluded.postmaster_start, since = now()
        WHERE uptime.postmaster_start != excluded.postmaster_start;
    END IF;
END $$;

-- A restore drops the foreign key first and makes it last.
CREATE FUNCTION refuse_during_restore() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = 'items'::regclass AND contype = 'f')
    THEN
        RAISE 'items has no foreign key, so a restore is under way or did not finish';
    END IF;
END $$;

-- Comes first in every transaction that changes anything. A server numbers those, so one that it
-- abandoned cannot land after a later one, and a database that lacks one is found out.
CREATE FUNCTION check_in(me bigint, own_token bigint, change bigint, last_durable_change bigint,
                         begins_session boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM refuse_during_restore();
    IF NOT EXISTS (SELECT FROM runs WHERE (server, token) = (me, own_token)
                                      AND last_change >= last_durable_change) THEN
        RAISE 'the database has gone back in time' USING ERRCODE = 'NE001';
    END IF;
    IF begins_session THEN
        PERFORM begin_session(me);
    END IF;
    PERFORM note_uptime();
    UPDATE runs SET last_change = change, changed_at = now()
    WHERE server = me AND last_change < change;
    IF NOT FOUND THEN
        RAISE serialization_failure USING MESSAGE = 'a later change has overtaken this one';
    END IF;
END $$;

-- For a server that starts, or has found that the database went back. `game` is a hash of its key.
-- `lost_since` is NULL for a new run.
CREATE FUNCTION register_run(INOUT me bigint, INOUT own_token bigint, change bigint, game bytea,
                             own_lease interval, own_machine text, pooled boolean,
                             OUT lost_since text) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM refuse_during_restore();
    IF NOT EXISTS (SELECT FROM server WHERE sha256(secret_key) = game) THEN
        RAISE 'the database now holds another game, or none';
    END IF;
    SELECT to_char(changed_at AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS "UTC"') INTO lost_since
    FROM runs WHERE (server, token) = (me, own_token);
    IF NOT FOUND THEN
        IF own_token != 0 THEN
            INSERT INTO servers (lease) VALUES (own_lease) RETURNING id INTO me;
        END IF;
        INSERT INTO runs (server, machine, is_pooled) VALUES (me, own_machine, pooled)
        RETURNING token INTO own_token;
    END IF;
    PERFORM check_in(me, own_token, change, 0, NOT pooled);
END $$;

-- It never beat, and has lost the lock that begin_session takes. Behind a pooler it takes none.
CREATE OR REPLACE FUNCTION has_failed_to_start(run bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN EXISTS (SELECT FROM servers WHERE id = run AND state = 0)
       AND NOT EXISTS (SELECT FROM runs WHERE server = run AND is_pooled)
       AND NOT EXISTS (
        SELECT FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 2
          AND (classid, objid) = ('servers'::regclass::oid, (run % 2147483648)::oid)
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database()));
END $$;

-- ---- Logins and leases

-- A fence is random, because a count would be repeated after a failover or a restore, and so would
-- a player's id: a write that was meant for one player could then fit another.
ALTER TABLE players ADD last_fence bigint;

CREATE FUNCTION next_fence(fence bigint) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN greatest(random_number(), 1);
END $$;

-- It waits for nobody, and is asked again.
CREATE FUNCTION ask_for_release(held players) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE summonses SET server = held.owner, asked_at = now()
    WHERE ctid = (SELECT ctid FROM summonses WHERE (player, fence, kind) = (held.id, held.fence, 0)
                  FOR UPDATE SKIP LOCKED);
    IF NOT EXISTS (SELECT FROM summonses WHERE (player, fence) = (held.id, held.fence)) AND
       pg_try_advisory_xact_lock('players'::regclass::integer, (held.id % 2147483648)::integer) THEN
        INSERT INTO summonses VALUES (held.id, held.fence, held.owner, 0) ON CONFLICT DO NOTHING;
    END IF;
END $$;

-- A login locks only a profile that it can have, and waits for none. When commits are slow it would
-- otherwise hold up the very saves that it is waiting for.
CREATE OR REPLACE FUNCTION log_in(me bigint, own_lease interval, job job) RETURNS answer
LANGUAGE plpgsql AS $$
DECLARE
    player players;
    is_free boolean;
BEGIN
    IF job.may_create AND NOT EXISTS (SELECT FROM players WHERE credential = job.credential) THEN
        PERFORM create_players(ARRAY[job]);
    END IF;
    SELECT * INTO player FROM players
    WHERE credential = job.credential
      AND (owner IS NULL OR owner = me OR (listing_of(owner, own_lease)).has_lapsed)
    FOR UPDATE SKIP LOCKED;
    is_free := FOUND;

    IF player.owner = me THEN
        RETURN answer(job, 'ok', amount => player.fence);
    ELSIF player.owner IS NOT NULL THEN
        -- A beat then comes either before, and stops the takeover, or after, and hears of it.
        PERFORM FROM servers WHERE id = player.owner FOR SHARE;
        is_free := (listing_of(player.owner, own_lease)).has_lapsed;
        PERFORM summon(player, 1) WHERE is_free;
    END IF;
    IF is_free THEN
        UPDATE players
        SET owner = me, fence = next_fence(fence), last_fence = fence, fenced_sequence = sequence
        WHERE id = player.id RETURNING * INTO player;
        RETURN answer(job, 'ok', amount => player.fence);
    END IF;

    SELECT * INTO player FROM players WHERE credential = job.credential;
    IF NOT FOUND THEN
        RETURN answer(job, CASE WHEN job.may_create THEN 'rejected' ELSE 'not found' END);
    END IF;
    PERFORM ask_for_release(player) WHERE job.summons AND player.owner != me;
    RETURN ROW(job.number, 'held', NULL, NULL, listing_of(player.owner, own_lease))::answer;
END $$;

-- A summons that is being renewed is left, and the next beat brings another release for it.
CREATE OR REPLACE FUNCTION release_player(job job) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    UPDATE players SET owner = NULL, is_gaining = false
    WHERE id = job.player AND fence = job.fence;
    DELETE FROM summonses
    WHERE ctid = (SELECT ctid FROM summonses WHERE (player, fence) = (job.player, job.fence)
                  FOR UPDATE SKIP LOCKED);
    RETURN NULL;
END $$;

-- For a write that is not the next under the current fence. An egg is confirmed on the strength of
-- this answer, so for one of those its number alone is not proof of a repeat.
CREATE OR REPLACE FUNCTION judge_unapplied(job job) RETURNS answer LANGUAGE plpgsql AS $$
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
                  OR (job.fence = player.last_fence AND job.sequence <= player.fenced_sequence);
    END IF;
    RETURN CASE
        WHEN is_repeat THEN NULL
        WHEN job.fence != player.fence THEN answer(job, 'fenced')
        WHEN job.sequence <= player.sequence
            THEN answer(job, 'rejected', 'another write had its number')
        ELSE answer(job, 'rejected', 'the write before it is missing')
    END;
END $$;

-- ---- The group

-- An operator's order may have been given before the database went back, or before the player's
-- secret was replaced. A replacement takes the same lock before it moves their ban.
CREATE FUNCTION is_for_another_player(job job) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM server FOR UPDATE;
    RETURN EXISTS (SELECT FROM players WHERE id = job.player AND credential != job.credential);
END $$;

-- A group of only releases, and logins that got nothing, does not wait for the disk: if it is lost,
-- those are asked for again.
CREATE OR REPLACE FUNCTION do_jobs(me bigint, own_lease interval, jobs job[], one_by_one boolean)
RETURNS answer[] LANGUAGE plpgsql AS $$
DECLARE
    ids bigint[];
    credentials bytea[];
    must_be_durable boolean;
    job job;
    answer answer;
    answers answer[] := '{}';
    delivered bigint := 0;
BEGIN
    SELECT array_agg(player) FILTER (WHERE player != 0 AND kind NOT IN ('ban', 'unban')),
           array_agg(credential) FILTER (WHERE kind = 'login'),
           bool_or(kind NOT IN ('login', 'release'))
    INTO ids, credentials, must_be_durable FROM unnest(jobs);
    PERFORM create_players(jobs) WHERE credentials IS NOT NULL AND NOT one_by_one;
    PERFORM FROM players WHERE id = ANY (ids) ORDER BY id FOR UPDATE;

    IF cardinality(jobs) >= 4 AND NOT one_by_one THEN
        ids := ids || ARRAY(SELECT id FROM players WHERE credential = ANY (credentials));
        jobs := save_plain_writes(jobs, ids);
    END IF;
    FOREACH job IN ARRAY jobs LOOP
        answer := CASE WHEN job.kind IN ('ban', 'delete') AND is_for_another_player(job)
                           THEN answer(job, 'not found')
                       WHEN one_by_one THEN try_job(me, own_lease, job)
                       ELSE do_job(me, own_lease, job) END;
        IF answer.status = 'eggs' THEN
            delivered := delivered + 1;
        ELSIF answer.status IS NOT NULL THEN
            answers := answers || answer;
            must_be_durable := must_be_durable OR answer.status = 'ok';
        END IF;
    END LOOP;

    IF delivered > 0 THEN
        INSERT INTO egg_counts VALUES (me % 64, delivered)
        ON CONFLICT (shard) DO UPDATE SET eggs_delivered = egg_counts.eggs_delivered + delivered;
    END IF;
    IF NOT must_be_durable THEN
        SET LOCAL synchronous_commit = off;
    END IF;
    RETURN answers;
END $$;

-- ---- Beats

-- Whether the players of one server can reach another at its address.
CREATE FUNCTION can_reach(one bigint, its_host bigint, other bigint, other_host bigint)
RETURNS boolean LANGUAGE sql STABLE
RETURN other_host >> 24 != 127 OR (its_host >> 24 = 127 AND (
    SELECT count(DISTINCT machine) < 2 FROM runs WHERE server IN (one, other)));

CREATE FUNCTION is_unreachable(wanted bigint, its_host bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN its_host >> 24 = 127 AND EXISTS (
        SELECT FROM leases
        WHERE host != 0 AND lapses_at > now() AND NOT can_reach(id, host, wanted, its_host));
END $$;

-- The names of the groups, or NULL.
CREATE FUNCTION differing_rules(one bigint, other bigint) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT string_agg(DISTINCT split_part(entry, '=', 1), ', ')
            FROM runs AS a, runs AS b, unnest(a.rules || b.rules) AS entry
            WHERE (a.server, b.server) = (one, other)
              AND NOT (entry = ANY (a.rules) AND entry = ANY (b.rules)));
END $$;

CREATE OR REPLACE FUNCTION strike_off_earlier_runs(self servers) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM servers WHERE id = self.id OR (host, port) = (self.host, self.port)
    ORDER BY id FOR UPDATE;
    UPDATE servers SET state = 5, beat_at = least(beat_at, now() - lease)
    WHERE id != self.id AND (host, port) = (self.host, self.port) AND state != 5
      AND can_reach(self.id, self.host, id, host);
END $$;

-- A row of news is one of:
--   'totals', rooms listed, the bans' version, eggs delivered, 1 if this server is unreachable
--   'summons', player, fence, kind, age in milliseconds
--   'neighbour', with a listing and the rules in which it differs
--   'vacancy', with a listing
ALTER TYPE news ADD ATTRIBUTE differing_rules text;

CREATE OR REPLACE FUNCTION beat(me bigint, own_lease interval, report json, is_new_address boolean,
                                prunes boolean) RETURNS SETOF news LANGUAGE plpgsql AS $$
DECLARE
    self servers := json_populate_record(NULL::servers, report);
    own_rules text[] := string_to_array(report ->> 'rules', ' ');
    listed bigint := 0;
BEGIN
    SET LOCAL synchronous_commit = off;
    self.id := me;
    self.lease := own_lease;
    UPDATE runs SET rules = own_rules WHERE server = me AND rules IS DISTINCT FROM own_rules;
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
    SELECT 'totals', listed, bans_version, eggs, is_unreachable(me, self.host)::integer::bigint,
           NULL::listings, NULL FROM server, egg_total;
    RETURN QUERY
    SELECT 'summons', player, fence, kind::bigint,
           least(greatest(1000 * date_part('epoch', now() - asked_at), 0), 10000)::bigint,
           NULL::listings, NULL FROM summonses
    WHERE server = me AND (kind != 0 OR asked_at > now() - interval '10 seconds')
    ORDER BY kind DESC, asked_at, player LIMIT 1024;
    RETURN QUERY
    WITH others AS (SELECT id, max_players - players AS seats FROM leases
                    WHERE id != me AND state = 1 AND lapses_at > now()
                      AND (host >> 24 != 127 OR can_reach(me, self.host, id, host)))
    SELECT topic, 0::bigint, 0::bigint, 0::bigint, 0::bigint, listing_of(id, own_lease),
           CASE topic WHEN 'neighbour' THEN differing_rules(me, id) END FROM (
        (SELECT 'neighbour' AS topic, id FROM others ORDER BY id < me, id LIMIT 4)
        UNION ALL
        (SELECT 'vacancy', id FROM others WHERE seats > 0 ORDER BY seats DESC, id LIMIT 12)
    ) AS chosen;
END $$;
