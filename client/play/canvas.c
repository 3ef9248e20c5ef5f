#include "client/play/canvas.h"

#include <math.h>
#include <string.h>

/* A row of pixels is sampled along this many lines. */
enum { SAMPLES = 4, ARC_MAX_STEPS = 48, SOLID = 256 };

/* Where a shape begins and ends along each of a row's lines. */
struct row_edges {
    double left[SAMPLES], right[SAMPLES];
};

struct spot towards(struct spot from, double radians, double distance) {
    return shift(from, cos(radians) * distance, sin(radians) * distance);
}

/* ---- Colours */

static uint32_t weight_of(uint32_t colour) {
    return (255 - (colour >> 24)) * SOLID / 255;
}

static uint32_t blend(uint32_t under, uint32_t over, uint32_t weight) {
    uint32_t red_blue = (under & 0xff00ff) * (SOLID - weight) + (over & 0xff00ff) * weight;
    uint32_t green = (under & 0xff00) * (SOLID - weight) + (over & 0xff00) * weight;
    return ((red_blue & 0xff00ff00) | (green & 0xff0000)) >> 8;
}

uint32_t fade(uint32_t colour, double opacity) {
    uint32_t solidity = (uint32_t)((255 - (colour >> 24)) * limit(opacity, 0, 1));
    return (255 - solidity) << 24 | (colour & WHITE);
}

uint32_t mix(uint32_t colour, uint32_t other, double share_of_other) {
    return (colour & ~WHITE) |
           blend(colour, other, (uint32_t)(limit(share_of_other, 0, 1) * SOLID));
}

/* ---- Pixels */

struct canvas canvas_over(uint32_t *pixels, int columns, int rows, int stride) {
    double scale = fmin((double)columns / CANVAS_WIDTH, (double)rows / CANVAS_HEIGHT);
    return (struct canvas){pixels, columns, rows, stride, scale, columns / scale, rows / scale};
}

static int within(double pixel, int most) {
    return (int)limit(pixel, 0, most);
}

/* Four pixels at a time, in vectors of the compiler's own. */
static void fill_span(uint32_t *row, int from, int to, uint32_t colour) {
    typedef uint32_t four __attribute__((vector_size(16), aligned(4), may_alias));
    typedef uint16_t eight __attribute__((vector_size(16)));
    uint16_t weight = (uint16_t)weight_of(colour), rest = SOLID - weight;
    four over = {colour, colour, colour, colour};
    eight even = ((eight)over & 0xff) * weight, odd = ((eight)over >> 8) * weight;
    for (; weight == SOLID && from + 4 <= to; from += 4)
        *(four *)&row[from] = over;
    for (; from + 4 <= to; from += 4) {
        eight under = (eight)(*(four *)&row[from]);
        *(four *)&row[from] =
            (four)(((under & 0xff) * rest + even) >> 8 | (((under >> 8) * rest + odd) & 0xff00));
    }
    for (; from < to; from++)
        row[from] = blend(row[from], colour, weight);
}

struct pixel_box {
    int left, top, right, bottom;
};

static struct pixel_box snap(const struct canvas *canvas, struct area box) {
    double scale = canvas->pixels_per_point;
    return (struct pixel_box){within(box.x * scale + 0.5, canvas->columns),
                              within(box.y * scale + 0.5, canvas->rows),
                              within((box.x + box.width) * scale + 0.5, canvas->columns),
                              within((box.y + box.height) * scale + 0.5, canvas->rows)};
}

void paint_box(const struct canvas *canvas, struct area box, uint32_t colour) {
    struct pixel_box in = snap(canvas, box);
    for (int y = in.top; y < in.bottom && in.left < in.right; y++)
        fill_span(canvas->pixels + y * canvas->stride, in.left, in.right, colour);
}

static uint32_t lay_over(uint32_t under, uint32_t over, uint32_t tint, uint32_t weight) {
    uint32_t rest = SOLID - (over >> 24) * weight / 255, result = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        uint32_t light = (over >> shift & 0xff) * (tint >> shift & 0xff) * weight / 255;
        result |= (light + (under >> shift & 0xff) * rest) / SOLID << shift;
    }
    return result;
}

void paint_image(const struct canvas *canvas, struct spot corner, struct image image,
                 uint32_t tint) {
    double scale = canvas->pixels_per_point;
    int left = (int)lround(limit(corner.x * scale, -image.columns, canvas->columns));
    int top = (int)lround(limit(corner.y * scale, -image.rows, canvas->rows));
    int right = within(left + image.columns, canvas->columns);
    int bottom = within(top + image.rows, canvas->rows);
    uint32_t weight = weight_of(tint);
    for (int y = within(top, canvas->rows); y < bottom && image.columns > 0; y++) {
        uint32_t *row = canvas->pixels + y * canvas->stride;
        const uint32_t *from = image.pixels + (y - top) * image.stride;
        for (int x = within(left, canvas->columns); x < right; x++)
            if (from[x - left])
                row[x] = lay_over(row[x], from[x - left], tint, weight);
    }
}

size_t canvas_patch_pixels(const struct canvas *canvas, struct area box) {
    struct pixel_box in = snap(canvas, box);
    return (size_t)(in.right - in.left) * (size_t)(in.bottom - in.top);
}

void canvas_save_patch(const struct canvas *canvas, struct area box, uint32_t *patch) {
    struct pixel_box in = snap(canvas, box);
    size_t columns = (size_t)(in.right - in.left);
    for (int y = in.top; y < in.bottom; y++, patch += columns)
        memcpy(patch, canvas->pixels + y * canvas->stride + in.left, columns * sizeof *patch);
}

void paint_patch(const struct canvas *canvas, struct area box, const uint32_t *patch) {
    static const double soft_share = 0.3;
    struct pixel_box in = snap(canvas, box);
    double scale = canvas->pixels_per_point;
    for (int y = in.top; y < in.bottom; y++) {
        uint32_t *row = canvas->pixels + y * canvas->stride;
        for (int x = in.left; x < in.right; x++, patch++) {
            if (row[x] == *patch)
                continue;
            double out = 2 * hypot((x / scale - middle(box).x) / box.width,
                                   (y / scale - middle(box).y) / box.height);
            row[x] = blend(row[x], *patch, (uint32_t)(limit((1 - out) / soft_share, 0, 1) * SOLID));
        }
    }
}

/* ---- Convex shapes */

static void feather(uint32_t *row, int from, int to, const struct row_edges *edges,
                    uint32_t colour) {
    double weight = (double)weight_of(colour) / SAMPLES;
    for (int x = from; x < to; x++) {
        double covered = 0;
        for (int i = 0; i < SAMPLES; i++)
            covered += limit(edges->right[i] - x, 0, 1) - limit(edges->left[i] - x, 0, 1);
        row[x] = blend(row[x], colour, (uint32_t)(covered * weight));
    }
}

static void fill_row(const struct canvas *canvas, int y, struct row_edges *edges, uint32_t colour) {
    int first = canvas->columns, last = 0, solid_from = 0, solid_to = canvas->columns;
    for (int i = 0; i < SAMPLES; i++) {
        if (edges->left[i] >= edges->right[i]) {
            edges->left[i] = edges->right[i] = solid_to = 0;
            continue;
        }
        first = within(edges->left[i], first);
        last = (int)limit(edges->right[i] + 1, last, canvas->columns);
        solid_from = (int)limit(edges->left[i] + 1, solid_from, canvas->columns);
        solid_to = within(edges->right[i], solid_to);
    }
    if (solid_from >= solid_to)
        solid_from = solid_to = last;
    uint32_t *row = canvas->pixels + y * canvas->stride;
    feather(row, first, solid_from, edges, colour);
    fill_span(row, solid_from, solid_to, colour);
    feather(row, solid_to, last, edges, colour);
}

static void trace_edge(const struct canvas *canvas, struct spot from, struct spot to,
                       struct row_edges *rows) {
    double scale = canvas->pixels_per_point;
    struct spot top = from.y < to.y ? from : to, bottom = from.y < to.y ? to : from;
    int line = within(top.y * scale * SAMPLES + 0.5, canvas->rows * SAMPLES);
    int end = within(bottom.y * scale * SAMPLES + 0.5, canvas->rows * SAMPLES);
    double slope = line < end ? (bottom.x - top.x) / (bottom.y - top.y) : 0;
    for (; line < end; line++) {
        double x = top.x * scale + ((line + 0.5) / SAMPLES - top.y * scale) * slope;
        double *left = &rows[line / SAMPLES].left[line % SAMPLES];
        double *right = &rows[line / SAMPLES].right[line % SAMPLES];
        *left = x < *left ? x : *left;
        *right = x > *right ? x : *right;
    }
}

void paint_convex(const struct canvas *canvas, const struct spot *corners, size_t count,
                  uint32_t colour) {
    static struct row_edges rows[CANVAS_MAX_PIXELS];
    int top = canvas->rows, bottom = 0;
    for (size_t i = 0; i < count; i++) {
        top = within(corners[i].y * canvas->pixels_per_point, top);
        bottom = (int)limit(corners[i].y * canvas->pixels_per_point + 1, bottom, canvas->rows);
    }
    for (int y = top; y < bottom; y++)
        for (int i = 0; i < SAMPLES; i++) {
            rows[y].left[i] = HUGE_VAL;
            rows[y].right[i] = -HUGE_VAL;
        }
    for (size_t i = 0; i < count; i++)
        trace_edge(canvas, corners[i], corners[(i + 1) % count], rows);
    for (int y = top; y < bottom; y++)
        fill_row(canvas, y, &rows[y], colour);
}

/* Writes up to ARC_MAX_STEPS + 1 corners, and returns how many. */
static size_t trace_arc(struct spot *corners, struct spot centre, double radius, double from,
                        double sweep) {
    size_t steps = (size_t)limit(sweep * (1 + sqrt(fabs(radius)) * 0.8), 2, ARC_MAX_STEPS);
    struct spot arm = towards(spot(0, 0), from, radius);
    struct spot turn = towards(spot(0, 0), sweep / (double)steps, 1);
    for (size_t i = 0; i <= steps; i++) {
        corners[i] = shift(centre, arm.x, arm.y);
        arm = spot(arm.x * turn.x - arm.y * turn.y, arm.x * turn.y + arm.y * turn.x);
    }
    return steps + 1;
}

void paint_triangle(const struct canvas *canvas, struct spot a, struct spot b, struct spot c,
                    uint32_t colour) {
    paint_convex(canvas, (struct spot[]){a, b, c}, 3, colour);
}

void paint_rounded(const struct canvas *canvas, struct area box, double radius, uint32_t colour) {
    struct spot corners[4 * (ARC_MAX_STEPS + 1)];
    radius = fmin(radius, fmin(box.width, box.height) / 2);
    struct area inner = grow(box, -radius);
    size_t count = 0;
    for (int quarter = 0; quarter < 4; quarter++) {
        struct spot centre = spot(inner.x + (quarter % 3 == 0 ? inner.width : 0),
                                  inner.y + (quarter < 2 ? inner.height : 0));
        count += trace_arc(corners + count, centre, radius, quarter * M_PI_2, M_PI_2);
    }
    paint_convex(canvas, corners, count, colour);
}

static void paint_round(const struct canvas *canvas, struct spot centre, struct spot radii,
                        double taper, uint32_t colour) {
    struct spot corners[ARC_MAX_STEPS + 1];
    double radius = fmax(fmax(radii.x, radii.y), 0.01);
    size_t count = trace_arc(corners, spot(0, 0), radius, 0, 2 * M_PI);
    for (size_t i = 0; i < count; i++) {
        struct spot unit = spot(corners[i].x / radius, corners[i].y / radius);
        corners[i] = shift(centre, unit.x * radii.x * (1 + taper * unit.y), unit.y * radii.y);
    }
    paint_convex(canvas, corners, count, colour);
}

void paint_oval(const struct canvas *canvas, struct spot centre, double radius_x, double radius_y,
                uint32_t colour) {
    paint_round(canvas, centre, spot(radius_x, radius_y), 0, colour);
}

void paint_disc(const struct canvas *canvas, struct spot centre, double radius, uint32_t colour) {
    paint_oval(canvas, centre, radius, radius, colour);
}

void paint_egg_shape(const struct canvas *canvas, struct spot centre, double radius,
                     uint32_t colour) {
    paint_round(canvas, centre, spot(radius * 0.78, radius), 0.17, colour);
}

void paint_line(const struct canvas *canvas, struct spot from, struct spot to, double width,
                uint32_t colour) {
    struct spot corners[2 * (ARC_MAX_STEPS + 1)];
    double radians = atan2(to.y - from.y, to.x - from.x);
    size_t count = trace_arc(corners, to, width / 2, radians - M_PI_2, M_PI);
    count += trace_arc(corners + count, from, width / 2, radians + M_PI_2, M_PI);
    paint_convex(canvas, corners, count, colour);
}

void paint_wedge(const struct canvas *canvas, struct spot centre, double radius, double radians,
                 double half_angle, uint32_t colour) {
    struct spot corners[ARC_MAX_STEPS + 2] = {centre};
    half_angle = limit(half_angle, 0, M_PI_2);
    size_t count = 1 + trace_arc(corners + 1, centre, radius, radians - half_angle, 2 * half_angle);
    paint_convex(canvas, corners, count, colour);
}

/* ---- Rings */

void paint_ring(const struct canvas *canvas, struct spot centre, double radius, double width,
                double share, uint32_t colour) {
    double scale = canvas->pixels_per_point;
    double outer = (radius + width / 2) * scale + 0.5, inner = (radius - width / 2) * scale - 0.5;
    centre = spot(centre.x * scale, centre.y * scale);
    int bottom = within(centre.y + outer + 1, canvas->rows);
    for (int y = within(centre.y - outer, canvas->rows); y < bottom; y++) {
        uint32_t *row = canvas->pixels + y * canvas->stride;
        double down = y + 0.5 - centre.y;
        double reach = sqrt(fmax(0, outer * outer - down * down));
        double hole = sqrt(fmax(0, inner * inner - down * down));
        int past_hole = within(centre.x + hole, canvas->columns);
        int right = within(centre.x + reach + 1, canvas->columns);
        for (int x = within(centre.x - reach, canvas->columns); x < right; x++) {
            if (x > centre.x - hole && x < past_hole) {
                x = past_hole - 1;
                continue;
            }
            double across = x + 0.5 - centre.x, distance = sqrt(across * across + down * down);
            double covered = limit(outer - distance, 0, 1) * limit(distance - inner, 0, 1);
            if (share >= 1 || atan2(-across, down) + M_PI < share * 2 * M_PI)
                row[x] = blend(row[x], colour, (uint32_t)(covered * weight_of(colour)));
        }
    }
}
