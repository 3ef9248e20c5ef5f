#include <string.h>

#include "tests/support/harness.h"

enum { TIMEOUT_TICKS = FAKE_TIMEOUT_MS * SECOND_TICKS / 1000 };

static struct client *carrier(struct harness *harness, uint32_t nest) {
    struct client *thief = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, thief, (nest == BIG_NEST ? BIG_NEST_X : SMALL_NEST_X) - 5);
    ck_assert_int_eq(harness_take(harness, thief, nest), OUTCOME_DONE);
    return thief;
}

static struct client *caught_thief(struct harness *harness) {
    struct client *thief = carrier(harness, BIG_NEST);
    RUN_UNTIL(harness, thief->body.stunned_until > thief->snapshot_tick);
    return thief;
}

/* Until the server has noticed. */
static void lose_link(struct harness *harness, struct client *client) {
    uint32_t connections = harness_stats(harness).connections.open;
    fake_network_set_path(client->transport, CUT_PATH);
    RUN_UNTIL(harness, harness_stats(harness).connections.open < connections);
}

static void expect_same_character(const struct client *back, const struct client *before) {
    ck_assert(back->welcome->resumed);
    ck_assert_str_eq(back->welcome->room_instance, before->welcome->room_instance);
    ck_assert_uint_eq(back->welcome->you, before->welcome->you);
}

/* ---- Taking over */

TEST(a_new_login_takes_the_character_over_where_it_stands_with_its_egg) {
    struct harness *harness = START(NULL);
    struct client *old = carrier(harness, SMALL_NEST);
    struct client *new = harness_join(harness, AGAIN(old, .room = "elsewhere"));
    harness_expect_goodbye(harness, old, REASON(TAKEN_OVER));
    expect_same_character(new, old);
    ck_assert_double_eq(new->body.position.x, old->body.position.x);
    ck_assert(client_self(new)->attributes[ATTRIBUTE_CARRYING]);

    harness_walk_to(harness, new, SPAWN_X);
    ck_assert_uint_eq(new->inventory.count, 1);
    struct server_stats stats = harness_stats(harness);
    ck_assert(stats.play.players == 1 && stats.rooms == 1 && stats.play.joins == 1 &&
              stats.play.resumes == 1);
    harness_stop(harness);
}

TEST(a_takeover_shortens_no_stun) {
    struct harness *harness = START(NULL);
    struct client *old = caught_thief(harness);
    struct client *new = harness_join(harness, AGAIN(old));
    ck_assert_uint_eq(new->body.stunned_until, old->body.stunned_until);
    ck_assert_int_eq(client_self(new)->attributes[ATTRIBUTE_KNOCKED_UNTIL],
                     client_self(old)->attributes[ATTRIBUTE_KNOCKED_UNTIL]);
    harness_stop(harness);
}

TEST(a_hold_ends_with_the_connection_that_began_it) {
    struct harness *harness = START(NULL);
    struct client *old = harness_join(harness, PLAYER(0));
    harness_walk_to(harness, old, SMALL_NEST_X);
    client_act(old, ACTION_TAKE_EGG, old->view.eggs[SMALL_NEST].id);
    struct client *new = harness_join(harness, AGAIN(old));
    harness_run(harness, 2 * SECOND_TICKS);
    ck_assert_uint_eq(new->view.eggs[SMALL_NEST].state, EGG_NEST);
    ck_assert_int_eq(harness_take(harness, new, SMALL_NEST), OUTCOME_DONE);
    harness_stop(harness);
}

TEST(a_late_try_to_resume_does_not_send_its_own_device_away_for_good) {
    struct harness *harness = START(NULL);
    struct client *first = harness_join(harness, PLAYER(0));
    lose_link(harness, first);
    struct client *given_up = harness_connect(harness, PLAYER(0));
    struct client *back = harness_join(harness, RESUMING(first));
    harness_send_join(given_up, RESUMING(first));
    RUN_UNTIL(harness, back->is_closed);
    ck_assert_uint_eq(back->close_reason, REASON(UNSPECIFIED));
    expect_same_character(harness_join(harness, RESUMING(first)), first);
    harness_stop(harness);
}

TEST(a_device_that_was_taken_over_while_its_link_was_down_cannot_snatch_the_character_back) {
    struct harness *harness = START(NULL);
    struct client *phone = harness_join(harness, PLAYER(0));
    lose_link(harness, phone);
    struct client *desk = harness_join(harness, AGAIN(phone));
    harness_expect_refusal(harness, RESUMING(phone), REASON(TAKEN_OVER));
    ck_assert(desk->is_open);

    /* Its owner can, by logging in afresh. */
    expect_same_character(harness_join(harness, AGAIN(phone)), desk);
    harness_stop(harness);
}

/* ---- A lost link */

TEST(pulling_the_cable_is_no_way_out_of_a_chase) {
    struct harness *harness = START("guardian.awake_delay=0.1");
    struct client *watcher = harness_join(harness, PLAYER(0));
    struct client *thief = carrier(harness, BIG_NEST);
    const struct view_player *seen = &watcher->view.players[client_seat(thief)];
    RUN_UNTIL(harness, seen->attributes[ATTRIBUTE_CHASED]);

    thief->is_paused = true;
    thief->transport->ops->drop(thief->transport, thief->link, 0);
    harness_run(harness, 2);
    ck_assert_uint_eq(harness_stats(harness).connections.open, 1);
    ck_assert(seen->attributes[ATTRIBUTE_CHASED]);
    RUN_UNTIL(harness, seen->attributes[ATTRIBUTE_KNOCKED_UNTIL] > 0);
    ck_assert_uint_eq(watcher->view.eggs[BIG_NEST].state, EGG_NEST);

    struct client *back = harness_join(harness, RESUMING(thief));
    expect_same_character(back, thief);
    ck_assert(view_equal(&back->view, &watcher->view));
    ck_assert_uint_gt(back->body.stunned_until, back->snapshot_tick);
    harness_stop(harness);
}

TEST(a_runner_whose_link_is_cut_comes_to_a_stand) {
    struct harness *harness = START(NULL);
    struct client *thief = carrier(harness, SMALL_NEST);
    client_steer(thief, -1, 0);
    harness_run(harness, 2);
    lose_link(harness, thief);
    harness_run(harness, 10 * SECOND_TICKS);
    struct client *back = harness_join(harness, RESUMING(thief));
    ck_assert_double_eq_tol(back->body.position.x, thief->body.position.x, 7);
    ck_assert(client_self(back)->attributes[ATTRIBUTE_CARRYING]);
    harness_stop(harness);
}

TEST(a_ticket_alone_resumes_from_another_address_on_a_full_server_with_the_store_down) {
    struct harness *harness = START("server.max_players=1");
    struct client *thief = carrier(harness, SMALL_NEST);
    lose_link(harness, thief);
    test_store_stall(harness->store, true);
    struct join_options elsewhere = {.host = 0xcb007109, .ticket = thief->welcome->ticket.data};
    struct client *back = harness_join(harness, elsewhere);
    expect_same_character(back, thief);

    /* That Welcome might have been lost too. */
    lose_link(harness, back);
    expect_same_character(harness_join(harness, elsewhere), thief);
    harness_stop(harness);
}

TEST_EACH(a_ticket_that_is_altered_replaced_or_spent_gives_nobody_the_character, 3) {
    struct harness *harness = START(NULL);
    struct client *owner = harness_join(harness, PLAYER(0));
    uint8_t ticket[TICKET_BYTES];
    memcpy(ticket, owner->welcome->ticket.data, TICKET_BYTES);
    if (row == 0)
        ticket[TICKET_BYTES - 1] ^= 1;
    else if (row == 1)
        harness_join(harness, AGAIN(owner));
    else
        harness_leave(harness, owner);

    struct client *stranger = harness_join(harness, PLAYER(.ticket = ticket));
    ck_assert_uint_ne(stranger->welcome->profile->id, owner->welcome->profile->id);
    harness_stop(harness);
}

TEST(the_old_link_timing_out_does_not_disturb_the_new_one) {
    struct harness *harness = START("server.grace_seconds=1");
    struct client *thief = carrier(harness, SMALL_NEST);
    fake_network_set_path(thief->transport, CUT_PATH);
    struct client *back = harness_join(harness, RESUMING(thief));
    harness_run(harness, 2 * TIMEOUT_TICKS);
    ck_assert(thief->is_closed);
    harness_walk_to(harness, back, SPAWN_X);
    ck_assert_uint_eq(back->inventory.count, 1);
    harness_stop(harness);
}

/* ---- Leaving */

TEST_EACH(C9_the_end_of_the_grace_period_is_leaving, 2) {
    struct harness *harness = START("server.grace_seconds=4",
                                    row ? "eggs.drop_on_leave=false" : "eggs.drop_on_leave=true");
    struct client *watcher = harness_join(harness, PLAYER(0));
    struct client *thief = carrier(harness, SMALL_NEST);
    lose_link(harness, thief);
    harness_run(harness, 4 * SECOND_TICKS - 1);
    ck_assert_uint_eq(watcher->view.eggs[SMALL_NEST].state, EGG_CARRIED);
    harness_run(harness, 1);
    ck_assert_uint_eq(watcher->view.eggs[SMALL_NEST].state, row ? EGG_NEST : EGG_DROPPED);

    struct client *back = harness_join(harness, RESUMING(thief));
    ck_assert(!back->welcome->resumed);
    ck_assert_uint_eq(back->welcome->profile->id, thief->welcome->profile->id);
    ck_assert_double_eq(back->body.position.x, SPAWN_X);
    ck_assert_uint_eq(back->inventory.count, 0);
    harness_stop(harness);
}

TEST(C9_a_clean_quit_drops_the_egg_at_once) {
    struct harness *harness = START(NULL);
    struct client *watcher = harness_join(harness, PLAYER(0));
    struct client *thief = carrier(harness, SMALL_NEST);
    harness_leave(harness, thief);
    ck_assert_uint_eq(watcher->view.eggs[SMALL_NEST].state, EGG_DROPPED);
    ck_assert_uint_eq(harness_stats(harness).play.players, 1);
    harness_stop(harness);
}

TEST(C7_quitting_in_the_safe_zone_keeps_the_egg_though_the_room_closes) {
    struct harness *harness = START("eggs.delivery_rate=0.1");
    struct client *thief = carrier(harness, SMALL_NEST);
    harness_walk_to(harness, thief, -1);
    ck_assert_uint_eq(harness_stats(harness).play.deliveries, 0);
    harness_leave(harness, thief);
    RUN_UNTIL(harness, server_is_idle(harness->server));
    ck_assert_uint_eq(harness_join(harness, AGAIN(thief))->inventory.count, 1);
    harness_stop(harness);
}

TEST_EACH(W9_leaving_and_rejoining_shortens_no_stun_or_respawn_wait, 2) {
    struct harness *harness = START("guardian.stun_seconds=5", "player.respawn_seconds=5");
    struct client *before = row ? harness_join(harness, PLAYER(0)) : caught_thief(harness);
    if (row) {
        client_act(before, ACTION_RESET, 0);
        harness_run(harness, 1);
    }
    uint64_t began = harness->tick;
    harness_leave(harness, before);
    harness_run(harness, 2 * SECOND_TICKS);

    struct client *back = harness_join(harness, AGAIN(before, .room = "elsewhere"));
    client_steer(back, 1, 0);
    RUN_UNTIL(harness, back->body.position.x > SPAWN_X);
    ck_assert_uint_ge(harness->tick - began, 5 * SECOND_TICKS);
    ck_assert_uint_le(harness->tick - began, 5 * SECOND_TICKS + 2);
    harness_stop(harness);
}
