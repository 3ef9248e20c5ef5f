#include "server/match/member.h"

#include <stdlib.h>

#include "server/accounts/account.h"
#include "server/accounts/inventory.h"
#include "server/game/base.h"
#include "server/net/connection.h"

struct member *member_create(struct server *server, struct match *match, struct account *account) {
    uint32_t seat = 0;
    while (match->members[seat])
        seat++;
    return member_create_at(server, match, seat, account);
}

struct member *member_create_at(struct server *server, struct match *match, uint32_t seat,
                                struct account *account) {
    struct member *member = calloc(1, sizeof *member);
    if (!member)
        return NULL;
    member->seat = seat;
    member->match = match;
    member->account = account;
    member->unix_offset_ms = server->unix_offset_ms;

    account->member = match->members[member->seat] = member;
    match->member_count++;
    server->stats.players++;
    return member;
}

void member_destroy(struct server *server, struct member *member, struct penalty_timers penalties) {
    struct account *account = member->account;
    account->member = member->match->members[member->seat] = NULL;
    account->penalties = penalties;
    account->left_ms = server->now_ms;
    member->match->member_count--;
    server->stats.players--;
    server->has_account_to_release = server->fleet != NULL;
    free(member);
}

static uint32_t less(uint32_t ticks, uint64_t passed) {
    return ticks > passed ? ticks - (uint32_t)passed : 0;
}

struct penalty_timers member_penalties_left(const struct server *server,
                                            const struct account *account) {
    uint64_t passed =
        (server->now_ms - account->left_ms) * server->settings->server.tick_rate / SECOND_MS;
    return (struct penalty_timers){
        .stun_ticks = less(account->penalties.stun_ticks, passed),
        .knock_ticks = less(account->penalties.knock_ticks, passed),
        .respawn_ticks = less(account->penalties.respawn_ticks, passed),
    };
}

bool member_attach(struct server *server, struct member *member, struct connection *connection,
                   bool wants_absolute) {
    connection->viewer = viewer_create(member->match->scene, wants_absolute);
    if (!connection->viewer)
        return false;
    if (member->connection)
        connection_end(server, member->connection, GOODBYE(TAKEN_OVER));
    member->connection = connection;
    member->host = connection->address.host;
    member->account->connection_count++;
    connection->member = member;
    connection_measure(server, connection);
    inventory_arrive(server, member);
    return true;
}

void member_detach(struct server *server, struct member *member, bool is_leaving) {
    inventory_settle(server, member);
    member->connection = NULL;
    member->is_awaited &= !is_leaving;
    member->grace_until_ms =
        is_leaving
            ? 0
            : server->now_ms + (uint64_t)(server->settings->server.grace_seconds * SECOND_MS);
}

void member_expel(struct server *server, struct member *member, Nest__Goodbye__Reason reason) {
    if (member->connection)
        connection_end(server, member->connection, reason);
    member->grace_until_ms = 0;
    member->is_awaited = false;
}

/* ---- Commands */

static struct player_stats take_stats(const struct server *server, struct member *member) {
    const struct profile *profile = &member->account->live;
    member->stats_changed = false;
    member->known_refusal = server_pickup_refusal(server);

    enum outcome refusal = member->known_refusal;
    if (!base_has_room(&(struct base){.settings = server->settings, .profile = profile}))
        refusal = OUTCOME_INVENTORY_FULL;
    return (struct player_stats){
        walk_speed_studs_s(member->match->room.settings, profile->progress.speed), refusal};
}

/* T8. The input queue's slack does not count towards a view's age, since a client can make that
 * grow by holding inputs back. */
static uint32_t believable_view(const struct member *member, uint32_t claimed_tick) {
    const struct connection *connection = member->connection;
    uint32_t tick = member->match->room.tick + 1;
    uint32_t age_max = connection->view_age_max_ticks;
    return claimed_tick != 0 && claimed_tick < tick && tick - claimed_tick > age_max
               ? tick - age_max
               : claimed_tick;
}

static struct command *add_play(struct server *server, struct member *member, struct command *out) {
    struct input_queue *queue = &member->connection->inputs;
    out->kind = COMMAND_INPUT;
    out->seat = member->seat;
    server->stats.inputs_applied +=
        input_queue_take(queue, member_player(member)->hold.active, &out->input);
    out->input.view_tick = believable_view(member, out->input.view_tick);
    server->stats.player_ticks++;
    out++;

    for (int i = 0; i < ACTIONS_PER_TICK_MAX && input_queue_take_action(queue, &out->action); i++) {
        out->kind = COMMAND_ACTION;
        out->seat = member->seat;
        out++;
    }
    return out;
}

struct command *member_add_commands(struct server *server, struct member *member,
                                    struct command *out) {
    if (member_player(member)->id == 0) {
        *out++ = (struct command){
            COMMAND_JOIN, member->seat,
            .join = {take_stats(server, member), member_penalties_left(server, member->account)}};
    } else if (member->stats_changed || member->known_refusal != server_pickup_refusal(server)) {
        *out++ = (struct command){COMMAND_STATS, member->seat, .stats = take_stats(server, member)};
    }
    if (member->is_to_die)
        *out++ = (struct command){.kind = COMMAND_KILL, .seat = member->seat};
    member->is_to_die = false;

    if (member->connection && member->connection->is_welcomed)
        return add_play(server, member, out);

    /* A hold belongs to the connection that began it; the next one would not know its id. */
    if (member_player(member)->hold.active)
        *out++ = (struct command){COMMAND_ACTION, member->seat, .action.kind = ACTION_CANCEL_TAKE};
    if (!member->connection && server->now_ms >= member->grace_until_ms)
        *out++ = (struct command){.kind = COMMAND_LEAVE, .seat = member->seat};
    return out;
}
