#include "server/nav/walk.h"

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
