#include "server/fleet/drain.h"

#include <inttypes.h>

#include "server/fleet/fleet.h"
#include "server/fleet/redirect.h"
#include "server/match/member.h"
#include "server/util/log.h"

/* A steady stream, well inside what another server's logins can take. */
enum { MOVES_PER_TICK_MAX = 8 };

/* How far past the deadline the word to the other servers is waited for. */
enum { ANNOUNCEMENT_MAX_MS = 1000 };

void server_set_draining(struct server *server, bool is_draining) {
    server->is_draining = is_draining;
    server->drain.has_deadline &= is_draining;
}

void server_drain_within(struct server *server, double seconds, uint64_t now_ms) {
    server->is_draining = server->drain.has_deadline = true;
    server->drain.has_warned = false;
    server->drain.until_ms = now_ms + (uint64_t)(seconds * SECOND_MS);
}

bool server_is_draining(const struct server *server) {
    return server->is_draining;
}

bool server_drain_deadline(const struct server *server, uint64_t *until_ms) {
    *until_ms = server->drain.until_ms;
    return server->drain.has_deadline;
}

bool drain_is_unannounced(const struct server *server) {
    return server->fleet && server->is_draining &&
           server->fleet->listed_state != SERVER_STATE_DRAINING;
}

/* They stay to hear that what they did is stored. */
static bool is_ready_to_move(const struct member *member) {
    const struct player *player = member_player(member);
    return member->connection && member->connection->is_welcomed && !player->carrying &&
           !player->hold.active && member->account->writes_waiting == 0;
}

/* False if there is nowhere to go. */
static bool move_on(struct server *server, struct member *member) {
    const struct server_record *to = server->fleet ? fleet_take_seat(server) : NULL;
    if (to)
        redirect_send(server, member->connection,
                      (struct redirection){GOODBYE(DRAINING), to, &member->account->credential,
                                           .may_resume = false});
    return to != NULL;
}

static bool move_on_or_warn(struct server *server, struct member *member) {
    if (move_on(server, member))
        return true;
    if (!server->drain.has_warned)
        log_warning("the drain is held up, as no other server has a seat; start one, or at the "
                    "deadline the players here are disconnected");
    server->drain.has_warned = true;
    return false;
}

static void move_those_ready(struct server *server) {
    uint32_t moves = 0;
    for (const struct match *match = server->matches; match; match = match->next)
        for (uint32_t seat = 0; seat < match->room.seat_count; seat++)
            if (match->members[seat] && is_ready_to_move(match->members[seat]) &&
                (!move_on_or_warn(server, match->members[seat]) || ++moves == MOVES_PER_TICK_MAX))
                return;
}

static void put_everybody_out(struct server *server) {
    uint32_t players = 0;
    uint32_t carriers = 0;
    for (const struct match *match = server->matches; match; match = match->next) {
        for (uint32_t seat = 0; seat < match->room.seat_count; seat++) {
            struct member *member = match->members[seat];
            if (!member || (!member->connection && member->grace_until_ms == 0))
                continue;
            players++;
            carriers += member_player(member)->carrying != 0;
            if (!member->connection || !move_on(server, member))
                member_expel(server, member, GOODBYE(DRAINING));
        }
    }
    if (players > 0)
        log_warning("the drain's time is up: %" PRIu32 " players had to go, %" PRIu32
                    " of them with an egg",
                    players, carriers);
}

void drain_step(struct server *server) {
    if (!server->drain.has_deadline)
        return;
    bool is_unannounced = drain_is_unannounced(server);
    if (server->now_ms >= server->drain.until_ms + (is_unannounced ? ANNOUNCEMENT_MAX_MS : 0))
        put_everybody_out(server);
    else if (server->fleet && !is_unannounced)
        move_those_ready(server);
}
