/* B8 to B10: the Watched sense. A player who has not walked faces along +X. */
#include <string.h>

#include "server/config/watched_patch.h"
#include "server/game/rules.h"
#include "tests/game/support/habitat.h"

static struct creature *creature;

static void open_with_sense(const char *options) {
    char fields[256];
    snprintf(fields, sizeof fields, "watched = ({ %s }); tree = { node = 'stand_still'; };",
             options);
    creature = open_with_species(fields);
}

static const struct watch_board *board(void) {
    return watched_board(&room, creature, "");
}

static bool is_watched(void) {
    advance_to_next_think();
    require(creature->is_awake);
    return board()->count > 0;
}

static bool is_watched_from(struct player *player, double dx, double dz) {
    place(player, DEN_X + dx, dz);
    return is_watched();
}

/* NULL, or why not. */
static const char *patch(const char *assignment) {
    static char why[512];
    struct watched_options options = room.watches[0][0];
    bool is_good = watched_patch(world, assignment, &options, why, sizeof why);
    order(room.players, (struct command){COMMAND_SENSE, .sense = {0, 0, options}});
    return is_good ? NULL : why;
}

TEST(b9_the_edge_of_the_range_of_60_is_inside) {
    open_with_sense("");
    struct player *player = join_at(0, 0);
    ck_assert(is_watched_from(player, -60, 0));
    ck_assert(!is_watched_from(player, -60 - HAIR, 0));
    ck_assert(is_watched_from(player, -48, 36));
}

TEST(b9_the_edge_of_the_cone_of_90_degrees_is_inside) {
    open_with_sense("");
    struct player *player = join_at(0, 0);
    for (int side = -1; side <= 1; side += 2) {
        ck_assert(is_watched_from(player, -30, side * 30));
        ck_assert(!is_watched_from(player, -30, side * (30 + HAIR)));
    }
    ck_assert(!is_watched_from(player, 30, 0));
}

TEST(b9_distance_zero_is_inside_any_range_and_any_cone) {
    open_with_sense("Range = 0; FieldOfView = 0;");
    world->species[0].height = 2;
    struct player *player = join_at(0, 0);
    ck_assert(is_watched_from(player, 0, 0));
    ck_assert(!is_watched_from(player, -HAIR, 0));
}

TEST(b8_a_cone_of_360_degrees_sees_straight_behind) {
    open_with_sense("FieldOfView = 360;");
    ck_assert(is_watched_from(join_at(0, 0), 30, 0));
}

TEST(b8_from_above_it_must_be_looked_down_at) {
    open_with_sense("Eye = 'look';");
    settings.creatures.eye_height += 20;
    struct player *player = join_at(0, 0);
    look(player, 100, 0);
    ck_assert(is_watched_from(player, -20, 0));
    ck_assert(!is_watched_from(player, -20 + HAIR, 0));
    tilt(player, -100);
    ck_assert(is_watched_from(player, -1, 0));
    tilt(player, 100);
    ck_assert(!is_watched_from(player, -40, 0));
}

TEST_EACH(b8_a_wall_hides_it_unless_line_of_sight_is_not_required, 2) {
    open_with_sense(row ? "RequireLineOfSight = false;" : "");
    add_wall(DEN_X - 12, -5, DEN_X - 10, 5);
    struct player *player = join_at(0, 0);
    ck_assert_int_eq(is_watched_from(player, -20, 0), row);
    ck_assert(is_watched_from(player, -20, 15));
    ck_assert(is_watched_from(player, -8, 0));
}

/* The line falls from 4.5 to 0.5, and is 2.5 high at the far side of the wall. */
TEST(b8_it_is_seen_over_a_wall_that_is_lower_than_the_line_of_sight) {
    open_with_sense("");
    world->species[0].height = 1;
    add_wall(DEN_X - 15, -5, DEN_X - 10, 5);
    struct player *player = join_at(0, 0);
    world->terrain.obstacles[0].height = 2.4;
    ck_assert(is_watched_from(player, -20, 0));
    world->terrain.obstacles[0].height = 2.6;
    ck_assert(!is_watched());
}

TEST(b8_sight_passes_through_obstacles_with_an_ignored_tag_and_no_others) {
    open_with_sense("");
    add_wall(DEN_X - 12, -5, DEN_X - 10, 5);
    add_wall(DEN_X - 32, -5, DEN_X - 30, 5);
    memcpy(world->terrain.obstacles[0].tag, "glass", sizeof "glass");
    struct player *player = join_at(0, 0);
    ck_assert(!is_watched_from(player, -20, 0));
    ck_assert_ptr_null(patch("Ignore=glass"));
    ck_assert(is_watched());
    ck_assert(!is_watched_from(player, -40, 0));
}

TEST_EACH(b8_the_head_faces_the_way_they_walk_and_the_other_eye_the_way_they_look, 2) {
    bool by_look = row;
    open_with_sense(by_look ? "Eye = 'look';" : "");
    struct player *player = join_at(DEN_X, 40);
    walk(player, 0, -1);
    look(player, 0, 1);
    ck_assert_int_eq(is_watched(), !by_look);
    walk(player, 0, 1);
    look(player, 0, -1);
    ck_assert_int_eq(is_watched(), by_look);
}

TEST(b8_with_no_look_direction_the_head_stands_in) {
    open_with_sense("Eye = 'look';");
    struct player *player = join_at(0, 0);
    ck_assert(is_watched_from(player, -20, 0));
    ck_assert(!is_watched_from(player, 20, 0));
}

TEST_EACH(b8_targets_choose_among_the_living, 3) {
    static const char *const options[] = {"", "Targets = 'carriers';", "Targets = 'empty_handed';"};
    open_with_sense(options[row]);
    carrier_at(DEN_X - 20, 0);
    join_at(DEN_X - 30, 0);
    act(join_at(DEN_X - 10, 0), ACTION_RESET);
    ck_assert(is_watched());
    ck_assert_uint_eq(board()->count, row == 0 ? 2 : 1);
    ck_assert_uint_eq(board()->seats[0], row == 2);
}

TEST(b8_two_senses_write_under_their_own_prefixes) {
    creature = open_with_species(
        "watched = ({ }, { Prefix = 'Near'; Range = 10; }); blackboard = { far = 0; near = 0; };"
        "tree = { node = 'sequence'; children = ("
        "  { node = 'action'; do = ('set', 'far', 'WatchedAt'); },"
        "  { node = 'action'; do = ('set', 'near', 'NearUnwatchedFor'); },"
        "  { node = 'while'; when = 'NearIsWatched'; child = { node = 'action'; do = 'relocate'; "
        "}; }); };");
    struct player *player = join_at(0, 0);
    ck_assert(is_watched_from(player, -20, 0));
    ck_assert_double_eq(creature->variables[0], (double)room.tick / SECOND);
    ck_assert_double_gt(creature->variables[1], 1e9);
    assert_activity(creature, CREATURE_IDLE);

    ck_assert(is_watched_from(player, -10, 0));
    ck_assert_double_eq(creature->variables[1], 0);
    assert_activity(creature, CREATURE_HIDDEN);
}

TEST(b9_watched_by_lists_every_observer_nearest_first) {
    creature = open_with_species(
        "watched = ({ }); tree = { node = 'face_entity'; target = 'WatchedBy'; };");
    join_at(DEN_X - 30, 0);
    join_at(DEN_X + 5, 0);
    join_at(DEN_X - 10, 5);
    join_at(DEN_X - 50, 0);
    join_at(DEN_X - 20, 0);
    ck_assert(is_watched());
    ck_assert_uint_eq(board()->count, 4);
    ck_assert_mem_eq(board()->seats, "\2\4\0\3", 4);
    assert_at(creature->intent.goal, DEN_X - 10, 5);
}

TEST(b9_unwatched_for_is_infinite_until_first_seen_then_zero_then_counts_up) {
    open_with_sense("");
    struct player *player = join_at(0, 0);
    ck_assert(!is_watched_from(player, 20, 0));
    ck_assert(unwatched_for_seconds(&room, board()) == HUGE_VAL);

    ck_assert(is_watched_from(player, -20, 0));
    uint32_t seen = room.tick;
    advance(1);
    ck_assert_double_eq(unwatched_for_seconds(&room, board()), 0);

    ck_assert(!is_watched_from(player, 20, 0));
    advance_to(seen + 2 * SECOND);
    ck_assert_double_eq(unwatched_for_seconds(&room, board()), 2);
    ck_assert_double_eq(watched_at_seconds(&room, board()), (double)seen / SECOND);
}

TEST(b10_a_patch_changes_one_option_and_keeps_the_rest) {
    open_with_sense("Range = 30;");
    struct player *player = join_at(0, 0);
    ck_assert(!is_watched_from(player, 0, 20));
    ck_assert_ptr_null(patch("FieldOfView=180"));
    ck_assert(is_watched());
    ck_assert(!is_watched_from(player, 0, 31));
}

TEST_EACH(b10_a_bad_patch_says_why_and_changes_nothing, 2) {
    open_with_sense("Range = 30;");
    struct player *player = join_at(0, 0);
    const char *why = patch(row ? "Range=-1" : "Memory=40");
    ck_assert(why && strstr(why, row ? "Range must be zero or more" : "unknown option"));
    ck_assert(is_watched_from(player, -30, 0));
    ck_assert(!is_watched_from(player, -31, 0));
}
