#include "proto/nav.h"

#include <stdlib.h>

enum { CORNERS_MAX = 4 * BOX_SET_MAX, NO_CORNER = UINT16_MAX };

/* Most paths stray no further than this along the corridor, beyond their two ends. */
#define NEARBY_STUDS 32.0

struct corner {
    struct vec2 position;
    double diagonal; /* +1 for a box's (min, min) and (max, max) corners, -1 for the other two */
    uint32_t first_edge, edge_count;
};

struct edge {
    uint16_t to;
    double length;
};

struct nav {
    struct box_set blockers;
    uint16_t corner_count;
    struct corner corners[CORNERS_MAX];
    struct edge *edges;
};

/* A shortest path leaves a corner only along a line that touches its box and does not enter it. */
static bool grazes(const struct corner *corner, struct vec2 other_end) {
    struct vec2 line = vec2_sub(other_end, corner->position);
    return line.x * line.z * corner->diagonal <= 0;
}

bool nav_is_clear(const struct nav *nav, struct vec2 from, struct vec2 to) {
    return !box_set_blocks(&nav->blockers, from, to);
}

static bool leads_to(const struct nav *nav, const struct corner *corner, struct vec2 point) {
    return grazes(corner, point) && nav_is_clear(nav, corner->position, point);
}

static void find_corners(struct nav *nav) {
    for (uint32_t i = 0; i < nav->blockers.count; i++) {
        struct box box = nav->blockers.boxes[i];
        const struct corner corners[] = {
            {.position = box.min, .diagonal = 1},
            {.position = box.max, .diagonal = 1},
            {.position = {box.min.x, box.max.z}, .diagonal = -1},
            {.position = {box.max.x, box.min.z}, .diagonal = -1},
        };
        for (size_t k = 0; k < 4; k++)
            if (!box_set_encloses(&nav->blockers, corners[k].position))
                nav->corners[nav->corner_count++] = corners[k];
    }
}

static bool find_edges(struct nav *nav) {
    uint32_t count = 0, capacity = 0;
    for (uint16_t i = 0; i < nav->corner_count; i++) {
        if (count + nav->corner_count > capacity) {
            capacity = 2 * (count + nav->corner_count);
            struct edge *edges = realloc(nav->edges, capacity * sizeof *edges);
            if (!edges)
                return false;
            nav->edges = edges;
        }

        struct corner *from = &nav->corners[i];
        from->first_edge = count;
        for (uint16_t k = 0; k < nav->corner_count; k++) {
            const struct corner *to = &nav->corners[k];
            if (k != i && grazes(to, from->position) && leads_to(nav, from, to->position))
                nav->edges[count++] = (struct edge){k, vec2_distance(from->position, to->position)};
        }
        from->edge_count = count - from->first_edge;
    }
    return true;
}

struct nav *nav_create(const struct box_set *blockers) {
    struct nav *nav = calloc(1, sizeof *nav);
    if (!nav)
        return NULL;
    nav->blockers = *blockers;
    find_corners(nav);
    if (!find_edges(nav)) {
        nav_destroy(nav);
        return NULL;
    }
    return nav;
}

struct nav *nav_create_for_player(const struct terrain *terrain, double margin) {
    struct box_set blockers = {0};
    for (uint32_t i = 0; i < terrain->solids.count; i++)
        box_set_add(&blockers, box_grow(terrain->solids.boxes[i], margin));
    for (uint32_t i = 0; i < terrain->deadly.count; i++)
        box_set_add(&blockers, box_grow(terrain->deadly.boxes[i], margin));
    return nav_create(&blockers);
}

void nav_destroy(struct nav *nav) {
    if (nav)
        free(nav->edges);
    free(nav);
}

struct vec2 nav_nearest_free(const struct nav *nav, struct box area, struct vec2 point) {
    struct crossing unused;
    const struct box *box =
        box_set_first_hit(&nav->blockers, (struct segment){point, point}, &unused);
    if (!box)
        return point;

    const struct vec2 exits[] = {
        {box->min.x, point.z}, {box->max.x, point.z}, {point.x, box->min.z}, {point.x, box->max.z}};
    struct vec2 nearest = point;
    double least = HUGE_VAL;
    for (size_t i = 0; i < 4; i++) {
        double distance = vec2_distance(point, exits[i]);
        if (distance < least && box_contains(area, exits[i]) &&
            !box_set_encloses(&nav->blockers, exits[i])) {
            least = distance;
            nearest = exits[i];
        }
    }
    return nearest;
}

/* A*, run from the goal back to the start so that `onward` lists the path in walking order. */
struct search {
    const struct nav *nav;
    struct box area;
    struct vec2 start;
    double to_goal[CORNERS_MAX];  /* the best known; HUGE_VAL until the corner is reached */
    double to_start[CORNERS_MAX]; /* in a straight line */
    uint16_t onward[CORNERS_MAX];
    uint16_t open[CORNERS_MAX];
    uint16_t open_count;
};

static void reach(struct search *search, uint16_t corner, uint16_t onward, double to_goal) {
    if (to_goal >= search->to_goal[corner])
        return;
    if (search->to_goal[corner] == HUGE_VAL) {
        struct vec2 position = search->nav->corners[corner].position;
        if (!box_contains(search->area, position))
            return;
        search->to_start[corner] = vec2_distance(position, search->start);
        search->open[search->open_count++] = corner;
    }
    search->to_goal[corner] = to_goal;
    search->onward[corner] = onward;
}

static double length_from(const struct search *search, uint16_t corner) {
    return search->to_start[corner] + search->to_goal[corner];
}

static uint16_t take_most_promising(struct search *search) {
    uint16_t best = 0;
    double least = HUGE_VAL;
    for (uint16_t i = 0; i < search->open_count; i++) {
        double estimate = length_from(search, search->open[i]);
        if (estimate < least) {
            least = estimate;
            best = i;
        }
    }
    uint16_t corner = search->open[best];
    search->open[best] = search->open[--search->open_count];
    return corner;
}

/* The first corner of the shortest path, or NO_CORNER. */
static uint16_t search_corners(struct search *search, struct box area, struct vec2 goal) {
    const struct nav *nav = search->nav;
    search->area = area;
    search->open_count = 0;
    for (uint16_t i = 0; i < nav->corner_count; i++) {
        const struct corner *corner = &nav->corners[i];
        search->to_goal[i] = HUGE_VAL;
        if (box_contains(search->area, corner->position) && leads_to(nav, corner, goal))
            reach(search, i, NO_CORNER, vec2_distance(corner->position, goal));
    }
    while (search->open_count > 0) {
        uint16_t current = take_most_promising(search);
        const struct corner *corner = &nav->corners[current];
        if (leads_to(nav, corner, search->start))
            return current;
        const struct edge *edges = &nav->edges[corner->first_edge];
        for (uint32_t i = 0; i < corner->edge_count; i++)
            reach(search, edges[i].to, current, search->to_goal[current] + edges[i].length);
    }
    return NO_CORNER;
}

/* The cost is in the lines of sight from every corner to the goal. A path that leaves the stretch
 * around its ends is longer than that stretch, so a shorter one inside settles the matter. */
static uint16_t search_nearby_first(struct search *search, struct box area, struct vec2 goal) {
    double west = fmin(search->start.x, goal.x) - NEARBY_STUDS;
    double east = fmax(search->start.x, goal.x) + NEARBY_STUDS;
    struct box nearby = {{fmax(area.min.x, west), area.min.z},
                         {fmin(area.max.x, east), area.max.z}};
    uint16_t corner = search_corners(search, nearby, goal);
    if (corner != NO_CORNER && length_from(search, corner) < east - west)
        return corner;
    return search_corners(search, area, goal);
}

bool nav_route(const struct nav *nav, struct box area, struct vec2 from, struct vec2 to,
               struct route *route) {
    *route = (struct route){0};
    if (!box_contains(area, to))
        return false;
    if (nav_is_clear(nav, from, to)) {
        *route = (struct route){.count = 1, .points = {to}, .length = vec2_distance(from, to)};
        return true;
    }

    struct search search; /* too large to clear for nothing; search_corners sets what it reads */
    search.nav = nav;
    search.start = from;
    uint16_t corner = search_nearby_first(&search, area, to);
    if (corner == NO_CORNER)
        return false;

    route->length = length_from(&search, corner);
    for (; corner != NO_CORNER && route->count < ROUTE_POINTS_MAX; corner = search.onward[corner])
        route->points[route->count++] = nav->corners[corner].position;
    if (route->count < ROUTE_POINTS_MAX)
        route->points[route->count++] = to;
    return true;
}

void walk_route(struct body *body, struct vec2 *facing, struct route *route,
                const struct terrain *terrain, struct box floor, double studs) {
    while (studs > 0 && !route_is_done(route)) {
        struct vec2 leg = vec2_sub(route->points[route->next], body->position);
        double length = vec2_length(leg);
        if (length > 0)
            *facing = leg;
        if (length <= studs)
            route->next++;
        else
            leg = vec2_scale(vec2_unit(leg, leg), studs);
        studs -= length;

        struct vec2 intended = vec2_add(body->position, vec2_snap(leg));
        body->position = terrain_slide(terrain, floor, body->position, leg);
        if (!vec2_equal(body->position, intended))
            route_forget(route);
    }
}
