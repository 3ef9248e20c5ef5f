#include "proto/terrain.h"

#include <assert.h>
#include <stddef.h>

void box_set_add(struct box_set *set, struct box box) {
    assert(set->count < BOX_SET_MAX);
    uint32_t place = set->count++;
    for (; place > 0 && set->boxes[place - 1].min.x > box.min.x; place--)
        set->boxes[place] = set->boxes[place - 1];
    set->boxes[place] = box;

    for (uint32_t i = place; i < set->count; i++) {
        double before = i > 0 ? set->reach_x[i - 1] : -HUGE_VAL;
        set->reach_x[i] = set->boxes[i].max.x > before ? set->boxes[i].max.x : before;
    }
}

/* No box before the one returned reaches past x. */
static uint32_t first_reaching(const struct box_set *set, double x) {
    uint32_t low = 0;
    for (uint32_t left = set->count; left > 0;) {
        uint32_t half = left / 2;
        bool short_of_x = set->reach_x[low + half] <= x;
        low = short_of_x ? low + left - half : low;
        left = half;
    }
    return low;
}

bool box_set_encloses(const struct box_set *set, struct vec2 point) {
    for (uint32_t i = first_reaching(set, point.x); i < set->count; i++) {
        if (set->boxes[i].min.x >= point.x)
            break;
        if (box_encloses(set->boxes[i], point))
            return true;
    }
    return false;
}

static inline const struct box *find_hit(const struct box_set *set, struct segment path,
                                         bool any_will_do, struct crossing *first) {
    bool eastward = path.from.x < path.to.x;
    double west = eastward ? path.from.x : path.to.x;
    double east = eastward ? path.to.x : path.from.x;
    const struct box *hit = NULL;

    for (uint32_t i = first_reaching(set, west); i < set->count && set->boxes[i].min.x < east;
         i++) {
        struct crossing crossing;
        if (segment_passes_beside(path, set->boxes[i]) ||
            !segment_crosses(path, set->boxes[i], &crossing))
            continue;
        if (!hit || crossing.enter < first->enter) {
            hit = &set->boxes[i];
            *first = crossing;
        }
        if (any_will_do)
            break;
    }
    return hit;
}

bool box_set_blocks(const struct box_set *set, struct vec2 from, struct vec2 to) {
    struct crossing unused;
    return find_hit(set, (struct segment){from, to}, true, &unused) != NULL;
}

const struct box *box_set_first_hit(const struct box_set *set, struct segment path,
                                    struct crossing *first) {
    return find_hit(set, path, false, first);
}

static struct box box_snap(struct box box) {
    return (struct box){vec2_snap(box.min), vec2_snap(box.max)};
}

void terrain_prepare(struct terrain *terrain) {
    terrain->bounds = box_snap(terrain->bounds);
    terrain->floor = box_grow(terrain->bounds, -BODY_RADIUS_STUDS);
    terrain->walls.count = terrain->solids.count = terrain->deadly.count = 0;

    for (uint32_t i = 0; i < terrain->obstacle_count; i++) {
        struct box box = terrain->obstacles[i].box = box_snap(terrain->obstacles[i].box);
        box_set_add(&terrain->walls, box_grow(box, WALL_SEAM_STUDS));
        box_set_add(&terrain->solids, box_grow(box, BODY_RADIUS_STUDS));
    }
    for (uint32_t i = 0; i < terrain->hazard_count; i++) {
        terrain->hazards[i] = box_snap(terrain->hazards[i]);
        box_set_add(&terrain->deadly, terrain->hazards[i]);
    }
}

/* What is left of `path` once it has met the box: from the point of contact, along the face. */
static struct segment deflect(struct segment path, struct box box, struct crossing contact) {
    struct vec2 gone = vec2_snap(vec2_scale(vec2_sub(path.to, path.from), contact.enter));
    struct segment rest = {vec2_add(path.from, gone), path.to};
    if (contact.enters_along_x)
        rest.from.x = rest.to.x = path.to.x > path.from.x ? box.min.x : box.max.x;
    else
        rest.from.z = rest.to.z = path.to.z > path.from.z ? box.min.z : box.max.z;
    return rest;
}

struct vec2 terrain_slide(const struct terrain *terrain, struct box floor, struct vec2 from,
                          struct vec2 step) {
    struct segment path = {from, box_clamp(floor, vec2_add(from, vec2_snap(step)))};

    /* Each contact takes away one axis, so there can be two. */
    for (int contacts = 0; contacts < 2; contacts++) {
        struct crossing contact;
        const struct box *box = box_set_first_hit(&terrain->solids, path, &contact);
        if (!box)
            break;
        struct segment rest = deflect(path, *box, contact);
        /* Snapping the point of contact can nick the corner of another box. */
        if (box_set_encloses(&terrain->solids, rest.from))
            return path.from;
        path = rest;
    }
    return path.to;
}
