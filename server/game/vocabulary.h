/* The words that a tree is written in. The loader, the printer and the inspector all read these. */
#ifndef SERVER_GAME_VOCABULARY_H
#define SERVER_GAME_VOCABULARY_H

#include "server/game/species.h"

enum term_type {
    TYPE_NUMBER,
    TYPE_SECONDS,  /* a number, not below 0 */
    TYPE_DISTANCE, /* likewise, and multiplied by the creature's scale */
    TYPE_VARIABLE, /* the name of a number on the blackboard, to be written to */
    TYPE_TRUTH,    /* also a place or a player: true while there is one */
    TYPE_PLACE,    /* also a player: where they are */
    TYPE_PLAYER,
};

struct named_term {
    const char *name; /* NULL for the sources that have none */
    enum term_type type;
    bool takes_prefix;
};

extern const struct named_term named_terms[TERM_SOURCE_COUNT];

/* Whether a named value of type `given` may stand where `wanted` is asked for. */
bool term_type_fits(enum term_type given, enum term_type wanted);

struct parameter {
    const char *name; /* NULL ends the list */
    enum term_type type;
    bool is_required;
    struct term fallback;
};

struct call_syntax {
    const char *name;
    bool is_action;
    struct parameter parameters[CALL_ARGUMENTS_MAX + 1];
};

extern const struct call_syntax call_syntax[CALL_KIND_COUNT];

struct node_syntax {
    const char *name;
    enum { CHILDREN_NONE, CHILDREN_ONE, CHILDREN_MANY } children;
    enum { TAKES_NO_CALL, NEEDS_CONDITION, MAY_TAKE_CONDITION, NEEDS_ACTION } call;
    struct parameter parameters[NODE_ARGUMENTS_MAX + 1];
};

extern const struct node_syntax node_syntax[NODE_KIND_COUNT];

/* "READY", "RUNNING", "SUCCESS" or "FAILED". */
const char *node_status_name(enum node_status status);

#endif
