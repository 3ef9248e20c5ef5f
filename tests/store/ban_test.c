/* What any database must do with bans. */
#include "server/store/database.h"
#include "tests/store/backend.h"
#include "tests/store/jobs.h"
#include "tests/support/test.h"

static const struct ban range = {
    .subject.range = {{{[10] = 0xff, 0xff, 203, 0, 113}}, IPV4_MAPPING_BITS + 24},
    .created_unix_ms = 1000,
    .expires_unix_ms = 5000,
    .reason = "flood"};
static const struct ban player = {
    .subject.player = 1, .expires_unix_ms = BAN_FOREVER, .credential = {{1}}};

static struct ban_list list;

static void change(struct store *store, struct store_job job) {
    ck_assert_int_eq(ask_and_await(store, (struct asked){.job = job}), STORE_OK);
}

static void impose(struct store *store, const struct ban *ban) {
    change(store, (struct store_job){STORE_BAN, .ban = ban});
}

static uint32_t load(struct database *database) {
    ck_assert(database->load_bans(database, &list));
    return list.count;
}

TEST(a_ban_replaces_that_of_the_same_subject_and_no_other) {
    struct test_store *test = backend_create();
    struct store *store = test_store_get(test);
    struct ban longer = range;
    struct ban narrower = range;
    longer.expires_unix_ms = 9000;
    narrower.subject.range.prefix_bits++;
    impose(store, &range);
    impose(store, &narrower);
    test_store_lose_next_answer(test);
    impose(store, &longer);
    ck_assert_uint_eq(load(test_store_database(test)), 2);

    test_store_lose_next_answer(test);
    change(store, (struct store_job){STORE_UNBAN, .subject_to_unban = narrower.subject});
    ck_assert_uint_eq(load(test_store_database(test)), 1);
    ck_assert_int_eq(list.bans[0].expires_unix_ms, 9000);
    test_store_destroy(test);
}

TEST(clearing_takes_only_the_bans_that_have_lapsed) {
    struct test_store *test = backend_create();
    struct store *store = test_store_get(test);
    impose(store, &range);
    impose(store, &player);
    change(store, (struct store_job){STORE_CLEAR_BANS, .lapsed_by_unix_ms = 4999});
    ck_assert_uint_eq(load(test_store_database(test)), 2);
    change(store, (struct store_job){STORE_CLEAR_BANS, .lapsed_by_unix_ms = 5000});
    ck_assert_uint_eq(load(test_store_database(test)), 1);
    ck_assert_uint_eq(list.bans[0].subject.player, 1);
    test_store_destroy(test);
}

TEST(deleting_a_player_leaves_their_ban_without_their_name) {
    struct test_store *test = backend_create();
    struct store *store = test_store_get(test);
    struct profile profile = log_in(store, 1);
    impose(store, &player);
    load(test_store_database(test));
    ck_assert_str_eq(list.bans[0].name, "Player 1");

    change(store, delete_job(profile.id).job);
    ck_assert_uint_eq(load(test_store_database(test)), 1);
    ck_assert_str_eq(list.bans[0].name, "");
    ck_assert_mem_eq(&list.bans[0].credential, &player.credential, CREDENTIAL_BYTES);
    test_store_destroy(test);
}
