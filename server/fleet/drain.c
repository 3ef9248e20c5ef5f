#include "server/fleet/drain.h"

#include <inttypes.h>

#include "server/fleet/redirect.h"
#include "server/util/log.h"

/* A steady stream, well inside what another server's logins can take. */
enum { MOVES_PER_TICK_MAX = 8 };

/* How far past the deadline the word to the other servers is waited for. */
enum { ANNOUNCEMENT_MAX_MS = 1000 };

/* They stay to hear that what they did is stored. */
static bool is_ready_to_move(const struct member *member) {
    const struct player *player = member_info(member)->player;
    return member_is_playing(member) && !player->carrying && !player->hold.active &&
           member_account(member)->writes_waiting == 0;
}

/* False if there is nowhere to go. */
static bool move_on(struct drain *drain, const struct member *member) {
    const struct server_record *to = fleet_take_seat(drain->fleet, member_info(member)->connection);
    if (to)
        redirect_send(drain->context, member_info(member)->connection,
                      (struct redirect){GOODBYE(DRAINING), to, &member_account(member)->credential,
                                        .may_resume = false});
    return to != NULL;
}

static void move_those_ready(struct drain *drain) {
    const struct member *member;
    for (uint32_t at = 0, moves = 0;
         moves < MOVES_PER_TICK_MAX && (member = lobby_next_member(drain->lobby, &at));) {
        if (!is_ready_to_move(member))
            continue;
        if (move_on(drain, member)) {
            moves++;
        } else if (!drain->has_warned) {
            log_warning("the drain is held up, as no other server has a seat%s; start one, or at "
                        "the deadline the players here are disconnected",
                        connection_link_info(member_info(member)->connection).needs_urls
                            ? " and a web.url"
                            : "");
            drain->has_warned = true;
        }
    }
}

static void disconnect_all(struct drain *drain) {
    uint32_t players = 0;
    uint32_t carriers = 0;
    struct member *member;
    for (uint32_t at = 0; (member = lobby_next_member(drain->lobby, &at));) {
        const struct member_info *info = member_info(member);
        if (!info->connection && info->state.grace_until_ms == 0)
            continue;
        players++;
        carriers += info->player->carrying != 0;
        if (!info->connection || !move_on(drain, member))
            member_expel(member, GOODBYE(DRAINING), NULL);
    }
    if (players > 0)
        log_warning("the drain's time is up: %" PRIu32 " players had to go, %" PRIu32
                    " of them with an egg",
                    players, carriers);
}

void drain_step(struct drain *drain) {
    const struct context *context = drain->context;
    if (!context->has_drain_deadline)
        return;
    bool is_unannounced = fleet_has_unannounced_drain(drain->fleet);
    if (context->now_ms >= drain->until_ms + (is_unannounced ? ANNOUNCEMENT_MAX_MS : 0))
        disconnect_all(drain);
    else if (context->is_in_fleet && !is_unannounced)
        move_those_ready(drain);
}
