/* Checks that a server keeps the rules, from no more than one client is told. It keeps its own
 * model of the room and shares no code with the game, so that one mistake cannot hide another. It
 * uses no socket or clock. One checker serves one connection: make another after a reconnect. */
#ifndef CLIENT_SIM_CHECKER_H
#define CLIENT_SIM_CHECKER_H

#include "client-sim/counters.h"
#include "client/nestclient.h"

/* All are borrowed, and must outlive the checker. */
struct checker_options {
    const struct nest_rules *rules;
    const struct nest_map *map;
    const char *room;
    struct violations *violations;
    bool has_mods; /* which may throw any body or speed it up, and no client is told */
};

/* NULL when out of memory. */
struct checker *checker_create(const struct checker_options *options);
void checker_destroy(struct checker *checker);
void checker_prefetch(const struct checker *checker);

/* Pass on each event in order, and end the update once no more are waiting. */
void checker_handle_event(struct checker *checker, const struct nest_event *event);
void checker_end_update(struct checker *checker);

/* Pass bodies as often as you can afford. A sighting no newer than the last is ignored. */
void checker_see_self(struct checker *checker, const struct nest_self *self);
void checker_see_body(struct checker *checker, const struct nest_body *body);

#endif
