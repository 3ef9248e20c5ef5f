/* A server's part in a fleet, which is all the servers that share its database. They never speak to
 * each other: each heartbeats about once a second, to renew its lease and hear of the rest.
 *
 * `server->fleet` is NULL for a server on its own. Only the calls about other servers mind that. */
#ifndef SERVER_FLEET_FLEET_H
#define SERVER_FLEET_FLEET_H

#include "server/core/state.h"

struct fleet {
    struct store_job job;
    struct server *server;
    struct heartbeat heartbeat; /* the store's while `is_beating` */
    bool is_heartbeat_pending, has_failed, has_signed_off, has_met_twin, is_unreachable;
    uint32_t digested_reloads; /* how many the rules in `heartbeat` take in */
    uint64_t sent_ms, due_ms;
    uint64_t sure_until_ms; /* nothing of ours can have been taken before then */

    struct address address; /* all zeros until it is known */
    bool keeps_rooms;       /* it is stopping, and has saved them for the next run */
    bool have_rooms_changed;
    enum server_state listed_state; /* as the others see it */

    uint32_t neighbour_count, vacancy_count;
    struct server_record neighbours[NEIGHBOURS_MAX], vacancies[VACANCIES_MAX];

    LIST_HEAD(, release) releases; /* that the store has yet to answer */
};

/* NULL when out of memory. */
struct fleet *fleet_create(struct server *server);

/* Last in a tick: heartbeats if it is time to. */
void fleet_step(struct server *server);

/* How soon that will be: 0 if it is now, and UINT64_MAX if never. */
uint64_t fleet_next_heartbeat_ms(const struct server *server);

/* A room has opened or closed, or its name was claimed. If somebody may be about to tell a friend
 * the name, the others must hear at once. */
void fleet_note_rooms(struct server *server, bool is_urgent);

/* True while profiles in memory may have been taken over without our having heard. */
bool fleet_is_in_doubt(const struct server *server);

/* What a deadline must allow for each commit that it waits on. 0 for a server on its own. */
uint64_t fleet_commit_ms(const struct server *server);

/* False for a loopback address, unless ours is one too. */
bool fleet_can_reach(const struct server *server, const struct server_record *other);

/* Whether that server has been beating on time, so that a player may be sent there. */
bool fleet_is_answering(const struct server *server, const struct server_record *other);

/* The server with the most seats free, which is then taken to have one fewer. NULL if none has. */
const struct server_record *fleet_take_seat(struct server *server);

#endif
