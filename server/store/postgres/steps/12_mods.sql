-- What mods keep for a player, and entitlements that they give, which have no row of `grants`.

CALL add_profile_field('purchases', 'bigint');
CALL add_profile_field('mod_clock_ms', 'bigint');

-- Apart from the player's row, which is written far more often. The JSON is kept as it was sent.
CREATE TABLE mod_states (
    player bigint PRIMARY KEY REFERENCES players ON DELETE CASCADE,
    state text NOT NULL CHECK (octet_length(state) BETWEEN 1 AND 65536)
);

ALTER TYPE job ADD ATTRIBUTE mod_state text;

-- Being volatile, it sees any write that its caller waited for.
CREATE FUNCTION mod_state_of(wanted bigint) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT state FROM mod_states WHERE player = wanted);
END $$;

-- A write with more than progress and an item. The group has locked its player.
CREATE OR REPLACE FUNCTION save_extended_write(job job) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE
    held entitlements := job.entitlement_row;
BEGIN
    IF EXISTS (SELECT FROM players
               WHERE id = job.player AND fence = job.fence AND sequence + 1 = job.sequence) THEN
        IF (job.grant_row).id IS NOT NULL THEN
            PERFORM save_receipt(job);
        ELSIF held.name IS NOT NULL THEN
            INSERT INTO entitlements VALUES (job.player, held.name, held.for_good, held.until_unix_ms)
            ON CONFLICT (player, name)
            DO UPDATE SET (for_good, until_unix_ms) = (held.for_good, held.until_unix_ms);
        END IF;
        IF job.mod_state = '' THEN
            DELETE FROM mod_states WHERE player = job.player;
        ELSIF job.mod_state IS NOT NULL THEN
            INSERT INTO mod_states VALUES (job.player, job.mod_state)
            ON CONFLICT (player) DO UPDATE SET state = job.mod_state;
        END IF;
        PERFORM save_list_entry(job) WHERE (job.entry_row).name IS NOT NULL;
        PERFORM add_event(job);
    END IF;
    RETURN save_write(job);
END $$;

-- A mod's entitlements count towards the limit.
ALTER FUNCTION add_grant RENAME TO store_grant;

CREATE FUNCTION add_grant(job job) RETURNS answer LANGUAGE plpgsql AS $$
DECLARE
    asked grants := job.grant_row;
BEGIN
    IF asked.entitlement != '' AND NOT is_repeat(asked) AND 256 <= (
        SELECT count(*) FROM (SELECT name FROM entitlements WHERE player = job.player UNION
                              SELECT entitlement FROM grants WHERE player = job.player) AS names
        WHERE name NOT IN ('', asked.entitlement)) THEN
        RETURN answer(job, 'rejected', 'the player has too many entitlements');
    END IF;
    RETURN store_grant(job);
END $$;

-- Whatever a mod has given or keeps would be lost with the profile.
CREATE OR REPLACE FUNCTION has_progress(other players, guest bigint, starting_speed bigint)
RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN has_unexplained_gains(other, guest, starting_speed)
        OR EXISTS (SELECT WHERE other.slots_bought > 0 OR other.purchases > 0 OR other.extra_slots >
                   (SELECT coalesce(sum(applied_slots), 0) FROM grants WHERE player = other.id))
        OR EXISTS (SELECT FROM list_entries WHERE player = other.id AND list = 'collection')
        OR EXISTS (SELECT FROM mod_states WHERE player = other.id)
        OR EXISTS (SELECT name FROM entitlements WHERE player = other.id
                   EXCEPT SELECT entitlement FROM grants WHERE player = other.id);
END $$;
