#include "server/match/session.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proto/prefetch.h"
#include "server/game/rules.h"
#include "server/mods/describe.h"
#include "server/net/input_queue.h"
#include "server/replicate/describe.h"
#include "server/replicate/pursuers.h"
#include "server/replicate/scene.h"
#include "server/util/duration.h"
#include "server/util/monotonic.h"

/* A small Welcome leaves at once. A large one has all but arrived when so little is left. */
enum { SMALL_WELCOME_BYTES = 3500, WELCOME_LEFT_BYTES = 1024 };

enum { LOSSY_SECONDS = 10 };

struct session {
    const struct match_info *match;
    struct connection *connection;
    struct viewer *viewer;
    uint32_t seat;
    uint32_t acknowledged_tick;  /* the viewer is told when it is next at work, and in the cache */
    uint32_t view_age_max_ticks; /* that its measured round trip would explain */
    uint32_t skipped_ticks;      /* since its last snapshot */
    uint32_t speed, speed_tick;  /* as in Self, and since when */
    uint32_t lossy_until_tick;
    struct speed_changes speed_changes; /* as of its last snapshot */
    bool is_sparse, is_social, is_input_own;
    bool is_welcomed, has_room; /* it has been sent its Welcome; it has got it */
    struct input_queue inputs;

    const struct inventory *inventory;
    uint64_t welcomed_ms;
    struct session_options options; /* wiped after the Welcome */
};

static void measure_round_trip(struct session *session) {
    struct match_context *context = session->match->context;
    const struct settings *settings = context->server->settings;
    struct link_info link = connection_link_info(session->connection);
    if (session->is_welcomed)
        time_histogram_add(&context->counters.round_trips, link.round_trip_ms * NS_PER_MS);
    double seconds = (double)(link.round_trip_ms + 2 * link.round_trip_variance_ms) / SECOND_MS;
    session->view_age_max_ticks =
        settings_ticks(settings, seconds + settings->lag.interpolation_seconds);
}

struct session *session_create(const struct match_info *match, uint32_t seat,
                               const struct inventory *inventory, struct connection *connection,
                               const struct session_options *options) {
    struct session *session = malloc(sizeof *session);
    struct viewer *viewer = session ? viewer_create(match->scene, options->wants_absolute) : NULL;
    if (!viewer) {
        free(session);
        return NULL;
    }
    *session = (struct session){match,
                                connection,
                                viewer,
                                seat,
                                .is_sparse = options->wants_sparse,
                                .is_social = options->is_social,
                                .inventory = inventory,
                                .options = *options};
    measure_round_trip(session);
    return session;
}

void session_destroy(struct session *session) {
    free(session->viewer);
    sodium_memzero(&session->options, sizeof session->options);
    free(session);
}

bool session_is_welcomed(const struct session *session) {
    return session->is_welcomed;
}

void session_prefetch(const struct session *session) {
    prefetch(session, offsetof(struct session, inputs.inputs));
}

void session_prefetch_viewer(const struct session *session) {
    viewer_prefetch(session->viewer, session->match->scene);
}

/* Until its Welcome, and any countdown, a client has had nothing to say. */
void session_sweep(struct session *session) {
    measure_round_trip(session);
    if (session->is_welcomed && session->match->context->server->now_ms >= session->welcomed_ms &&
        connection_is_idle(session->connection, session->welcomed_ms))
        connection_close(session->connection, GOODBYE(IDLE), NULL);
}

/* The viewer, once it has heard of every acknowledgement. */
static struct viewer *current_viewer(struct session *session) {
    viewer_acknowledge(session->viewer, session->acknowledged_tick);
    session->acknowledged_tick = 0;
    return session->viewer;
}

/* ---- Inputs */

/* A lost snapshot shows more among few, so a link that loses packets gets them all. */
static bool is_steady(const struct session *session) {
    return session->is_sparse && session->match->room->tick >= session->lossy_until_tick;
}

static void follow_sequence(struct session *session, uint32_t newest_before, bool wants_rest) {
    const struct room *room = session->match->room;
    struct input_queue *queue = &session->inputs;
    uint32_t tick_rate = room->settings->server.tick_rate;
    uint32_t step = queue->is_resting ? snapshot_rest_ticks(tick_rate) : 1;
    if (newest_before != 0) {
        uint32_t packets = MAX((queue->newest - newest_before) / step, 1);
        counters_add_input_packet(&session->match->context->counters, packets - 1);
        if (packets > 1)
            session->lossy_until_tick = room->tick + LOSSY_SECONDS * tick_rate;
    }
    input_queue_rest(queue,
                     wants_rest && is_steady(session) &&
                         world_is_safe(room->world, room->players[session->seat].body.position));
}

void session_receive_inputs(struct session *session, const Nest__Inputs *inputs) {
    uint32_t newest_before = session->inputs.newest;
    if (!input_queue_receive(&session->inputs, inputs)) {
        connection_refuse(session->connection, BAD_MESSAGE_MALFORMED);
        return;
    }
    if (session->acknowledged_tick != 0)
        current_viewer(session);
    session->has_room = true;
    session->acknowledged_tick = inputs->snapshot_tick;
    if (session->inputs.newest != newest_before)
        follow_sequence(session, newest_before, inputs->resting);
}

bool session_has_had_input(const struct session *session) {
    return session->inputs.newest != 0;
}

/* T8. The input queue's slack does not count towards a view's age, since a client can make that
 * grow by holding inputs back. */
static uint32_t believable_view(const struct session *session, uint32_t claimed_tick) {
    uint32_t tick = session->match->room->tick + 1;
    uint32_t age_max = session->view_age_max_ticks;
    return claimed_tick != 0 && claimed_tick < tick && tick - claimed_tick > age_max
               ? tick - age_max
               : claimed_tick;
}

/* One step's input, and its actions. */
static struct command *add_step(struct session *session, struct input_demand demand,
                                enum command_kind kind, struct command *out) {
    struct input_queue *queue = &session->inputs;
    out->kind = kind;
    out->seat = session->seat;
    session->is_input_own = input_queue_take(queue, demand, &out->input);
    session->match->context->counters.inputs_applied += session->is_input_own;
    out->input.view_tick = believable_view(session, out->input.view_tick);
    out++;

    for (int i = 0; i < ACTIONS_PER_TICK_MAX && input_queue_take_action(queue, &out->action); i++) {
        out->kind = COMMAND_ACTION;
        out->seat = session->seat;
        out++;
    }
    return out;
}

/* L1 and L2. A thief whose input is late is waited for, and later takes two steps a tick. */
struct command *session_add_commands(struct session *session, struct command *out) {
    const struct room *room = session->match->room;
    const struct player *player = &room->players[session->seat];
    struct input_queue *queue = &session->inputs;
    struct input_demand demand = {player->hold.active, player->hold.active || player->carrying,
                                  player->ticks_behind};
    session->match->context->counters.player_ticks++;
    input_queue_begin_tick(queue, demand);

    bool waits = demand.is_thief && input_queue_is_empty(queue) &&
                 player->ticks_behind < settings_max_wait_ticks(room->settings);
    bool catches_up = input_queue_can_catch_up(queue) && !creatures_may_notice(room, player);
    if (!waits && !catches_up && !(demand.is_thief && player->ticks_behind > 0))
        return add_step(session, demand, COMMAND_INPUT, out);

    *out++ = (struct command){.kind = COMMAND_WAIT, .seat = session->seat};
    if (waits)
        return out;
    out = add_step(session, demand, COMMAND_LATE_INPUT, out);
    /* An action may begin a hold, and so leave nothing to catch up on. */
    bool has_acted = out[-1].kind == COMMAND_ACTION;
    return catches_up && !has_acted ? add_step(session, demand, COMMAND_LATE_INPUT, out) : out;
}

/* ---- The room */

static struct shown_profile shown_profile(const struct session *session) {
    const struct account *account = session->inventory->account;
    const struct account_info *info = account_info(account);
    return (struct shown_profile){&info->live, &info->durable, account_coins_shown(account),
                                  inventory_unix_ms(session->inventory),
                                  session->inventory->boost->earnings_mul};
}

void session_send_party(struct session *session) {
    const struct seating *seating = &session->match->seating;
    const struct room *room = session->match->room;
    const struct booking *own = seating->parties, *end = own + seating->party_count;
    while (own < end && !(own->seats >> session->seat & 1))
        own++;
    if (own == end || !session->is_social)
        return;
    char code[PARTY_TEXT_SIZE];
    uint32_t members[ROOM_SIZE_MAX];
    Nest__Party party = NEST__PARTY__INIT;
    party.code = wire_text(party_format(own->id, code));
    party.size = own->size;
    party.private_room = party_is_private(own->id);
    party.members = members;
    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        if (own->seats >> seat & 1 && room->players[seat].id != 0)
            members[party.n_members++] = room->players[seat].id;
    connection_send(session->connection, SERVER_MESSAGE(PARTY, party, &party));
}

static void send_welcome(struct session *session) {
    const struct match_info *match = session->match;
    const struct match_context *context = match->context;
    const uint8_t *ticket = account_info(session->inventory->account)->ticket;
    struct arena *arena = connections_arena(context->connections);
    char instance[17];
    snprintf(instance, sizeof instance, "%016" PRIx64, match->instance);

    Nest__Map *map = describe_map(arena, match->room, match->version->escapes);
    ProtobufCBinaryData packed = connections_pack(context->connections, &map->base);
    uint8_t map_id[MAP_ID_BYTES];
    crypto_generichash(map_id, sizeof map_id, packed.data, packed.len, NULL, 0);
    bool is_map_known = memcmp(map_id, session->options.map_id, sizeof map_id) == 0;

    Nest__Welcome welcome = NEST__WELCOME__INIT;
    welcome.version = NEST__PROTOCOL__PROTOCOL_VERSION;
    welcome.you = match->room->players[session->seat].id;
    welcome.room = wire_text(match->name);
    welcome.rules = describe_rules(arena, match->room->settings);
    welcome.map = is_map_known ? NULL : map;
    welcome.map_id = (ProtobufCBinaryData){sizeof map_id, map_id};
    welcome.state = update_from_state(arena, &match->roster, is_map_known);
    if (context->server->mods)
        describe_mods_in_welcome(arena, match->mod_room, session->seat, &welcome);
    if (session->is_sparse)
        welcome.rest_ticks = snapshot_rest_ticks(match->room->settings->server.tick_rate);
    welcome.countdown_ms = match->countdown_ms;
    welcome.slot_count = scene_slot_count(match->scene);
    welcome.room_instance = instance;
    welcome.unix_ms = inventory_unix_ms(session->inventory);

    welcome.profile = describe_profile(arena, context->server->settings, shown_profile(session));
    welcome.resumed = session->options.is_resumed;
    welcome.ticket = (ProtobufCBinaryData){TICKET_BYTES, (uint8_t *)ticket};
    welcome.secret_replaced = session->options.is_secret_replaced;
    welcome.linked = session->options.is_linked;
    if (session->options.has_new_secret)
        welcome.secret = (ProtobufCBinaryData){SECRET_BYTES, session->options.new_secret};

    session->is_welcomed = true;
    session->welcomed_ms = context->server->now_ms + match->countdown_ms;
    connection_send(session->connection, SERVER_MESSAGE(WELCOME, welcome, &welcome));
    sodium_memzero(&session->options, sizeof session->options);
    if (context->neighbours)
        connection_send(session->connection,
                        SERVER_MESSAGE(NEIGHBOURS, neighbours, context->neighbours));
    session_send_party(session);
}

static void describe_speed_change(Nest__Self *self, const struct player *player, uint32_t tick) {
    uint32_t end_tick = speed_next_end(&player->speed_changes, 0);
    if (end_tick == 0)
        return;
    self->speed_ticks = end_tick - tick - 1;
    self->next_speed = (uint32_t)grid_from_studs(player_speed_at(player, end_tick));
}

static void write_snapshot(struct session *session, enum detail detail) {
    struct match_context *context = session->match->context;
    const struct room *room = session->match->room;
    const struct player *player = &room->players[session->seat];
    Nest__Self self = NEST__SELF__INIT;
    self_from_body(&self, &player->body, player_tick(room, player));
    describe_speed_change(&self, player, player_tick(room, player));
    session->speed_changes = player->speed_changes;
    self.ticks_behind = player->ticks_behind;
    self.height = (uint32_t)grid_from_studs(player_height(room, player));
    if (!player_is_alive(player))
        self.respawn_ticks =
            player->respawn_tick > room->tick ? player->respawn_tick - room->tick : 1;
    if (self.speed != session->speed) {
        session->speed = self.speed;
        session->speed_tick = room->tick;
    }
    struct viewer *viewer = current_viewer(session);
    if (session->is_sparse && viewer_acknowledged_tick(viewer) >= session->speed_tick)
        self.speed = 0;

    Nest__Snapshot snapshot = NEST__SNAPSHOT__INIT;
    snapshot.tick = room->tick;
    snapshot.input_sequence = session->inputs.used;
    snapshot.self = &self;
    snapshot.skipped_ticks = session->skipped_ticks;
    session->skipped_ticks = 0;
    snapshot_writer_begin(&context->snapshot,
                          connection_snapshot_budget_bytes(session->connection));
    pursuers_write(room, player, &context->snapshot);
    viewer_write(viewer, session->match->scene, player, detail, &context->snapshot);
    uint8_t bytes[SNAPSHOT_MAX_BYTES];
    connection_send_snapshot(session->connection, bytes,
                             snapshot_writer_finish(&context->snapshot, &snapshot, bytes));
}

/* Snapshots are of no use before the Welcome, and are at their largest until one is acknowledged,
 * so on a narrow link they would crowd it out. One goes behind a small Welcome all the same. */
static bool is_welcome_in_the_way(struct session *session, bool is_first) {
    if (session->has_room)
        return false;
    size_t backlog_bytes = connection_link_info(session->connection).backlog_bytes;
    session->has_room = backlog_bytes < WELCOME_LEFT_BYTES;
    return !session->has_room && !(is_first && backlog_bytes <= SMALL_WELCOME_BYTES);
}

static enum detail detail_for(const struct session *session, const struct player *player) {
    if (!session->is_sparse)
        return DETAIL_FULL;
    return player->carrying || player->hold.active || !is_steady(session) ? DETAIL_SPARSE
                                                                          : DETAIL_CALM;
}

/* The client has predicted its own body, and nothing near has moved. Or else it rests in the safe
 * zone, where nothing can reach it. */
static bool has_nothing_to_say(const struct session *session, const struct player *player) {
    const struct room *room = session->match->room;
    if (!session->is_input_own || player->body.push_ticks > 0 ||
        !body_is_free(&player->body, room->tick) || !player_is_alive(player) ||
        memcmp(&session->speed_changes, &player->speed_changes, sizeof player->speed_changes) != 0)
        return false;
    if (session->inputs.is_resting)
        return session->skipped_ticks + 1 < snapshot_rest_ticks(room->settings->server.tick_rate);
    return session->skipped_ticks + 1 < SNAPSHOT_CALM_TICKS &&
           !scene_has_changed_near(session->match->scene, player);
}

void session_send_snapshot(struct session *session, bool has_had_update) {
    const struct player *player = &session->match->room->players[session->seat];
    enum detail detail = detail_for(session, player);
    bool is_first = !session->is_welcomed;
    if (is_first)
        send_welcome(session);
    if (is_welcome_in_the_way(session, is_first) ||
        (detail == DETAIL_CALM && !has_had_update && has_nothing_to_say(session, player))) {
        session->skipped_ticks++;
        viewer_follow(session->viewer, session->match->scene);
    } else {
        write_snapshot(session, detail);
    }
}

bool session_has_seen_room(struct session *session) {
    return viewer_acknowledged_tick(current_viewer(session)) != 0;
}

void session_show_paused_room(struct session *session) {
    /* Steps taken while the room stands still are void, or they would be a backlog. */
    struct input unused;
    input_queue_begin_tick(&session->inputs, (struct input_demand){0});
    input_queue_take(&session->inputs, (struct input_demand){0}, &unused);
    if (session_has_seen_room(session))
        return;
    session_send_snapshot(session, true);
    session->skipped_ticks = 0;
    /* An acknowledgement does not say which of the repeats arrived. */
    viewer_build_on_nothing(session->viewer, session->match->scene);
}

void session_send_result(struct session *session, uint32_t action, enum outcome outcome,
                         const char *text) {
    Nest__ActionResult result = NEST__ACTION_RESULT__INIT;
    result.id = action;
    result.tick = session->match->room->tick;
    result.outcome = (Nest__ActionResult__Outcome)outcome;
    result.text = wire_text(text);
    if (session->is_welcomed)
        connection_send(session->connection, SERVER_MESSAGE(RESULT, result, &result));
}

/* ---- The profile */

void session_send_progress(struct session *session) {
    const struct match_context *context = session->match->context;
    Nest__Progress *progress = describe_progress(connections_arena(context->connections),
                                                 context->server->settings, shown_profile(session));
    connection_send(session->connection, SERVER_MESSAGE(PROGRESS, progress, progress));
}

static void send_order_result(struct session *session, uint32_t id, enum outcome outcome,
                              const char *text, Nest__Item *item, Nest__Progress *progress) {
    session->match->context->counters.orders[outcome]++;
    Nest__OrderResult result = NEST__ORDER_RESULT__INIT;
    result.id = id;
    result.outcome = (Nest__ActionResult__Outcome)outcome;
    result.text = wire_text(text ? text : outcome_text(outcome));
    result.item = item;
    result.progress = outcome == OUTCOME_DONE ? progress : NULL;
    connection_send(session->connection, SERVER_MESSAGE(ORDER_RESULT, order_result, &result));
}

void session_refuse_order(struct session *session, uint32_t id, enum outcome refusal,
                          const char *text) {
    send_order_result(session, id, refusal, text, NULL, NULL);
}

static void send_gift(struct session *session, int64_t coins, int64_t speed, Nest__Item *item,
                      Nest__Progress *progress) {
    Nest__Gift gift = NEST__GIFT__INIT;
    gift.coins = coins;
    gift.speed = speed;
    gift.item = item;
    gift.progress = progress;
    connection_send(session->connection, SERVER_MESSAGE(GIFT, gift, &gift));
}

/* A Gift brings just one thing, and never takes any. False if there was nothing to send. */
static bool send_granted(struct session *session, const struct grant_amounts *applied,
                         Nest__Item *item, Nest__Progress *progress) {
    if (applied->coins > 0)
        send_gift(session, applied->coins, 0, NULL, progress);
    if (applied->speed > 0)
        send_gift(session, 0, applied->speed, NULL, progress);
    if (item && item->place == NEST__ITEM__PLACE__SOLD)
        send_order_result(session, 0, OUTCOME_DONE, NULL, item, progress);
    else if (item)
        send_gift(session, 0, 0, item, progress);
    return item || applied->coins > 0 || applied->speed > 0;
}

static void send_notice(struct session *session, const struct grant *grant) {
    char text[sizeof "An operator has changed your name to ." + DURATION_TEXT_SIZE +
              GRANT_TEXT_SIZE],
        span[DURATION_TEXT_SIZE];
    if (grant->kind == GRANT_MUTE && grant->asked.duration_ms > 0)
        snprintf(text, sizeof text, "An operator has muted you for %s%s%s",
                 duration_format(duration_seconds(grant->asked.duration_ms), span),
                 grant->text[0] != '\0' ? ": " : ".", grant->text);
    else if (grant->kind == GRANT_MUTE)
        snprintf(text, sizeof text, "An operator has unmuted you.");
    else if (grant->text[0] == '\0')
        return;
    else
        snprintf(text, sizeof text,
                 grant->kind == GRANT_RENAME ? "An operator has changed your name to %s." : "%s",
                 grant->text);
    Nest__Notice notice = NEST__NOTICE__INIT;
    notice.text = text;
    connection_send(session->connection, SERVER_MESSAGE(NOTICE, notice, &notice));
}

void session_tell_grant(struct session *session, const struct grant *grant, bool is_earlier) {
    if (grant->kind == GRANT_RENAME || grant->kind == GRANT_NOTICE || grant->kind == GRANT_MUTE) {
        if (grant->receipt.state == GRANT_APPLIED)
            send_notice(session, grant);
        return;
    }
    Nest__Grant *message = describe_grant(connections_arena(session->match->context->connections),
                                          grant, shown_profile(session).durable);
    if (!message)
        return;
    message->earlier = is_earlier;
    connection_send(session->connection, SERVER_MESSAGE(GRANT, grant, message));
}

void session_confirm(struct session *session, const struct profile_write *write,
                     struct write_cause cause) {
    if (!session->is_welcomed)
        return;
    const struct match_context *context = session->match->context;
    const struct settings *settings = context->server->settings;
    struct arena *arena = connections_arena(context->connections);
    Nest__Progress *progress = describe_progress(arena, settings, shown_profile(session));
    Nest__Item *item =
        write->item_change == ITEM_UNTOUCHED ? NULL : describe_item(arena, settings, &write->item);
    bool is_ours =
        cause.connection_count == account_info(session->inventory->account)->connection_count;
    uint32_t order = is_ours ? cause.order : 0;

    if (cause.kind == WRITE_FOR_GRANT) {
        if (!send_granted(session, &write->receipt.applied, item, progress))
            connection_send(session->connection, SERVER_MESSAGE(PROGRESS, progress, progress));
    } else if (cause.kind == WRITE_FOR_PURCHASE) {
        send_granted(session, &write->receipt.applied, item, progress);
        send_order_result(session, order, cause.outcome, NULL, NULL, progress);
    } else if (cause.kind == WRITE_FOR_DELIVERY) {
        Nest__Confirmed confirmed = NEST__CONFIRMED__INIT;
        confirmed.item = item;
        confirmed.progress = progress;
        connection_send(session->connection, SERVER_MESSAGE(CONFIRMED, confirmed, &confirmed));
    } else {
        send_order_result(session, order, cause.outcome, NULL, item, progress);
    }
}
