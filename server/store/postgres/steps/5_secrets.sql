-- Replacing a guest's secret, and finding the player whom an operator names.

-- A job of the kind 'clear bans' may also have `expires_unix_ms`, and spares any ban that ends
-- before then.
ALTER TYPE job ADD ATTRIBUTE next_credential bytea;

-- The lease and the fence stay, so that the holder can finish its saves. `amount` is the player.
CREATE FUNCTION replace_credential(me bigint, job job) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE
    guest players;
BEGIN
    UPDATE players SET credential = job.next_credential
    WHERE credential = job.credential AND account IS NULL RETURNING * INTO guest;
    IF NOT FOUND THEN
        SELECT * INTO guest FROM players WHERE credential = job.next_credential;
        RETURN answer(job, CASE WHEN FOUND THEN 'ok' ELSE 'not found' END, amount => guest.id);
    END IF;
    PERFORM FROM server FOR UPDATE;
    UPDATE bans SET credential = job.next_credential WHERE credential = job.credential;
    IF FOUND THEN
        UPDATE server SET bans_version = bans_version + 1;
    END IF;
    PERFORM summon(guest, 3) WHERE guest.owner != me;
    RETURN answer(job, 'ok', amount => guest.id);
END $$;

-- The server's clock and the database's must agree that a ban has lapsed.
CREATE FUNCTION clear_bans(job job) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM server FOR UPDATE;
    DELETE FROM bans
    WHERE expires_unix_ms BETWEEN coalesce(job.expires_unix_ms, 0)
                              AND least(job.unix_ms, (1000 * date_part('epoch', now()))::bigint);
    IF FOUND THEN
        UPDATE server SET bans_version = bans_version + 1;
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION do_job(me bigint, own_lease interval, job job) RETURNS answer
LANGUAGE plpgsql AS $$
BEGIN
    RETURN CASE job.kind
        WHEN 'write' THEN save_write(job)
        WHEN 'login' THEN log_in(me, own_lease, job)
        WHEN 'release' THEN release_player(job)
        WHEN 'delete' THEN delete_player(job)
        WHEN 'replace credential' THEN replace_credential(me, job)
        WHEN 'clear bans' THEN clear_bans(job)
        ELSE change_bans(job)
    END;
END $$;

-- Whoever has that id or account, and then those with that name in any ASCII case. A key may be
-- NULL. With every item, sold ones too, only if there is exactly one match.
CREATE FUNCTION find_players(wanted_id bigint, wanted_account text, wanted_name text, most integer)
RETURNS TABLE (credential bytea, account text, created_unix_ms bigint, holding holding)
LANGUAGE plpgsql STABLE AS $$
DECLARE
    matches players[] := ARRAY(
        WITH found AS MATERIALIZED (
            SELECT * FROM players
            WHERE id = wanted_id OR players.account = wanted_account
               OR lower(name) = lower(wanted_name COLLATE "C"))
        SELECT ROW(found.*)::players FROM found
        ORDER BY (id = wanted_id OR found.account = wanted_account) IS NOT TRUE, id LIMIT most);
    player players;
BEGIN
    FOREACH player IN ARRAY matches LOOP
        RETURN QUERY
        SELECT player.credential, player.account COLLATE "default", player.created_unix_ms, held
        FROM holdings(player, CASE cardinality(matches) WHEN 1 THEN 2 ELSE -1 END) AS held;
    END LOOP;
END $$;
