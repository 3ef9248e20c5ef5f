/* Carries a server's play over a restart. The old process halts, packs its rooms and the writes
 * that are not yet durable, and goes. The new one claims what was packed, and inherits it. */
#ifndef SERVER_RESTART_SAVE_H
#define SERVER_RESTART_SAVE_H

#include "server/core/server.h"
#include "server/store/database.h"

enum { SAVE_MAX_BYTES = 256 * 1024 * 1024 };

/* In place of server_stop: no room takes another step, and every client is told to hold on. Returns
 * the save, for the caller to keep and free. Keep ticking until the server is idle, for the word to
 * get through and the writes to land. NULL if there is nothing to save, or no memory to do it with.
 */
uint8_t *server_suspend(struct server *server, size_t *size);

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

struct saved_state;

/* Checks the save, marks it as used in the database, and loads its players' profiles. NULL if the
 * verdict leaves nothing to inherit. */
struct saved_state *save_check(struct save_check *claim);

/* Before the server's first tick, and once its wall clock is set. Takes the inheritance over. Each
 * room waits for its players, and goes on when they are all back or restart.wait_seconds are up. */
void server_restore(struct server *server, struct saved_state *saved_state, uint64_t now_ms);

/* For one that no server takes. NULL is allowed. */
void saved_state_free(struct saved_state *saved_state);

/* Until every write that the server inherited is durable, the save must be kept. */
bool server_needs_save(const struct server *server);

#endif
