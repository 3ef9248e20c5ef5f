/* Players, guardians and creatures. */
#include "client/play/draw.h"
#include "client/play/palette.h"

#include <math.h>
#include <string.h>

#define SKIN 0xffd9b0U
#define STONE 0xa9adb8U
#define SPIRIT 0x5b3f9eU

/* A figure as it stands on the canvas: `unit` is about half its width. */
struct pose {
    const struct nest_figure *figure;
    struct spot foot, facing;
    double unit, stride; /* `stride` swings from -1 to 1 as it covers ground */
};

static bool is_asleep(const struct nest_figure *figure) {
    return figure->kind == NEST_FIGURE_GUARDIAN && figure->activity == NEST_SLEEPING;
}

static struct pose pose_of(const struct game *game, const struct nest_figure *figure) {
    const struct nest_guardian *guardian = nest_map_find_guardian(game->map, figure->entity);
    const struct nest_creature *creature = nest_map_find_creature(game->map, figure->entity);
    double studs = guardian   ? limit(2.4 + guardian->height * 0.25, 3, 9)
                   : creature ? limit(creature->height * 0.33, 1.5, 6)
                              : 1.7;
    return (struct pose){
        .figure = figure,
        .foot = camera_spot(&game->camera, figure->position, figure->height),
        .facing = towards(spot(0, 0), figure->facing_radians, 1),
        .unit = studs * (game->camera.zoom * 0.8 + 1.8),
        .stride = sin((figure->position.x + figure->position.z * 0.6) * 1.2 / studs),
    };
}

/* `across` and `up` are in the pose's units. */
static struct spot on(const struct pose *pose, double across, double up) {
    return shift(pose->foot, across * pose->unit, -up * pose->unit);
}

static void draw_blob(const struct game *game, struct spot centre, double radius_x, double radius_y,
                      uint32_t colour) {
    paint_oval(game->canvas, centre, radius_x + 1.5, radius_y + 1.5, OUTLINE);
    paint_oval(game->canvas, centre, radius_x, radius_y, colour);
}

static void draw_eyes(const struct game *game, const struct pose *pose, struct spot face,
                      double size, uint32_t colour) {
    face = shift(face, pose->facing.x * size * 2, pose->facing.y * size * 1.2);
    for (int side = -1; side <= 1; side += 2)
        paint_oval(game->canvas, shift(face, side * size * 2, 0), size, size * 1.3, colour);
}

static void draw_feet(const struct game *game, const struct pose *pose, uint32_t colour) {
    for (int side = -1; side <= 1; side += 2)
        paint_oval(game->canvas,
                   on(pose, side * (0.4 + 0.2 * pose->stride * pose->facing.x),
                      fmax(0, side * pose->stride) * 0.2),
                   pose->unit * 0.33, pose->unit * 0.22, colour);
}

/* ---- Players */

static void draw_fallen(const struct game *game, const struct pose *pose) {
    const struct nest_figure *figure = pose->figure;
    double unit = pose->unit, radians = figure->flags & NEST_FLAG_SPINNING ? game->seconds * 14 : 0;
    struct spot hip = on(pose, 0, 0.4), feet = towards(hip, radians, -unit * 0.7);
    paint_line(game->canvas, feet, hip, unit * 1.3 + 3, OUTLINE);
    paint_line(game->canvas, feet, hip, unit * 1.3, player_colour(figure->entity));
    draw_blob(game, towards(hip, radians, unit), unit * 0.7, unit * 0.7, SKIN);
    if (figure->egg)
        egg_draw(game, figure->egg, on(pose, 0, 1));
}

static void draw_grave(const struct game *game, const struct pose *pose) {
    struct spot corner = on(pose, -0.8, 2);
    paint_rounded(game->canvas, area(corner.x, corner.y, pose->unit * 1.6, pose->unit * 2.1),
                  pose->unit * 0.6, STONE);
    paint_line(game->canvas, on(pose, 0, 1.6), on(pose, 0, 0.5), 2, OUTLINE);
    paint_line(game->canvas, on(pose, -0.35, 1.2), on(pose, 0.35, 1.2), 2, OUTLINE);
}

/* Both hands go up for an egg, which puts the bat away (C5), and out for a hold. */
static void draw_arms(const struct game *game, const struct pose *pose, uint32_t sleeve) {
    const struct nest_figure *figure = pose->figure;
    bool reaches = figure->flags & NEST_FLAG_HOLDING;
    for (int side = -1; side <= 1; side += 2) {
        struct spot hand =
            figure->egg ? on(pose, side * 0.85, 2.9)
            : reaches   ? on(pose, side * 0.4 + pose->facing.x * 1.2, 1 - pose->facing.y * 0.7)
                        : on(pose, side * 0.98, 0.75 + side * pose->stride * 0.15);
        if (!figure->egg && !reaches && side == (pose->facing.x < 0 ? -1 : 1) &&
            !effects_is_swinging(game, figure->entity))
            paint_line(game->canvas, hand, shift(hand, side * pose->unit * 0.6, -pose->unit * 1.3),
                       pose->unit * 0.36, mix(WOOD, BLACK, 0.2));
        paint_line(game->canvas, on(pose, side * 0.6, 1.25), hand, pose->unit * 0.38, sleeve);
        paint_disc(game->canvas, hand, pose->unit * 0.24, SKIN);
    }
}

static void draw_player(const struct game *game, const struct pose *pose) {
    const struct nest_figure *figure = pose->figure;
    uint32_t shirt = player_colour(figure->entity), dark = mix(shirt, BLACK, 0.3);
    double unit = pose->unit;
    struct spot head = on(pose, 0, 2.05 + 0.06 * fabs(pose->stride));
    draw_feet(game, pose, OUTLINE);
    draw_blob(game, on(pose, 0, 0.9), unit * 0.75, unit * 0.78, shirt);
    if (figure->egg)
        egg_draw(game, figure->egg, on(pose, 0, 2.85));
    draw_arms(game, pose, dark);
    draw_blob(game, head, unit * 0.7, unit * 0.66, SKIN);
    paint_wedge(game->canvas, shift(head, 0, -unit * 0.2), unit * 0.66, -M_PI_2, M_PI_2, dark);
    draw_eyes(game, pose, shift(head, 0, unit * 0.15), unit * 0.11, OUTLINE);
}

/* ---- Guardians */

static void draw_guardian_face(const struct game *game, const struct pose *pose, struct spot face) {
    const struct canvas *canvas = game->canvas;
    const struct nest_figure *figure = pose->figure;
    double unit = pose->unit;
    bool is_angry = figure->activity == NEST_CHASING;
    for (int side = -1; side <= 1; side += 2) {
        struct spot eye = shift(face, side * unit * 0.32, 0);
        if (is_asleep(figure) || figure->flags & NEST_FLAG_STUNNED) {
            paint_line(canvas, shift(eye, -unit * 0.14, 0), shift(eye, unit * 0.14, 0), unit * 0.07,
                       OUTLINE);
            continue;
        }
        draw_blob(game, eye, unit * 0.17, unit * 0.18, is_angry ? 0xfff0a0 : WHITE);
        paint_disc(canvas, shift(eye, pose->facing.x * unit * 0.07, pose->facing.y * unit * 0.07),
                   unit * 0.09, is_angry ? 0xc41818 : OUTLINE);
        if (is_angry)
            paint_line(canvas, shift(eye, side * unit * 0.2, -unit * 0.3),
                       shift(eye, -side * unit * 0.2, -unit * 0.12), unit * 0.1, OUTLINE);
    }
    struct spot mouth = shift(face, 0, unit * 0.42);
    paint_oval(canvas, mouth, unit * (is_angry ? 0.34 : 0.12), unit * (is_angry ? 0.19 : 0.07),
               0x4a1520);
    for (int side = -1; is_angry && side <= 1; side += 2)
        paint_triangle(canvas, shift(mouth, side * unit * 0.06, -unit * 0.18),
                       shift(mouth, side * unit * 0.26, -unit * 0.13),
                       shift(mouth, side * unit * 0.16, unit * 0.08), WHITE);
}

static void draw_guardian(const struct game *game, const struct pose *pose,
                          const struct nest_guardian *guardian) {
    const struct nest_figure *figure = pose->figure;
    uint32_t colour = biome_theme(guardian->biome)->guardian;
    if (figure->flags & NEST_FLAG_ENRAGED)
        colour = mix(colour, 0xff2020, 0.55 + 0.2 * sin(game->seconds * 12));
    double unit = pose->unit;
    double tall =
        is_asleep(figure) ? 0.72 + 0.03 * sin(game->seconds * 2) : 1 + 0.04 * pose->stride;
    struct spot centre = on(pose, 0, tall * 0.9);
    uint32_t dark = mix(colour, NIGHT, 0.3), horns = 2 + guardian->biome % 4;
    draw_feet(game, pose, mix(colour, NIGHT, 0.6));
    for (uint32_t i = 0; i < horns; i++) {
        double radians = -M_PI_2 + (i / (horns - 1.0) - 0.5) * 1.5;
        paint_triangle(game->canvas, towards(centre, radians - 0.3, unit * tall * 0.9),
                       towards(centre, radians + 0.3, unit * tall * 0.9),
                       towards(centre, radians, unit * (tall + 0.45)), mix(colour, NIGHT, 0.5));
    }
    draw_blob(game, centre, unit * 1.08, unit * tall, dark);
    paint_oval(game->canvas, shift(centre, -unit * 0.04, -unit * 0.09), unit * 0.99,
               unit * tall * 0.89, colour);
    draw_guardian_face(
        game, pose, shift(centre, pose->facing.x * unit * 0.3, (pose->facing.y - 1) * unit * 0.16));
    if (figure->egg)
        egg_draw(
            game, figure->egg,
            shift(on(pose, 0, 2), 0, -game->rules->carry_lift * CAMERA_LIFT * game->camera.zoom));
}

/* ---- Creatures */

static void draw_statue(const struct game *game, const struct pose *pose) {
    const struct nest_figure *figure = pose->figure;
    bool is_frozen = figure->flags & NEST_FLAG_WATCHED || figure->activity == NEST_CREATURE_STILL ||
                     figure->activity == NEST_CREATURE_IDLE;
    uint32_t stone = is_frozen ? STONE : mix(STONE, NIGHT, 0.35);
    for (int side = -1; side <= 1; side += 2)
        paint_triangle(game->canvas, on(pose, 0, 1.6), on(pose, side * 1.4, is_frozen ? 2.2 : 2.8),
                       on(pose, side * 0.9, 0.6), mix(stone, NIGHT, 0.35));
    draw_blob(game, on(pose, 0, 0.05), pose->unit * 0.85, pose->unit * 0.3, mix(stone, BLACK, 0.2));
    paint_convex(game->canvas,
                 (struct spot[]){on(pose, -0.65, 0), on(pose, 0.65, 0), on(pose, 0.35, 1.8),
                                 on(pose, -0.35, 1.8)},
                 4, stone);
    draw_blob(game, on(pose, 0, 2.05), pose->unit * 0.45, pose->unit * 0.48,
              mix(stone, WHITE, 0.2));
    draw_eyes(game, pose, on(pose, 0, 2.05), pose->unit * 0.08, is_frozen ? OUTLINE : 0xff3030);
}

static void draw_spirit(const struct game *game, const struct pose *pose) {
    const struct nest_figure *figure = pose->figure;
    bool is_armoured = figure->flags & NEST_FLAG_POSSESSING;
    bool attacks =
        figure->activity == NEST_CREATURE_RUNNING || figure->activity == NEST_CREATURE_JUMPING;
    double unit = pose->unit, up = 1.4 + 0.12 * sin(game->seconds * 3 + figure->entity);
    paint_disc(game->canvas, on(pose, 0, up), unit * 1.35, fade(0xb79cff, 0.25));
    for (int wisp = -1; wisp <= 1; wisp++)
        paint_triangle(game->canvas, on(pose, wisp * 0.5 - 0.35, up - 0.2),
                       on(pose, wisp * 0.5 + 0.35, up - 0.2),
                       on(pose, wisp * 0.6 + 0.15 * sin(game->seconds * 5 + wisp), 0), SPIRIT);
    draw_blob(game, on(pose, 0, up), unit * 0.88, unit * 0.9, is_armoured ? 0x8d94a6 : SPIRIT);
    if (is_armoured)
        paint_line(game->canvas, on(pose, -0.5, up), on(pose, 0.5, up), unit * 0.65, OUTLINE);
    draw_eyes(game, pose, on(pose, 0, up), unit * 0.15, attacks ? 0xff4040 : 0x9ffcff);
}

/* ---- Any figure */

struct area figure_area(const struct game *game, const struct nest_figure *figure) {
    struct pose pose = pose_of(game, figure);
    struct spot corner = on(&pose, -1.4, 2.7);
    return area(corner.x, corner.y, 2.8 * pose.unit, 3 * pose.unit);
}

void figure_draw_range(const struct game *game, const struct nest_figure *figure) {
    const struct nest_guardian *guardian = nest_map_find_guardian(game->map, figure->entity);
    const struct nest_creature *creature = nest_map_find_creature(game->map, figure->entity);
    struct spot at = camera_spot(&game->camera, figure->position, 0);
    double zoom = game->camera.zoom, unit = pose_of(game, figure).unit;
    paint_oval(game->canvas, at, unit * 1.1, unit * 0.45, SHADOW);
    if (guardian && figure->activity == NEST_CHASING && !(figure->flags & NEST_FLAG_STUNNED)) {
        double radius = (game->rules->catch_distance + guardian->pad) * zoom;
        paint_disc(game->canvas, at, radius, fade(0xff2020, 0.18));
        paint_ring(game->canvas, at, radius, 2, 1, fade(0xff2020, 0.7));
    } else if (creature && game_you(game)->egg) {
        paint_ring(game->canvas, at, creature->attack_range * zoom, 2, 1, fade(INK_BAD, 0.4));
    } else if (figure == game_you(game)) {
        struct spot look = game->controls.look;
        double radians =
            look.x != 0 || look.y != 0 ? atan2(look.y, look.x) : figure->facing_radians;
        paint_ring(game->canvas, at, unit * 1.7, 2.5, 1, fade(WHITE, 0.85));
        paint_triangle(game->canvas, towards(at, radians - 0.25, unit * 1.7),
                       towards(at, radians + 0.25, unit * 1.7), towards(at, radians, unit * 2.4),
                       WHITE);
    }
}

void figure_draw(const struct game *game, const struct nest_figure *figure) {
    const struct nest_guardian *guardian = nest_map_find_guardian(game->map, figure->entity);
    const struct nest_creature *creature = nest_map_find_creature(game->map, figure->entity);
    struct pose pose = pose_of(game, figure);
    if (guardian)
        draw_guardian(game, &pose, guardian);
    else if (creature && strcmp(creature->species, "statue") == 0)
        draw_statue(game, &pose);
    else if (creature)
        draw_spirit(game, &pose);
    else if (figure->flags & NEST_FLAG_DEAD)
        draw_grave(game, &pose);
    else if (figure->flags & NEST_FLAG_KNOCKED_OVER)
        draw_fallen(game, &pose);
    else
        draw_player(game, &pose);
}

static void draw_snores(const struct game *game, const struct pose *pose) {
    for (unsigned size = SMALL; size <= LARGE; size++) {
        double age = fmod(game->seconds * 0.4 + size / 3.0, 1);
        text_draw(game->text, on(pose, 0.8 + age * 0.8, 1.4 + age * 1.3), size | CENTRED,
                  fade(WHITE, sin(age * M_PI)), "z");
    }
}

void figure_draw_label(const struct game *game, const struct nest_figure *figure, bool is_named) {
    struct pose pose = pose_of(game, figure);
    if (is_asleep(figure)) {
        draw_snores(game, &pose);
        return;
    }
    bool is_guardian = figure->kind == NEST_FIGURE_GUARDIAN;
    double top = figure->flags & NEST_FLAG_KNOCKED_OVER ? 1.4 : is_guardian ? 2.4 : 2.9;
    for (int star = 0; figure->flags & NEST_FLAG_STUNNED && star < 4; star++) {
        double radians = game->seconds * 5 + star * M_PI_2;
        draw_blob(game, on(&pose, cos(radians) * 0.9, top - 0.2 + sin(radians) * 0.25), 3, 3,
                  INK_GOLD);
    }
    if (!is_named || figure == game_you(game))
        return;
    struct spot at =
        shift(on(&pose, 0, top), 0, -9 - (figure->egg ? 1.9 * egg_radius(game, figure->egg) : 0));
    if (is_guardian)
        text_draw(game->text, at, NORMAL | CENTRED, WHITE, NAME "%s", figure->name,
                  figure->flags & NEST_FLAG_ENRAGED ? " (enraged)" : "");
    else
        text_draw_within(game->text, at, SMALL | CENTRED,
                         figure->kind == NEST_FIGURE_PLAYER ? WHITE : INK_SPECIAL, 150,
                         figure->name);
}
