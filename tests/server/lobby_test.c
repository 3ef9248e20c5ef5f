#include "server/core/server.h"
#include "tests/support/harness.h"

#define HOUSEHOLD 0xcb007107
#define LOOPBACK 0x7f000001

TEST(a_welcome_gives_the_rules_the_map_and_the_room) {
    struct harness *harness = START("server.room_size=5", "eggs.hold_seconds=2");
    struct client *client = harness_join(harness, PLAYER(.name = "  Thief "));
    const Nest__Welcome *welcome = client->welcome;

    ck_assert_uint_eq(welcome->version, NEST__PROTOCOL__PROTOCOL_VERSION);
    ck_assert_uint_eq(welcome->rules->room_size, 5);
    ck_assert_uint_eq(welcome->rules->hold_ticks, 2 * (uint64_t)SECOND_TICKS);
    ck_assert_uint_eq(welcome->slot_count, 5 + 1);
    ck_assert_uint_eq(welcome->map->n_nests, 2);
    ck_assert_double_eq(welcome->map->nests[BIG_NEST]->position->x, BIG_NEST_X);
    ck_assert_uint_eq(welcome->map->nests[BIG_NEST]->guardian, welcome->map->guardians[0]->entity);
    ck_assert_uint_eq(welcome->map->nests[SMALL_NEST]->guardian, 0);
    ck_assert_uint_eq(client_self(client)->entity, welcome->you);
    ck_assert_str_eq(client_self(client)->name, "Thief");
    ck_assert_uint_eq(client->view.eggs[BIG_NEST].state, EGG_NEST);
    ck_assert_double_eq(client->body.position.x, SPAWN_X);
    harness_stop(harness);
}

TEST(a_nameless_player_is_given_a_name_and_keeps_it) {
    struct harness *harness = START(NULL);
    struct client *first = harness_join(harness, PLAYER(.name = "   "));
    ck_assert_mem_eq(client_self(first)->name, "Guest ", 6);
    harness_crash(harness);
    struct client *second = harness_join(harness, AGAIN(first));
    ck_assert_str_eq(client_self(second)->name, client_self(first)->name);
    harness_stop(harness);
}

static const struct {
    struct join_options options;
    uint32_t reason;
} bad_joins[] = {
    {{.version = 2}, REASON(WRONG_VERSION)},
    {{.version = 2, .name = "\xff"}, REASON(WRONG_VERSION)},
    {{.name = "two\nlines"}, REASON(BAD_NAME)},
    {{.name = "\xc3"}, REASON(BAD_NAME)},
    {{.room = "../den"}, REASON(BAD_ROOM_NAME)},
};

TEST_EACH(a_bad_join_is_told_why_and_opens_nothing, COUNT_OF(bad_joins)) {
    struct harness *harness = START(NULL);
    harness_expect_refusal(harness, bad_joins[row].options, bad_joins[row].reason);
    struct server_stats stats = harness_stats(harness);
    ck_assert_uint_eq(stats.joins_refused, 1);
    ck_assert_uint_eq(stats.play.joins + stats.play.players + stats.rooms + stats.connections.open,
                      0);
    harness_stop(harness);
}

TEST(a_full_server_refuses_until_somebody_leaves) {
    struct harness *harness = START("server.max_players=2");
    harness_join(harness, PLAYER(.room = "den"));
    struct client *leaver = harness_join(harness, PLAYER(0));
    harness_expect_refusal(harness, PLAYER(0), REASON(SERVER_FULL));
    harness_expect_refusal(harness, PLAYER(.room = "den"), REASON(SERVER_FULL));
    harness_leave(harness, leaver);
    harness_join(harness, PLAYER(0));
    harness_stop(harness);
}

TEST(strangers_go_to_the_fullest_room_with_a_seat) {
    struct harness *harness = START("server.room_size=3");
    struct client *clients[9];
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        clients[i] = harness_join(harness, PLAYER(0));
        ck_assert_str_eq(clients[i]->welcome->room, clients[i - i % 3]->welcome->room);
        ck_assert_uint_eq(harness_stats(harness).rooms, i / 3 + 1);
    }
    const size_t leavers[] = {0, 1, 3, 6, 7};
    for (size_t i = 0; i < COUNT_OF(leavers); i++)
        harness_leave(harness, clients[leavers[i]]);
    ck_assert_str_eq(harness_join(harness, PLAYER(0))->welcome->room, clients[4]->welcome->room);
    harness_stop(harness);
}

TEST(a_public_room_is_left_to_empty_long_before_its_tick_wraps) {
    struct harness *harness = START(NULL);
    struct client *veteran = harness_join(harness, PLAYER(0));
    newest_room(harness->server)->tick = UINT32_MAX / 2;
    ck_assert_str_ne(harness_join(harness, PLAYER(0))->welcome->room, veteran->welcome->room);
    harness_stop(harness);
}

TEST(friends_meet_in_a_named_room_that_strangers_are_kept_out_of) {
    struct harness *harness = START("server.room_size=2");
    struct client *host = harness_join(harness, PLAYER(.room = "Den"));
    struct client *stranger = harness_join(harness, PLAYER(0));
    struct client *guest = harness_join(harness, PLAYER(.name = "Guest", .room = "dEN"));

    ck_assert_str_eq(guest->welcome->room, "den");
    ck_assert_str_ne(stranger->welcome->room, "den");
    ck_assert_str_eq(host->view.players[client_seat(guest)].name, "Guest");
    ck_assert_uint_eq(stranger->view.players[client_seat(guest)].entity, 0);
    harness_expect_refusal(harness, PLAYER(.room = "den"), REASON(ROOM_FULL));
    harness_stop(harness);
}

TEST(a_friend_can_follow_into_a_public_room_by_its_name) {
    struct harness *harness = START(NULL);
    struct client *squatter = harness_join(harness, PLAYER(.room = "public-1"));
    struct client *first = harness_join(harness, PLAYER(0));
    ck_assert_str_ne(first->welcome->room, squatter->welcome->room);
    struct client *second = harness_join(harness, PLAYER(.room = first->welcome->room));
    ck_assert_uint_eq(second->view.players[client_seat(first)].entity, first->welcome->you);
    ck_assert_uint_eq(harness_stats(harness).rooms, 2);
    harness_stop(harness);
}

TEST(a_room_closes_with_its_last_player_and_reopens_as_a_fresh_roll) {
    struct harness *harness = START(NULL);
    struct client *first = harness_join(harness, PLAYER(.room = "den"));
    struct client *second = harness_join(harness, PLAYER(.room = "den"));
    harness_leave(harness, first);
    ck_assert_uint_eq(harness_stats(harness).rooms, 1);
    ck_assert(!server_is_idle(harness->server));
    harness_leave(harness, second);
    ck_assert_uint_eq(harness_stats(harness).rooms, 0);
    RUN_UNTIL(harness, server_is_idle(harness->server));

    struct client *third = harness_join(harness, PLAYER(.room = "den"));
    ck_assert_uint_ne(third->view.eggs[BIG_NEST].weight_grams,
                      first->view.eggs[BIG_NEST].weight_grams);
    harness_stop(harness);
}

TEST(joining_and_leaving_within_one_tick_leaves_no_trace) {
    struct harness *harness = START(NULL);
    struct client *client = harness_connect(harness, PLAYER(0));
    harness_send_join(client, PLAYER(0));
    harness_leave(harness, client);
    struct server_stats stats = harness_stats(harness);
    ck_assert_uint_eq(stats.play.players + stats.rooms + stats.connections.open, 0);
    harness_stop(harness);
}

TEST(one_address_opens_named_rooms_only_so_fast) {
    struct harness *harness = START("limits.named_rooms_per_minute=2");
    harness_join(harness, PLAYER(.room = "a", .host = HOUSEHOLD));
    harness_join(harness, PLAYER(.room = "b", .host = HOUSEHOLD));
    harness_expect_refusal(harness, PLAYER(.room = "c", .host = HOUSEHOLD), REASON(TOO_MANY_ROOMS));

    harness_join(harness, PLAYER(.room = "a", .host = HOUSEHOLD));
    harness_join(harness, PLAYER(.host = HOUSEHOLD));
    harness_join(harness, PLAYER(.room = "d"));
    harness_run(harness, 30 * SECOND_TICKS);
    harness_join(harness, PLAYER(.room = "c", .host = HOUSEHOLD));
    harness_stop(harness);
}

TEST(one_address_has_only_so_many_connections) {
    struct harness *harness = START("limits.connections_per_address=2");
    struct client *leaver = harness_join(harness, PLAYER(.host = HOUSEHOLD));
    harness_connect(harness, PLAYER(.host = HOUSEHOLD));
    harness_expect_refusal(harness, PLAYER(.host = HOUSEHOLD), REASON(TOO_MANY_CONNECTIONS));
    ck_assert_uint_eq(harness_stats(harness).joins_refused, 1);
    harness_join(harness, PLAYER(0));
    harness_leave(harness, leaver);
    harness_join(harness, PLAYER(.host = HOUSEHOLD));
    harness_stop(harness);
}

TEST(a_link_that_opens_and_closes_between_two_ticks_is_no_refused_join) {
    struct harness *harness = START("limits.connections_per_address=2");
    struct client *caller = harness_connect(harness, PLAYER(0));
    struct transport *transport =
        fake_network_add(harness->fixture.network, (struct address){ip_from_v4(HOUSEHOLD), 1}, 1);
    struct link_info server;
    uint32_t link;
    caller->transport->ops->describe(caller->transport, caller->link, &server);
    ck_assert(transport->ops->connect(transport, &(struct endpoint){.address = server.address}, 0,
                                      &link));
    transport->ops->drop(transport, link, 0);
    harness_run(harness, 2);
    ck_assert_uint_eq(harness_stats(harness).connections.open, 1);
    ck_assert_uint_eq(harness_stats(harness).joins_refused, 0);
    harness_stop(harness);
}

TEST(loopback_is_exempt_from_the_limits_on_an_address) {
    struct harness *harness =
        START("limits.connections_per_address=1", "limits.named_rooms_per_minute=1");
    harness_join(harness, PLAYER(.room = "a", .host = LOOPBACK));
    harness_join(harness, PLAYER(.room = "b", .host = LOOPBACK));
    ck_assert_uint_eq(harness_stats(harness).rooms, 2);
    harness_stop(harness);
}

TEST(the_exemption_for_loopback_can_be_turned_off) {
    struct harness *harness =
        START("limits.connections_per_address=2", "limits.named_rooms_per_minute=1",
              "limits.exempt_loopback=false");
    harness_join(harness, PLAYER(.room = "a", .host = LOOPBACK));
    harness_expect_refusal(harness, PLAYER(.room = "b", .host = LOOPBACK), REASON(TOO_MANY_ROOMS));
    harness_join(harness, PLAYER(.host = LOOPBACK));
    harness_expect_refusal(harness, PLAYER(.host = LOOPBACK), REASON(TOO_MANY_CONNECTIONS));
    harness_stop(harness);
}

TEST(a_stopping_server_tells_players_connecting_clients_and_latecomers) {
    struct harness *harness = START(NULL);
    struct client *player = harness_join(harness, PLAYER(.path = {.round_trip_ms = 150}));
    struct client *caller = harness_connect(harness, PLAYER(0));
    server_stop(harness->server);
    harness_expect_goodbye(harness, player, REASON(SHUTTING_DOWN));
    harness_expect_goodbye(harness, caller, REASON(SHUTTING_DOWN));
    harness_expect_refusal(harness, PLAYER(0), REASON(SHUTTING_DOWN));
    RUN_UNTIL(harness, server_is_idle(harness->server));
    harness_stop(harness);
}

TEST_EACH(n8_only_who_names_a_room_or_has_just_left_one_is_refused_its_rare_eggs, 4) {
    enum { PLACED, BY_NAME, JUST_LEFT, LEFT_LONG_AGO };
    struct harness *harness = START("eggs.reset_seconds=20");
    struct client *resident = harness_join(harness, PLAYER(0));
    struct client *client =
        harness_join(harness, PLAYER(.room = row == BY_NAME ? resident->welcome->room : NULL));
    if (row >= JUST_LEFT) {
        harness_leave(harness, client);
        harness_run(harness, (row == JUST_LEFT ? 19 : 21) * SECOND_TICKS);
        client = harness_join(harness, AGAIN(client));
    }
    harness_walk_to(harness, client, SMALL_NEST_X);
    newest_room(harness->server)->eggs[SMALL_NEST].reserved_tick = 1;
    ck_assert_int_eq(harness_take(harness, client, SMALL_NEST),
                     row == BY_NAME || row == JUST_LEFT ? OUTCOME_RESERVED : OUTCOME_DONE);
    harness_stop(harness);
}
