-- The URL of each server's WebSocket, for redirecting browsers. NULL or empty if it has none.

ALTER TABLE servers ADD url text CHECK (octet_length(url) < 200);

CREATE OR REPLACE VIEW leases AS
SELECT id, host, port, public_key, version, state, players, max_players, rooms, beat_at, lease,
       CASE WHEN state = 5 THEN least(beat_at, now())
            ELSE greatest(beat_at, coalesce((SELECT since FROM uptime), now())) + lease
       END AS lapses_at,
       ipv6_host, url
FROM servers;

CREATE OR REPLACE VIEW listings AS
SELECT id, host, port, public_key, version, state, players, max_players, rooms,
       least(greatest(1000 * date_part('epoch', now() - beat_at), 0), 4294967295)::bigint
           AS silent_ms,
       lapses_at <= now() AS has_lapsed,
       ipv6_host, url
FROM leases;

CREATE OR REPLACE FUNCTION renew_lease(self servers) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    self.beat_at := now();
    INSERT INTO servers SELECT (self).* ON CONFLICT (id) DO UPDATE
    SET (host, ipv6_host, port, url, public_key, version, state, players, max_players, rooms,
         beat_at) =
        (self.host, self.ipv6_host, self.port, self.url, self.public_key, self.version, self.state,
         self.players, self.max_players, self.rooms, self.beat_at);
END $$;

-- A page can be sent on by the server that it came from, even as that one stops.
CREATE FUNCTION web_origins() RETURNS text LANGUAGE sql STABLE AS $$
    SELECT string_agg(origin, ' ') FROM (
        SELECT substring(url FROM '^[^/]*//[^/]*') AS origin FROM servers WHERE url != ''
        GROUP BY 1 ORDER BY max(beat_at) DESC LIMIT 64) AS newest
$$;
