#include "proto/body.h"
#include "tests/proto/property.h"

static struct terrain terrain;

static void clutter(struct rng *rng, double grid) {
    terrain = (struct terrain){.bounds = {{-50, -50}, {50, 50}}, .obstacle_count = 40};
    for (uint32_t i = 0; i < terrain.obstacle_count; i++)
        terrain.obstacles[i].box = any_box(rng, terrain.bounds, 12, grid);
    terrain_prepare(&terrain);
}

TEST_EACH(sliding_never_ends_in_a_wall_or_outruns_its_step, 8) {
    struct rng rng = {row};
    double grid = grid_for_row(row);
    clutter(&rng, grid);
    for (int walk = 0; walk < 500; walk++) {
        struct vec2 from = any_free_point(&rng, &terrain.solids, terrain.floor, grid);
        for (int i = 0; i < 20; i++) {
            struct vec2 step = any_point(&rng, (struct box){{-8, -8}, {8, 8}}, grid);
            struct vec2 to = terrain_slide(&terrain, terrain.floor, from, step);
            require(box_contains(terrain.floor, to) && vec2_equal(to, vec2_snap(to)));
            for (uint32_t k = 0; k < terrain.obstacle_count; k++)
                require(!box_encloses(box_grow(terrain.obstacles[k].box, BODY_RADIUS_STUDS), to));
            require(fabs(to.x - from.x) <= fabs(step.x) && fabs(to.z - from.z) <= fabs(step.z));

            struct vec2 wanted = vec2_add(from, step);
            if (box_contains(terrain.floor, wanted) &&
                !box_set_blocks(&terrain.solids, from, wanted))
                require(vec2_equal(to, wanted));
            from = to;
        }
    }
}

TEST(no_step_leaves_a_closed_pen) {
    terrain = (struct terrain){
        .bounds = {{-50, -50}, {50, 50}},
        .obstacle_count = 4,
        .obstacles = {{.box = {{-5, -5.01}, {5, -5}}},
                      {.box = {{-5, 5}, {5, 5.01}}},
                      {.box = {{-5.01, -5}, {-5, 5}}},
                      {.box = {{5, -5}, {5.01, 5}}}},
    };
    terrain_prepare(&terrain);
    struct rng rng = {1};
    struct vec2 at = {0, 0};
    for (int i = 0; i < 20000; i++) {
        struct vec2 step = any_point(&rng, (struct box){{-20, -20}, {20, 20}}, grid_for_row(i));
        at = terrain_slide(&terrain, terrain.floor, at, step);
        require(box_contains((struct box){{-4, -4}, {4, 4}}, at));
    }
}

TEST_EACH(the_index_finds_the_same_first_box_as_a_look_at_every_one, 4) {
    struct rng rng = {row};
    clutter(&rng, grid_for_row(row));
    for (int i = 0; i < 3000; i++) {
        struct segment path = {.from = any_point(&rng, terrain.bounds, grid_for_row(row))};
        path.to = any_point(&rng, terrain.bounds, grid_for_row(row));

        struct crossing crossing;
        double first = HUGE_VAL;
        for (uint32_t k = 0; k < terrain.solids.count; k++)
            if (segment_crosses(path, terrain.solids.boxes[k], &crossing))
                first = fmin(first, crossing.enter);
        require(box_set_blocks(&terrain.solids, path.from, path.to) == (first <= 1));
        require(box_set_first_hit(&terrain.solids, path, &crossing) ? crossing.enter == first
                                                                    : first > 1);
    }
}

TEST_EACH(touching_a_box_is_not_crossing_it, 7) {
    const struct {
        struct segment path;
        bool crosses;
    } cases[] = {
        {{{-1, 1}, {3, 1}}, true},   {{{1, 1}, {1, 1}}, true},   {{{-1, -1}, {3, 3}}, true},
        {{{-1, 2}, {3, 2}}, false},  {{{0, -1}, {0, 3}}, false}, {{{-1, 1}, {0, 1}}, false},
        {{{-1, 1}, {1, -1}}, false},
    };
    struct crossing crossing;
    ck_assert_int_eq(segment_crosses(cases[row].path, (struct box){{0, 0}, {2, 2}}, &crossing),
                     cases[row].crosses);
}

TEST(two_movers_are_nearest_when_they_pass) {
    struct segment east = {{0, 0}, {8, 0}}, west = {{4, 1}, {-4, 1}}, beside = {{0, 1}, {8, 1}};
    ck_assert_double_eq(segments_nearest(east, west), 0.25);
    ck_assert_double_eq(segments_nearest(east, beside), 0);
}

TEST(a_thrown_body_ignores_its_input_until_it_lands) {
    terrain = (struct terrain){.bounds = {{-50, -50}, {50, 50}}};
    terrain_prepare(&terrain);
    struct body body = {.speed_studs_s = 30};
    body_push(&body, (struct vec2){0, 8}, 4);
    for (uint32_t tick = 1; tick <= 5; tick++)
        body_step(&body, &terrain, &(struct input){1, 0, .throttle = THROTTLE_FULL}, tick, 30);
    ck_assert(vec2_equal(body.position, (struct vec2){1, 8}));
}
