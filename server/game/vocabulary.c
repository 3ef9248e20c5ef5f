#include "server/game/vocabulary.h"

const struct named_term named_terms[TERM_SOURCE_COUNT] = {
    [TERM_LEVEL] = {"level", TYPE_NUMBER, false},
    [TERM_JUMPING] = {"jumping", TYPE_TRUTH, false},
    [TERM_POSSESSING] = {"possessing", TYPE_TRUTH, false},
    [TERM_SPAWN] = {"spawn", TYPE_PLACE, false},
    [TERM_CHASSIS] = {"chassis", TYPE_PLACE, false},
    [TERM_TARGET] = {"target", TYPE_PLAYER, false},
    [TERM_NEAREST_PLAYER] = {"nearest_player", TYPE_PLAYER, false},
    [TERM_NEAREST_CARRIER] = {"nearest_carrier", TYPE_PLAYER, false},
    [TERM_IS_WATCHED] = {"IsWatched", TYPE_TRUTH, true},
    [TERM_WATCHED_BY] = {"WatchedBy", TYPE_PLAYER, true},
    [TERM_WATCHED_AT] = {"WatchedAt", TYPE_NUMBER, true},
    [TERM_UNWATCHED_FOR] = {"UnwatchedFor", TYPE_NUMBER, true},
};

bool term_type_fits(enum term_type given, enum term_type wanted) {
    switch (wanted) {
    case TYPE_NUMBER:
    case TYPE_SECONDS:
    case TYPE_DISTANCE:
        return given == TYPE_NUMBER;
    case TYPE_TRUTH:
        return given == TYPE_TRUTH || given == TYPE_PLACE || given == TYPE_PLAYER;
    case TYPE_PLACE:
        return given == TYPE_PLACE || given == TYPE_PLAYER;
    default:
        return given == wanted;
    }
}

/* clang-format off */
#define REQUIRED(word, kind) {.name = (word), .type = (kind), .is_required = true}
#define USUALLY(word, kind, value) {.name = (word), .type = (kind), .fallback = {.source = TERM_CONSTANT, .number = (value)}}
#define USUALLY_NAMED(word, kind, from) {.name = (word), .type = (kind), .fallback.source = (from)}

const struct call_syntax call_syntax[CALL_KIND_COUNT] = {
    [CALL_IS] = {"is", false, {REQUIRED("value", TYPE_TRUTH)}},
    [CALL_EQUALS] = {"equals", false, {REQUIRED("left", TYPE_NUMBER), REQUIRED("right", TYPE_NUMBER)}},
    [CALL_AT_LEAST] = {"at_least", false, {REQUIRED("left", TYPE_NUMBER), REQUIRED("right", TYPE_NUMBER)}},
    [CALL_LESS_THAN] = {"less_than", false, {REQUIRED("left", TYPE_NUMBER), REQUIRED("right", TYPE_NUMBER)}},
    [CALL_WITHIN] = {"within", false, {REQUIRED("place", TYPE_PLACE), REQUIRED("distance", TYPE_DISTANCE)}},
    [CALL_PLAYER_NEARER_THAN] = {"player_nearer_than", false, {REQUIRED("distance", TYPE_DISTANCE)}},
    [CALL_RELOCATE] = {.name = "relocate", .is_action = true},
    [CALL_POSSESS] = {.name = "possess", .is_action = true},
    [CALL_SET] = {"set", true, {REQUIRED("key", TYPE_VARIABLE), REQUIRED("value", TYPE_NUMBER)}},
    [CALL_ADD] = {"add", true, {REQUIRED("key", TYPE_VARIABLE), REQUIRED("value", TYPE_NUMBER)}},
};

const struct node_syntax node_syntax[NODE_KIND_COUNT] = {
    [NODE_PRIORITY] = {"priority", CHILDREN_MANY, TAKES_NO_CALL, {
        [PRIORITY_PERIOD] = USUALLY("period", TYPE_SECONDS, 0.1)}},
    [NODE_WHILE] = {.name = "while", .children = CHILDREN_ONE, .call = NEEDS_CONDITION},
    [NODE_SEQUENCE] = {.name = "sequence", .children = CHILDREN_MANY},
    [NODE_ACTION] = {.name = "action", .call = NEEDS_ACTION},
    [NODE_CHASE_AND_ATTACK] = {"chase_and_attack", CHILDREN_NONE, TAKES_NO_CALL, {
        [CHASE_TARGET] = USUALLY_NAMED("target", TYPE_PLAYER, TERM_TARGET),
        [CHASE_SECONDS] = REQUIRED("seconds", TYPE_SECONDS)}},
    [NODE_WANDER] = {"wander", CHILDREN_NONE, TAKES_NO_CALL, {
        [WANDER_WAIT] = USUALLY("wait", TYPE_SECONDS, 3),
        [WANDER_WAIT_SPREAD] = USUALLY("wait_spread", TYPE_SECONDS, 3),
        [WANDER_WALK] = USUALLY("walk", TYPE_SECONDS, 2),
        [WANDER_WALK_SPREAD] = USUALLY("walk_spread", TYPE_SECONDS, 2),
        [WANDER_HOME] = USUALLY_NAMED("home", TYPE_PLACE, TERM_SPAWN),
        [WANDER_RADIUS] = USUALLY("radius", TYPE_DISTANCE, 16)}},
    [NODE_FACE_ENTITY] = {"face_entity", CHILDREN_NONE, MAY_TAKE_CONDITION, {
        [FACE_TARGET] = USUALLY_NAMED("target", TYPE_PLAYER, TERM_TARGET)}},
    [NODE_STAND_STILL] = {.name = "stand_still"},
    [NODE_FOLLOW] = {"follow", CHILDREN_NONE, TAKES_NO_CALL, {
        [FOLLOW_TARGET] = USUALLY_NAMED("target", TYPE_PLACE, TERM_TARGET),
        [FOLLOW_LEAST] = REQUIRED("min_distance", TYPE_DISTANCE),
        [FOLLOW_GREATEST] = REQUIRED("max_distance", TYPE_DISTANCE),
        [FOLLOW_RUN] = USUALLY("run", TYPE_TRUTH, 1)}},
    [NODE_LEASH] = {"leash", CHILDREN_NONE, TAKES_NO_CALL, {
        [LEASH_HOME] = USUALLY_NAMED("home", TYPE_PLACE, TERM_SPAWN),
        [LEASH_MAX] = REQUIRED("max_distance", TYPE_DISTANCE),
        [LEASH_RETURN] = REQUIRED("return_distance", TYPE_DISTANCE),
        [LEASH_RUN] = USUALLY("run", TYPE_TRUTH, 0)}},
};
/* clang-format on */

const char *node_status_name(enum node_status status) {
    static const char *const names[] = {"READY", "RUNNING", "SUCCESS", "FAILED"};
    return names[status];
}
