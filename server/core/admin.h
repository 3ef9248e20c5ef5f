/* What an operator does to players, between ticks. */
#ifndef SERVER_CORE_ADMIN_H
#define SERVER_CORE_ADMIN_H

#include "server/core/observe.h"
#include "server/game/base.h"

/* Text for these two must pass sentence_is_fit. */

/* To one room, or to all if that is NULL. Returns how many were connected to hear it. */
uint32_t admin_say(struct server *server, const struct room_sight *room, const char *text);

/* As if they had quit. `reason` may be NULL. False if they have no character. */
bool admin_kick(struct server *server, uint64_t player, const char *reason);

/* They die on the next tick. False if they have no living character. */
bool admin_kill(struct server *server, uint64_t player);

enum grant_result {
    GRANT_DONE, /* and durable */
    GRANT_INVENTORY_FULL,
    GRANT_NO_SUCH_PET,
    GRANT_NO_SUCH_PLAYER,
    GRANT_STORE_UNAVAILABLE,
    GRANT_ELSEWHERE, /* they are on the server that job.login.holder describes */
};

/* The caller allocates it, and leaves it alone until `done`, which may be called at once. */
struct grant {
    struct store_job job; /* this and `server` are the server's own */
    struct server *server;

    struct credential credential; /* of a player, who need not be playing */
    struct gift gift;
    void (*done)(struct grant *grant, enum grant_result result);
    void *context;

    struct profile_write write; /* with GRANT_DONE: what was stored */
};

void admin_grant(struct server *server, struct grant *grant);

#endif
