#include "client-sim/legs.h"
#include "tests/support/test.h"

static const struct nest_map field = {.bounds = {{-50, -50}, {300, 50}}};
static const struct vec2 start = {200, 0}, goal = {0, 0};

static struct vec2 step_of(struct legs *legs, const struct footing *footing) {
    struct nest_input input = {0};
    ck_assert(legs_step(legs, footing, goal, &input));
    return (struct vec2){input.move_x, input.move_z};
}

TEST(a_walk_keeps_its_berth_from_a_danger_and_still_arrives) {
    struct bot_atlas *atlas = bot_atlas_create();
    struct legs legs = {0};
    struct footing footing = {atlas_chart(atlas, &field), start, .stride = 2, .danger = {100, 3},
                              .danger_berth = 20};
    double nearest = HUGE_VAL;
    for (int tick = 0; tick < 120; tick++) {
        footing.position = vec2_add(footing.position, step_of(&legs, &footing));
        nearest = fmin(nearest, vec2_distance(footing.position, footing.danger));
    }
    ck_assert_double_gt(nearest, 18);
    ck_assert(vec2_within(footing.position, goal, 0.1));
    bot_atlas_destroy(atlas);
}

TEST(a_sidestep_is_taken_at_full_speed_unless_a_wall_is_in_the_way) {
    struct bot_atlas *atlas = bot_atlas_create();
    struct footing footing = {atlas_chart(atlas, &field), start, .stride = 2, .sidestep = {0, 1}};
    ck_assert(vec2_within(step_of(&(struct legs){0}, &footing), (struct vec2){0, 2}, 0.01));
    footing.position.z = 48;
    ck_assert_double_lt(step_of(&(struct legs){0}, &footing).x, -1.9);
    bot_atlas_destroy(atlas);
}
