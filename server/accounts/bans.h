/* Who may not play. The list in memory follows the store: a change takes effect once it is durable,
 * and a check never asks the database. Other servers' changes arrive within a heartbeat. */
#ifndef SERVER_ACCOUNTS_BANS_H
#define SERVER_ACCOUNTS_BANS_H

#include "server/store/job.h"
#include "server/util/context.h"

struct bans;

/* `list` is borrowed. If it is NULL, no ban can be imposed. NULL when out of memory. */
struct bans *bans_create(const struct context *context, struct ban_list *list);
void bans_destroy(struct bans *bans);

/* Whoever makes a request allocates it, leaves it alone until `done`, and frees it there. */
struct ban_request {
    struct store_job job; /* its status is the request's */
    struct ban ban;       /* for lifting one, only the subject counts */
    void (*done)(struct ban_request *request);
    uint32_t players_disconnected;

    struct bans *bans; /* these two are the module's own */
    struct ban_request *next;
};

/* Replaces any ban of the same subject, and ends the play of those that it covers. False, and
 * `done` is never called, if there would be more than BANS_MAX. */
bool bans_impose(struct bans *bans, struct ban_request *request);
void bans_lift(struct bans *bans, struct ban_request *request);

/* The ban of exactly this subject, or NULL. It may have lapsed, and lasts until the next tick. */
const struct ban *bans_find(const struct bans *bans, struct ban_subject subject);

/* The time that bans go by, at that moment of the tick's clock. */
int64_t bans_unix_ms(const struct bans *bans, uint64_t now_ms);

/* `player` is NULL while it is not known who they are. */
bool bans_cover(const struct bans *bans, const struct ban *ban, struct ip host,
                const struct credential *player);

struct ban_notice {
    int64_t seconds_left; /* -1: the ban has no end */
    char text[128 + BAN_REASON_SIZE];
};

/* Whether the address or the player is banned. If so, `notice` tells them why and for how long. */
bool bans_check(const struct bans *bans, struct ip host, const struct credential *player,
                struct ban_notice *notice);

/* Queues for the tick, which disconnects whom each ban covers: the bans that came with a reload or
 * a change of the clock, and the requests that are now durable, which the tick then answers. */
const struct ban *bans_take_new(struct bans *bans);
struct ban_request *bans_take_imposed(struct bans *bans);

/* Reads the clock, and has the store clear the bans that have lapsed, if any have. */
void bans_sweep(struct bans *bans);

/* How long a server that is alone may go without a tick: after a jump the clock is read again. */
uint64_t bans_max_sleep_ms(const struct bans *bans);

/* In a fleet: reloads the list, unless it is known to be of that version. */
void bans_follow(struct bans *bans, uint64_t version);
void bans_forget_version(struct bans *bans);

/* A STORE_REPLACE_CREDENTIAL has succeeded, and any ban of that player goes with it. */
void bans_follow_replacement(struct bans *bans, const struct store_job *job);

/* A deleted player's ban stays, without their name. */
void bans_forget_name(struct bans *bans, uint64_t player);

#endif
