#include "server/game/rules.h"

#define DAY_SECONDS 86400.0

double term_number(const struct room *room, const struct creature *creature,
                   const struct term *term) {
    switch (term->source) {
    case TERM_VARIABLE:
        return creature->variables[term->variable];
    case TERM_LEVEL:
        return creature->level;
    case TERM_WATCHED_AT:
        return watched_at_seconds(room, watched_board(room, creature, term->prefix));
    case TERM_UNWATCHED_FOR:
        return unwatched_for_seconds(room, watched_board(room, creature, term->prefix));
    default:
        return term->number;
    }
}

double term_seconds(const struct room *room, const struct creature *creature,
                    const struct term *term) {
    return clamp(term_number(room, creature, term), 0, DAY_SECONDS);
}

double term_distance(const struct room *room, const struct creature *creature,
                     const struct term *term) {
    double studs = term_number(room, creature, term) * creature_spec(room, creature)->scale;
    return clamp(studs, 0, MAP_EXTENT_STUDS);
}

static const struct player *nearest_player(const struct room *room, struct vec2 to,
                                           bool must_carry) {
    const struct player *nearest = NULL;
    double least = HUGE_VAL;
    for (uint32_t seat = 0; seat < room->seat_count; seat++) {
        const struct player *player = &room->players[seat];
        if (!player_is_alive(player) || (must_carry && !player->carrying))
            continue;
        double distance = vec2_distance(player->body.position, to);
        if (distance < least) {
            least = distance;
            nearest = player;
        }
    }
    return nearest;
}

const struct player *term_player(const struct room *room, const struct creature *creature,
                                 const struct term *term) {
    const struct player *player = NULL;
    if (term->source == TERM_TARGET) {
        player = &room->players[entity_index(creature->target)];
        player = player->id == creature->target ? player : NULL;
    } else if (term->source == TERM_WATCHED_BY) {
        const struct watch_board *board = watched_board(room, creature, term->prefix);
        player = board->count > 0 ? &room->players[board->seats[0]] : NULL;
    } else {
        player =
            nearest_player(room, creature->body.position, term->source == TERM_NEAREST_CARRIER);
    }
    return player && player_is_alive(player) ? player : NULL;
}

bool term_place(const struct room *room, const struct creature *creature, const struct term *term,
                struct vec2 *place) {
    if (term->source == TERM_CONSTANT || term->source == TERM_SPAWN) {
        *place = term->source == TERM_SPAWN ? creature_spec(room, creature)->position : term->point;
        return true;
    }
    if (term->source == TERM_CHASSIS) {
        const struct chassis *chassis = chassis_nearest_free(room, creature);
        if (chassis)
            *place = chassis->position;
        return chassis != NULL;
    }
    const struct player *player = term_player(room, creature, term);
    if (player)
        *place = player->body.position;
    return player != NULL;
}

bool term_truth(const struct room *room, const struct creature *creature, const struct term *term) {
    struct vec2 unused;
    switch (term->source) {
    case TERM_CONSTANT:
        return term->number != 0;
    case TERM_JUMPING:
        return creature->lunge_ticks > 0;
    case TERM_POSSESSING:
        return creature->is_possessing;
    case TERM_IS_WATCHED:
        return watched_board(room, creature, term->prefix)->count > 0;
    default:
        return term_place(room, creature, term, &unused);
    }
}

static bool is_within(const struct room *room, const struct creature *creature,
                      const struct term *arguments) {
    struct vec2 place;
    return term_place(room, creature, &arguments[0], &place) &&
           vec2_within(creature->body.position, place,
                       term_distance(room, creature, &arguments[1]));
}

static bool is_true(const struct room *room, const struct creature *creature,
                    const struct call *call) {
    const struct term *left = &call->arguments[0];
    const struct term *right = &call->arguments[1];
    switch (call->kind) {
    case CALL_IS:
        return term_truth(room, creature, left);
    case CALL_EQUALS:
        return term_number(room, creature, left) == term_number(room, creature, right);
    case CALL_AT_LEAST:
        return term_number(room, creature, left) >= term_number(room, creature, right);
    case CALL_LESS_THAN:
        return term_number(room, creature, left) < term_number(room, creature, right);
    case CALL_WITHIN:
        return is_within(room, creature, call->arguments);
    case CALL_PLAYER_NEARER_THAN:
        return creature->nearest_player_studs < term_distance(room, creature, left);
    default:
        return true;
    }
}

bool condition_holds(const struct room *room, const struct creature *creature,
                     const struct call *call) {
    return is_true(room, creature, call) != call->is_negated;
}
