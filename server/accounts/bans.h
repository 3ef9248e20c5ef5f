/* Who may not play. The list in memory follows the store: a change takes effect once it is durable,
 * and a check never asks the database. Other servers' changes arrive within a heartbeat. */
#ifndef SERVER_ACCOUNTS_BANS_H
#define SERVER_ACCOUNTS_BANS_H

#include "server/core/server.h"

struct connection;
struct member;

/* Bans go by the wall clock, or in a fleet by the database's. But a clock can be wrong, so when it
 * jumps they keep the old time until the new one has held for a while. Offsets are from now_ms. */
struct ban_clock {
    int64_t offset_ms, read_offset_ms; /* as believed, and as last read */
    uint64_t read_ms, jumped_ms;
    int64_t set_unix_ms;    /* when it was last set outright; 0 until the first reading */
    int64_t agreed_unix_ms; /* when a reading last bore it out */
};

/* Whoever gives an order allocates it, leaves it alone until `done` is called, and frees it there.
 */
struct ban_order {
    struct store_job job; /* its status is the order's */
    struct server *server;
    struct ban ban; /* for lifting one, only the subject counts */
    void (*done)(struct ban_order *order);
    uint32_t players_ended;
};

/* Replaces any ban of the same subject, and ends the play of those that it covers. False, and
 * `done` is never called, if there would be more than BANS_MAX. */
bool bans_impose(struct server *server, struct ban_order *order);
void bans_lift(struct server *server, struct ban_order *order);

/* The ban of exactly this subject, or NULL. It may have lapsed, and lasts until the next tick. */
const struct ban *bans_find(const struct server *server, struct ban_subject subject);

/* The time that bans go by, at that moment of the tick's clock. */
int64_t bans_unix_ms(const struct server *server, uint64_t now_ms);

/* ---- For the rest of server/net/ */

/* Ends the connection, saying why and for how long, if its address or the player is banned.
 * `player` is NULL while it is not known who they are. */
bool bans_turn_away(struct server *server, struct connection *connection,
                    const struct credential *player);

/* Whether the player is banned, or the address that they last played from. */
bool bans_cover(const struct server *server, const struct member *member);

/* Reads the clock, and has the store clear the bans that have lapsed, if any have. */
void bans_sweep(struct server *server);

/* How long a server that is alone may go without a tick: after a jump the clock is read again. */
uint64_t bans_rest_ms(const struct server *server);

/* In a fleet: reloads the list if it is not of that version, and enforces what is new in it. */
void bans_follow(struct server *server, uint64_t version);

/* The player's secret has been replaced, and any ban of theirs goes with it. */
void bans_replace_credential(struct server *server, uint64_t player,
                             const struct credential *credential);

/* A deleted player's ban stays, without their name. */
void bans_forget_name(struct server *server, uint64_t player);

#endif
