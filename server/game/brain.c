/* A creature's decisions: what it sees, and the behaviour tree that turns this into an intent for
 * one tick. creature.c carries the intent out. */
#include "server/game/rules.h"

#include <string.h>

/* ---- The Watched sense: who is looking at a creature (B8, B9) */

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

/* ---- A tree's values and conditions. None of these changes anything. */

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

/* A number from the blackboard may be anything, so distances and times are clamped. */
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

/* The nearest in its biome that nobody wears. NULL if there is none, or it wears one itself. */
static const struct chassis *chassis_nearest_free(const struct room *room,
                                                  const struct creature *creature) {
    const struct chassis *nearest = NULL;
    double least = HUGE_VAL;
    for (uint32_t i = 0; i < room->chassis_count && !creature->is_possessing; i++) {
        const struct chassis *chassis = &room->chassis[i];
        if (chassis->wearer != 0 ||
            room->world->chassis[i].biome != creature_spec(room, creature)->biome)
            continue;
        double distance = vec2_distance(chassis->position, creature->body.position);
        if (distance < least) {
            least = distance;
            nearest = chassis;
        }
    }
    return nearest;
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

static bool is_true(const struct room *room, const struct creature *creature,
                    const struct call *call) {
    const struct term *left = &call->arguments[0];
    const struct term *right = &call->arguments[1];
    struct vec2 place;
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
        return term_place(room, creature, left, &place) &&
               vec2_within(creature->body.position, place, term_distance(room, creature, right));
    case CALL_PLAYER_NEARER_THAN:
        return creature->nearest_player_studs < term_distance(room, creature, left);
    default:
        return true;
    }
}

/* ---- Running a tree (B1 to B4) */

/* One node in the middle of being visited. */
struct visit {
    struct room *room;
    struct creature *creature;
    const struct tree *tree;
    uint32_t index;
    const struct node *node;
    struct node_memory *memory;
};

static enum node_status visit_node(const struct visit *parent, uint32_t index);

static void reset_nodes(const struct visit *v, uint32_t first, uint32_t end) {
    memset(&v->creature->brain.nodes[first], 0, (end - first) * sizeof(struct node_memory));
}

/* An absent condition holds. */
static bool condition_holds(const struct visit *v) {
    return is_true(v->room, v->creature, &v->node->call) != v->node->call.is_negated;
}

static double seconds_of(const struct visit *v, int argument) {
    double seconds = term_number(v->room, v->creature, &v->node->arguments[argument]);
    return clamp(seconds, 0, WAIT_MAX_SECONDS);
}

static double distance_of(const struct visit *v, int argument) {
    return term_distance(v->room, v->creature, &v->node->arguments[argument]);
}

static bool place_of(const struct visit *v, int argument, struct vec2 *place) {
    return term_place(v->room, v->creature, &v->node->arguments[argument], place);
}

static enum creature_activity gait_of(const struct visit *v, int argument) {
    bool runs = term_truth(v->room, v->creature, &v->node->arguments[argument]);
    return runs ? CREATURE_RUNNING : CREATURE_WALKING;
}

static enum node_status intend(const struct visit *v, enum creature_activity activity,
                               struct vec2 goal) {
    v->creature->intent = (struct intent){.activity = activity, .goal = goal};
    return NODE_RUNNING;
}

/* ---- Nodes with children */

/* NOLINTBEGIN(misc-no-recursion): a tree is at most TREE_DEPTH_MAX deep */

static enum node_status priority(const struct visit *v) {
    struct node_memory *memory = v->memory;
    if (v->room->tick < memory->tick)
        return memory->status == NODE_RUNNING ? visit_node(v, memory->place) : memory->status;

    /* On the same ticks as the senses, so that what they notice is acted on at once. */
    uint32_t period = settings_ticks(v->room->settings, seconds_of(v, PRIORITY_PERIOD));
    memory->tick = period > 0 ? (v->room->tick / period + 1) * period : 0;

    for (uint32_t child = v->index + 1; child < v->node->end; child = v->tree->nodes[child].end) {
        enum node_status status = visit_node(v, child);
        if (status != NODE_FAILED) {
            reset_nodes(v, v->tree->nodes[child].end, v->node->end);
            memory->place = (uint8_t)child;
            return status;
        }
    }
    return NODE_FAILED;
}

static enum node_status while_condition(const struct visit *v) {
    if (condition_holds(v))
        return visit_node(v, v->index + 1);
    if (v->creature->brain.nodes[v->index + 1].status != NODE_READY)
        reset_nodes(v, v->index + 1, v->node->end);
    return NODE_FAILED;
}

static enum node_status sequence(const struct visit *v) {
    struct node_memory *memory = v->memory;
    if (memory->status != NODE_RUNNING) {
        reset_nodes(v, v->index + 1, v->node->end);
        memory->place = (uint8_t)(v->index + 1);
    }
    for (; memory->place < v->node->end;
         memory->place = (uint8_t)v->tree->nodes[memory->place].end) {
        enum node_status status = visit_node(v, memory->place);
        if (status != NODE_SUCCESS)
            return status;
    }
    return NODE_SUCCESS;
}

/* NOLINTEND(misc-no-recursion) */

/* ---- Leaves */

/* It vanishes, to turn up a little way off (B7). */
static void relocate_begin(struct room *room, struct creature *creature) {
    struct span seconds = creature_species(room, creature)->relocate.hidden_seconds;
    creature->hidden_until = room_after(room, rng_between(&room->rng, seconds.least, seconds.most));
    creature->lunge_ticks = 0;
    route_forget(&creature->route);
}

static void chassis_possess(struct room *room, struct creature *creature) {
    const struct chassis *chassis = chassis_nearest_free(room, creature);
    double reach = creature_reach_studs(room, creature);
    if (chassis && room_reaches(room, creature->body.position, chassis->position, reach))
        chassis_set_worn(room, (uint32_t)(chassis - room->chassis), creature, true);
}

static enum node_status action(const struct visit *v) {
    const struct call *call = &v->node->call;
    if (call->kind == CALL_RELOCATE) {
        relocate_begin(v->room, v->creature);
    } else if (call->kind == CALL_POSSESS) {
        chassis_possess(v->room, v->creature);
    } else {
        /* A variable stays finite, so no sum of them is ever NaN. */
        double *variable = &v->creature->variables[call->arguments[0].variable];
        double value = term_number(v->room, v->creature, &call->arguments[1]);
        *variable = clamp(value + (call->kind == CALL_ADD ? *variable : 0), -1e15, 1e15);
    }
    return NODE_SUCCESS;
}

static enum node_status chase_and_attack(const struct visit *v) {
    const struct player *target =
        term_player(v->room, v->creature, &v->node->arguments[CHASE_TARGET]);
    if (v->memory->status != NODE_RUNNING)
        v->memory->tick = v->room->tick;
    if (v->creature->attacked_tick > v->memory->tick)
        v->memory->tick = v->creature->attacked_tick;

    uint32_t limit = settings_ticks(v->room->settings, seconds_of(v, CHASE_SECONDS));
    if (!target || v->room->tick - v->memory->tick >= limit)
        return NODE_FAILED;
    v->creature->intent = (struct intent){CREATURE_RUNNING, target->body.position, target->id};
    return NODE_RUNNING;
}

static void begin_phase(const struct visit *v, bool walks) {
    double least = seconds_of(v, walks ? WANDER_WALK : WANDER_WAIT);
    double spread = seconds_of(v, walks ? WANDER_WALK_SPREAD : WANDER_WAIT_SPREAD);
    v->memory->place = walks;
    v->memory->tick = room_after(v->room, least + rng_unit(&v->room->rng) * spread);
    v->creature->wander_goal = v->creature->body.position;
}

static enum node_status wander(const struct visit *v) {
    struct creature *creature = v->creature;
    if (v->memory->status != NODE_RUNNING)
        begin_phase(v, false);
    else if (v->room->tick >= v->memory->tick)
        begin_phase(v, !v->memory->place);
    if (!v->memory->place)
        return intend(v, CREATURE_IDLE, creature->body.position);

    if (vec2_equal(creature->wander_goal, creature->body.position)) {
        struct vec2 home = creature->body.position;
        place_of(v, WANDER_HOME, &home);
        double radius = distance_of(v, WANDER_RADIUS);
        struct vec2 spot = room_spot_around(v->room, home, (struct span){radius / 2, radius});
        creature->wander_goal = creature_nearest_ground(v->room, creature, spot);
    }
    return intend(v, CREATURE_WALKING, creature->wander_goal);
}

static enum node_status face_entity(const struct visit *v) {
    struct vec2 target;
    if (!condition_holds(v) || !place_of(v, FACE_TARGET, &target))
        return NODE_FAILED;
    return intend(v, CREATURE_FACING, target);
}

/* Once out of its bounds it makes for the middle of them, so it does not twitch along an edge. It
 * aims only a little past the middle, or a long stride would carry it out of the other side. */
static enum node_status follow(const struct visit *v) {
    struct vec2 target;
    if (!place_of(v, FOLLOW_TARGET, &target))
        return NODE_FAILED;
    enum { IN_RANGE, CLOSING, BACKING };
    double least = distance_of(v, FOLLOW_LEAST);
    double greatest = distance_of(v, FOLLOW_GREATEST);
    double middle = (least + greatest) / 2;
    struct vec2 away = vec2_sub(v->creature->body.position, target);
    double distance = vec2_length(away);
    away = vec2_unit(away, (struct vec2){1, 0});

    uint8_t was = v->memory->status == NODE_RUNNING ? v->memory->place : IN_RANGE;
    if (distance > (was == CLOSING ? middle : greatest)) {
        v->memory->place = CLOSING;
        struct vec2 near = vec2_add(target, vec2_scale(away, (least + middle) / 2));
        bool is_clear = nav_is_clear(v->room->world->guardian_nav, near, target);
        return intend(v, gait_of(v, FOLLOW_RUN), is_clear ? near : target);
    }
    if (distance < (was == BACKING ? middle : least)) {
        v->memory->place = BACKING;
        struct vec2 offset = vec2_scale(away, (middle + greatest) / 2);
        return intend(v, gait_of(v, FOLLOW_RUN), vec2_add(target, offset));
    }
    v->memory->place = IN_RANGE;
    return intend(v, CREATURE_FACING, target);
}

static enum node_status leash(const struct visit *v) {
    struct vec2 home;
    if (!place_of(v, LEASH_HOME, &home))
        return NODE_FAILED;
    double distance = vec2_distance(v->creature->body.position, home);
    if (v->memory->status != NODE_RUNNING && distance < distance_of(v, LEASH_MAX))
        return NODE_FAILED;
    if (distance <= distance_of(v, LEASH_RETURN))
        return NODE_SUCCESS;
    return intend(v, gait_of(v, LEASH_RUN), home);
}

static enum node_status stand_still(const struct visit *v) {
    return intend(v, CREATURE_STILL, v->creature->body.position);
}

static enum node_status visit_node(const struct visit *parent, uint32_t index) {
    static enum node_status (*const behaviours[NODE_KIND_COUNT])(const struct visit *) = {
        [NODE_PRIORITY] = priority,
        [NODE_WHILE] = while_condition,
        [NODE_SEQUENCE] = sequence,
        [NODE_ACTION] = action,
        [NODE_CHASE_AND_ATTACK] = chase_and_attack,
        [NODE_WANDER] = wander,
        [NODE_FACE_ENTITY] = face_entity,
        [NODE_STAND_STILL] = stand_still,
        [NODE_FOLLOW] = follow,
        [NODE_LEASH] = leash,
    };
    struct visit v = *parent;
    v.index = index;
    v.node = &v.tree->nodes[index];
    v.memory = &v.creature->brain.nodes[index];

    enum node_status status = behaviours[v.node->kind](&v);
    v.memory->status = (uint8_t)status;
    return status;
}

enum node_status brain_think(struct room *room, struct creature *creature) {
    creature->intent = (struct intent){.activity = CREATURE_IDLE};
    struct visit root = {
        .room = room, .creature = creature, .tree = &creature_species(room, creature)->tree};
    return visit_node(&root, 0);
}
