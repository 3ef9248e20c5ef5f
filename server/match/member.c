#include "server/match/member.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proto/prefetch.h"
#include "server/game/rules.h"
#include "server/match/bases.h"
#include "server/match/recorder.h"
#include "server/util/log.h"

/* Time to find another server, or for a stopped one to start again. */
enum { REGROUP_SECONDS = 120 };

struct member {
    struct member_info info;
    const struct context *context;
    enum outcome known_refusal;    /* pickup_refusal, as the room was last told */
    Nest__Goodbye__Reason parting; /* why it was last disconnected or expelled */
    struct ip seat_host;           /* the address that its seat counts against */
    struct chat_buckets chat;
};

static struct limits *limits_of(const struct member *member) {
    return connections_limits(member->info.match->context->connections);
}

struct member *member_create(const struct match_info *match, uint32_t seat, struct account *account,
                             struct member_state state) {
    const struct context *context = match->context->server;
    struct member *member = malloc(sizeof *member);
    if (!member)
        return NULL;
    *member = (struct member){
        .info = {match, seat, &match->room->players[seat],
                 .inventory = {context, account, &match->version->boost,
                               .unix_offset_ms = context->unix_offset_ms},
                 .state = state},
        .context = context,
        .seat_host = state.address.host,
    };
    limits_hold(limits_of(member), member->seat_host, HOLDS_SEAT);
    account_seat(account, member, member->info.player);
    return member;
}

void member_destroy(struct member *member) {
    limits_let_go(limits_of(member), member->seat_host, HOLDS_SEAT);
    account_unseat(member->info.inventory.account);
    free(member);
}

/* With no name: the log would keep it after a deletion. */
void member_log_leaving(const struct member *member) {
    const ProtobufCEnumValue *reason = protobuf_c_enum_descriptor_get_value(
        &nest__goodbye__reason__descriptor, (int)member->parting);
    log_info("player %" PRIu64 " left room %s: %s", member_account(member)->live.id,
             member->info.match->name, member->parting ? reason->name : "connection lost");
}

const struct member_info *member_info(const struct member *member) {
    return &member->info;
}

const struct account_info *member_account(const struct member *member) {
    return account_info(member->info.inventory.account);
}

bool member_is_playing(const struct member *member) {
    return member && member->info.session && session_is_welcomed(member->info.session);
}

/* ---- Coming and going */

/* After a fault of the link or a restart, the character waits for its player to come back. */
static bool is_leaving(Nest__Goodbye__Reason reason) {
    return reason != GOODBYE(UNSPECIFIED) && reason != GOODBYE(TOO_SLOW) &&
           reason != GOODBYE(BAD_SEAL) && reason != GOODBYE(TAKEN_OVER) &&
           reason != GOODBYE(SHUTTING_DOWN);
}

void member_detach(struct member *member) {
    struct member_info *info = &member->info;
    const struct connection_info *closed = connection_info(info->connection);
    const char *why = goodbye_text(closed->close_reason);
    member->parting = closed->close_reason;
    log_debug("player %" PRIu64 " was disconnected: %s", member_account(member)->live.id, why);
    recorder_note(info->match->recorder, info->seat, "was disconnected: \"%s\"", why);
    if (closed->close_reason != GOODBYE(LEFT))
        history_note_player(info->match->history, info->seat, "was disconnected: \"%s\"", why);

    inventory_settle(&info->inventory);
    bool is_waiting = !is_leaving(closed->close_reason);
    uint64_t grace_ms = (uint64_t)(member->context->settings->server.grace_seconds * SECOND_MS);
    info->state.is_awaited &= is_waiting;
    info->state.grace_until_ms = is_waiting ? member->context->now_ms + grace_ms : 0;

    session_destroy(info->session);
    connection_set_member(info->connection, NULL);
    info->session = NULL;
    info->connection = NULL;
    bases_note_connection(info->match->bases, info->seat);
}

static void disconnect(struct member *member, Nest__Goodbye__Reason reason, const char *text) {
    if (!member->info.connection)
        return;
    connection_close(member->info.connection, reason, text);
    member_detach(member);
}

bool member_attach(struct member *member, struct connection *connection,
                   const struct session_options *options) {
    struct member_info *info = &member->info;
    struct session *session =
        session_create(info->match, info->seat, &info->inventory, connection, options);
    if (!session)
        return false;
    disconnect(member, GOODBYE(TAKEN_OVER), NULL);
    info->connection = connection;
    info->session = session;
    info->wants_countdown = options->wants_countdown;
    info->is_social = options->is_social;
    info->state.address = connection_info(connection)->address;
    limits_move_seat(limits_of(member), &member->seat_host, info->state.address.host);
    connection_set_member(connection, member);
    account_count_connection(info->inventory.account);
    inventory_connect(&info->inventory);
    bases_note_connection(info->match->bases, info->seat);
    if (options->is_resumed) {
        recorder_note(info->match->recorder, info->seat, "is connected again");
        history_note_player(info->match->history, info->seat, "is connected again");
    }
    return true;
}

void member_expel(struct member *member, Nest__Goodbye__Reason reason, const char *text) {
    disconnect(member, reason, text);
    member->parting = reason;
    member->info.state.grace_until_ms = 0;
    member->info.state.is_awaited = false;
}

void member_kick(struct member *member, const char *text) {
    member_expel(member, GOODBYE(KICKED), text);
    member->info.state.is_kicked = true;
}

void member_set_look(struct member *member, const char look[LOOK_SIZE]) {
    memcpy(member->info.state.look, look, LOOK_SIZE);
    bases_check_look(member->info.match->bases, member->info.seat);
}

void member_kill(struct member *member) {
    member->info.state.is_to_die = true;
}

void member_keep_together(const struct member *member) {
    const struct match_info *match = member->info.match;
    const struct context *context = member->context;
    uint32_t size = match->member_count + booking_held(&match->seating.group, context->now_ms);
    /* In a drain, the last in a room may be following the rest. */
    if (!match->is_public || (size < 2 && !context->is_draining))
        return;
    account_set_regroup(member->info.inventory.account,
                        (int64_t)(match->seating.group.id | MIN(size, match->room->seat_count)),
                        context_unix_ms(context) +
                            (int64_t)(context->hold_seconds + REGROUP_SECONDS) * SECOND_MS);
}

void member_await(struct member *member) {
    member->info.state.is_awaited = true;
}

void member_end_pause(struct member *member, uint64_t since_ms) {
    struct member_state *state = &member->info.state;
    state->is_awaited = false;
    if (state->grace_until_ms > since_ms)
        state->grace_until_ms += member->context->now_ms - since_ms;
}

/* ---- Around the room's step */

void member_prefetch(const struct member *member) {
    prefetch(member, sizeof *member);
}

void member_prefetch_session(const struct member *member) {
    if (!member->info.session)
        return;
    account_prefetch(member->info.inventory.account);
    connection_prefetch(member->info.connection);
    session_prefetch(member->info.session);
}

/* Why nobody at all may pick up an egg, or OUTCOME_DONE. */
static enum outcome pickup_refusal(const struct context *context) {
    if (context->has_drain_deadline)
        return OUTCOME_DRAINING;
    return context_store_is_busy(context) ? OUTCOME_STORE_BUSY : OUTCOME_DONE;
}

static struct player_stats take_stats(struct member *member) {
    const struct profile *profile = &member_account(member)->live;
    member->info.inventory.have_stats_changed = false;
    member->known_refusal = pickup_refusal(member->context);

    enum outcome refusal = member->known_refusal;
    if (!base_has_room(&(struct base){.settings = member->context->settings, .profile = profile}))
        refusal = OUTCOME_INVENTORY_FULL;
    return (struct player_stats){
        walk_speed_studs_s(member->info.match->room->settings, profile->progress.speed), refusal};
}

struct command *member_add_commands(struct member *member, struct command *out) {
    struct member_info *info = &member->info;
    if (info->player->id == 0) {
        *out++ = (struct command){
            COMMAND_JOIN, info->seat,
            .join = {take_stats(member), account_penalties_left(info->inventory.account)}};
        if (info->state.is_trusted)
            *out++ = (struct command){.kind = COMMAND_TRUST, .seat = info->seat};
    } else if (info->inventory.have_stats_changed ||
               member->known_refusal != pickup_refusal(member->context)) {
        *out++ = (struct command){COMMAND_STATS, info->seat, .stats = take_stats(member)};
    }
    if (info->state.is_to_die)
        *out++ = (struct command){.kind = COMMAND_KILL, .seat = info->seat};
    info->state.is_to_die = false;

    if (member_is_playing(member))
        return session_add_commands(info->session, out);

    /* A hold belongs to the connection that began it; the next one would not know its id. */
    if (info->player->hold.active)
        *out++ = (struct command){COMMAND_ACTION, info->seat, .action.kind = ACTION_CANCEL_TAKE};
    if (!info->connection && member->context->now_ms >= info->state.grace_until_ms)
        *out++ = (struct command){.kind = COMMAND_LEAVE, .seat = info->seat};
    return out;
}

/* Once a second. Each seat has its own moment in it, which spreads the work. */
static bool is_due(const struct member *member) {
    uint32_t turn = member->info.match->room->tick + member->info.seat;
    return turn % member->context->settings->server.tick_rate == 0;
}

static void count_play(struct member *member) {
    struct member_info *info = &member->info;
    const struct room *room = info->match->room;
    info->inventory.unsettled_ticks += info->inventory.boost->earnings_mul;
    info->inventory.unsettled_treadmill_ticks +=
        player_is_alive(info->player) &&
        box_contains(room->world->treadmill, info->player->body.position);
    if (is_due(member) && inventory_update(&info->inventory))
        session_send_progress(info->session);
}

void member_end_tick(struct member *member) {
    if (member->info.connection && connection_info(member->info.connection)->is_open)
        count_play(member);
    if (is_due(member))
        bases_check_look(member->info.match->bases, member->info.seat);
    account_save_if_due(member->info.inventory.account);
}

struct chat_buckets *member_chat_buckets(struct member *member) {
    return &member->chat;
}

/* ---- The profile */

struct inventory *member_inventory(struct member *member) {
    return &member->info.inventory;
}

void member_deliver(struct member *member, const struct egg *egg) {
    const struct match_info *match = member->info.match;
    inventory_deliver(&member->info.inventory, match->room->world, egg, match->instance);
}

void member_settle(struct member *member) {
    inventory_settle(&member->info.inventory);
}

void member_refresh_stats(struct member *member) {
    member->info.inventory.have_stats_changed = true;
}

static void confirm(const struct member_info *info, const struct account_event *event) {
    char id[ITEM_ID_TEXT_SIZE];
    if (event->cause.kind == WRITE_FOR_DELIVERY)
        recorder_note(info->match->recorder, info->seat, "had a delivered egg saved, as item %s",
                      item_id_format(event->write.item.id, id));
    bases_note_write(info->match->bases, info->seat, &event->write);
    if (info->session)
        session_confirm(info->session, &event->write, event->cause);
}

void member_handle_account_event(const struct account_event *event) {
    switch (event->kind) {
    case ACCOUNT_CONFIRMED:
        confirm(&event->member->info, event);
        break;
    case ACCOUNT_ABANDONED:
        member_expel(event->member, GOODBYE(PROFILE_GONE), NULL);
        break;
    case ACCOUNT_FENCED_OFF:
        member_expel(event->member, GOODBYE(TAKEN_OVER), NULL);
        break;
    case ACCOUNT_REVOKED:
        member_expel(event->member, GOODBYE(WRONG_SECRET),
                     "This guest's secret has been replaced.");
        break;
    }
}
