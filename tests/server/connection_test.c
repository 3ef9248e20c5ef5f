#include <stdio.h>
#include <string.h>

#include "proto/varint.h"
#include "server/game/rng.h"
#include "tests/support/harness.h"

static uint64_t refused(const struct harness *harness) {
    struct server_stats stats = harness_stats(harness);
    uint64_t total = 0;
    for (int why = 0; why < BAD_MESSAGE_COUNT; why++)
        total += stats.connections.bad_messages[why];
    return total;
}

static void expect_unharmed(struct harness *harness, struct client *bystander) {
    harness_walk_to(harness, bystander, SPAWN_X - 5);
    ck_assert_uint_eq(bystander->input_sequence, bystander->sequence);
    ck_assert(bystander->is_open);
}

/* ---- Deadlines */

TEST(a_connection_must_join_in_time_however_much_it_talks) {
    struct harness *harness = START("limits.join_seconds=2");
    struct client *client = harness_connect(harness, PLAYER(0));
    for (int tick = 1; tick < 2 * SECOND_TICKS; tick++) {
        client_send_bytes(client, CHANNEL_INPUTS, "", 0);
        harness_run(harness, 1);
    }
    ck_assert(client->is_open);
    harness_run(harness, SECOND_TICKS);
    ck_assert(client->is_closed);
    harness_expect_goodbye(harness, client, REASON(JOIN_TIMEOUT));
    harness_stop(harness);
}

TEST(a_silent_player_is_ended_but_one_who_only_stands_is_not) {
    struct harness *harness = START("limits.idle_seconds=2");
    struct client *stander = harness_join(harness, PLAYER(0));
    struct client *silent = harness_join(harness, PLAYER(0));
    silent->is_paused = true;
    harness_run(harness, 2 * SECOND_TICKS - 1);
    ck_assert(silent->is_open);
    harness_run(harness, SECOND_TICKS);
    ck_assert(silent->is_closed);
    harness_expect_goodbye(harness, silent, REASON(IDLE));
    expect_unharmed(harness, stander);
    harness_stop(harness);
}

TEST(with_no_grace_a_carrier_whose_link_dies_leaves_and_drops_the_egg) {
    struct harness *harness = START("server.grace_seconds=0");
    struct client *watcher = harness_join(harness, PLAYER(0));
    struct client *thief = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, thief, SMALL_NEST_X - 5);
    ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_DONE);

    fake_network_set_path(thief->transport, CUT_PATH);
    RUN_UNTIL(harness, watcher->view.players[client_seat(thief)].entity == 0);
    ck_assert_uint_eq(watcher->view.eggs[SMALL_NEST].state, EGG_DROPPED);
    ck_assert_uint_eq(harness_stats(harness).play.players, 1);
    harness_stop(harness);
}

TEST(a_client_that_takes_nothing_in_is_dropped_at_the_byte_cap) {
    enum { CAP_BYTES = 4096, ONE_UPDATE_BYTES = 200 };
    struct harness *harness = START("limits.backlog_bytes=4096", "eggs.reset_seconds=1");
    struct client *slow = harness_join(harness, PLAYER(0));
    struct client *bystander = harness_join(harness, PLAYER(0));
    fake_network_set_path(slow->transport, (struct fake_path){.acks_stalled = true});

    struct link_info info = {0};
    for (int tick = 0; slow->is_open && tick < 10 * PATIENCE_TICKS; tick++) {
        harness->fixture.transport->ops->describe(harness->fixture.transport, 0, &info);
        harness_run(harness, 1);
    }
    ck_assert_uint_eq(slow->close_reason, REASON(TOO_SLOW));
    ck_assert_uint_gt(info.backlog_bytes, CAP_BYTES - ONE_UPDATE_BYTES);
    ck_assert_uint_lt(info.backlog_bytes, CAP_BYTES + ONE_UPDATE_BYTES);
    expect_unharmed(harness, bystander);
    ck_assert_uint_eq(harness_stats(harness).connections.open, 1);
    ck_assert(harness_join(harness, RESUMING(slow))->welcome->resumed);
    harness_stop(harness);
}

/* ---- Bad messages */

#define BYTES(text) text, sizeof(text) - 1
#define NINE(text) text text text text text text text text text

static const char too_long[CLIENT_MESSAGE_MAX_BYTES + 1];

static const struct {
    enum channel channel;
    enum bad_message why;
    const char *bytes;
    size_t size;
} bad_packets[] = {
    {CHANNEL_RELIABLE, BAD_MESSAGE_MALFORMED, BYTES("")},
    {CHANNEL_RELIABLE, BAD_MESSAGE_MALFORMED, BYTES("\x0a\x05\x08")},       /* cut short */
    {CHANNEL_RELIABLE, BAD_MESSAGE_OUT_OF_TURN, BYTES("\x0a\x02\x08\x01")}, /* a second Join */
    {CHANNEL_RELIABLE, BAD_MESSAGE_OVERSIZED, too_long, sizeof too_long},
    {CHANNEL_RELIABLE, BAD_MESSAGE_MALFORMED, too_long, sizeof too_long - 1},
    {CHANNEL_SNAPSHOTS, BAD_MESSAGE_MALFORMED, BYTES("\x12\x00")}, /* Leave, on the wrong channel */
    {CHANNEL_INPUTS, BAD_MESSAGE_MALFORMED, BYTES("\xff\xff\xff")},
    {CHANNEL_INPUTS, BAD_MESSAGE_MALFORMED,
     BYTES("\x10\x24" NINE("\x1a\x00\x1a\x00\x1a\x00\x1a\x00"))},     /* inputs */
    {CHANNEL_INPUTS, BAD_MESSAGE_MALFORMED, BYTES(NINE("\x22\x00"))}, /* actions */
    {CHANNEL_INPUTS, BAD_MESSAGE_MALFORMED, BYTES("\x1a\x00")},       /* sequence 0 */
    {CHANNEL_INPUTS, BAD_MESSAGE_MALFORMED, BYTES("\x10\xff\xff\xff\xff\x0f\x1a\x00")},
    /* A throttle of 1001, then a direction of 32768. */
    {CHANNEL_INPUTS, BAD_MESSAGE_MALFORMED, BYTES("\x10\x01\x1a\x05\x08\x02\x18\xe9\x07")},
    {CHANNEL_INPUTS, BAD_MESSAGE_MALFORMED, BYTES("\x10\x01\x1a\x06\x08\x80\x80\x04\x18\x7f")},
};

TEST_EACH(a_bad_message_is_counted_and_changes_nothing, COUNT_OF(bad_packets)) {
    struct harness *harness = START(NULL);
    struct client *bystander = harness_join(harness, PLAYER(0));
    struct client *client = harness_join(harness, PLAYER(0));
    client_send_bytes(client, bad_packets[row].channel, bad_packets[row].bytes,
                      bad_packets[row].size);
    expect_unharmed(harness, bystander);

    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[bad_packets[row].why], 1);
    ck_assert_uint_eq(refused(harness), 1);
    ck_assert_double_eq(client->body.position.x, SPAWN_X);
    expect_unharmed(harness, client);
    harness_stop(harness);
}

/* A body that has no handler would be counted as malformed. */
TEST(every_kind_of_client_message_has_a_handler) {
    const ProtobufCMessageDescriptor *type = &nest__client_message__descriptor;
    struct harness *harness = START(NULL);
    for (unsigned i = 0; i < type->n_fields; i++) {
        uint8_t empty_body[12];
        uint8_t *end = varint_put(empty_body, type->fields[i].id << 3 | 2);
        if (type->fields[i].id == NEST__CLIENT_MESSAGE__BODY_MOD_MESSAGE)
            end = mempcpy(end, "\3\n\1a", 4); /* it needs an id */
        else
            end = varint_put(end, 0);
        client_send_bytes(harness_join(harness, PLAYER(0)), CHANNEL_RELIABLE, empty_body,
                          (size_t)(end - empty_body));
        harness_run(harness, 2);
        ck_assert_msg(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_MALFORMED] == 0,
                      "ClientMessage.%s has no row in server/core/server.c", type->fields[i].name);
    }
    harness_stop(harness);
}

/* In place of the first `~`. */
static void send_with_a_nul(struct client *client, const Nest__ClientMessage *message) {
    uint8_t bytes[CLIENT_MESSAGE_MAX_BYTES];
    size_t size = nest__client_message__pack(message, bytes);
    *(uint8_t *)memchr(bytes, '~', size) = '\0';
    client_send_bytes(client, CHANNEL_RELIABLE, bytes, size);
}

static const struct {
    const char *name, *room, *token;
    uint32_t reason;
} joins_with_a_nul[] = {
    {"Ada~min", "", "", REASON(BAD_NAME)},   {"Ada~", "", "", REASON(BAD_NAME)},
    {"~", "", "", REASON(BAD_NAME)},         {"", "den~", "", REASON(BAD_ROOM_NAME)},
    {"", "~den", "", REASON(BAD_ROOM_NAME)}, {"", "", "~a.b.c", REASON(NO_TOKENS)},
};

TEST_EACH(a_join_with_a_nul_in_its_text_is_refused_and_not_cut_short, COUNT_OF(joins_with_a_nul)) {
    struct harness *harness = START(NULL);
    struct client *client = harness_connect(harness, PLAYER(0));
    Nest__Join join = NEST__JOIN__INIT;
    join.version = NEST__PROTOCOL__PROTOCOL_VERSION;
    join.name = wire_text(joins_with_a_nul[row].name);
    join.room = wire_text(joins_with_a_nul[row].room);
    join.token = wire_text(joins_with_a_nul[row].token);
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_JOIN, join, &join);
    send_with_a_nul(client, &message);
    harness_expect_goodbye(harness, client, joins_with_a_nul[row].reason);
    harness_stop(harness);
}

TEST(an_items_id_with_a_nul_after_it_names_no_item) {
    struct harness *harness = START(NULL);
    struct client *client = harness_join(harness, PLAYER(0));
    char item[CLIENT_TEXT_SIZE];
    snprintf(item, sizeof item, "%s~", harness_earn_egg(harness, client).id);
    Nest__Order order = NEST__ORDER__INIT;
    order.id = ++client->order_count;
    order.kind = NEST__ORDER__KIND__SELL;
    order.item = item;
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_ORDER, order, &order);
    send_with_a_nul(client, &message);
    RUN_UNTIL(harness, client->orders[order.id].is_answered);
    ck_assert_int_eq(client->orders[order.id].outcome, OUTCOME_NO_SUCH_ITEM);
    harness_stop(harness);
}

TEST(an_action_sent_before_joining_is_counted_and_never_done) {
    struct harness *harness = START(NULL);
    struct client *client = harness_connect(harness, PLAYER(0));
    client_send_bytes(client, CHANNEL_INPUTS, BYTES("\x22\x04\x08\x01\x18\x06")); /* reset */
    harness_run(harness, 1);
    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_OUT_OF_TURN], 1);

    harness_send_join(client, PLAYER(0));
    RUN_UNTIL(harness, client->welcome);
    expect_unharmed(harness, client);
    harness_stop(harness);
}

TEST(a_field_from_a_later_version_is_ignored) {
    struct harness *harness = START(NULL);
    struct client *client = harness_connect(harness, PLAYER(0));
    client_send_bytes(client, CHANNEL_RELIABLE, BYTES("\x0a\x05\x08\x01\xf8\x07\x01"));
    RUN_UNTIL(harness, client->welcome);
    ck_assert_uint_eq(refused(harness), 0);
    harness_stop(harness);
}

TEST(messages_beyond_the_rate_are_refused) {
    struct harness *harness = START("limits.messages_per_second=100");
    struct client *bystander = harness_join(harness, PLAYER(0));
    struct client *client = harness_join(harness, PLAYER(0));
    client->is_paused = true;
    harness_run(harness, SECOND_TICKS);
    for (int i = 0; i < 100 + 7; i++)
        client_send_bytes(client, CHANNEL_INPUTS, "", 0);
    expect_unharmed(harness, bystander);
    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_TOO_FREQUENT], 7);
    ck_assert(client->is_open);
    harness_stop(harness);
}

TEST(orders_and_a_leave_get_through_behind_a_burst_of_inputs) {
    struct harness *harness = START("limits.messages_per_second=60");
    struct client *client = harness_join(harness, PLAYER(0));
    for (int i = 0; i < 70; i++)
        client_send_bytes(client, CHANNEL_INPUTS, "", 0);
    harness_run(harness, 1);
    ck_assert_uint_ge(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_TOO_FREQUENT],
                      10);

    for (int i = 0; i < 10; i++)
        client_order(client, ORDER_HATCH, "", 0);
    harness_leave(harness, client);
    ck_assert(client->orders[10].is_answered);
    harness_stop(harness);
}

TEST_EACH(a_reliable_message_beyond_the_rate_ends_the_connection_rather_than_vanish, 2) {
    struct harness *harness = START("limits.messages_per_second=60");
    struct client *client = harness_join(harness, PLAYER(0));
    harness_run(harness, SECOND_TICKS);
    for (int i = 0; i < 60 + row; i++)
        client_order(client, ORDER_HATCH, "", 0);
    harness_run(harness, SECOND_TICKS);
    ck_assert(client->orders[60].is_answered);
    ck_assert_uint_eq(client->goodbye_reason, row ? REASON(BAD_MESSAGES) : 0);
    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_TOO_FREQUENT],
                      row);
    harness_stop(harness);
}

TEST_EACH(one_bad_message_too_many_ends_the_connection, 2) {
    struct harness *harness = START("limits.bad_messages=10");
    struct client *bystander = harness_join(harness, PLAYER(0));
    struct client *client = harness_join(harness, PLAYER(0));
    for (int i = 0; i < 10 + row; i++)
        client_send_bytes(client, CHANNEL_RELIABLE, BYTES("\xff"));
    expect_unharmed(harness, bystander);
    ck_assert_uint_eq(client->goodbye_reason, row ? REASON(BAD_MESSAGES) : 0);
    ck_assert_uint_eq(harness_stats(harness).play.players, row ? 1 : 2);
    harness_stop(harness);
}

static void send_noise(struct client *client, struct rng *rng) {
    uint8_t bytes[64];
    size_t size = rng_below(rng, sizeof bytes);
    /* Small bytes are likelier to pass for tags and lengths. */
    uint32_t limit = rng_below(rng, 2) ? 256 : 40;
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)rng_below(rng, limit);
    client_send_bytes(client, (enum channel)rng_below(rng, CHANNEL_COUNT), bytes, size);
}

/* Mostly near `usual`, and otherwise of any size. */
static uint32_t wild(struct rng *rng, uint32_t usual) {
    if (rng_below(rng, 40) > 0)
        return usual + rng_below(rng, 8) - (usual >= 4 ? 4 : 0);
    uint32_t bits = (uint32_t)rng_next(rng);
    return bits >> rng_below(rng, 32);
}

static void send_wild_inputs(struct client *client, struct rng *rng) {
    Nest__Input input = NEST__INPUT__INIT;
    input.move_x = (int32_t)(wild(rng, 0) - 2);
    input.move_z = (int32_t)(wild(rng, 0) - 4);
    input.look_x = (int32_t)wild(rng, 0);
    input.throttle = wild(rng, THROTTLE_FULL - 3);
    input.view_tick = wild(rng, client->snapshot_tick);
    Nest__Action action = NEST__ACTION__INIT;
    action.id = rng_below(rng, 500) ? ++client->sequence : wild(rng, 0);
    action.sequence = wild(rng, client->input_sequence);
    action.kind = (Nest__Action__Kind)(wild(rng, 0) & INT32_MAX);
    action.egg = wild(rng, 0);

    Nest__Inputs packet = NEST__INPUTS__INIT;
    /* A false claim to a snapshot would spoil this client's own decoding, and prove nothing. */
    packet.snapshot_tick =
        rng_below(rng, 2) ? client->snapshot_tick : UINT32_MAX - wild(rng, 0) % 64;
    packet.sequence = wild(rng, client->input_sequence);
    packet.inputs = (Nest__Input *[]){&input, &input, &input};
    packet.n_inputs = rng_below(rng, 4);
    packet.actions = (Nest__Action *[]){&action, &action};
    packet.n_actions = rng_below(rng, 3);
    client_send(client, CHANNEL_INPUTS, &packet.base);
}

TEST_EACH(random_bytes_and_random_messages_harm_nobody, 8) {
    struct harness *harness = START("limits.bad_messages=100000");
    struct client *bystander = harness_join(harness, PLAYER(0));
    struct client *client = harness_join(harness, PLAYER(0));
    struct rng rng = {(uint64_t)row};
    client->is_paused = true;

    for (int tick = 0; tick < 20 * SECOND_TICKS && client->is_open; tick++) {
        for (int i = 0; i < 6; i++)
            (row % 2 ? send_wild_inputs : send_noise)(client, &rng);
        harness_run(harness, 1);
    }
    ck_assert_uint_gt(refused(harness), 0);
    expect_unharmed(harness, bystander);
    harness_stop(harness);
}
