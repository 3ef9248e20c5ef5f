/* Following redirects, and finding another server when one is lost. */
#include <string.h>

#include "client/failover.h"
#include "proto/wire.h"
#include "tests/client/fake_server.h"

#define REASON(which) NEST__GOODBYE__REASON__##which

static struct fake_server servers[3], *const first = servers, *const second = servers + 1,
                                             *const third = servers + 2;

static void start(void) {
    fake_servers_start(servers, COUNT_OF(servers));
}

/* The second is the neighbour that it will try first. */
static struct device *join_with_neighbours(void) {
    start();
    fake_servers_welcome()->profile->id = 2;
    struct device *device = device_join((struct nest_options){0});
    fake_server_name_neighbours(first, second, 2);
    play_seconds(0.2);
    return device;
}

static bool is_at(const struct device *device, const struct fake_server *server) {
    return nest_client_server(device->client).port == server->address.port;
}

static void check_key_is_the_firsts(const struct device *device) {
    ck_assert_mem_eq(nest_client_server_key(device->client), first->key.public, NEST_KEY_BYTES);
}

TEST_EACH(a_join_follows_redirects_with_its_secret_and_room, 2) {
    static const uint8_t secret[NEST_SECRET_BYTES] = {1};
    start();
    fake_server_redirect(first, second, false);
    fake_server_redirect(second, third, false);
    second->goodbye.reason = REASON(SERVER_FULL);
    struct device *device =
        device_join((struct nest_options){.room = "den", .secret = secret, .plain = row});
    ck_assert(is_at(device, third) && nest_client_redirects(device->client) == 2);
    ck_assert(third->join.redirects == 2 && third->join.has_secret);
    ck_assert_str_eq(third->join.room, "den");
    ck_assert(device->counts[NEST_EVENT_RECONNECTING] == 0 && status_of(device).reconnects == 0);
    if (!row)
        check_key_is_the_firsts(device);
    devices_finish();
}

TEST(a_server_without_the_named_key_is_told_nothing) {
    start();
    fake_server_redirect(first, second, false);
    second->server_record.public_key.data = third->key.public;
    struct device *device = device_connect((struct nest_options){0});
    await_closing(device, NEST_ERROR_BAD_REDIRECT, NEST_GOODBYE_NONE);
    ck_assert_uint_eq(second->joins, 0);
    check_key_is_the_firsts(device);
    devices_finish();
}

TEST_EACH(a_redirect_that_is_unsealed_or_comes_with_a_ban_is_not_followed, 2) {
    start();
    fake_server_redirect(first, second, false);
    first->answers_before_sealing = row;
    first->goodbye.reason = row ? REASON(ELSEWHERE) : REASON(BANNED);
    struct device *device = device_connect((struct nest_options){0});
    await_closing(device, NEST_ERROR_GOODBYE, (enum nest_goodbye)first->goodbye.reason);
    ck_assert_uint_eq(device->tap->connects, 1);
    devices_finish();
}

static const struct {
    Nest__Goodbye__Reason reason;
    int64_t sent, read;
} ban_times[] = {
    {REASON(BANNED), 5400, 5400},
    {REASON(BANNED), -1, -1},
    {REASON(BANNED), INT64_MIN, -1},
    {REASON(KICKED), 5400, 0},
};

TEST_EACH(the_time_left_of_a_ban_can_be_read, COUNT_OF(ban_times)) {
    start();
    first->goodbye.reason = ban_times[row].reason;
    first->goodbye.ban_seconds = ban_times[row].sent;
    struct device *device = device_connect((struct nest_options){0});
    await_closing(device, NEST_ERROR_GOODBYE, (enum nest_goodbye)first->goodbye.reason);
    ck_assert_int_eq(nest_client_ban_seconds(device->client), ban_times[row].read);
    devices_finish();
}

static void check_redirect_is_refused(struct device *device) {
    nest_client_destroy(device->client);
    struct nest_options options = {.server = TEST_SERVER};
    ck_assert(nest_client_connect(device->socket, &options, fixture.now_ms, &device->client) ==
              NEST_OK);
    ck_assert_uint_eq(await(device, NEST_EVENT_CLOSED).change, NEST_ERROR_BAD_REDIRECT);
    ck_assert_uint_eq(nest_client_redirects(device->client), 0);
}

TEST(a_redirect_with_a_bad_address_or_key_is_refused) {
    static char *const addresses[] = {"",          "127.0.0.1",   "127.0.0.1:0",      "nest.test:2",
                                      "0.0.0.0:2", "224.0.0.1:2", "255.255.255.255:2"};
    start();
    fake_server_redirect(first, second, false);
    struct device *device = device_connect((struct nest_options){0});
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        second->server_record.address = addresses[i];
        check_redirect_is_refused(device);
    }
    second->server_record.address = second->address_text;
    second->server_record.public_key.len--;
    check_redirect_is_refused(device);
    first->redirect.to = NULL;
    check_redirect_is_refused(device);
    devices_finish();
}

TEST(a_distant_server_cannot_send_a_player_to_their_own_machine) {
    start();
    second->is_frozen = true;
    play_tick();
    second->is_frozen = false;
    second->address.host = ip_from_v4(0xcb007107);
    address_format(second->address, second->address_text);
    fake_server_redirect(first, second, false);
    fake_server_redirect(second, third, false);
    struct device *device = device_connect((struct nest_options){0});
    await_closing(device, NEST_ERROR_BAD_REDIRECT, NEST_GOODBYE_NONE);
    ck_assert(second->joins == 1 && third->joins == 0);
    devices_finish();
}

TEST(a_redirect_loop_ends_after_eight) {
    start();
    fake_server_redirect(first, second, false);
    fake_server_redirect(second, first, false);
    struct device *device = device_connect((struct nest_options){0});
    await_closing(device, NEST_ERROR_REDIRECT_LOOP, NEST_GOODBYE_NONE);
    ck_assert(nest_client_redirects(device->client) == 8 && first->join.redirects == 8);
    ck_assert_ptr_nonnull(strstr(status_of(device).text, "keep sending you on"));
    devices_finish();
}

TEST(a_join_that_is_sent_to_a_dead_server_goes_back_and_waits_out_a_lease) {
    start();
    fake_server_redirect(first, second, false);
    second->is_frozen = true;
    struct device *device = device_connect((struct nest_options){0});
    play_seconds(5);
    first->goodbye = third->goodbye;
    first->answer_after_ms = 7000;
    await(device, NEST_EVENT_JOINED);
    ck_assert(is_at(device, first) && first->join.redirects == 0);
    devices_finish();
}

TEST_EACH(a_join_waits_for_as_long_as_the_server_says_to_but_not_for_ever, 4) {
    bool is_redirected = row & 1, is_answered = row & 2;
    start();
    struct fake_server *slow = is_redirected ? second : first;
    if (is_redirected)
        fake_server_redirect(first, second, false);
    slow->says_to_wait = true;
    slow->answer_after_ms = is_answered ? 30000 : 1000000;
    struct device *device = device_connect((struct nest_options){0});
    play_seconds(is_answered ? 0 : 100);
    if (is_answered)
        await(device, NEST_EVENT_JOINED);
    else
        await_closing(device, NEST_ERROR_NO_ANSWER, NEST_GOODBYE_NONE);
    ck_assert_uint_eq(slow->joins, 1);
    devices_finish();
}

TEST(a_join_that_is_always_sent_to_a_dead_server_ends_in_twenty_seconds) {
    start();
    fake_server_redirect(first, second, false);
    second->is_frozen = true;
    uint64_t began_ms = fixture.now_ms;
    struct device *device = device_connect((struct nest_options){0});
    await_closing(device, NEST_ERROR_NO_ANSWER, NEST_GOODBYE_NONE);
    ck_assert(fixture.now_ms - began_ms >= 20000 && fixture.now_ms - began_ms < 20100);
    devices_finish();
}

TEST_EACH(a_drain_looks_like_a_reconnect_that_starts_afresh, 2) {
    bool is_target_dead = row;
    struct device *device = join_with_neighbours();
    fake_server_redirect(first, second, false);
    first->goodbye.reason = REASON(DRAINING);
    second->is_frozen = is_target_dead;
    fake_server_say_goodbye(first);
    ck_assert_int_eq(await(device, NEST_EVENT_RECONNECTING).number, NEST_GOODBYE_DRAINING);
    ck_assert_uint_eq(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_AFRESH);
    struct fake_server *host = is_target_dead ? third : second;
    ck_assert(is_at(device, host) && host->join.has_secret && !host->join.has_ticket);
    ck_assert_uint_eq(device->counts[NEST_EVENT_RECONNECTING], 1);
    check_key_is_the_firsts(device);
    devices_finish();
}

TEST(a_move_shows_the_newest_token) {
    start();
    struct device *device = device_join((struct nest_options){.token = "stale"});
    ck_assert_int_eq(nest_client_renew_token(device->client, "fresh"), NEST_OK);
    ck_assert_int_eq(nest_client_renew_token(device->client, ""), NEST_ERROR_BAD_ARGUMENT);
    fake_server_redirect(first, second, false);
    fake_server_say_goodbye(first);
    await(device, NEST_EVENT_JOINED);
    ck_assert_str_eq(second->join.token, "fresh");
    devices_finish();
}

TEST(a_redirect_token_is_shown_until_the_next_welcome) {
    static uint8_t token[REDIRECT_TOKEN_BYTES];
    start();
    fake_server_redirect(first, second, false);
    fake_server_redirect(second, third, false);
    first->redirect.pass = (ProtobufCBinaryData){sizeof token, token};
    struct device *device = device_join((struct nest_options){.token = "stale"});
    ck_assert(third->join.has_redirect_token);
    nc_reconnect_cut_link(device->client);
    await(device, NEST_EVENT_JOINED);
    ck_assert(third->joins == 2 && !third->join.has_redirect_token);
    devices_finish();
}

TEST_EACH(a_token_that_neighbours_find_expired_ends_play_only_if_home_is_gone, 2) {
    bool is_home_gone = row;
    struct device *device = join_with_neighbours();
    second->goodbye.reason = third->goodbye.reason = REASON(TOKEN_EXPIRED);
    first->is_frozen = true;
    PLAY_UNTIL(second->joins == 1);
    first->is_frozen = is_home_gone;
    if (is_home_gone)
        await_closing(device, NEST_ERROR_GOODBYE, NEST_GOODBYE_TOKEN_EXPIRED);
    else
        ck_assert_uint_eq(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_RESUMED);
    devices_finish();
}

TEST(a_dead_servers_player_is_seated_by_a_neighbour_and_hears_once_of_a_stored_egg) {
    struct device *device = join_with_neighbours();
    Nest__Item egg = NEST__ITEM__INIT, *items[] = {&egg};
    egg.id = "0123-7";
    egg.pet = "hen";
    fake_servers_welcome()->profile->items = items;
    fake_servers_welcome()->profile->n_items = 1;
    first->is_frozen = true;
    second->answer_after_ms = 7000;
    ck_assert_uint_eq(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_AFRESH);
    ck_assert(is_at(device, second) && second->joins == 1 && second->join.has_ticket);

    /* The second has named no neighbours, which leaves the server that was first given. */
    first->is_frozen = false;
    second->is_frozen = true;
    await(device, NEST_EVENT_JOINED);
    ck_assert(is_at(device, first) && third->joins == 0);
    ck_assert_uint_eq(device->counts[NEST_EVENT_CONFIRMED], 1);
    devices_finish();
}

TEST_EACH(play_goes_on_within_fifteen_seconds_of_two_dead_servers_and_a_database_restart, 8) {
    struct device *device = join_with_neighbours();
    first->is_frozen = second->is_frozen = true;
    third->goodbye.reason = REASON(STORE_UNAVAILABLE);
    play_seconds(6 + row);
    uint64_t back_ms = fixture.now_ms;
    play_seconds(5);
    third->goodbye.reason = REASON(UNSPECIFIED);
    await(device, NEST_EVENT_JOINED);
    ck_assert_uint_lt(fixture.now_ms - back_ms, 13000);
    devices_finish();
}

TEST_EACH(a_player_whose_own_link_dropped_gets_their_character_back, 8) {
    struct device *device = join_with_neighbours();
    for (struct fake_server *neighbour = second; neighbour <= third; neighbour++) {
        if (row % 2)
            neighbour->goodbye.reason = REASON(STORE_UNAVAILABLE);
        else
            fake_server_redirect(neighbour, first, true);
    }
    set_cut(device, true);
    play_seconds(3 + row);
    set_cut(device, false);
    ck_assert_uint_eq(await(device, NEST_EVENT_JOINED).change, NEST_ARRIVED_RESUMED);
    ck_assert(is_at(device, first) && second->joins + third->joins <= 1);
    devices_finish();
}

TEST_EACH(a_neighbour_refuses_only_its_own_try, 5) {
    static const Nest__Goodbye__Reason reasons[] = {REASON(DRAINING), REASON(SERVER_FULL),
                                                    REASON(SHUTTING_DOWN), REASON(TOO_MANY_ROOMS),
                                                    REASON(UNSPECIFIED)};
    struct device *device = join_with_neighbours();
    first->is_frozen = true;
    second->goodbye.reason = reasons[row];
    second->goodbye.hold_seconds = 600;
    if (!reasons[row])
        noise_key_pair_generate(&second->key);
    await(device, NEST_EVENT_JOINED);
    ck_assert(is_at(device, third) && second->joins == (reasons[row] != 0));
    check_key_is_the_firsts(device);
    devices_finish();
}

static void stop_first(uint32_t hold_seconds) {
    first->goodbye.reason = REASON(SHUTTING_DOWN);
    first->goodbye.hold_seconds = hold_seconds;
    fake_server_say_goodbye(first);
    play_seconds(0.2);
    first->is_frozen = true;
}

TEST_EACH(neighbours_are_tried_only_once_a_hold_has_run_out, 2) {
    struct device *device = join_with_neighbours();
    uint64_t stopped_ms = fixture.now_ms;
    stop_first(row ? 10 : 0);
    await(device, NEST_EVENT_JOINED);
    ck_assert(is_at(device, second));
    ck_assert(row ? fixture.now_ms - stopped_ms >= 10000 : fixture.now_ms - stopped_ms < 1000);
    devices_finish();
}

TEST(a_fleet_that_stops_altogether_is_given_up_as_shutting_down) {
    struct device *device = join_with_neighbours();
    second->is_frozen = third->is_frozen = true;
    stop_first(5);
    await_closing(device, NEST_ERROR_GOODBYE, NEST_GOODBYE_SHUTTING_DOWN);
    devices_finish();
}

static enum nest_error follow_url(const char *from, const char *to, struct failover *failover) {
    struct endpoint first;
    ck_assert(endpoint_from_url(from, &first));
    nc_failover_start(failover, &(struct resolved){{first.address}, 1}, first.url, NULL, true);
    Nest__Server server = NEST__SERVER__INIT;
    server.address = wire_text("203.0.113.7:27450");
    server.url = wire_text(to);
    Nest__Redirect redirect = NEST__REDIRECT__INIT;
    redirect.to = &server;
    return nc_failover_follow(failover, &redirect);
}

TEST(a_websocket_client_is_redirected_by_url_and_never_to_its_own_machine) {
    struct failover failover;
    ck_assert_int_eq(follow_url("wss://a.example/1", "wss://a.example/2", &failover), NEST_OK);
    ck_assert_str_eq(failover.target.endpoint.url, "wss://a.example/2");
    ck_assert(!nc_failover_is_home(&failover));
    ck_assert_int_eq(follow_url("ws://localhost:1", "ws://[::1]:2", &failover), NEST_OK);
    static const char *const refused[] = {"",
                                          "ws://localhost:1",
                                          "ws://127.0.0.1",
                                          "ws://0.0.0.0",
                                          "ws://127.1",
                                          "ws://0x7f000001",
                                          "ws://2130706433",
                                          "ws://a.localhost",
                                          "ws://localhost."};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        ck_assert_msg(follow_url("wss://a.example", refused[i], &failover) ==
                          NEST_ERROR_BAD_REDIRECT,
                      "%s", refused[i]);
}
