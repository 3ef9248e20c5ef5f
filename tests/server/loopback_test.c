/* The whole server over real ENet on loopback, on simulated time: the failures that players of
 * other games have met in ENet and the kernel. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/accounts/names.h"
#include "server/core/admin.h"
#include "tests/support/harness.h"
#include "tests/support/raw_caller.h"
#include "transport/enet.h"

static struct harness *on_loopback(struct harness *harness) {
    harness_move_to_loopback(harness, 0);
    return harness;
}

static void expect_obeyed(struct harness *harness, struct client *client) {
    harness_run(harness, SECOND_TICKS);
    harness_walk_to(harness, client, client->body.position.x - 3);
    ck_assert_uint_eq(client->input_sequence, client->sequence);
}

static uint32_t characters_seen(const struct client *client) {
    uint32_t count = 0;
    for (uint32_t seat = 0; seat < ROOM_SIZE_MAX; seat++)
        count += client->view.players[seat].entity != 0;
    return count;
}

/* ---- Too much */

static bool seldom_from_the_client(struct raw_datagram datagram, bool is_from_server) {
    (void)datagram;
    static unsigned count;
    return is_from_server || ++count % 60 == 0;
}

TEST(a_slow_client_among_twenty_is_dropped_at_the_cap_and_the_rest_miss_nothing) {
    enum { PLAYERS = 20, NOTICES_A_TICK = 10 };
    struct harness *harness = on_loopback(START("server.room_size=20"));
    for (int i = 0; i < PLAYERS; i++)
        harness_join(harness, PLAYER(0));
    struct client *slow = harness->clients[0];
    harness_run(harness, SECOND_TICKS);
    slow->proxy->filter = seldom_from_the_client;

    char text[SENTENCE_MAX_BYTES + 1] = "";
    memset(text, 'a', SENTENCE_MAX_BYTES);
    size_t cap_bytes = server_settings(harness->server)->limits.backlog_bytes;
    struct link_info info = {0};
    for (uint32_t said = 0; slow->is_open;) {
        harness->fixture.transport->ops->describe(harness->fixture.transport, 0, &info);
        ck_assert_uint_le(info.backlog_bytes, cap_bytes + 2 * sizeof text);
        for (int i = 0; i < NOTICES_A_TICK; i++, said++)
            admin_say(harness->server, NULL, text);
        harness_run(harness, 1);
        for (int i = 1; i < PLAYERS; i++) {
            const struct client *other = harness->clients[i];
            ck_assert(other->notice_count == said && other->input_sequence == other->sequence);
        }
    }
    ck_assert_uint_eq(slow->close_reason, REASON(TOO_SLOW));
    ck_assert_uint_gt(info.backlog_bytes, cap_bytes - 2 * NOTICES_A_TICK * sizeof text);
    harness_stop(harness);
}

TEST(an_input_behind_two_thousand_junk_datagrams_applies_within_three_ticks) {
    static const size_t sizes[] = {0, 5000, 30, 1, 0, 0, 5000, 600, 8, 4096};
    struct harness *harness = on_loopback(START(NULL));
    struct client *client = harness_join(harness, PLAYER(0));
    harness_run(harness, 5);

    int stranger = loopback_socket(&(struct address){0});
    uint8_t junk[5000];
    for (size_t i = 0; i < 2000; i++) {
        memset(junk, (int)i, sizeof junk);
        loopback_send(stranger, transport_enet_address(harness->fixture.transport), junk,
                      sizes[i % COUNT_OF(sizes)]);
    }
    close(stranger);
    client_steer(client, 1, 0);
    harness_run(harness, 3);
    ck_assert_double_gt(client->body.position.x, SPAWN_X);
    ck_assert_uint_gt(harness->fixture.transport->stats.refused, 0);
    expect_obeyed(harness, client);
    harness_stop(harness);
}

/* ---- Narrow paths */

enum { SMALLEST_MTU_BYTES = 576, VPN_MTU_BYTES = 1252, STOCK_MTU_BYTES = 1400 };

static void expect_plain_snapshots(struct raw_datagram datagram) {
    struct datagram_reader reader;
    for (bool has_one = datagram_read(&reader, datagram.bytes, datagram.size); has_one;
         has_one = datagram_read_next(&reader))
        if (reader.command->channel == CHANNEL_SNAPSHOTS)
            ck_assert_uint_eq(reader.command->kind, ENET_UNRELIABLE);
}

static void ask_for_mtu(struct raw_datagram datagram, uint32_t mtu_bytes) {
    struct datagram_reader reader;
    if (datagram_read(&reader, datagram.bytes, datagram.size) && reader.slot == NO_SLOT)
        ((struct enet_command *)reader.command)->connect.mtu_bytes = htonl(mtu_bytes);
}

static bool with_the_smallest_mtu(struct raw_datagram datagram, bool is_from_server) {
    if (is_from_server)
        expect_plain_snapshots(datagram);
    else
        ask_for_mtu(datagram, SMALLEST_MTU_BYTES);
    return true;
}

TEST_EACH(a_full_room_on_one_spot_makes_no_snapshot_too_long_for_the_smallest_mtu, 2) {
    struct harness *harness =
        on_loopback(START("server.room_size=64", "limits.snapshot_bytes=1200"));
    struct client *narrow =
        harness_join(harness, PLAYER(.filter = with_the_smallest_mtu, .is_sealed = row,
                                     .absolute_snapshots = true));
    struct client *wide = harness_join(harness, PLAYER(.absolute_snapshots = true));
    while (harness->client_count < ROOM_SIZE_MAX)
        harness_join(harness, PLAYER(0));

    uint32_t count = narrow->snapshot_count;
    for (int tick = 0; tick < SECOND_TICKS; tick++) {
        for (uint32_t i = 0; i < harness->client_count; i++)
            client_steer(harness->clients[i], 0, 1);
        harness_run(harness, 1);
    }
    ck_assert_uint_eq(narrow->snapshot_count - count, SECOND_TICKS);
    ck_assert_uint_le(narrow->proxy->longest_datagram_bytes, SMALLEST_MTU_BYTES);
    ck_assert_uint_gt(wide->largest_snapshot_bytes, SMALLEST_MTU_BYTES);
    harness_stop(harness);
}

/* The client calls as stock ENet does, with an MTU that the tunnel cannot carry. */
static bool through_a_vpn(struct raw_datagram datagram, bool is_from_server) {
    if (!is_from_server)
        ask_for_mtu(datagram, STOCK_MTU_BYTES);
    return datagram.size <= VPN_MTU_BYTES;
}

TEST(a_player_behind_a_vpn_gets_a_welcome_of_several_datagrams_and_steals_an_egg) {
    struct harness *harness = on_loopback(START("server.room_size=32"));
    for (int i = 0; i < 31; i++)
        harness_join(harness, PLAYER(.name = "Somebody with a long one"));
    struct client *client = harness_join(harness, PLAYER(.filter = through_a_vpn));
    ck_assert_uint_gt(nest__welcome__get_packed_size(client->welcome), VPN_MTU_BYTES);
    harness_earn_egg(harness, client);
    harness_stop(harness);
}

/* ---- Refusals */

TEST(a_third_client_is_told_full_within_a_second_among_half_open_connections) {
    struct harness *harness = on_loopback(START("server.max_players=2"));
    harness_join(harness, PLAYER(0));
    harness_join(harness, PLAYER(0));
    struct raw_caller mute =
        raw_caller_open(INADDR_LOOPBACK, transport_enet_address(harness->fixture.transport));
    for (int i = 0; i < 2 * HARNESS_CLIENTS_MAX; i++)
        raw_caller_request(&mute);

    uint64_t began = harness->tick;
    harness_expect_refusal(harness, PLAYER(0), REASON(SERVER_FULL));
    ck_assert_uint_le(harness->tick - began, SECOND_TICKS);
    close(mute.socket);
    harness_stop(harness);
}

static const struct {
    struct join_options options;
    uint32_t reason;
} unwelcome[] = {
    {{.version = 999}, REASON(WRONG_VERSION)},
    /* {"alg":"HS256"}, {} and a wrong signature. */
    {{.token = "eyJhbGciOiJIUzI1NiJ9.e30.AAAA"}, REASON(TOKEN_BAD_SIGNATURE)},
    {{.name = "\n"}, REASON(BAD_NAME)},
    {{0}, REASON(SHUTTING_DOWN)},
};

TEST_EACH(each_refusal_arrives_with_its_own_reason_through_a_tenth_of_loss, COUNT_OF(unwelcome)) {
    struct harness *harness =
        on_loopback(harness_start_without_guests("a key of thirty-two bytes or more"));
    if (unwelcome[row].reason == REASON(SHUTTING_DOWN))
        server_stop(harness->server);
    struct join_options options = unwelcome[row].options;
    options.path = (struct fake_path){.round_trip_ms = 100, .loss_percent = 10};
    for (int i = 0; i < 100; i++) {
        struct client *client = harness_connect(harness, options);
        if (client->is_open)
            harness_send_join(client, options);
        RUN_UNTIL(harness, client->is_closed);
        /* Either will do: ENet discards a Goodbye that it reads together with the disconnect. */
        ck_assert_uint_eq(client->goodbye_reason ? client->goodbye_reason : client->close_reason,
                          unwelcome[row].reason);
        harness_remove(harness, client);
    }
    harness_stop(harness);
}

/* ---- Coming back */

TEST(a_player_whose_port_changes_resumes_with_their_egg) {
    struct harness *harness = on_loopback(START(NULL));
    struct client *thief = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, thief, SMALL_NEST_X);
    ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_DONE);
    udp_proxy_change_port(thief->proxy);
    RUN_UNTIL(harness, thief->is_closed);

    struct client *back = harness_join(harness, RESUMING(thief));
    ck_assert(back->welcome->resumed && back->welcome->you == thief->welcome->you);
    harness_walk_to(harness, back, SPAWN_X);
    RUN_UNTIL(harness, back->inventory.count == 1);
    harness_stop(harness);
}

TEST_EACH(the_end_of_a_frozen_link_leaves_the_new_one_and_one_character, 2) {
    struct harness *harness = on_loopback(START("server.grace_seconds=1"));
    struct client *frozen = harness_join(harness, PLAYER(0));
    frozen->proxy->path = CUT_PATH;
    struct client *back = harness_join(harness, row ? RESUMING(frozen) : AGAIN(frozen));
    harness_run(harness, 35 * SECOND_TICKS); /* past even ENet's own time-out */
    ck_assert(frozen->is_closed && back->is_open);
    ck_assert_uint_eq(back->welcome->you, frozen->welcome->you);
    ck_assert_uint_eq(characters_seen(back), 1);
    ck_assert_uint_eq(harness_stats(harness).connections.open, 1);
    expect_obeyed(harness, back);
    harness_stop(harness);
}

/* ---- Clocks */

static void step_wall_clock(struct harness *harness, int seconds) {
    server_set_wall_clock(harness->server, START_UNIX_MS + seconds * 1000,
                          harness->tick * 1000 / SECOND_TICKS);
}

static const struct {
    uint64_t start_ms;
    int step_seconds;
} odd_clocks[] = {{INT32_MAX - 2500, 0}, {UINT32_MAX - 2500, 0}, {0, 60}, {0, -60}};

static void expect_end_after(struct harness *harness, struct client *client, uint64_t since,
                             uint32_t seconds, uint32_t reason) {
    harness_expect_goodbye(harness, client, reason);
    ck_assert_double_eq_tol((double)(harness->tick - since) / SECOND_TICKS, seconds, 0.8);
}

TEST_EACH(nobody_drops_and_limits_keep_time_as_a_clock_wraps_or_steps, COUNT_OF(odd_clocks)) {
    struct harness *harness =
        START("limits.join_seconds=4", "limits.idle_seconds=6", "server.grace_seconds=8",
              "limits.exempt_loopback=false", "limits.new_guests_per_minute=4");
    harness_move_to_loopback(harness, odd_clocks[row].start_ms);
    struct client *player = harness_join(harness, PLAYER(0));
    struct client *distant = harness_join(harness, PLAYER(.path = {.round_trip_ms = 150}));
    struct client *silent = harness_join(harness, PLAYER(0));
    struct client *vanished = harness_join(harness, PLAYER(0));
    struct client *caller = harness_connect(harness, PLAYER(0));
    uint64_t began = harness->tick;
    silent->is_paused = true;
    vanished->transport->ops->drop(vanished->transport, vanished->link, 0);
    vanished->is_open = false;
    harness_run(harness, SECOND_TICKS);
    step_wall_clock(harness, odd_clocks[row].step_seconds);

    expect_end_after(harness, caller, began, 4, REASON(JOIN_TIMEOUT));
    expect_end_after(harness, silent, began, 6, REASON(IDLE));
    harness_expect_refusal(harness, PLAYER(0), REASON(TOO_MANY_GUESTS));
    RUN_UNTIL(harness, characters_seen(player) == 2);
    ck_assert_double_eq_tol((double)(harness->tick - began) / SECOND_TICKS, 8, 0.5);
    harness_run(harness, 8 * SECOND_TICKS);
    harness_join(harness, PLAYER(0));

    harness_earn_egg(harness, player);
    ck_assert(distant->is_open);
    ck_assert_uint_eq(harness_stats(harness).connections.bad_messages[BAD_MESSAGE_TOO_FREQUENT], 0);
    harness_stop(harness);
}
