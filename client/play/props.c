/* Nests, traps, empty chassis and obstacles. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <math.h>

#define STEEL 0xc5ccd9U

/* Taller obstacles are drawn this tall, or they would hide the room. */
#define TALLEST_STUDS 22.0

static void draw_nest(const struct game *game, const struct nest_nest *nest) {
    enum { TWIGS = 9 };
    const struct canvas *canvas = game->canvas;
    struct spot at = camera_spot(&game->camera, nest->position, 0);
    double radius = game->camera.zoom * (nest->guardian ? 5 : 3.2);
    paint_oval(canvas, shift(at, 0, radius * 0.2), radius * 1.12, radius * 0.8, SHADOW);
    paint_oval(canvas, at, radius, radius * 0.72, nest->guardian ? 0xc9962e : 0x96683a);
    paint_oval(canvas, at, radius * 0.68, radius * 0.44, 0x573a22);
    for (int twig = 0; twig < TWIGS; twig++) {
        double from = twig * 2 * M_PI / TWIGS, to = from + 0.75;
        paint_line(canvas, shift(at, cos(from) * radius * 0.75, sin(from) * radius * 0.52),
                   shift(at, cos(to) * radius * 1.02, sin(to) * radius * 0.74), radius * 0.09,
                   nest->guardian ? 0xf7d772 : 0xcfa262);
    }
}

static void draw_trap(const struct game *game, const struct nest_trap *trap) {
    enum { TEETH = 8 };
    struct spot at = camera_spot(&game->camera, trap->position, 0);
    double radius = game->rules->trap_trigger_radius * game->camera.zoom;
    double armed =
        1 - (trap->armed_tick - game->view->drawn_tick) / fmax(1, game->rules->trap_arm_ticks);
    paint_disc(game->canvas, at, radius, fade(NIGHT, 0.5));
    paint_ring(game->canvas, at, radius, 3, armed, STEEL);
    for (int tooth = 0; armed >= 1 && tooth < TEETH; tooth++) {
        double radians = tooth * 2 * M_PI / TEETH;
        paint_triangle(game->canvas, towards(at, radians - 0.25, radius),
                       towards(at, radians + 0.25, radius), towards(at, radians, radius * 0.5),
                       STEEL);
    }
    paint_disc(game->canvas, at, radius * 0.25, player_colour(trap->owner));
}

static void draw_chassis(const struct game *game, const struct nest_chassis *chassis) {
    struct spot at = camera_spot(&game->camera, chassis->position, 0);
    double zoom = game->camera.zoom;
    paint_oval(game->canvas, shift(at, 0, zoom), zoom * 2.6, zoom * 1.2, SHADOW);
    paint_rounded(game->canvas, area(at.x - zoom * 2, at.y - zoom * 2, zoom * 4, zoom * 3.2), zoom,
                  0x8d94a6);
    paint_rounded(game->canvas, area(at.x - zoom * 1.3, at.y - zoom * 1.2, zoom * 2.6, zoom), zoom,
                  OUTLINE);
}

static void draw_shadow(const struct game *game, const struct nest_obstacle *obstacle) {
    struct area box = camera_area(&game->camera, obstacle->box);
    double cast = fmin(obstacle->height, TALLEST_STUDS) * game->camera.zoom * 0.22;
    double right = box.x + box.width, bottom = box.y + box.height;
    if (box.x > game->canvas->width || right + cast < 0)
        return;
    struct spot corners[] = {
        {box.x, bottom},
        {right, box.y},
        {right + cast, box.y + cast / 2},
        {right + cast, bottom + cast / 2},
        {box.x + cast, bottom + cast / 2},
    };
    paint_convex(game->canvas, corners, SDL_arraysize(corners), SHADOW);
}

void props_draw_flat(const struct game *game) {
    for (uint32_t i = 0; i < game->map->obstacle_count; i++)
        draw_shadow(game, &game->map->obstacles[i]);
    for (uint32_t i = 0; i < game->map->nest_count; i++)
        if (camera_sees(game, game->map->nests[i].position, 8))
            draw_nest(game, &game->map->nests[i]);
    uint32_t count;
    const struct nest_trap *traps = nest_client_traps(game->client, &count);
    for (uint32_t i = 0; i < count; i++)
        if (camera_sees(game, traps[i].position, game->rules->trap_trigger_radius))
            draw_trap(game, &traps[i]);
    const struct nest_chassis *chassis = nest_client_chassis(game->client, &count);
    for (uint32_t i = 0; i < count; i++)
        if (chassis[i].wearer == 0 && camera_sees(game, chassis[i].position, 4))
            draw_chassis(game, &chassis[i]);
}

/* ---- Obstacles: `base` is the ground that one covers, and its top is `lift` above that. */

struct solid {
    struct area base;
    double lift, zoom;
    uint32_t colour;
};

static struct area top_of(struct solid solid) {
    return area(solid.base.x, solid.base.y - solid.lift, solid.base.width, solid.base.height);
}

static void draw_prism(const struct canvas *canvas, struct solid solid, double rounding) {
    struct area top = top_of(solid), whole = top;
    whole.height += solid.lift;
    paint_rounded(canvas, whole, rounding, mix(solid.colour, NIGHT, 0.42));
    paint_rounded(canvas, top, rounding, mix(solid.colour, WHITE, 0.22));
    paint_rounded(canvas, grow(top, -fmin(2.5, top.width / 4)), rounding, solid.colour);
}

static void draw_block(const struct canvas *canvas, struct solid solid) {
    draw_prism(canvas, solid, 2);
    double foot = solid.base.y + solid.base.height, course = solid.zoom * 1.5;
    for (int i = 1; i * course < solid.lift; i++)
        paint_box(canvas, area(solid.base.x, foot - i * course, solid.base.width, 1), SHADOW);
}

static void draw_lumpy(const struct canvas *canvas, struct solid solid, double rounding) {
    draw_prism(canvas, solid, rounding);
    struct area top = grow(top_of(solid), -solid.zoom);
    uint32_t lumps = (uint32_t)limit((top.width + top.height) / solid.zoom / 2, 2, 16);
    for (uint32_t i = 0; i < lumps; i++) {
        uint32_t bits = scatter(i, lumps);
        paint_oval(canvas,
                   spot(top.x + top.width * (0.1 + (bits & 255) / 320.0),
                        top.y + top.height * (i + 0.5) / lumps),
                   solid.zoom * 0.9, solid.zoom * 0.6,
                   mix(solid.colour, i % 2 ? WHITE : BLACK, 0.14));
    }
}

static void draw_tree(const struct canvas *canvas, struct solid solid) {
    struct solid trunk = solid;
    trunk.colour = (solid.colour & ~WHITE) | 0xb98a5e;
    draw_prism(canvas, trunk, solid.zoom);
    struct spot crown = middle(top_of(solid));
    double radius = fmax(solid.base.width, solid.base.height) / 2 + solid.zoom * 3;
    paint_oval(canvas, crown, radius * 1.15, radius, mix(solid.colour, NIGHT, 0.3));
    paint_oval(canvas, shift(crown, -radius * 0.05, -radius * 0.15), radius * 1.05, radius * 0.82,
               solid.colour);
    for (int i = 0; i < 4; i++)
        paint_disc(canvas, towards(shift(crown, 0, -radius * 0.15), i * 1.7 + 3.6, radius * 0.5),
                   radius * (0.24 - i * 0.04), mix(solid.colour, WHITE, 0.25));
}

static void draw_house(const struct canvas *canvas, struct solid solid) {
    struct solid walls = solid;
    walls.colour = mix(solid.colour, 0xffe9c4, 0.75);
    draw_block(canvas, walls);
    struct area roof = grow(top_of(solid), solid.zoom * 0.6);
    paint_rounded(canvas, roof, 3, mix(solid.colour, BLACK, 0.15));
    paint_rounded(canvas, area(roof.x, roof.y, roof.width, roof.height * 0.45), 3, solid.colour);
    for (int i = 1; i < 8; i++)
        paint_box(canvas, area(roof.x + roof.width * i / 8, roof.y, 1, roof.height), SHADOW);
    double door = solid.lift * 0.6;
    paint_box(canvas,
              area(middle(solid.base).x - door * 0.4, solid.base.y + solid.base.height - door,
                   door * 0.8, door),
              mix(solid.colour, NIGHT, 0.7));
}

static void draw_spire(const struct canvas *canvas, struct solid solid) {
    struct area base = solid.base;
    struct spot tip = spot(middle(base).x, base.y - solid.lift);
    struct spot left = spot(base.x, base.y + base.height), right = shift(left, base.width, 0);
    paint_convex(canvas, (struct spot[]){tip, {right.x, base.y}, right, left, {left.x, base.y}}, 5,
                 mix(solid.colour, NIGHT, 0.35));
    paint_triangle(canvas, tip, left, right, solid.colour);
    paint_triangle(canvas, tip, left, shift(left, base.width * 0.4, 0),
                   mix(solid.colour, WHITE, 0.25));
}

void props_draw_obstacle(const struct game *game, const struct nest_obstacle *obstacle) {
    const struct material *material = obstacle_material(obstacle->tag);
    double zoom = game->camera.zoom;
    struct solid solid = {camera_area(&game->camera, obstacle->box),
                          fmin(obstacle->height, TALLEST_STUDS) * CAMERA_LIFT * zoom, zoom,
                          material->colour};

    /* It turns to glass while you or a threat are behind it. */
    struct area cover = area(solid.base.x, solid.base.y - solid.lift, solid.base.width, solid.lift);
    cover = grow(cover, material->form == FORM_TREE ? 3 * zoom : 0);
    if (is_inside(cover, camera_spot(&game->camera, game_you(game)->position, 0)) ||
        threats_are_in(game, cover))
        solid.colour = fade(solid.colour, 0.35);
    switch (material->form) {
    case FORM_BLOCK:
        draw_block(game->canvas, solid);
        break;
    case FORM_ROCK:
    case FORM_BUSH:
        draw_lumpy(game->canvas, solid, zoom * (material->form == FORM_ROCK ? 2.5 : 1.5));
        break;
    case FORM_TREE:
        draw_tree(game->canvas, solid);
        break;
    case FORM_HOUSE:
        draw_house(game->canvas, solid);
        break;
    case FORM_SPIRE:
        draw_spire(game->canvas, solid);
        break;
    }
}
