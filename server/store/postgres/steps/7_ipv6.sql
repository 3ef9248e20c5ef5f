-- IPv6. It goes in columns of its own, beside numbers that reach nobody, as servers of the last
-- release go on reading those during a rolling upgrade. ban.h and fleet.c have the numbers.

ALTER TABLE bans ADD ipv6_range text NOT NULL DEFAULT '' CHECK (octet_length(ipv6_range) <= 49),
                 DROP CONSTRAINT bans_pkey,
                 ADD PRIMARY KEY (player, network, prefix_bits, ipv6_range);
ALTER TYPE job ADD ATTRIBUTE ipv6_range text;

CREATE OR REPLACE FUNCTION change_bans(job job) RETURNS answer LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM server FOR UPDATE;
    job.ipv6_range := coalesce(job.ipv6_range, '');
    DELETE FROM bans WHERE (player, network, prefix_bits, ipv6_range) =
                           (job.player, job.network, job.prefix_bits, job.ipv6_range);
    IF job.kind = 'ban' THEN
        IF NOT FOUND AND (SELECT count(*) FROM bans) >= 4096 THEN
            RETURN answer(job, 'rejected', 'there are too many bans');
        END IF;
        INSERT INTO bans VALUES (job.player, job.network, job.prefix_bits, job.unix_ms,
                                 job.expires_unix_ms, job.credential, job.reason, DEFAULT,
                                 job.ipv6_range);
    END IF;
    IF FOUND THEN
        UPDATE server SET bans_version = bans_version + 1;
    END IF;
    RETURN NULL;
END $$;

ALTER TABLE servers ADD ipv6_host text;

CREATE OR REPLACE VIEW leases AS
SELECT id, host, port, public_key, version, state, players, max_players, rooms, beat_at, lease,
       CASE WHEN state = 5 THEN least(beat_at, now())
            ELSE greatest(beat_at, coalesce((SELECT since FROM uptime), now())) + lease
       END AS lapses_at,
       ipv6_host
FROM servers;

CREATE OR REPLACE VIEW listings AS
SELECT id, host, port, public_key, version, state, players, max_players, rooms,
       least(greatest(1000 * date_part('epoch', now() - beat_at), 0), 4294967295)::bigint
           AS silent_ms,
       lapses_at <= now() AS has_lapsed,
       ipv6_host
FROM leases;

CREATE OR REPLACE FUNCTION strike_off_earlier_runs(self servers) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM servers WHERE id = self.id OR (host, port) = (self.host, self.port)
    ORDER BY id FOR UPDATE;
    UPDATE servers SET state = 5, beat_at = least(beat_at, now() - lease)
    WHERE id != self.id AND (host, port) = (self.host, self.port) AND state != 5
      AND ipv6_host IS NOT DISTINCT FROM self.ipv6_host AND can_reach(self.id, self.host, id, host);
END $$;

CREATE OR REPLACE FUNCTION renew_lease(self servers) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    self.beat_at := now();
    INSERT INTO servers SELECT (self).* ON CONFLICT (id) DO UPDATE
    SET (host, ipv6_host, port, public_key, version, state, players, max_players, rooms, beat_at) =
        (self.host, self.ipv6_host, self.port, self.public_key, self.version, self.state,
         self.players, self.max_players, self.rooms, self.beat_at);
END $$;
