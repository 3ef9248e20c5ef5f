#include "server/net/lobby.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "proto/address.h"
#include "server/net/connection.h"
#include "server/net/match.h"
#include "server/net/names.h"
#include "server/ops/log.h"

#define ADMITTED GOODBYE(UNSPECIFIED)

static bool is_full(const struct match *match) {
    return match->member_count == match->room.seat_count;
}

static struct match *find_named(const struct server *server, const char *name) {
    struct match *match = server->matches;
    while (match && strcmp(match->name, name) != 0)
        match = match->next;
    return match;
}

/* The fullest that has a seat, so that rooms are lively and thin ones can close. */
static struct match *find_public(const struct server *server) {
    struct match *best = NULL;
    for (struct match *match = server->matches; match; match = match->next)
        if (match->is_public && !is_full(match) &&
            (!best || match->member_count > best->member_count))
            best = match;
    return best;
}

static struct match *open_public(struct server *server) {
    char name[ROOM_NAME_SIZE];
    do
        snprintf(name, sizeof name, "public-%" PRIu32, ++server->public_rooms_opened);
    while (find_named(server, name));
    return match_open(server, name, true);
}

/* Every new room is a fresh roll of the nests, so nobody may open them at will. */
static bool may_open_named(struct server *server, const struct connection *connection) {
    struct rate allowed = {server->settings->limits.named_rooms_per_minute, MINUTE_MS};
    return !connection_is_limited(server, connection) ||
           address_buckets_take(&server->named_rooms, connection->address.host, allowed,
                                server->now_ms);
}

static Nest__Goodbye__Reason choose_match(struct server *server,
                                          const struct connection *connection, const char *name,
                                          struct match **match) {
    *match = name[0] ? find_named(server, name) : find_public(server);
    if (*match)
        return is_full(*match) ? GOODBYE(ROOM_FULL) : ADMITTED;
    if (name[0] && !may_open_named(server, connection))
        return GOODBYE(TOO_MANY_ROOMS);
    *match = name[0] ? match_open(server, name, false) : open_public(server);
    return *match ? ADMITTED : GOODBYE(SERVER_FULL);
}

static Nest__Goodbye__Reason admit(struct server *server, struct connection *connection,
                                   const Nest__Join *join) {
    char name[PLAYER_NAME_SIZE];
    char room_name[ROOM_NAME_SIZE];
    if (join->version != NEST__PROTOCOL__PROTOCOL_VERSION)
        return GOODBYE(WRONG_VERSION);
    if (!player_name_clean(join->name, name))
        return GOODBYE(BAD_NAME);
    if (!room_name_clean(join->room, room_name))
        return GOODBYE(BAD_ROOM_NAME);
    if (server->stats.players >= server->settings->server.max_players)
        return GOODBYE(SERVER_FULL);

    struct match *match;
    Nest__Goodbye__Reason refusal = choose_match(server, connection, room_name, &match);
    if (refusal != ADMITTED)
        return refusal;

    if (name[0] == '\0')
        snprintf(name, sizeof name, "Guest %" PRIu64, server->stats.joins + 1);
    connection->viewer = viewer_create(match->scene, join->absolute_snapshots);
    if (!connection->viewer || !match_seat(server, match, connection, name))
        return GOODBYE(SERVER_FULL);

    char address[ADDRESS_TEXT_SIZE];
    log_debug("%s (%s) joined room %s", name, address_format(connection->address, address),
              match->name);
    return ADMITTED;
}

void lobby_admit(struct server *server, struct connection *connection, const Nest__Join *join) {
    Nest__Goodbye__Reason refusal = admit(server, connection, join);
    if (refusal == ADMITTED) {
        server->stats.joins++;
        return;
    }
    server->stats.joins_refused++;
    connection_end(server, connection, refusal);
}
