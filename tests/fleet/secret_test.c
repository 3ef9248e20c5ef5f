/* A secret that is replaced, and a clock that is wrong, on one server of several. */
#include "server/accounts/bans.h"
#include "server/core/server.h"
#include "tests/fleet/cluster.h"

enum { HOUR_MS = 3600 * 1000 };

static const uint8_t next_secret[SECRET_BYTES] = {1, 2, 3};

static void revoke_on(struct harness *harness, const struct client *client) {
    struct store_job job = {STORE_REPLACE_CREDENTIAL,
                            .replacement = {.old = credential_of_secret(client->secret),
                                            .next = credential_of_secret(next_secret)}};
    harness_ask_store(harness, &job);
    ck_assert_int_eq(job.status, STORE_OK);
    server_follow_replacement(harness->server, &job);
}

static void mark_done(struct ban_request *order) {
    order->done = NULL;
}

static void ban_for_an_hour(struct harness *harness, const struct client *client) {
    struct ban_request order = {.ban = {.subject.player = client->welcome->profile->id,
                                        .credential = credential_of_secret(client->secret)},
                                .done = mark_done};
    order.ban.created_unix_ms =
        bans_unix_ms(server_bans(harness->server), harness->tick * 1000 / SECOND_TICKS);
    order.ban.expires_unix_ms = order.ban.created_unix_ms + HOUR_MS;
    ck_assert(bans_impose(server_bans(harness->server), &order));
    RUN_UNTIL(harness, !order.done);
}

static struct client *join_and_earn_unsaved_speed(struct harness *harness) {
    struct client *client = harness_join(harness, PLAYER(0));
    harness_walk_to_treadmill(harness, client);
    RUN_UNTIL(harness,
              client->inventory.progress.speed > harness_stored_progress(harness, client).speed);
    return client;
}

TEST_EACH(a_new_secret_puts_out_a_thief_on_any_server_and_loses_nothing, 2) {
    START_CLUSTER("store.save_seconds=8");
    struct client *thief = join_and_earn_unsaved_speed(second);
    struct client *owner = harness_connect(row ? second : first, PLAYER(.is_sealed = true));
    client_send_replacement(owner, thief->secret, next_secret);

    harness_expect_goodbye(second, thief, REASON(WRONG_SECRET));
    harness_expect_refusal(second, RESUMING(thief, .name = "Again"), REASON(WRONG_SECRET));
    RUN_UNTIL(first, owner->welcome);
    ck_assert(owner->welcome->secret_replaced);
    ck_assert_int_ge(owner->inventory.progress.speed, thief->inventory.progress.speed);
    cluster_settle();
    harness_expect_refusal(third, AGAIN(thief), REASON(WRONG_SECRET));
    ck_assert(!owner->is_closed);
    cluster_stop();
}

TEST(the_owner_may_reach_the_thiefs_server_before_the_heartbeat_does) {
    START_CLUSTER("store.save_seconds=8");
    struct client *thief = join_and_earn_unsaved_speed(second);
    revoke_on(first, thief);
    struct client *owner = harness_join(second, PLAYER(.secret = next_secret));

    harness_expect_goodbye(second, thief, REASON(WRONG_SECRET));
    ck_assert_int_ge(owner->inventory.progress.speed, thief->inventory.progress.speed);
    cluster_settle();
    harness_walk_to_treadmill(second, owner);
    RUN_UNTIL(second, harness_stored_progress(second, owner).speed >
                          owner->welcome->profile->progress->speed);
    cluster_stop();
}

TEST(a_ban_follows_a_new_secret_to_every_server) {
    START_CLUSTER(NULL);
    struct client *cheat = harness_join(second, PLAYER(0));
    ban_for_an_hour(first, cheat);
    cluster_settle();
    revoke_on(first, cheat);
    struct client *quick = cluster_send_join(third, PLAYER(.secret = next_secret));

    harness_expect_goodbye(third, quick, REASON(BANNED));
    cluster_settle();
    harness_expect_refusal(second, PLAYER(.secret = next_secret), REASON(BANNED));
    cluster_stop();
}

TEST_EACH(a_server_whose_clock_is_wrong_imposes_and_keeps_bans_as_the_others_do, 2) {
    START_CLUSTER(NULL);
    server_set_wall_clock(second->server, row ? 2 * START_UNIX_MS : START_UNIX_MS / 2, 0);
    cluster_settle();
    struct client *pests[] = {harness_join(third, PLAYER(0)), harness_join(third, PLAYER(0))};
    ban_for_an_hour(first, pests[0]);
    ban_for_an_hour(second, pests[1]);
    /* What a server of an earlier release would ask for. */
    harness_ask_store(
        second, &(struct store_job){STORE_CLEAR_BANS, .lapsed_by_unix_ms = 2 * START_UNIX_MS});
    cluster_settle();

    for (size_t i = 0; i < 2 * COUNT_OF(pests); i++) {
        struct client *pest = cluster_send_join(i < 2 ? second : third, AGAIN(pests[i % 2]));
        harness_expect_goodbye(first, pest, REASON(BANNED));
        ck_assert_ptr_nonnull(strstr(pest->goodbye_text, "another 59m"));
    }
    cluster_stop();
}
