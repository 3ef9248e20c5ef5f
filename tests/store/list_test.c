/* A player's lists and mod state, and their chat in the feed, in any database. */
#include <string.h>

#include "tests/store/backend.h"
#include "tests/store/jobs.h"
#include "tests/support/test.h"

static struct test_store *test;
static struct store *store;
static struct profile ann, bob;

static void start(void) {
    test = backend_create();
    store = test_store_get(test);
    ann = log_in(store, 1);
    bob = log_in(store, 2);
}

static struct profile_write change(const struct profile *profile, struct list_change entry) {
    struct profile_write write = profile_begin_write(profile);
    write.entry = entry;
    return write;
}

TEST(lists_come_back_as_they_were_written_and_are_each_players_own) {
    start();
    const struct list_change changes[] = {
        {LIST_COLLECTION, false, "owl"}, {LIST_COLLECTION, false, "\"'); \\ 🥚"},
        {LIST_BLOCKED, false, "2"},      {LIST_BLOCKED, false, "10"},
        {LIST_BLOCKED, false, "2"},      {LIST_BLOCKED, true, "owl"},
        {LIST_BLOCKED, true, "10"},      {LIST_COLLECTION, false, "ow"}};
    save(store, &bob, change(&bob, changes[3]));
    save(store, &ann, gain(&ann, 1));
    save(store, &ann, gain(&ann, 2));
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        save(store, &ann, change(&ann, changes[i]));
        expect_stored(store, 1, &ann);
    }
    expect_stored(store, 2, &bob);
    ck_assert_uint_eq(ann.lists[LIST_COLLECTION].count, 3);
    ck_assert(profile_has_blocked(&ann, 2) && !profile_has_blocked(&ann, 10));
    ck_assert(profile_has_blocked(&bob, 10) && !profile_has_blocked(&bob, 1));
}

TEST(an_entry_goes_with_its_write_and_a_repeat_does_not_bring_it_back) {
    start();
    struct profile_write refused = change(&ann, (struct list_change){LIST_COLLECTION, false, "a"});
    refused.item_change = ITEM_ALTERED;
    ck_assert_int_eq(ask_and_await(store, write_job(refused)), STORE_REJECTED);

    struct profile_write block = change(&ann, (struct list_change){LIST_BLOCKED, false, "2"});
    save(store, &ann, block);
    save(store, &ann, change(&ann, (struct list_change){LIST_BLOCKED, true, "2"}));
    ck_assert_int_eq(ask_and_await(store, write_job(block)), STORE_OK);
    expect_stored(store, 1, &ann);
}

static void say(struct profile *who, const char *text) {
    struct asked asked = write_job(profile_begin_write(who));
    asked.job.event = (struct feed_event){FEED_CHAT, .room = "yard", .text = text};
    ck_assert_int_eq(ask_and_await(store, asked), STORE_OK);
    profile_apply(who, &asked.job.write.change);
}

/* NULL stands for one that has been erased. */
static void expect_chat(uint32_t count, const char *const *texts) {
    static struct feed_page page = {.first_position = 1, .limit = FEED_PAGE_MAX};
    ck_assert_int_eq(ask_and_await(store, (struct asked){{STORE_READ_FEED, .feed = &page}, 0}),
                     STORE_OK);
    ck_assert_uint_eq(page.count, count);
    for (uint32_t i = 0; i < count; i++) {
        json_t *details = json_loads(page.rows[i].details, 0, NULL);
        ck_assert_pstr_eq(json_string_value(json_object_get(details, "text")), texts[i]);
        ck_assert(details && (texts[i] || json_object_size(details) == 0));
        json_decref(details);
    }
    feed_page_clear(&page);
}

/* In PostgreSQL an event that has been read is in another table than one that has not. */
TEST(chat_stays_text_and_is_erased_with_whoever_said_it) {
    const char *odd = "\"}'); DROP TABLE feed; -- \\u0000 %s 🥚";
    char longest[CHAT_TEXT_SIZE] = "";
    memset(longest, '"', sizeof longest - 1);
    start();
    say(&ann, odd);
    say(&bob, longest);
    expect_chat(2, (const char *[]){odd, longest});
    say(&ann, "Bye");
    ck_assert_int_eq(ask_and_await(store, delete_job(1)), STORE_OK);
    expect_chat(3, (const char *[]){NULL, longest, NULL});
}

/* ---- What mods keep, and the entitlements that they give */

static struct profile_write keep(const struct profile *profile, const char *mod_state) {
    struct profile_write write = profile_begin_write(profile);
    write.mod_state = mod_state;
    return write;
}

TEST(a_mod_state_comes_back_byte_for_byte_and_other_writes_leave_it_alone) {
    static char longest[MOD_STATE_MAX + 1];
    memset(longest, '"', MOD_STATE_MAX);
    const char *states[] = {"{\"b\":1.50, \"a\":\"'); \\u0000 \\\\ %s 🥚\"}\n", longest, "",
                            "{}"};
    start();
    save(store, &bob, keep(&bob, "{\"own\":1}"));
    for (uint32_t i = 0; i < COUNT_OF(states); i++) {
        save(store, &ann, keep(&ann, states[i]));
        save(store, &ann, gain(&ann, i + 1));
        ck_assert_pstr_eq(ann.mod_state, states[i][0] != '\0' ? states[i] : NULL);
        expect_stored(store, 1, &ann);
    }
    expect_stored(store, 2, &bob);
}

TEST(a_mod_state_goes_with_its_write_and_a_repeat_does_not_bring_it_back) {
    start();
    struct profile_write refused = keep(&ann, "[0]");
    refused.item_change = ITEM_ALTERED;
    ck_assert_int_eq(ask_and_await(store, write_job(refused)), STORE_REJECTED);
    expect_stored(store, 1, &ann);

    struct profile_write first = keep(&ann, "[1]");
    save(store, &ann, first);
    save(store, &ann, keep(&ann, "[2]"));
    ck_assert_int_eq(ask_and_await(store, write_job(first)), STORE_OK);
    expect_stored(store, 1, &ann);
    ck_assert_int_eq(ask_and_await(store, delete_job(1)), STORE_OK);
}

/* PostgreSQL has a path of its own for a group of writes. */
TEST(a_mod_state_is_not_lost_in_a_group_of_plain_writes) {
    start();
    struct profile players[] = {ann, bob, log_in(store, 3), log_in(store, 4)};
    struct asked jobs[COUNT_OF(players)];
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        jobs[i] = write_job(keep(&players[i], i == 2 ? "[3]" : NULL));
        ask(store, &jobs[i]);
    }
    for (size_t i = 0; i < COUNT_OF(players); i++) {
        ck_assert_int_eq(await(store, &jobs[i]), STORE_OK);
        profile_apply(&players[i], &jobs[i].job.write.change);
        expect_stored(store, (int)i + 1, &players[i]);
        profile_clear(&players[i]);
    }
}

static enum store_status grant_entitlement(const char *name) {
    struct grant grant = {ann.id, .receipt.id = strlen(name)};
    strcpy(grant.key, strcpy(grant.entitlement, name));
    struct grant_query stored = {.key = grant.key};
    enum store_status status = ask_and_await(
        store, (struct asked){{STORE_GRANT, .login = {.grant = &grant, .stored = &stored}}, 0});
    free(stored.list);
    return status;
}

TEST(entitlements_with_no_grant_are_stored_and_count_towards_the_limit) {
    static struct asked jobs[ENTITLEMENTS_MAX];
    start();
    for (int i = 0; i < ENTITLEMENTS_MAX; i++) {
        struct profile_write write = profile_begin_write(&ann);
        write.progress.last_grant_save = (int64_t)write.sequence;
        write.entitlement.for_good = 1;
        snprintf(write.entitlement.name, sizeof write.entitlement.name, "hat_%d", i);
        jobs[i] = write_job(write);
        ask(store, &jobs[i]);
        profile_apply(&ann, &write);
    }
    ck_assert_int_eq(await(store, &jobs[ENTITLEMENTS_MAX - 1]), STORE_OK);
    struct profile stored = log_in(store, 1);
    ck_assert_uint_eq(stored.entitlement_count, ENTITLEMENTS_MAX);
    profile_clear(&stored);
    ck_assert_int_eq(grant_entitlement("one_more"), STORE_REJECTED);
    ck_assert_int_eq(grant_entitlement("hat_7"), STORE_OK);
}
