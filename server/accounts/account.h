/* The profiles that are in memory. There is one account for a player from their login until they
 * have left and their last write is durable, and a new login finds it here before it asks the
 * store. */
#ifndef SERVER_ACCOUNTS_ACCOUNT_H
#define SERVER_ACCOUNTS_ACCOUNT_H

#include "server/core/secret.h"
#include "server/core/state.h"

struct credential credential_of_account(const char *name);

/* These are NULL if there is none in memory. Only the last finds one that is revoked. */
struct account *account_by_credential(const struct server *server,
                                      const struct credential *credential);
struct account *account_by_ticket(const struct server *server, const uint8_t ticket[TICKET_BYTES]);
struct account *account_by_player(const struct server *server, uint64_t player);

/* The account for a profile that has just been loaded, whose items it may take over. If there is
 * one in memory by now, that is the newer, though it may be revoked. NULL when out of memory. */
struct account *account_adopt(struct server *server, const struct credential *credential,
                              struct profile *profile, uint64_t fence);

/* Nobody's, for a restored character whose profile has gone. NULL when out of memory. */
struct account *account_stand_in(struct server *server);

/* Keeps `offered`, if it is not NULL and could be this account's; otherwise makes a new one. */
void account_renew_ticket(struct account *account, const uint8_t *offered);

/* Applies the write in memory now. Its player hears of it once it is durable. */
void account_write(struct server *server, struct account *account,
                   const struct profile_write *write, struct write_cause cause);

/* Saves what has been earned since the last write, unless the store has enough to do. */
void account_save(struct server *server, struct account *account);

/* The store no longer agrees with this account: ends its play and forgets it. */
void account_abandon(struct server *server, struct account *account);

/* The same, because another server has taken the profile over. It logs what is discarded. */
void account_fence_off(struct server *server, struct account *account);

/* Its secret has been replaced: ends its play, and lets nobody in. It loses nothing, as the next
 * login waits for it to be saved and closed. */
void account_revoke(struct server *server, struct account *account);

/* Saves, frees and releases those that nobody is using. No pointer to such an account survives
 * this. */
void accounts_sweep(struct server *server);

void accounts_destroy(struct server *server);

#endif
