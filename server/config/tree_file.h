/* A behaviour tree in a file: the words that it is written in, and reading and printing it. */
#ifndef SERVER_CONFIG_TREE_FILE_H
#define SERVER_CONFIG_TREE_FILE_H

#include "server/config/printer.h"
#include "server/game/world.h"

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

/* Whether a tree that used this word could only mean a key of the blackboard. */
bool tree_key_is_free(const char *word);

/* Compiles a species' tree. Its senses and its blackboard must have been read. */
void tree_read(struct report *report, const config_setting_t *root, struct species *species);
void tree_print(struct printer *printer, const struct species *species);

#endif
