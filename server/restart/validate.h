/* Decides what a save is still good for, unpacks it, and lets its rooms run only once. */
#ifndef SERVER_RESTART_VALIDATE_H
#define SERVER_RESTART_VALIDATE_H

#include "server/config/config.h"
#include "server/match/world_version.h"
#include "server/restart/save_format.h"

enum save_verdict {
    SAVE_WHOLE,
    SAVE_WRITES_ONLY, /* its rooms must not run: too old, say, or used before */
    SAVE_USELESS,     /* damaged, or not this server's */
    SAVE_UNDECIDED,   /* the database could not be read. To start now could lose its writes */
};

struct save_check {
    const uint8_t *bytes;
    size_t size;
    const struct config *config; /* the new server's, as are the next two */
    const struct noise_key_pair *key;
    struct database *database; /* before it is given to a store */
    int64_t now_unix_ms;

    /* Out. */
    enum save_verdict verdict;
    char why[STORE_PROBLEM_SIZE]; /* unless it is whole */
};

struct saved_room {
    char name[ROOM_NAME_SIZE];
    struct room *room;
};

/* Each array runs beside one of the save's lists. Whatever a server takes, it sets to NULL. */
struct saved_state {
    Saved__Server *save;
    struct profile *profiles; /* for `accounts`, as stored; all zeros for a player who is gone */

    /* NULL unless the rooms may run. */
    struct saved_room *rooms;
    struct world_version **versions; /* NULL for one that has the new server's rules, or no room */
    bool has_same_newest_version;
};

/* Checks the save, marks it as used in the database, and loads its players' profiles. NULL if the
 * verdict leaves nothing to restore. */
struct saved_state *save_validate(struct save_check *check);

/* For one that no server takes. NULL is allowed. */
void saved_state_free(struct saved_state *state);

#endif
