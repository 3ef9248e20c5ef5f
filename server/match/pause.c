#include "server/match/pause.h"

#include <inttypes.h>

#include "server/match/publish.h"
#include "server/net/connection.h"
#include "server/util/log.h"

/* Time for a Welcome to be resent on a poor link, but inside the two seconds without a new snapshot
 * after which the other clients would give up on theirs. */
enum { BRIEFING_MAX_MS = 1500 };

void pause_begin(struct server *server, struct match *match) {
    match->pause.phase = PAUSE_GATHERING;
    match->pause.since_ms = server->now_ms;
    match->pause.until_ms =
        server->now_ms + (uint64_t)(server->settings->restart.wait_seconds * SECOND_MS);
    server->pause.room_count++;
}

static bool is_anybody_missing(const struct match *match) {
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
        const struct member *member = match->members[seat];
        if (member && member->is_awaited && !member->connection)
            return true;
    }
    return false;
}

/* A newcomer has no character to be told of until the room steps. */
static struct connection *connection_to_brief(const struct match *match, uint32_t seat) {
    return match->room.players[seat].id != 0 ? match->members[seat]->connection : NULL;
}

static bool have_all_answered(const struct match *match) {
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
        struct connection *connection = connection_to_brief(match, seat);
        if (connection &&
            !(viewer_has_seen(connection_viewer(connection)) && connection->inputs.newest != 0))
            return false;
    }
    return true;
}

static void brief(struct server *server, const struct match *match) {
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
        struct connection *connection = connection_to_brief(match, seat);
        if (!connection)
            continue;
        /* Steps taken while the room stands still are void, or they would be a backlog. */
        struct input unused;
        input_queue_take(&connection->inputs, false, &unused);
        if (!viewer_has_seen(connection_viewer(connection)))
            publish_briefing(server, connection);
    }
}

static void end_pause(struct server *server, struct match *match) {
    for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
        struct member *member = match->members[seat];
        if (!member)
            continue;
        server->pause.players_awaited += member->is_awaited;
        server->pause.players_back += member->is_awaited && member->connection;
        member->is_awaited = false;
        if (member->grace_until_ms > match->pause.since_ms)
            member->grace_until_ms += server->now_ms - match->pause.since_ms;
    }
    match->pause.phase = PAUSE_NONE;
    if (--server->pause.room_count == 0)
        log_info("play has resumed in every room after %.2f s; %" PRIu32 " of %" PRIu32
                 " players came back in time",
                 (double)(server_unix_ms(server) - server->pause.halted_unix_ms) / SECOND_MS,
                 server->pause.players_back, server->pause.players_awaited);
}

bool pause_holds(struct server *server, struct match *match) {
    if (match->pause.phase == PAUSE_GATHERING &&
        (server->now_ms >= match->pause.until_ms || !is_anybody_missing(match))) {
        match->pause.phase = PAUSE_BRIEFING;
        match->pause.until_ms = server->now_ms + BRIEFING_MAX_MS;
    }
    if (match->pause.phase == PAUSE_BRIEFING &&
        (server->now_ms >= match->pause.until_ms || have_all_answered(match)))
        end_pause(server, match);
    if (match->pause.phase == PAUSE_BRIEFING)
        brief(server, match);
    return match->pause.phase != PAUSE_NONE;
}
