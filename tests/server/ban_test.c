#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "server/accounts/bans.h"
#include "server/core/server.h"
#include "tests/support/harness.h"

#define NETWORK UINT32_C(0xcb007100) /* 203.0.113.0 */

enum { HOUR_MS = 3600 * 1000 };
#define YEAR_MS (INT64_C(365) * 24 * HOUR_MS)

static int64_t now_unix_ms(const struct harness *harness) {
    return START_UNIX_MS + (int64_t)harness->tick * 1000 / SECOND_TICKS;
}

static struct ban_request on_range(uint32_t network, uint32_t prefix_bits) {
    return (struct ban_request){
        .ban = {.subject.range = {ip_from_v4(network), IPV4_MAPPING_BITS + prefix_bits},
                .expires_unix_ms = BAN_FOREVER}};
}

static struct ban_request on_player(struct harness *harness, const struct client *client) {
    struct store_find find = {0};
    snprintf(find.who, sizeof find.who, "%" PRIu64, client->welcome->profile->id);
    harness_ask_store(harness, &(struct store_job){STORE_FIND, .find = &find});
    struct ban_request order = {.ban = {.subject.player = find.profile.id,
                                        .credential = find.credential,
                                        .expires_unix_ms = BAN_FOREVER}};
    profile_clear(&find.profile);
    return order;
}

static void mark_done(struct ban_request *order) {
    order->done = NULL;
}

static bool give(struct harness *harness, struct ban_request *order) {
    order->done = mark_done;
    return bans_impose(server_bans(harness->server), order);
}

/* Returns how many players' play it ended. */
static uint32_t impose(struct harness *harness, struct ban_request order) {
    ck_assert(give(harness, &order));
    RUN_UNTIL(harness, !order.done);
    ck_assert_int_eq(order.job.status, STORE_OK);
    return order.players_disconnected;
}

static void lift(struct harness *harness, struct ban_request order) {
    order.done = mark_done;
    bans_lift(server_bans(harness->server), &order);
    RUN_UNTIL(harness, !order.done);
    ck_assert_int_eq(order.job.status, STORE_OK);
}

static const char *refusal_text(struct harness *harness, struct join_options options) {
    harness_expect_refusal(harness, options, REASON(BANNED));
    return harness->clients[harness->client_count - 1]->goodbye_text;
}

TEST(a_banned_player_leaves_at_once_and_is_told_why_and_for_how_long) {
    struct harness *harness = START(NULL);
    struct client *cheat = harness_join(harness, PLAYER(.host = NETWORK, .is_sealed = true));
    struct client *sister = harness_join(harness, PLAYER(.host = NETWORK));
    struct ban_request order = on_player(harness, cheat);
    order.ban.expires_unix_ms = now_unix_ms(harness) + HOUR_MS * 3 / 2;
    strcpy(order.ban.reason, "rude");

    ck_assert_uint_eq(impose(harness, order), 1);
    harness_expect_goodbye(harness, cheat, REASON(BANNED));
    ck_assert_str_eq(cheat->goodbye_text,
                     "You are banned from this server for another 1h 30m. Reason: rude");
    ck_assert_int_eq(cheat->ban_seconds, 5400);
    harness_run(harness, 1);
    ck_assert_uint_eq(harness_stats(harness).play.players, 1);
    ck_assert(!sister->is_closed);

    ck_assert_str_eq(refusal_text(harness, AGAIN(cheat, .name = "Other")), cheat->goodbye_text);
    harness_expect_refusal(harness, RESUMING(cheat, .name = "Other"), REASON(BANNED));
    ck_assert_uint_eq(harness_stats(harness).joins_refused, 2);

    lift(harness, order);
    harness_join(harness, AGAIN(cheat, .name = "Sorry"));
    harness_stop(harness);
}

TEST_EACH(a_refused_join_is_told_the_seconds_left_or_that_there_is_no_end, 2) {
    struct harness *harness = START(NULL);
    struct client *cheat = harness_join(harness, PLAYER(0));
    struct ban_request order = on_player(harness, cheat);
    order.ban.expires_unix_ms = row ? BAN_FOREVER : now_unix_ms(harness) + HOUR_MS;
    impose(harness, order);
    harness_run(harness, 10 * SECOND_TICKS);

    refusal_text(harness, AGAIN(cheat, .name = "Other"));
    ck_assert_int_eq(harness->clients[harness->client_count - 1]->ban_seconds, row ? -1 : 3590);
    harness_stop(harness);
}

TEST(a_range_is_banned_from_its_first_address_to_its_last_and_makes_no_guest) {
    struct harness *harness = START(NULL);
    struct client *outsider = harness_join(harness, PLAYER(.host = NETWORK - 1));
    ck_assert_uint_eq(impose(harness, on_range(NETWORK, 24)), 0);

    ck_assert_str_eq(refusal_text(harness, PLAYER(.host = NETWORK)),
                     "Your address is banned from this server.");
    harness_expect_refusal(harness, PLAYER(.host = NETWORK + 255), REASON(BANNED));
    harness_expect_refusal(harness, RESUMING(outsider, .host = NETWORK + 1), REASON(BANNED));
    ck_assert(!outsider->is_closed);
    ck_assert_int_eq(test_store_count_players(harness->store), 1);
    harness_join(harness, PLAYER(.host = NETWORK + 256));
    harness_stop(harness);
}

TEST(a_ban_on_an_address_ends_a_character_that_waits_for_its_link) {
    struct harness *harness = START(NULL);
    struct client *away = harness_join(harness, PLAYER(.host = NETWORK));
    fake_network_set_path(away->transport, CUT_PATH);
    RUN_UNTIL(harness, harness_stats(harness).connections.open == 0);

    ck_assert_uint_eq(impose(harness, on_range(NETWORK, 32)), 1);
    harness_run(harness, 1);
    ck_assert_uint_eq(harness_stats(harness).play.players, 0);
    harness_stop(harness);
}

TEST(a_login_that_was_with_the_store_when_the_ban_came_is_refused) {
    struct harness *harness = START(NULL);
    struct ban_request order = on_range(NETWORK, 32);
    test_store_stall(harness->store, true);
    ck_assert(give(harness, &order));
    struct client *client = harness_connect(harness, PLAYER(.host = NETWORK));
    harness_send_join(client, PLAYER(0));
    harness_run(harness, 5);

    test_store_stall(harness->store, false);
    harness_expect_goodbye(harness, client, REASON(BANNED));
    ck_assert_uint_eq(harness_stats(harness).play.joins, 0);
    harness_stop(harness);
}

TEST(a_ban_that_cannot_be_stored_fails_and_changes_nothing) {
    struct harness *harness = START(NULL);
    struct client *client = harness_join(harness, PLAYER(.host = NETWORK));
    struct ban_request order = on_range(NETWORK, 32);
    test_store_fail_commits(harness->store, true);
    ck_assert(give(harness, &order));
    RUN_UNTIL(harness, !order.done);

    ck_assert_int_eq(order.job.status, STORE_UNAVAILABLE);
    ck_assert(!client->is_closed);
    ck_assert_uint_eq(harness->bans->count, 0);
    harness_stop(harness);
}

TEST(a_ban_outlasts_a_crash_then_lapses_and_is_cleared) {
    struct harness *harness = START(NULL);
    struct ban_request brief = on_range(NETWORK, 32);
    brief.ban.expires_unix_ms = START_UNIX_MS + 5000;
    impose(harness, brief);
    impose(harness, on_range(NETWORK + 1, 32));
    harness_crash(harness);
    harness_expect_refusal(harness, PLAYER(.host = NETWORK), REASON(BANNED));

    RUN_UNTIL(harness, harness->bans->count == 1);
    ck_assert_int_ge(now_unix_ms(harness), brief.ban.expires_unix_ms);
    harness_join(harness, PLAYER(.host = NETWORK));
    harness_crash(harness);
    ck_assert_uint_eq(harness->bans->count, 1);
    harness_expect_refusal(harness, PLAYER(.host = NETWORK + 1), REASON(BANNED));
    harness_stop(harness);
}

TEST(a_ban_lapses_on_time_even_if_it_cannot_be_cleared) {
    struct harness *harness = START(NULL);
    struct client *client = harness_join(harness, PLAYER(0));
    struct ban_request order = on_player(harness, client);
    order.ban.expires_unix_ms = now_unix_ms(harness) + 3000;
    impose(harness, order);
    harness_run(harness, 2 * SECOND_TICKS);
    test_store_fail_commits(harness->store, true);
    harness_run(harness, 2 * SECOND_TICKS);

    harness_join(harness, AGAIN(client, .name = "Back"));
    ck_assert_uint_eq(harness->bans->count, 1);
    harness_stop(harness);
}

TEST(of_several_bans_the_player_is_told_of_the_longest) {
    struct harness *harness = START(NULL);
    for (uint32_t i = 0; i < 3; i++) {
        struct ban_request order = on_range(NETWORK, 24 + i);
        order.ban.expires_unix_ms = START_UNIX_MS + (i == 1 ? 5 * HOUR_MS : HOUR_MS);
        impose(harness, order);
    }
    ck_assert_ptr_nonnull(strstr(refusal_text(harness, PLAYER(.host = NETWORK)), "another 5h."));
    harness_stop(harness);
}

TEST(a_full_list_takes_no_new_ban_but_one_in_it_can_be_changed) {
    struct harness *harness = START(NULL);
    for (uint32_t i = 1; i < BANS_MAX; i++)
        harness->bans->bans[harness->bans->count++] = on_range(NETWORK + i, 32).ban;
    struct ban_request last = on_range(NETWORK, 32);
    struct ban_request extra = on_range(NETWORK, 24);

    ck_assert(give(harness, &last));
    ck_assert(!give(harness, &extra));
    RUN_UNTIL(harness, !last.done);
    ck_assert(!give(harness, &extra));
    impose(harness, last);
    ck_assert_uint_eq(harness->bans->count, BANS_MAX);
    lift(harness, last);
    impose(harness, extra);
    harness_stop(harness);
}

/* ---- Secrets that change */

static const uint8_t next_secret[SECRET_BYTES] = {1, 2, 3};

static void revoke_secret(struct harness *harness, const struct client *client) {
    struct store_job job = {STORE_REPLACE_CREDENTIAL,
                            .replacement = {.old = credential_of_secret(client->secret),
                                            .next = credential_of_secret(next_secret)}};
    harness_ask_store(harness, &job);
    ck_assert_int_eq(job.status, STORE_OK);
    server_follow_replacement(harness->server, &job);
}

TEST(a_new_secret_is_no_way_round_a_ban) {
    struct harness *harness = START(NULL);
    struct client *cheat = harness_join(harness, PLAYER(0));
    impose(harness, on_player(harness, cheat));
    struct client *again = harness_connect(harness, PLAYER(.is_sealed = true));
    client_send_replacement(again, cheat->secret, next_secret);
    harness_expect_goodbye(harness, again, REASON(BANNED));

    revoke_secret(harness, cheat);
    harness_expect_refusal(harness, PLAYER(.secret = next_secret), REASON(BANNED));
    harness_crash(harness);
    harness_expect_refusal(harness, PLAYER(.secret = next_secret), REASON(BANNED));
    harness_stop(harness);
}

TEST(a_ban_that_a_new_secret_overtook_is_not_reported_as_done) {
    struct harness *harness = START(NULL);
    struct client *cheat = harness_join(harness, PLAYER(0));
    struct ban_request order = on_player(harness, cheat);
    revoke_secret(harness, cheat);
    ck_assert(give(harness, &order));
    RUN_UNTIL(harness, !order.done);
    ck_assert_int_eq(order.job.status, STORE_NOT_FOUND);
    harness_stop(harness);
}

/* ---- Clocks that jump */

static void run_with_clock_off_by(struct harness *harness, int64_t error_ms, uint32_t seconds) {
    server_set_wall_clock(harness->server, START_UNIX_MS + error_ms, 0);
    harness_run(harness, seconds * SECOND_TICKS);
}

/* As nestctl does it. */
static void ban_for(struct harness *harness, uint32_t host, int64_t duration_ms) {
    struct ban_request order = on_range(host, 32);
    order.ban.created_unix_ms =
        bans_unix_ms(server_bans(harness->server), harness->tick * 1000 / SECOND_TICKS);
    order.ban.expires_unix_ms = order.ban.created_unix_ms + duration_ms;
    impose(harness, order);
}

TEST_EACH(a_clock_that_is_wrong_for_a_moment_changes_no_ban, 2) {
    struct harness *harness = START(NULL);
    ban_for(harness, NETWORK, HOUR_MS);
    run_with_clock_off_by(harness, row ? YEAR_MS : -YEAR_MS, 3);
    ban_for(harness, NETWORK + 1, HOUR_MS);
    ck_assert_ptr_nonnull(strstr(refusal_text(harness, PLAYER(.host = NETWORK)), "another 59m"));

    run_with_clock_off_by(harness, 0, 70);
    harness_crash(harness);
    for (uint32_t host = NETWORK; host <= NETWORK + 1; host++)
        ck_assert_ptr_nonnull(strstr(refusal_text(harness, PLAYER(.host = host)), "another 58m"));
    harness_stop(harness);
}

TEST(a_ban_comes_back_when_a_clock_that_was_long_wrong_is_set_right) {
    struct harness *harness = START(NULL);
    ban_for(harness, NETWORK, HOUR_MS);
    run_with_clock_off_by(harness, YEAR_MS, 70);
    struct client *lucky = harness_join(harness, PLAYER(.host = NETWORK));

    run_with_clock_off_by(harness, 0, 70);
    harness_expect_goodbye(harness, lucky, REASON(BANNED));
    harness_crash(harness);
    harness_expect_refusal(harness, PLAYER(.host = NETWORK), REASON(BANNED));
    harness_stop(harness);
}

TEST(a_ban_imposed_just_after_the_clock_was_set_right_has_its_full_length) {
    struct harness *harness = START(NULL);
    run_with_clock_off_by(harness, -YEAR_MS, 1);
    run_with_clock_off_by(harness, 0, 1);
    ban_for(harness, NETWORK, HOUR_MS);
    harness_run(harness, 70 * SECOND_TICKS);

    harness_crash(harness);
    ck_assert_ptr_nonnull(strstr(refusal_text(harness, PLAYER(.host = NETWORK)), "another 58m"));
    harness_stop(harness);
}
