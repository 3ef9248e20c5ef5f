-- Exists only while a step runs, so that the step for a new row of PROGRESS_FIELDS is one line:
--     CALL add_profile_field('eggs_sold', 'bigint');  -- or 'float8'
-- The field starts at 0 and is never negative. The released functions spell out their columns,
-- which keeps commits cheap, so this adds the field to their text. An older server that is still
-- running sends no value, which leaves the stored one alone, and reads by position, so the field
-- goes last. A step that replaces one of these functions must keep the anchors below.
CREATE PROCEDURE add_profile_field(field text, sql_type text) LANGUAGE plpgsql AS $$
DECLARE
    edit record;
    parts text[];
BEGIN
    EXECUTE format('ALTER TABLE players ADD %1$I %2$s NOT NULL DEFAULT 0 CHECK (%1$I >= 0);
                    ALTER TYPE job ADD ATTRIBUTE %1$I %2$s;
                    ALTER TYPE holding ADD ATTRIBUTE %1$I %2$s', field, sql_type);
    FOR edit IN SELECT * FROM (VALUES -- %2$s stands for the anchor
        ('create_players', 'INSERT INTO players (id,', '%2$s %1$I,'),
        ('create_players', 'SELECT id,', '%2$s coalesce(newcomers.%1$I, 0),'),
        ('save_write', 'SET (sequence,', '%2$s %1$I,'),
        ('save_write', '= (job.sequence,', '%2$s coalesce(job.%1$I, players.%1$I),'),
        ('save_plain_writes', 'SET (sequence,', '%2$s %1$I,'),
        ('save_plain_writes', '= (job.sequence,', '%2$s coalesce(job.%1$I, players.%1$I),'),
        ('holdings', 'FROM (SELECT) AS one', ', player.%1$I %2$s')
    ) AS edits (name, anchor, replacement) LOOP
        parts := string_to_array(pg_get_functiondef(edit.name::regproc), edit.anchor);
        IF cardinality(parts) != 2 THEN
            RAISE '% must have "%" exactly once', edit.name, edit.anchor;
        END IF;
        EXECUTE parts[1] || format(edit.replacement, field, edit.anchor) || parts[2];
    END LOOP;
END $$;
