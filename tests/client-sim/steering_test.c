#include "client-sim/bot_state.h"
#include "tests/support/test.h"

static const struct nest_map field = {.bounds = {{-50, -50}, {300, 50}}};
static const struct vec2 start = {200, 0}, goal = {0, 0};

static struct vec2 step_of(struct steering *steering, const struct surroundings *surroundings) {
    struct nest_input input = {0};
    ck_assert(steering_step(steering, surroundings, goal, &input));
    return (struct vec2){input.move_x, input.move_z};
}

TEST(a_walk_keeps_its_clearance_from_a_danger_and_still_arrives) {
    struct nav_cache *nav_cache = nav_cache_create();
    struct steering steering = {0};
    struct surroundings surroundings = {nav_cache_find(nav_cache, &field), start, .stride = 2,
                                        .danger = {100, 3}, .danger_clearance = 20};
    double nearest = HUGE_VAL;
    for (int tick = 0; tick < 120; tick++) {
        surroundings.position = vec2_add(surroundings.position, step_of(&steering, &surroundings));
        nearest = fmin(nearest, vec2_distance(surroundings.position, surroundings.danger));
    }
    ck_assert_double_gt(nearest, 18);
    ck_assert(vec2_within(surroundings.position, goal, 0.1));
    nav_cache_destroy(nav_cache);
}

TEST(a_sidestep_is_taken_at_full_speed_unless_a_wall_is_in_the_way) {
    struct nav_cache *nav_cache = nav_cache_create();
    struct surroundings surroundings = {nav_cache_find(nav_cache, &field), start, .stride = 2,
                                        .sidestep = {0, 1}};
    ck_assert(
        vec2_within(step_of(&(struct steering){0}, &surroundings), (struct vec2){0, 2}, 0.01));
    surroundings.position.z = 48;
    ck_assert_double_lt(step_of(&(struct steering){0}, &surroundings).x, -1.9);
    nav_cache_destroy(nav_cache);
}
