/* What the store needs of a database. Every call blocks, and one thread at a time makes them. A
 * backend puts this struct first in its own.
 *
 * STORE_UNAVAILABLE, or false, means that the database failed and may work later. */
#ifndef SERVER_STORE_DATABASE_H
#define SERVER_STORE_DATABASE_H

#include "server/store/job.h"

enum { SERVER_KEY_BYTES = 32, SAVE_ID_BYTES = 16, STORE_PROBLEM_SIZE = 1000 };

struct database {
    /* A commit that returns true is durable. One that returns false may have happened all the same.
     * After any failure in a transaction the caller rolls back, which is always allowed. */
    bool (*begin)(struct database *database);
    bool (*commit)(struct database *database);
    void (*roll_back)(struct database *database);

    /* Only in a transaction. Each is safe to repeat, and one that is refused leaves the rest of
     * the transaction whole. `create` leaves a player who already has the credential as they are.
     */
    enum store_status (*create)(struct database *database, const struct store_job *login);
    enum store_status (*write)(struct database *database, const struct profile_write *write);
    enum store_status (*erase)(struct database *database, uint64_t player);
    enum store_status (*ban)(struct database *database, const struct ban *ban);
    enum store_status (*unban)(struct database *database, struct ban_subject subject);
    enum store_status (*clear_bans)(struct database *database, int64_t lapsed_by_unix_ms);

    /* Only in a transaction too. STORE_REJECTED if that save of rooms has been used before. */
    enum store_status (*use_save)(struct database *database, const uint8_t id[SAVE_ID_BYTES],
                                  int64_t now_unix_ms);

    /* Only outside one. Unless the answer is STORE_OK, there is nothing for the caller to free. */
    enum store_status (*load)(struct database *database, const struct credential *credential,
                              struct profile *profile);
    enum store_status (*leaders)(struct database *database, struct player_summary *list,
                                 uint32_t *count);
    enum store_status (*find)(struct database *database, struct store_find *find);
    bool (*count_eggs)(struct database *database, int64_t *delivered);
    bool (*load_bans)(struct database *database, struct ban_list *list); /* lapsed ones too */

    /* Housekeeping, between transactions. False if some is left for later. */
    bool (*tidy)(struct database *database);

    /* Why the last failure or refusal happened. */
    const char *(*problem)(struct database *database);
    void (*close)(struct database *database);
};

#endif
