#include <string.h>

#include "server/accounts/names.h"
#include "server/core/admin.h"
#include "tests/support/harness.h"

static uint64_t id_of(const struct client *client) {
    return client->welcome->profile->id;
}

TEST(a_draining_server_seats_nobody_new_but_lets_a_character_be_resumed) {
    struct harness *harness = START(NULL);
    struct client *stayer = harness_join(harness, PLAYER(0));
    struct client *leaver = harness_join(harness, PLAYER(0));
    server_set_draining(harness->server, true);
    harness_leave(harness, leaver);
    harness_run(harness, 2);

    harness_expect_refusal(harness, PLAYER(0), REASON(DRAINING));
    harness_expect_refusal(harness, AGAIN(leaver), REASON(DRAINING));
    struct client *resumed = harness_join(harness, RESUMING(stayer));
    ck_assert(resumed->welcome->resumed);
    harness_earn_egg(harness, resumed);

    server_set_draining(harness->server, false);
    harness_join(harness, AGAIN(leaver));
    harness_stop(harness);
}

TEST(an_overloaded_server_seats_nobody_new_but_lets_a_character_be_resumed) {
    struct harness *harness = START(NULL);
    struct client *stayer = harness_join(harness, PLAYER(0));
    struct client *leaver = harness_join(harness, PLAYER(0));
    server_set_overloaded(harness->server, true);
    harness_leave(harness, leaver);
    harness_run(harness, 2);

    harness_expect_refusal(harness, PLAYER(0), REASON(SERVER_FULL));
    harness_expect_refusal(harness, AGAIN(leaver), REASON(SERVER_FULL));
    struct client *resumed = harness_join(harness, RESUMING(stayer));
    ck_assert(resumed->welcome->resumed);
    harness_earn_egg(harness, resumed);

    server_set_overloaded(harness->server, false);
    harness_join(harness, AGAIN(leaver));
    harness_stop(harness);
}

TEST(a_kicked_player_is_told_why_and_their_character_does_not_wait) {
    struct harness *harness = START(NULL);
    struct client *rude = harness_join(harness, PLAYER(0));
    ck_assert(admin_kick(harness->server, id_of(rude), "be kind"));
    harness_expect_goodbye(harness, rude, REASON(KICKED));
    ck_assert_ptr_nonnull(strstr(rude->goodbye_text, ": be kind"));
    ck_assert_uint_eq(harness_stats(harness).play.players, 0);
    ck_assert(!admin_kick(harness->server, id_of(rude), NULL));
    ck_assert(!harness_join(harness, RESUMING(rude))->welcome->resumed);
    harness_stop(harness);
}

TEST(a_killed_player_dies_once_and_respawns) {
    struct harness *harness = START(NULL);
    struct client *victim = harness_join(harness, PLAYER(0));
    const struct player *player = &newest_room(harness->server)->players[0];
    ck_assert(admin_kill(harness->server, id_of(victim)));
    harness_run(harness, 1);
    ck_assert_uint_ne(player->respawn_tick, 0);
    ck_assert(!admin_kill(harness->server, id_of(victim)));
    RUN_UNTIL(harness, player->respawn_tick == 0);
    harness_run(harness, 2);
    ck_assert_uint_eq(player->respawn_tick, 0);
    harness_stop(harness);
}

TEST(an_operators_words_are_one_short_line) {
    char longest[SENTENCE_MAX_BYTES + 2] = {0};
    memset(longest, 'x', SENTENCE_MAX_BYTES);
    ck_assert(sentence_is_valid(longest) && sentence_is_valid("<b>Zoë</b> 100%"));
    longest[SENTENCE_MAX_BYTES] = 'x';
    const char *unfit[] = {longest, "", "  ", "two\nlines", "\x1b[2J", "half \xc3"};
    for (size_t i = 0; i < sizeof unfit / sizeof unfit[0]; i++)
        ck_assert(!sentence_is_valid(unfit[i]));
}

/* ---- Gifts */

struct parcel {
    struct grant grant;
    bool is_answered;
    enum grant_result result;
};

static void note_answer(struct grant *grant, enum grant_result result) {
    struct parcel *parcel = grant->context;
    ck_assert(!parcel->is_answered);
    parcel->is_answered = true;
    parcel->result = result;
}

static void wrap(struct harness *harness, struct parcel *parcel, const struct client *to,
                 enum gift_kind kind, int64_t amount) {
    struct store_find find = {0};
    snprintf(find.who, sizeof find.who, "%llu", (unsigned long long)id_of(to));
    harness_ask_store(harness, &(struct store_job){.kind = STORE_FIND, .find = &find});
    profile_clear(&find.profile);
    *parcel = (struct parcel){.grant = {.credential = find.credential,
                                        .gift = {.kind = kind, .amount = amount},
                                        .done = note_answer,
                                        .context = parcel}};
    memcpy(parcel->grant.gift.pet, server_world(harness->server)->pets[0].id, WORLD_NAME_SIZE);
}

static enum grant_result give(struct harness *harness, const struct client *to, enum gift_kind kind,
                              int64_t amount) {
    struct parcel parcel;
    wrap(harness, &parcel, to, kind, amount);
    admin_grant(harness->server, &parcel.grant);
    RUN_UNTIL(harness, parcel.is_answered);
    return parcel.result;
}

TEST(nobody_hears_of_a_gift_until_it_is_stored) {
    struct harness *harness = START(NULL);
    struct client *lucky = harness_join(harness, PLAYER(0));
    struct parcel parcel;
    wrap(harness, &parcel, lucky, GIFT_EGG, 0);
    test_store_fail_commits(harness->store, true);
    admin_grant(harness->server, &parcel.grant);
    harness_run(harness, 3 * SECOND_TICKS);
    ck_assert(!parcel.is_answered && lucky->inventory.count == 0);

    test_store_fail_commits(harness->store, false);
    RUN_UNTIL(harness, lucky->inventory.count == 1);
    ck_assert(parcel.is_answered && parcel.result == GRANT_DONE);
    harness_crash(harness);
    struct client *back = harness_join(harness, AGAIN(lucky));
    ck_assert_str_eq(back->inventory.items[0].id, lucky->inventory.items[0].id);
    ck_assert_int_eq(back->inventory.progress.eggs_delivered, 0);
    harness_stop(harness);
}

TEST_EACH(gifts_to_an_absent_player_survive_their_login_at_any_moment, 4) {
    struct harness *harness = START(NULL);
    struct client *absent = harness_join(harness, PLAYER(0));
    harness_leave(harness, absent);
    RUN_UNTIL(harness, server_is_idle(harness->server));
    struct parcel parcels[2];
    wrap(harness, &parcels[0], absent, GIFT_COINS, 5);
    wrap(harness, &parcels[1], absent, GIFT_COINS, 7);
    struct client *back = harness_connect(harness, PLAYER(0));

    for (int tick = 0; tick < 4; tick++) {
        if (tick == row)
            harness_send_join(back, AGAIN(absent));
        for (size_t i = 0; i < 2 && tick == 2; i++)
            admin_grant(harness->server, &parcels[i].grant);
        harness_run(harness, 1);
    }
    RUN_UNTIL(harness, back->inventory.progress.coins == 12);
    ck_assert_int_eq(harness_stored_progress(harness, back).coins, 12);
    harness_stop(harness);
}

TEST(a_gift_never_takes_the_place_kept_for_a_carried_egg) {
    struct harness *harness = START("base.inventory_size=2");
    struct client *thief = harness_join(harness, PLAYER(0));
    ck_assert_int_eq(give(harness, thief, GIFT_EGG, 0), GRANT_DONE);
    harness_walk_to(harness, thief, SMALL_NEST_X);
    ck_assert_int_eq(harness_take(harness, thief, SMALL_NEST), OUTCOME_DONE);
    ck_assert_int_eq(give(harness, thief, GIFT_EGG, 0), GRANT_INVENTORY_FULL);
    harness_stop(harness);
}

TEST(given_amounts_saturate) {
    struct harness *harness = START(NULL);
    struct client *rich = harness_join(harness, PLAYER(0));
    for (int i = 0; i < 2; i++)
        ck_assert_int_eq(give(harness, rich, GIFT_SPEED, INT64_MAX), GRANT_DONE);
    ck_assert_int_eq(harness_stored_progress(harness, rich).speed, INT64_MAX);
    harness_stop(harness);
}
