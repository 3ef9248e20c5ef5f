/* What one address or player may use, and a stranger who tries to use it all. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/net/limits.h"
#include "tests/support/harness.h"
#include "tests/support/raw_caller.h"
#include "transport/enet.h"

enum { STRANGER = 0xcb007142, HONEST = 0xc6336401, HONEST_PLAYERS = 10 };

/* ---- The table */

static struct settings settings;
static struct context context = {.settings = &settings, .now_ms = 1000};
static uint64_t refusals[LIMIT_COUNT];

static struct limits *limits_with(const char *const *overrides) {
    struct config *config = test_config_load("", overrides);
    settings = config->settings;
    config_free(config);
    ck_assert_int_ge(sodium_init(), 0);
    return limits_create(&context, refusals);
}

static struct ip ip(const char *text) {
    struct ip parsed;
    ck_assert(ip_parse(text, &parsed));
    return parsed;
}

static uint32_t take_all(struct limits *limits, struct ip host, enum holding what) {
    uint32_t count = 0;
    for (; limits_may_hold(limits, host, what); count++)
        limits_hold(limits, host, what);
    return count;
}

TEST(an_address_has_many_seats_while_there_is_room_and_few_once_the_server_is_busy) {
    static const uint32_t seats[] = {256, 256, 256, 32, 32};
    struct limits *limits = limits_with(OVERRIDES(NULL));
    for (uint32_t i = 0; i < COUNT_OF(seats); i++)
        ck_assert_uint_eq(take_all(limits, ip_from_v4(STRANGER + i), HOLDS_SEAT), seats[i]);
    ck_assert_uint_ge(take_all(limits, ip_from_v4(STRANGER), HOLDS_CONNECTION), seats[0]);
    free(limits);
}

TEST(a_number_that_the_operator_gives_holds_however_busy_the_server_is) {
    struct limits *limits = limits_with(OVERRIDES("limits.connections_per_address=1000"));
    ck_assert_uint_eq(take_all(limits, ip_from_v4(STRANGER), HOLDS_SEAT), 1000);
    for (int i = 0; i < 2000; i++)
        ck_assert(limits_take(limits, LIMIT_LOGINS, ip_from_v4(STRANGER), 0));
    ck_assert(!limits_take(limits, LIMIT_LOGINS, ip_from_v4(STRANGER), 0));
    free(limits);
}

TEST(all_of_an_ipv6_64_is_one_address) {
    struct limits *limits = limits_with(OVERRIDES("limits.new_guests_per_minute=1"));
    ck_assert(limits_take(limits, LIMIT_NEW_GUESTS, ip("2001:db8::1"), 0));
    ck_assert(!limits_take(limits, LIMIT_NEW_GUESTS, ip("2001:db8::ffff:0:0:2"), 0));
    ck_assert(limits_take(limits, LIMIT_NEW_GUESTS, ip("2001:db8:0:1::1"), 0));
    ck_assert_uint_eq(refusals[LIMIT_NEW_GUESTS], 1);
    free(limits);
}

TEST(a_known_ipv6_address_stands_for_its_64_and_a_proxy_only_for_itself) {
    struct limits *limits =
        limits_with(OVERRIDES("limits.connections_per_address=2", "limits.proxies=2001:db8:1::1",
                              "limits.known_addresses=2001:db8:2::1"));
    ck_assert_uint_eq(take_all(limits, ip("2001:db8:1::2"), HOLDS_SEAT), 2);
    ck_assert(limits_may_hold(limits, ip("2001:db8:1::1"), HOLDS_SEAT));
    ck_assert_uint_eq(take_all(limits, ip("2001:db8:2::2"), HOLDS_SEAT), 20);
    free(limits);
}

TEST(a_whole_48_shuts_nobody_out_and_frees_no_seat) {
    struct limits *limits = limits_with(
        OVERRIDES("limits.new_guests_per_minute=1", "limits.connections_per_address=2"));
    take_all(limits, ip_from_v4(STRANGER), HOLDS_SEAT);
    struct ip host = ip("2001:db8::1");
    uint32_t allowed = 0;
    for (uint32_t network = 0; network <= UINT16_MAX; network++) {
        host.bytes[6] = network >> 8;
        host.bytes[7] = network & 0xff;
        allowed += limits_take(limits, LIMIT_NEW_GUESTS, host, 0);
    }
    ck_assert(allowed == UINT16_MAX + 1 && !limits_take(limits, LIMIT_NEW_GUESTS, host, 0));
    ck_assert(limits_take(limits, LIMIT_NEW_GUESTS, ip_from_v4(HONEST), 0));
    ck_assert(!limits_may_hold(limits, ip_from_v4(STRANGER), HOLDS_SEAT));
    free(limits);
}

/* ---- Honest players, while a trick is played on every tick */

static void expect_honest_players_get_in(struct harness *harness, void (*trick)(struct harness *)) {
    struct client *player = harness_join(harness, PLAYER(.host = HONEST));
    uint32_t first_tick = player->snapshot_tick, first_count = player->snapshot_count;
    harness->before_each_tick = trick;
    harness_run(harness, 7 * SECOND_TICKS);
    for (uint32_t i = 1; i <= HONEST_PLAYERS; i++) {
        uint64_t began = harness->tick;
        harness_join(harness, PLAYER(.host = HONEST + i, .is_sealed = true));
        ck_assert_uint_le(harness->tick - began, 2 * SECOND_TICKS);
    }
    harness->before_each_tick = NULL;
    ck_assert_uint_eq(player->snapshot_count - first_count, player->snapshot_tick - first_tick);
}

static struct raw_caller flooder;

static void flood(struct harness *harness) {
    (void)harness;
    raw_caller_read(&flooder, true);
    for (int i = 0; i < 20000 / SECOND_TICKS; i++)
        raw_caller_request(&flooder);
}

static const char *const floods[][2] = {
    {"server.max_players=16", "limits.exempt_loopback=false"},
    {"server.max_players=16", "limits.exempt_loopback=true"},
    {"server.max_players=1024", "limits.exempt_loopback=false"},
    {"server.max_players=1024", "limits.exempt_loopback=true"},
};

TEST_EACH(twenty_thousand_connections_a_second_keep_nobody_out, COUNT_OF(floods)) {
    struct harness *harness = START(floods[row][0], floods[row][1]);
    harness->fixture.link_count = harness->config->settings.server.max_players + 64;
    harness_move_to_loopback(harness, 0);
    flooder =
        raw_caller_open(INADDR_LOOPBACK + 1, transport_enet_address(harness->fixture.transport));
    expect_honest_players_get_in(harness, flood);
    ck_assert_uint_gt(harness_stats(harness).joins_refused, 100);
    close(flooder.socket);
    harness_stop(harness);
}

enum { GUESTS = 1024 };

static struct {
    struct transport *transport;
    uint8_t secrets[GUESTS][SECRET_BYTES];
    uint32_t guest_count, tries, welcomes;
} rogue;

/* Ten times a tick: logs in as the next of its guests, and drops the link at the first answer. */
static void log_in_and_vanish(struct harness *harness) {
    struct transport *transport = rogue.transport;
    uint64_t now_ms = harness->tick * 1000 / SECOND_TICKS;
    transport->ops->receive(transport, now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        if (event.kind == LINK_OPENED) {
            Nest__Join join = NEST__JOIN__INIT;
            join.version = NEST__PROTOCOL__PROTOCOL_VERSION;
            join.secret = (ProtobufCBinaryData){SECRET_BYTES,
                                                rogue.secrets[rogue.tries++ % rogue.guest_count]};
            Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
            WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_JOIN, join, &join);
            uint8_t bytes[64];
            transport->ops->send(transport, event.link, CHANNEL_RELIABLE, bytes,
                                 nest__client_message__pack(&message, bytes));
        } else if (event.kind == LINK_RECEIVED) {
            rogue.welcomes += event.size > 200;
            transport->ops->drop(transport, event.link, 0);
        }
    }
    for (uint32_t i = 0, link; i < 300 / SECOND_TICKS; i++)
        transport->ops->connect(transport, &(struct endpoint){.address = harness->fixture.address},
                                now_ms, &link);
    transport->ops->flush(transport, now_ms);
}

static struct harness *start_with_rogue(uint32_t guest_count, const char *setting) {
    struct harness *harness = START(setting);
    for (uint32_t i = 0; i < guest_count; i++) {
        struct client *guest = harness_join(harness, PLAYER(.host = INADDR_LOOPBACK));
        memcpy(rogue.secrets[i], guest->secret, SECRET_BYTES);
        harness_leave(harness, guest);
        harness_remove(harness, guest);
    }
    rogue.guest_count = guest_count;
    rogue.transport =
        fake_network_add(harness->fixture.network, (struct address){ip_from_v4(STRANGER), 1}, 64);
    return harness;
}

TEST(stored_guests_who_join_and_vanish_hold_only_their_addresss_share_of_seats) {
    struct harness *harness = start_with_rogue(GUESTS, "limits.logins_per_minute=100000");
    expect_honest_players_get_in(harness, log_in_and_vanish);
    ck_assert_uint_gt(rogue.tries, 2 * GUESTS);
    ck_assert_uint_eq(harness_stats(harness).play.players, 256 + 1 + HONEST_PLAYERS);
    harness_stop(harness);
}

TEST_EACH(guests_who_log_in_300_times_a_second_are_bounded_by_player_and_by_address, 2) {
    struct harness *harness = start_with_rogue(row ? 100 : 10, NULL);
    uint64_t began = harness->tick;
    expect_honest_players_get_in(harness, log_in_and_vanish);
    double minutes = (double)(harness->tick - began) / (60 * SECOND_TICKS);
    ck_assert(rogue.tries > 2000 && rogue.welcomes >= 100);
    ck_assert_double_le(rogue.welcomes, (row ? 300 : 10 * 20) * (1 + minutes));
    harness_stop(harness);
}
