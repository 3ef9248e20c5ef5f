/* Profiles in memory, and saving them. A player has one account from their login until they have
 * left and their last write is durable. A login looks here before it asks the store. In a fleet, an
 * account is also a lease on the profile, which is released when the account is closed. */
#ifndef SERVER_ACCOUNTS_ACCOUNT_H
#define SERVER_ACCOUNTS_ACCOUNT_H

#include "proto/wire.h"
#include "server/game/settings.h"
#include "server/game/state.h"
#include "server/store/store.h"
#include "server/util/context.h"

struct accounts;
struct account;

struct credential credential_of_secret(const uint8_t secret[SECRET_BYTES]);
struct credential credential_of_account(const char *name);

/* While it is, nothing new is taken on. Eggs already in hand can still be delivered, so the queue
 * is bounded by store.queue_size and one more for each player. */
static inline bool context_store_is_busy(const struct context *context) {
    return store_jobs_waiting(context->store) >= context->settings->store.queue_size;
}

struct account_counters {
    uint32_t open, writes_waiting, restored_writes_waiting;
    uint64_t confirmations;
    uint64_t fencings; /* profiles lost to another server */
};

/* NULL when out of memory. */
struct accounts *accounts_create(const struct context *context);
void accounts_destroy(struct accounts *all);

const struct account_counters *accounts_counters(const struct accounts *all);

/* Saves, closes and releases those that nobody is using. No pointer to such an account survives. */
void accounts_sweep(struct accounts *all);

/* Whether to sweep at once, as somebody may be waiting for a profile on another server. */
bool accounts_have_one_to_release(const struct accounts *all);

/* ---- Finding and opening. Each is NULL if there is none, or no memory. */

struct account *accounts_next(const struct accounts *all, const struct account *previous);

/* Only the last of these finds one that is revoked. */
struct account *account_by_credential(const struct accounts *all,
                                      const struct credential *credential);
struct account *account_by_ticket(const struct accounts *all, const uint8_t ticket[TICKET_BYTES]);
struct account *account_by_player(const struct accounts *all, uint64_t player);

/* The account for a profile that has just been loaded, whose items it may take over. If there is
 * one in memory by now, that is the newer, though it may be revoked. */
struct account *account_open(struct accounts *all, const struct credential *credential,
                             struct profile *profile, uint64_t fence);

/* Nobody's, for a restored character whose profile has gone. */
struct account *account_open_placeholder(struct accounts *all);

struct account_info {
    struct credential credential;
    uint8_t ticket[TICKET_BYTES];
    uint64_t fence;            /* in a fleet: under which this server holds the profile */
    uint64_t admitted_ms;      /* when its player last joined or resumed */
    uint32_t connection_count; /* how many have had it; tells one from the next */
    uint32_t writes_waiting, orders_waiting;
    bool is_abandoned;
    bool is_revoked; /* its secret has been replaced, so it only finishes its saves */

    /* While they have a character. */
    struct member *member;
    const struct player *player;

    struct profile live;    /* what the rules go by */
    struct profile durable; /* what the store has, and so what its player may be told is theirs */
};

const struct account_info *account_info(const struct account *account);
void account_prefetch(const struct account *account);

/* ---- Playing */

void account_seat(struct account *account, struct member *member, const struct player *player);
void account_unseat(struct account *account);

/* What a character left with, and the next must sit out as far as time has not (W9). */
void account_set_penalties(struct account *account, struct penalty_timers penalties);
struct penalty_timers account_penalties_left(const struct account *account);

/* A new connection has it. */
void account_count_connection(struct account *account);

/* Keeps `offered`, if it is not NULL and could be this account's; otherwise makes a new one. */
void account_renew_ticket(struct account *account, const uint8_t *offered);

/* While it is pinned it is not closed, though nobody plays it. Each pin needs its unpinning. */
void account_pin(struct account *account, bool is_pinned);

/* These four change the live profile, and are saved with the next write. A locked name stays. */
void account_rename(struct account *account, const char name[PLAYER_NAME_SIZE]);
bool account_earn(struct account *account, int64_t now_unix_ms, double seconds,
                  double treadmill_seconds);
void account_mark_told(struct account *account); /* of every grant so far */
void account_set_regroup(struct account *account, int64_t code, int64_t until_unix_ms);

/* The same, but it is not worth a write by itself: it matters only once an egg's time includes it.
 */
void account_set_growth(struct account *account, double mul, int64_t until_unix_ms);

/* What mods keep for the player, and the clock that its times go by. Both go with the next write,
 * whatever that is for. `json` is copied. It is NULL if only the clock has moved, and empty if
 * nothing is left. */
void account_set_mod_state(struct account *account, const char *json, int64_t clock_ms);

/* Earnings show as they come, but not while an order waits: a sale may yet come to nothing. */
int64_t account_coins_shown(const struct account *account);

/* ---- Saving */

/* Why a write was made, and so who is to hear once it is durable. */
struct write_cause {
    enum {
        WRITE_FOR_EARNINGS,
        WRITE_FOR_DELIVERY,
        WRITE_FOR_ORDER,
        WRITE_FOR_GRANT,
        WRITE_FOR_PURCHASE
    } kind;
    bool is_restored; /* from the last run's save */
    uint32_t order, connection_count;
    enum outcome outcome;    /* of the order */
    struct feed_event event; /* its time is filled in, and it is dropped while the feed is off */
};

/* Applies the write to the live profile now, and to the durable one after its commit. It copies
 * the texts, and adds the mod state if that has changed since the last write. */
void account_write(struct account *account, const struct profile_write *write,
                   struct write_cause cause);

/* Puts a join or a leave in the feed, if that is on. */
void account_report(struct account *account, enum feed_type type);

/* The same for what they say in a room: a phrase or a text, and NULL for the other. False, so that
 * nobody is to hear it, if the feed is on and cannot take it now, or it is no valid line. */
bool account_report_chat(struct account *account, const char *room, const char *phrase_id,
                         const char *text);

/* Writes what has been earned since the last write, unless the store has enough to do. */
void account_try_save(struct account *account);

/* At once, if that has changed since the last write. */
void account_save_mod_state(struct account *account);

/* As account_try_save, if store.save_seconds have passed. */
void account_save_if_due(struct account *account);

/* Those that are not yet durable, oldest first. */
void account_visit_writes(const struct account *account,
                          void (*visit)(void *context, const struct profile_write *write,
                                        struct write_cause cause),
                          void *context);

/* ---- Losing a profile. Its player is put out when the tick takes the event. */

/* The store no longer agrees with this account. */
void account_abandon(struct account *account);

/* Another server has taken the profile over. It logs what is discarded. */
void account_fence_off(struct account *account);

/* Its secret has been replaced, so nobody is let in. It loses nothing, as the next login waits for
 * it to be saved and closed. */
void account_revoke(struct account *account);

/* Revokes the account, if any, of a STORE_REPLACE_CREDENTIAL that has succeeded. */
void accounts_follow_replacement(struct accounts *all, const struct store_job *job);

/* Gives up a lease after any writes that are waiting, unless that is under way. */
void accounts_release(struct accounts *all, uint64_t player, uint64_t fence);

/* Whether a release is queued behind this login, so that what it loaded is not ours to keep.
 * Submitting the login again puts that right. */
bool accounts_are_releasing(const struct accounts *all, const struct store_job *login);

/* ---- What a player with a character must be told */

struct account_event {
    enum { ACCOUNT_CONFIRMED, ACCOUNT_ABANDONED, ACCOUNT_FENCED_OFF, ACCOUNT_REVOKED } kind;
    struct member *member;
    struct profile_write write; /* ACCOUNT_CONFIRMED: it is durable. Its mod state is left out */
    struct write_cause cause;   /* and so is its event */
};

/* Empty the queue after each answer from the store, and before rooms step. */
bool accounts_take_event(struct accounts *all, struct account_event *event);

#endif
