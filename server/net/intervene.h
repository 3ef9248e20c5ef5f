/* What an operator does to players, between ticks. */
#ifndef SERVER_NET_INTERVENE_H
#define SERVER_NET_INTERVENE_H

#include "server/game/base.h"
#include "server/net/observe.h"

/* Text for these two must pass sentence_is_fit. */

/* To one room, or to all if that is NULL. Returns how many were connected to hear it. */
uint32_t intervene_say(struct server *server, const struct room_sight *room, const char *text);

/* As if they had quit. `reason` may be NULL. False if they have no character. */
bool intervene_kick(struct server *server, uint64_t player, const char *reason);

/* They die on the next tick. False if they have no living character. */
bool intervene_kill(struct server *server, uint64_t player);

enum giving_result {
    GIVING_DONE, /* and durable */
    GIVING_INVENTORY_FULL,
    GIVING_NO_SUCH_PET,
    GIVING_NO_SUCH_PLAYER,
    GIVING_STORE_UNAVAILABLE,
    GIVING_ELSEWHERE, /* they are on the server that job.login.holder describes */
};

/* The caller allocates it, and leaves it alone until `done`, which may be called at once. */
struct giving {
    struct store_job job; /* this and `server` are the server's own */
    struct server *server;

    struct credential credential; /* of a player, who need not be playing */
    struct gift gift;
    void (*done)(struct giving *giving, enum giving_result result);
    void *context;

    struct profile_write write; /* with GIVING_DONE: what was stored */
};

void intervene_give(struct server *server, struct giving *giving);

#endif
