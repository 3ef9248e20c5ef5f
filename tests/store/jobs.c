#include "tests/store/jobs.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/test.h"

static uint64_t now_ms;
static int answers;
static uint64_t fences[64]; /* by player, from log_in */

void pass_time(struct store *store, uint64_t duration_ms) {
    for (uint64_t end_ms = now_ms + duration_ms; now_ms < end_ms;) {
        store_poll(store, ++now_ms);
        for (struct store_job *job; (job = store_take_answer(store));)
            job->done(job);
    }
}

static void note_answer(struct store_job *job) {
    struct asked *asked = (struct asked *)job;
    ck_assert_int_eq(asked->answer_number, 0);
    asked->answer_number = ++answers;
}

void ask(struct store *store, struct asked *asked) {
    asked->job.done = note_answer;
    store_submit(store, &asked->job);
}

enum store_status await(struct store *store, struct asked *asked) {
    for (pass_time(store, 1); !asked->answer_number; pass_time(store, 10))
        usleep(100);
    return asked->job.status;
}

enum store_status ask_and_await(struct store *store, struct asked asked) {
    ask(store, &asked);
    return await(store, &asked);
}

struct asked login_job(int number, bool may_create) {
    struct asked asked = {.job = {STORE_LOGIN, .login = {.may_create = may_create}}};
    memcpy(asked.job.login.credential.hash, &number, sizeof number);
    snprintf(asked.job.login.profile.name, PLAYER_NAME_SIZE, "Player %d", number);
    asked.job.login.profile.progress.speed = 10;
    asked.job.login.now_unix_ms = 1700000000000;
    return asked;
}

struct asked write_job(struct profile_write write) {
    uint64_t fence = write.player < COUNT_OF(fences) ? fences[write.player] : 0;
    return (struct asked){.job = {STORE_WRITE, .write = {.change = write, .fence = fence}}};
}

struct asked delete_job(uint64_t player) {
    struct credential credential = login_job((int)player, false).job.login.credential;
    return (struct asked){.job = {STORE_DELETE, .deletion = {player, credential}}};
}

struct profile log_in(struct store *store, int number) {
    struct asked login = login_job(number, true);
    ask(store, &login);
    ck_assert_int_eq(await(store, &login), STORE_OK);
    if (login.job.login.profile.id < COUNT_OF(fences))
        fences[login.job.login.profile.id] = login.job.login.fence;
    return login.job.login.profile;
}

struct item_id egg_id(uint32_t egg) {
    return (struct item_id){UINT64_C(0xfedcba9876543210), egg};
}

struct profile_write gain(const struct profile *profile, uint32_t egg) {
    struct profile_write write = profile_begin_write(profile);
    write.progress.eggs_delivered++;
    write.item_change = ITEM_GAINED;
    write.item = (struct item){.id = egg_id(egg),
                               .pet = "Axolotl",
                               .rarity = RARITY_EPIC,
                               .weight_grams = 1234,
                               .coins_per_second = 0.1};
    return write;
}

struct profile_write move(const struct profile *profile, uint32_t egg, enum item_place place) {
    struct profile_write write = gain(profile, egg);
    write.progress = profile->progress;
    write.item_change = ITEM_ALTERED;
    write.item.place = place;
    return write;
}

void save(struct store *store, struct profile *profile, struct profile_write write) {
    ck_assert_int_eq(ask_and_await(store, write_job(write)), STORE_OK);
    profile_apply(profile, &write);
}

static void expect_item(const struct item *item, const struct item *expected) {
    ck_assert_ptr_nonnull(item);
    ck_assert_str_eq(item->pet, expected->pet);
    ck_assert_str_eq(item->mark, expected->mark);
    ck_assert(item->rarity == expected->rarity && item->weight_grams == expected->weight_grams &&
              item->coins_per_second == expected->coins_per_second);
    ck_assert(item->is_hatched == expected->is_hatched && item->place == expected->place &&
              item->slot == expected->slot && item->ready_unix_ms == expected->ready_unix_ms);
}

void expect_stored(struct store *store, int number, const struct profile *expected) {
    struct profile stored = log_in(store, number);
    ck_assert_uint_eq(stored.id, expected->id);
    ck_assert_uint_eq(stored.sequence, expected->sequence);
    ck_assert_str_eq(stored.name, expected->name);
    ck_assert(progress_equals(&stored.progress, &expected->progress));
    ck_assert(profile_has_mod_state(&stored, expected->mod_state ? expected->mod_state : ""));
    ck_assert_uint_eq(stored.item_count, expected->item_count);
    for (uint32_t i = 0; i < expected->item_count; i++)
        expect_item(profile_find_item(&stored, expected->items[i].id), &expected->items[i]);
    for (size_t list = 0; list < LIST_COUNT; list++) {
        const struct name_list *names = &expected->lists[list];
        ck_assert_uint_eq(stored.lists[list].count, names->count);
        for (const char *it = NULL; (it = name_list_next(names, it));)
            ck_assert(profile_lists(&stored, list, it));
    }
    profile_clear(&stored);
}
