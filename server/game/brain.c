#include "server/game/rules.h"

#include <string.h>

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

static double seconds_of(const struct visit *v, int argument) {
    return term_seconds(v->room, v->creature, &v->node->arguments[argument]);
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

    /* On the same beat as the senses, so that what they notice is acted on at once. */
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
    if (condition_holds(v->room, v->creature, &v->node->call))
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
    v->creature->stroll_goal = v->creature->body.position;
}

static enum node_status wander(const struct visit *v) {
    struct creature *creature = v->creature;
    if (v->memory->status != NODE_RUNNING)
        begin_phase(v, false);
    else if (v->room->tick >= v->memory->tick)
        begin_phase(v, !v->memory->place);
    if (!v->memory->place)
        return intend(v, CREATURE_IDLE, creature->body.position);

    if (vec2_equal(creature->stroll_goal, creature->body.position)) {
        struct vec2 home = creature->body.position;
        place_of(v, WANDER_HOME, &home);
        double radius = distance_of(v, WANDER_RADIUS);
        struct vec2 spot = room_spot_around(v->room, home, (struct span){radius / 2, radius});
        creature->stroll_goal = creature_nearest_ground(v->room, creature, spot);
    }
    return intend(v, CREATURE_WALKING, creature->stroll_goal);
}

static enum node_status face_entity(const struct visit *v) {
    struct vec2 target;
    if (!condition_holds(v->room, v->creature, &v->node->call) ||
        !place_of(v, FACE_TARGET, &target))
        return NODE_FAILED;
    return intend(v, CREATURE_FACING, target);
}

/* Once out of its bounds it makes for the middle of them, so it does not twitch along an edge. It
 * aims only a little past the middle, or a long stride would carry it out of the other side. */
static enum node_status follow(const struct visit *v) {
    struct vec2 target;
    if (!place_of(v, FOLLOW_TARGET, &target))
        return NODE_FAILED;
    enum { CONTENT, CLOSING, BACKING };
    double least = distance_of(v, FOLLOW_LEAST);
    double greatest = distance_of(v, FOLLOW_GREATEST);
    double middle = (least + greatest) / 2;
    struct vec2 away = vec2_sub(v->creature->body.position, target);
    double distance = vec2_length(away);
    away = vec2_unit(away, (struct vec2){1, 0});

    uint8_t was = v->memory->status == NODE_RUNNING ? v->memory->place : CONTENT;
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
    v->memory->place = CONTENT;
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
