/* Flat geometry on the XZ plane. Only + - * / and sqrt, so every machine gets the same bits. */
#ifndef PROTO_GEOMETRY_H
#define PROTO_GEOMETRY_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Bodies and walls lie on a grid this fine. A position is then an integer on the wire, and "against
 * the wall" is exact rather than within some epsilon. */
enum { GRID_PER_STUD = 1024 };

struct vec2 {
    double x, z;
};

struct vec3 {
    double x, y, z;
};

struct box {
    struct vec2 min, max;
};

struct span {
    double least, most;
};

/* The way that something went during one tick. */
struct segment {
    struct vec2 from, to;
};

static inline struct vec2 vec2_add(struct vec2 a, struct vec2 b) {
    return (struct vec2){a.x + b.x, a.z + b.z};
}

static inline struct vec2 vec2_sub(struct vec2 a, struct vec2 b) {
    return (struct vec2){a.x - b.x, a.z - b.z};
}

static inline struct vec2 vec2_scale(struct vec2 v, double factor) {
    return (struct vec2){v.x * factor, v.z * factor};
}

static inline double vec2_dot(struct vec2 a, struct vec2 b) {
    return a.x * b.x + a.z * b.z;
}

static inline bool vec2_equal(struct vec2 a, struct vec2 b) {
    return a.x == b.x && a.z == b.z;
}

static inline bool vec2_is_zero(struct vec2 v) {
    return v.x == 0 && v.z == 0;
}

static inline double vec2_length(struct vec2 v) {
    return sqrt(vec2_dot(v, v));
}

static inline double vec2_distance(struct vec2 a, struct vec2 b) {
    return vec2_length(vec2_sub(a, b));
}

/* The limit itself counts as within. */
static inline bool vec2_within(struct vec2 a, struct vec2 b, double limit) {
    struct vec2 gap = vec2_sub(a, b);
    return vec2_dot(gap, gap) <= limit * limit;
}

/* The zero vector has no direction, so the caller says what to use instead. */
static inline struct vec2 vec2_unit(struct vec2 v, struct vec2 fallback) {
    double length = vec2_length(v);
    return length > 0 ? (struct vec2){v.x / length, v.z / length} : fallback;
}

/* Rounds towards zero, so that snapping a step never lengthens it. */
static inline int32_t grid_from_studs(double studs) {
    return (int32_t)(studs * GRID_PER_STUD);
}

static inline double studs_from_grid(int32_t grid) {
    return (double)grid / GRID_PER_STUD;
}

static inline double snap(double studs) {
    return studs_from_grid(grid_from_studs(studs));
}

static inline struct vec2 vec2_snap(struct vec2 v) {
    return (struct vec2){snap(v.x), snap(v.z)};
}

static inline double clamp(double value, double least, double most) {
    return value < least ? least : value > most ? most : value;
}

/* Edges included. */
static inline bool box_contains(struct box box, struct vec2 p) {
    return p.x >= box.min.x && p.x <= box.max.x && p.z >= box.min.z && p.z <= box.max.z;
}

/* Edges excluded. */
static inline bool box_encloses(struct box box, struct vec2 p) {
    return p.x > box.min.x && p.x < box.max.x && p.z > box.min.z && p.z < box.max.z;
}

static inline struct vec2 box_clamp(struct box box, struct vec2 p) {
    return (struct vec2){clamp(p.x, box.min.x, box.max.x), clamp(p.z, box.min.z, box.max.z)};
}

static inline struct box box_grow(struct box box, double margin) {
    return (struct box){{box.min.x - margin, box.min.z - margin},
                        {box.max.x + margin, box.max.z + margin}};
}

static inline struct vec2 box_centre(struct box box) {
    return vec2_scale(vec2_add(box.min, box.max), 0.5);
}

static inline struct vec2 segment_at(struct segment path, double share) {
    return vec2_add(path.from, vec2_scale(vec2_sub(path.to, path.from), share));
}

/* The share of `path`, 0 to 1, at which it comes nearest to `point`. */
double segment_nearest(struct segment path, struct vec2 point);

/* The share of a tick at which two things moving through it together come nearest. */
double segments_nearest(struct segment a, struct segment b);

/* The shares of a segment between which it is inside a box. */
struct crossing {
    double enter, leave;
    bool enters_along_x;
};

/* False if `path` stays out of the box. Running along an edge is staying out. */
bool segment_crosses(struct segment path, struct box box, struct crossing *crossing);

/* The quick way to rule a crossing out: the whole path is to one side of the box. */
static inline bool segment_passes_beside(struct segment path, struct box box) {
    return (path.from.z <= box.min.z && path.to.z <= box.min.z) ||
           (path.from.z >= box.max.z && path.to.z >= box.max.z);
}

#endif
