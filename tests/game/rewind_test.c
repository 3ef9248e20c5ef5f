/* T7: lag compensation. */
#include "server/game/rules.h"
#include "tests/game/support/habitat.h"

/* lag.max_rewind_seconds */
enum { CAP = 15 };

enum { GUARDIAN, CREATURE, PLAYER, TARGET_KINDS };

/* Something that stands still until it is moved, 5 studs in front of a player with a bat. */
static struct body *set_up_target(int kind, struct player **player) {
    struct body *body;
    if (kind == CREATURE) {
        body = &open_with_species("tree = { node = 'stand_still'; };")->body;
        *player = join_at(DEN_X - 5, 0);
    } else if (kind == GUARDIAN) {
        open_room();
        *player = chased_thief();
        place(*player, DEN_X - 5, 0);
        settings.guardian.catch_distance = 0;
        pin_warden(DEN_X, 0);
        body = &warden->body;
    } else {
        open_room();
        settings.bat.hits_players = true;
        *player = join_at(DEN_X - 5, 0);
        body = &join_at(DEN_X, 0)->body;
    }
    look(*player, 1, 0);
    advance(SECOND);
    return body;
}

/* Puts it out of reach, so that on the next tick it was last in reach `ticks` ago. */
static uint32_t slip_away(struct body *body, uint32_t ticks) {
    uint32_t last_in_reach = room.tick;
    body->position.x += 40;
    advance(ticks - 1);
    return last_in_reach;
}

static bool hits_as_of(struct player *player, uint32_t tick) {
    view(player, tick);
    return act(player, ACTION_BAT) == OUTCOME_DONE;
}

TEST_EACH(t7_a_swing_hits_what_is_in_reach_now_whatever_was_seen, TARGET_KINDS) {
    struct player *player;
    struct body *body = set_up_target(row, &player);
    slip_away(body, SECOND);
    body->position.x -= 40;
    advance(1);
    ck_assert(hits_as_of(player, room.tick - 3));
}

TEST_EACH(t7_a_swing_hits_what_was_seen_in_reach_up_to_the_cap, 2 * TARGET_KINDS) {
    bool is_past_cap = row % 2;
    struct player *player;
    uint32_t seen = slip_away(set_up_target(row / 2, &player), CAP + is_past_cap);
    ck_assert(hits_as_of(player, seen) == !is_past_cap);
}

TEST(t7_a_view_older_than_the_cap_is_judged_at_the_cap) {
    struct player *player;
    uint32_t seen = slip_away(set_up_target(GUARDIAN, &player), CAP);
    ck_assert(hits_as_of(player, seen - 20));
}

TEST_EACH(t7_a_view_that_is_later_or_unstated_or_in_the_future_misses, 5) {
    struct player *player;
    uint32_t seen = slip_away(set_up_target(GUARDIAN, &player), 4);
    const uint32_t claims[] = {seen + 1, 0, room.tick + 1, seen + TRAIL_TICKS, UINT32_MAX};
    ck_assert(!hits_as_of(player, claims[row]));
}

TEST_EACH(t7_a_cap_of_0_turns_it_off, TARGET_KINDS) {
    struct player *player;
    struct body *body = set_up_target(row, &player);
    settings.lag.max_rewind_seconds = 0;
    ck_assert(!hits_as_of(player, slip_away(body, 2)));
}

TEST(t7_a_player_is_not_hit_where_they_stood_when_bats_last_hit_players) {
    struct player *player;
    struct body *body = set_up_target(PLAYER, &player);
    settings.bat.hits_players = false;
    slip_away(body, SECOND);
    settings.bat.hits_players = true;
    advance(1);
    ck_assert(!hits_as_of(player, room.tick - 3));
}

TEST(t7_a_creature_that_reappears_is_not_hit_where_it_vanished) {
    struct creature *creature = open_with_species("tree = { node = 'stand_still'; };");
    world->species[0].relocate.ring_count = 1;
    world->species[0].relocate.rings[0] = (struct span){40, 50};
    struct player *player = join_at(DEN_X - 5, 0);
    look(player, 1, 0);
    advance(SECOND);
    creature->hidden_until = room.tick + 5;
    advance(5);
    ck_assert_double_gt(studs_from(creature, DEN_X, 0), 30);
    ck_assert(!hits_as_of(player, room.tick - 3));
}

TEST_EACH(t7_a_look_counts_where_the_creature_was_seen_up_to_the_cap, 3) {
    enum { AT_CAP, PAST_CAP, TURNED_OFF };
    struct creature *creature =
        open_with_species("watched = ({ Range = 20; }); tree = { node = 'stand_still'; };");
    settings.creatures.sense_seconds = 1.0 / SECOND;
    if (row == TURNED_OFF)
        settings.lag.max_rewind_seconds = 0;
    struct player *player = join_at(DEN_X - 5, 0);
    look(player, 1, 0);
    advance(SECOND);

    uint32_t seen = slip_away(&creature->body, CAP + (row == PAST_CAP));
    ck_assert_uint_eq(watched_board(&room, creature, "")->count, 0);
    view(player, seen);
    advance(1);
    ck_assert_uint_eq(watched_board(&room, creature, "")->count, row == AT_CAP);
}

TEST_EACH(t7_a_catch_is_never_rewound, 2) {
    uint32_t caught_ticks[2];
    for (uint32_t is_lagging = 0; is_lagging < 2; is_lagging++) {
        open_room();
        struct player *thief = chased_thief();
        set_speed(thief, row ? 20 : 0);
        walk(thief, -1, 0);
        while (times_heard(EVENT_CATCH) == 0) {
            require(room.tick < 20 * SECOND);
            view(thief, is_lagging ? room.tick + 1 - CAP : 0);
            advance(1);
        }
        caught_ticks[is_lagging] = room.tick;
    }
    ck_assert_uint_eq(caught_ticks[0], caught_ticks[1]);
}
