#include "proto/nav.h"
#include "tests/proto/property.h"

enum { BOXES = 16, POINTS_MAX = 4 * BOXES + 2 };

static const struct box area = {{0, 0}, {60, 30}};

/* Bellman-Ford over every corner and every clear line. HUGE_VAL if there is no way. */
static double shortest_by_brute_force(const struct box_set *boxes, struct vec2 from,
                                      struct vec2 to) {
    struct vec2 points[POINTS_MAX] = {from, to};
    size_t count = 2;
    for (const struct box *box = boxes->boxes; box < boxes->boxes + boxes->count; box++)
        for (int k = 0; k < 4; k++) {
            points[count] =
                (struct vec2){k & 1 ? box->min.x : box->max.x, k & 2 ? box->min.z : box->max.z};
            count += box_contains(area, points[count]);
        }

    double best[POINTS_MAX] = {0};
    for (size_t i = 1; i < POINTS_MAX; i++)
        best[i] = HUGE_VAL;
    for (bool improved = true; improved;) {
        improved = false;
        for (size_t pair = 0; pair < count * count; pair++) {
            size_t a = pair / count, b = pair % count;
            double length = best[a] + vec2_distance(points[a], points[b]);
            if (length < best[b] && !box_set_blocks(boxes, points[a], points[b])) {
                best[b] = length;
                improved = true;
            }
        }
    }
    return best[1];
}

/* Follows routes to the goal, asking again whenever one runs out. Returns the distance gone. */
static double follow(const struct nav *nav, const struct box_set *boxes, struct vec2 at,
                     struct vec2 goal) {
    double gone = 0;
    for (int searches = 0; !vec2_equal(at, goal); searches++) {
        struct route route;
        require(searches < POINTS_MAX && nav_route(nav, area, at, goal, &route));
        for (uint32_t i = 0; i < route.count; at = route.points[i++]) {
            require(box_contains(area, route.points[i]));
            require(!box_set_blocks(boxes, at, route.points[i]));
            gone += vec2_distance(at, route.points[i]);
        }
    }
    return gone;
}

TEST_EACH(routes_are_clear_shortest_and_found_whenever_there_is_one, 2) {
    struct rng rng = {row};
    double grid = grid_for_row(row);
    int found = 0, impossible = 0;
    for (int map = 0; map < 50; map++) {
        struct box_set boxes = {0};
        while (boxes.count < BOXES)
            box_set_add(&boxes, any_box(&rng, box_grow(area, 6), 16, grid));
        struct nav *nav = nav_create(&boxes);

        for (int trip = 0; trip < 8; trip++) {
            struct vec2 from = any_free_point(&rng, &boxes, area, grid);
            struct vec2 to = any_free_point(&rng, &boxes, area, grid);
            double shortest = shortest_by_brute_force(&boxes, from, to);
            struct route route;
            require(nav_route(nav, area, from, to, &route) == (shortest < HUGE_VAL));
            *(route.count > 0 ? &found : &impossible) += 1;
            require(route.count == 0 || fabs(route.length - shortest) < 1e-6);
            require(route.count == 0 || fabs(follow(nav, &boxes, from, to) - shortest) < 1e-6);
        }
        nav_destroy(nav);
    }
    ck_assert(found > 100 && impossible > 0);
}

TEST(a_way_with_more_bends_than_a_route_holds_is_walked_in_parts) {
    struct box_set boxes = {0};
    for (int i = 0; i < 12; i++) {
        double x = 4 + 4 * i, z = i % 2 ? -5 : 10;
        box_set_add(&boxes, (struct box){{x, z}, {x + 1, z + 25}});
    }
    struct nav *nav = nav_create(&boxes);
    struct vec2 from = {0, 15}, to = {60, 15};
    ck_assert_double_eq_tol(follow(nav, &boxes, from, to),
                            shortest_by_brute_force(&boxes, from, to), 1e-6);
    nav_destroy(nav);
}

TEST(a_far_way_round_is_taken_if_the_near_ways_are_longer_or_shut) {
    struct box_set boxes = {0};
    box_set_add(&boxes, (struct box){{-99, 0}, {-10, 1}});
    box_set_add(&boxes, (struct box){{-11, 0}, {-10, 80}});
    box_set_add(&boxes, (struct box){{-8, -80}, {-7, 1}});
    box_set_add(&boxes, (struct box){{-8, 0}, {40, 1}});
    struct nav *nav = nav_create(&boxes);
    struct vec2 from = {0, -1}, to = {0, 2};
    struct route route;

    ck_assert(nav_route(nav, (struct box){{-90, -90}, {39, 90}}, from, to, &route));
    ck_assert_double_gt(route.length, 160);
    ck_assert(nav_route(nav, (struct box){{-90, -90}, {90, 90}}, from, to, &route));
    ck_assert_double_eq_tol(route.length, 81, 0.1);
    ck_assert(nav_route(nav, (struct box){{-90, -70}, {90, 90}}, from, to, &route));
    ck_assert_double_eq_tol(route.length, 81, 0.1);
    nav_destroy(nav);
}

TEST(the_nearest_free_spot_is_on_an_edge_inside_the_area) {
    struct box_set boxes = {0};
    box_set_add(&boxes, (struct box){{10, -1}, {20, 10}});
    struct nav *nav = nav_create(&boxes);
    ck_assert(vec2_equal(nav_nearest_free(nav, area, (struct vec2){14, 1}), (struct vec2){10, 1}));
    ck_assert(vec2_equal(nav_nearest_free(nav, area, (struct vec2){5, 1}), (struct vec2){5, 1}));
    nav_destroy(nav);
}
