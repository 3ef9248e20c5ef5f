/* A species of creature as a designer wrote it, with every name looked up: its behaviour tree, its
 * senses and its numbers. It never changes. What changes as a tree runs is in `struct brain`. */
#ifndef SERVER_GAME_SPECIES_H
#define SERVER_GAME_SPECIES_H

#include "proto/terms.h"
#include "proto/terrain.h"

/* ---- The behaviour tree */

enum { TREE_NODES_MAX = 48, TREE_DEPTH_MAX = 10 };
enum { NODE_ARGUMENTS_MAX = 6, CALL_ARGUMENTS_MAX = 2, VARIABLES_MAX = 8 };
enum { LABEL_SIZE = 32, PREFIX_SIZE = 16 };

/* Where a value comes from. Anything but a constant is read afresh at every visit. */
enum term_source {
    TERM_ABSENT,
    TERM_CONSTANT,
    TERM_VARIABLE, /* a number on the blackboard */
    TERM_LEVEL,
    TERM_JUMPING,
    TERM_POSSESSING,
    TERM_SPAWN,
    TERM_CHASSIS,
    TERM_TARGET,
    TERM_NEAREST_PLAYER,
    TERM_NEAREST_CARRIER,
    TERM_IS_WATCHED, /* this and the rest are keys of the Watched sense with `prefix` */
    TERM_WATCHED_BY,
    TERM_WATCHED_AT,
    TERM_UNWATCHED_FOR,
    TERM_SOURCE_COUNT,
};

struct term {
    enum term_source source;
    uint32_t variable;
    double number; /* a constant number, or truth as 0 or 1 */
    struct vec2 point;
    char prefix[PREFIX_SIZE];
};

enum call_kind {
    CALL_ABSENT,
    /* Conditions. */
    CALL_IS,
    CALL_EQUALS,
    CALL_AT_LEAST,
    CALL_LESS_THAN,
    CALL_WITHIN,
    CALL_PLAYER_NEARER_THAN,
    /* Actions. */
    CALL_RELOCATE,
    CALL_POSSESS,
    CALL_SET,
    CALL_ADD,
    CALL_KIND_COUNT,
};

struct call {
    enum call_kind kind;
    bool is_negated;
    struct term arguments[CALL_ARGUMENTS_MAX];
};

enum node_kind {
    NODE_PRIORITY,
    NODE_WHILE,
    NODE_SEQUENCE,
    NODE_ACTION,
    NODE_CHASE_AND_ATTACK,
    NODE_WANDER,
    NODE_FACE_ENTITY,
    NODE_STAND_STILL,
    NODE_FOLLOW,
    NODE_LEASH,
    NODE_KIND_COUNT,
};

/* Places in a node's `arguments`. */
enum { PRIORITY_PERIOD };
enum { CHASE_TARGET, CHASE_SECONDS };
enum {
    WANDER_WAIT,
    WANDER_WAIT_SPREAD,
    WANDER_WALK,
    WANDER_WALK_SPREAD,
    WANDER_HOME,
    WANDER_RADIUS
};
enum { FACE_TARGET };
enum { FOLLOW_TARGET, FOLLOW_LEAST, FOLLOW_GREATEST, FOLLOW_RUN };
enum { LEASH_HOME, LEASH_MAX, LEASH_RETURN, LEASH_RUN };

/* Nodes are listed parents first. The children of node i begin at i + 1, each at the `end` of the
 * one before. */
struct node {
    enum node_kind kind;
    uint32_t end;     /* one past its last descendant */
    struct call call; /* while: its condition; face_entity: its keep test; action: its action */
    struct term arguments[NODE_ARGUMENTS_MAX];
    char label[LABEL_SIZE]; /* the designer's, for the inspector; may be empty */
};

struct tree {
    uint32_t node_count;
    struct node nodes[TREE_NODES_MAX];
};

enum node_status { NODE_READY, NODE_RUNNING, NODE_SUCCESS, NODE_FAILED };

/* All zeros is READY. */
struct node_memory {
    uint8_t status; /* node_status */
    uint8_t place;  /* the child or the phase that it is in */
    uint32_t tick;
};

struct brain {
    struct node_memory nodes[TREE_NODES_MAX];
};

/* ---- A Watched sense (B8). A room has its own copy, which an operator can change in play. */

enum { WATCHES_MAX = 4, OBSTACLE_SET_WORDS = (OBSTACLES_MAX + 63) / 64 };

enum watched_targets { WATCHED_BY_LIVING, WATCHED_BY_CARRIERS, WATCHED_BY_EMPTY_HANDED };
enum watched_eye { EYE_HEAD, EYE_LOOK };

struct watched_options {
    double range;
    double field_of_view_degrees; /* the whole angle, 0 to 360 */
    bool requires_line_of_sight;
    enum watched_targets targets;
    enum watched_eye eye;
    uint64_t ignored[OBSTACLE_SET_WORDS]; /* a bit for each obstacle that sight passes through */
    char prefix[PREFIX_SIZE];
};

#define WATCHED_DEFAULTS                                                                           \
    ((struct watched_options){                                                                     \
        .range = 60, .field_of_view_degrees = 90, .requires_line_of_sight = true})

static inline bool watched_ignores(const struct watched_options *options, uint32_t obstacle) {
    return options->ignored[obstacle / 64] >> obstacle % 64 & 1;
}

/* ---- Species, and where a world puts its creatures (B1 to B11) */

enum { SPECIES_MAX = 16, CREATURES_MAX = 256, CHASSIS_MAX = 64, RELOCATE_RINGS_MAX = 4 };

/* Every speed and distance but `height` is for scale 1, and multiplied by a creature's own. */
struct species {
    char id[WORLD_NAME_SIZE], name[WORLD_NAME_SIZE];
    double height; /* it is looked at halfway up */
    double walk_speed, run_speed;
    double chassis_speed_mul;

    /* Its level is 3 for a carrier within the one, else 2 for anybody within the other, else 1. */
    double attack_range, watching_range;

    double reach, attack_cooldown_seconds;
    struct {
        double range, speed, seconds; /* 0 seconds: it attacks by touch as it runs */
    } lunge;

    struct {
        struct span hidden_seconds;
        uint32_t ring_count;
        struct span rings[RELOCATE_RINGS_MAX]; /* how far it goes, in order of preference */
    } relocate;

    uint32_t watch_count, variable_count;
    struct watched_options watches[WATCHES_MAX];
    struct {
        char name[LABEL_SIZE];
        double initial;
    } variables[VARIABLES_MAX];

    struct tree tree;
};

struct creature_spec {
    uint32_t species, biome;
    struct vec2 position;
    double scale;
};

struct chassis_spec {
    uint32_t biome;
    struct vec2 position;
};

#endif
