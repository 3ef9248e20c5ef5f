/* Smooth-edged shapes, painted into memory, so that a frame costs the same with or without a GPU.
 *
 * Lengths are in points: whatever the window's size, the canvas is at least CANVAS_WIDTH by
 * CANVAS_HEIGHT of them. A colour is 0xTTRRGGBB, where TT is how transparent it is. Anything may
 * lie partly or wholly off the canvas. */
#ifndef CLIENT_PLAY_CANVAS_H
#define CLIENT_PLAY_CANVAS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { CANVAS_WIDTH = 1280, CANVAS_HEIGHT = 720, CANVAS_MAX_PIXELS = 8192 /* either way */ };

#define WHITE 0xffffffU
#define BLACK 0x000000U

struct spot {
    double x, y;
};

struct area {
    double x, y, width, height;
};

struct canvas {
    uint32_t *pixels;
    int columns, rows, stride;
    double pixels_per_point, width, height;
};

/* Its pixels are 0xAARRGGBB, where the colour has been multiplied by the opacity AA. */
struct image {
    const uint32_t *pixels;
    int columns, rows, stride;
};

static inline struct spot spot(double x, double y) {
    return (struct spot){x, y};
}

static inline struct spot shift(struct spot from, double x, double y) {
    return (struct spot){from.x + x, from.y + y};
}

static inline struct area area(double x, double y, double width, double height) {
    return (struct area){x, y, width, height};
}

static inline struct area grow(struct area box, double by) {
    return area(box.x - by, box.y - by, box.width + 2 * by, box.height + 2 * by);
}

static inline struct spot middle(struct area box) {
    return spot(box.x + box.width / 2, box.y + box.height / 2);
}

static inline bool is_inside(struct area box, struct spot at) {
    return at.x >= box.x && at.x < box.x + box.width && at.y >= box.y && at.y < box.y + box.height;
}

static inline bool overlaps(struct area a, struct area b) {
    return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height &&
           b.y < a.y + a.height;
}

static inline double limit(double value, double least, double most) {
    return value > least ? (value < most ? value : most) : least;
}

/* Angles run clockwise from the right. */
struct spot towards(struct spot from, double radians, double distance);

uint32_t fade(uint32_t colour, double opacity);
uint32_t mix(uint32_t colour, uint32_t other, double share_of_other);

struct canvas canvas_over(uint32_t *pixels, int columns, int rows, int stride);

/* Its edges snap to pixels, so that neighbours meet without a seam. */
void paint_box(const struct canvas *canvas, struct area box, uint32_t colour);

void paint_convex(const struct canvas *canvas, const struct spot *corners, size_t count,
                  uint32_t colour);
void paint_triangle(const struct canvas *canvas, struct spot a, struct spot b, struct spot c,
                    uint32_t colour);
void paint_rounded(const struct canvas *canvas, struct area box, double radius, uint32_t colour);
void paint_disc(const struct canvas *canvas, struct spot centre, double radius, uint32_t colour);
void paint_oval(const struct canvas *canvas, struct spot centre, double radius_x, double radius_y,
                uint32_t colour);
void paint_egg_shape(const struct canvas *canvas, struct spot centre, double radius,
                     uint32_t colour);
void paint_line(const struct canvas *canvas, struct spot from, struct spot to, double width,
                uint32_t colour);

/* A slice of a disc, of at most half a turn. */
void paint_wedge(const struct canvas *canvas, struct spot centre, double radius, double radians,
                 double half_angle, uint32_t colour);

/* `share` of a ring, clockwise from the top. */
void paint_ring(const struct canvas *canvas, struct spot centre, double radius, double width,
                double share, uint32_t colour);

/* Multiplied by `tint`, so that what is white in it takes that colour. */
void paint_image(const struct canvas *canvas, struct spot corner, struct image image,
                 uint32_t tint);

/* A patch is a copy of what is in a box. It is painted back as an oval with a soft edge. */
size_t canvas_patch_pixels(const struct canvas *canvas, struct area box);
void canvas_save_patch(const struct canvas *canvas, struct area box, uint32_t *patch);
void paint_patch(const struct canvas *canvas, struct area box, const uint32_t *patch);

#endif
