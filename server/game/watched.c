#include "server/game/rules.h"

#include <string.h>

/* So that rounding cannot put the very edge of the cone outside it. */
#define CONE_EDGE 1e-9

/* By its series, for 0 to pi, because libm's last bit differs between machines. */
static double cosine(double radians) {
    double term = 1;
    double sum = 1;
    for (int n = 2; n <= 28; n += 2) {
        term *= -radians * radians / (n * (n - 1));
        sum += term;
    }
    return sum;
}

static double length(struct vec3 v) {
    return sqrt(v.x * v.x + v.y * v.y + v.z * v.z);
}

static struct vec3 gaze_of(const struct player *player, enum watched_eye eye) {
    struct vec3 look = {player->input.look_x, player->input.look_y, player->input.look_z};
    if (eye == EYE_LOOK && (look.x != 0 || look.y != 0 || look.z != 0))
        return look;
    return (struct vec3){player->facing.x, 0, player->facing.z};
}

static bool is_in_cone(const struct watched_options *options, struct vec3 gaze, struct vec3 line) {
    double dot = gaze.x * line.x + gaze.y * line.y + gaze.z * line.z;
    double least = cosine(options->field_of_view_degrees * M_PI / 360) - CONE_EDGE;
    return dot >= least * length(gaze) * length(line);
}

/* A line is lowest over a box where it enters or where it leaves. */
static bool is_hidden(const struct terrain *terrain, const struct watched_options *options,
                      struct segment ground, double from_y, double to_y) {
    double west = fmin(ground.from.x, ground.to.x);
    double east = fmax(ground.from.x, ground.to.x);
    for (uint32_t i = 0; i < terrain->obstacle_count; i++) {
        const struct obstacle *obstacle = &terrain->obstacles[i];
        struct crossing over;
        if (obstacle->box.max.x < west || obstacle->box.min.x > east ||
            watched_ignores(options, i) ||
            !segment_crosses(ground, box_grow(obstacle->box, WALL_SEAM_STUDS), &over))
            continue;
        double lowest = from_y + (to_y - from_y) * (to_y > from_y ? over.enter : over.leave);
        if (lowest < obstacle->height)
            return true;
    }
    return false;
}

static bool sees(const struct room *room, const struct watched_options *options,
                 const struct player *player, struct vec2 where, double pivot_y) {
    struct segment ground = {player->body.position, where};
    if (!vec2_within(ground.from, ground.to, options->range))
        return false;
    if (vec2_equal(ground.from, ground.to))
        return true;

    double eye_y = room->settings->creatures.eye_height + player_height(room, player);
    struct vec3 line = {where.x - ground.from.x, pivot_y - eye_y, where.z - ground.from.z};
    return is_in_cone(options, gaze_of(player, options->eye), line) &&
           !(options->requires_line_of_sight &&
             is_hidden(&room->world->terrain, options, ground, eye_y, pivot_y));
}

static bool sees_now_or_saw(const struct room *room, const struct watched_options *options,
                            const struct player *player, const struct creature *creature) {
    double pivot_y = creature_species(room, creature)->height / 2;
    struct vec2 now = creature->body.position;
    struct vec2 then = player_saw(room, player, &creature->trail, now);
    return sees(room, options, player, now, pivot_y) ||
           (!vec2_equal(then, now) && sees(room, options, player, then, pivot_y));
}

static bool counts_as_observer(const struct watched_options *options, const struct player *player) {
    return player_is_alive(player) &&
           (options->targets == WATCHED_BY_LIVING ||
            player->carrying == (options->targets == WATCHED_BY_CARRIERS));
}

static void add_nearest_first(const struct room *room, struct watch_board *board, uint32_t seat,
                              struct vec2 where) {
    double distance = vec2_distance(room->players[seat].body.position, where);
    uint32_t place = board->count++;
    for (; place > 0 &&
           vec2_distance(room->players[board->seats[place - 1]].body.position, where) > distance;
         place--)
        board->seats[place] = board->seats[place - 1];
    board->seats[place] = (uint8_t)seat;
}

void watched_sense(const struct room *room, struct creature *creature) {
    const struct species *species = creature_species(room, creature);
    const struct watched_options *senses = room->watches[creature_spec(room, creature)->species];
    struct vec2 where = creature->body.position;

    for (uint32_t i = 0; i < species->watch_count; i++) {
        struct watch_board *board = &creature->boards[i];
        board->count = 0;
        for (uint32_t seat = 0; seat < room->seat_count && creature->hidden_until == 0; seat++) {
            const struct player *player = &room->players[seat];
            if (counts_as_observer(&senses[i], player) &&
                sees_now_or_saw(room, &senses[i], player, creature))
                add_nearest_first(room, board, seat, where);
        }
        if (board->count > 0)
            board->watched_tick = room->tick;
    }
}

const struct watch_board *watched_board(const struct room *room, const struct creature *creature,
                                        const char *prefix) {
    static const struct watch_board blank;
    const struct watched_options *senses = room->watches[creature_spec(room, creature)->species];
    for (uint32_t i = 0; i < creature_species(room, creature)->watch_count; i++)
        if (strcmp(senses[i].prefix, prefix) == 0)
            return &creature->boards[i];
    return &blank;
}

double watched_at_seconds(const struct room *room, const struct watch_board *board) {
    if (board->watched_tick == 0)
        return -HUGE_VAL;
    return (double)board->watched_tick / room->settings->server.tick_rate;
}

double unwatched_for_seconds(const struct room *room, const struct watch_board *board) {
    if (board->watched_tick == 0)
        return HUGE_VAL;
    uint32_t ticks = board->count > 0 ? 0 : room->tick - board->watched_tick;
    return (double)ticks / room->settings->server.tick_rate;
}
