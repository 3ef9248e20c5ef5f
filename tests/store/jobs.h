/* Asking things of a store, inline or threaded, and waiting for the answers. */
#ifndef TESTS_STORE_JOBS_H
#define TESTS_STORE_JOBS_H

#include "server/store/store.h"

struct asked {
    struct store_job job;
    int answer_number; /* counted from 1 over the whole test; 0 until it is answered */
};

/* Polls for this long on the time that inline stores see. */
void pass_time(struct store *store, uint64_t duration_ms);

void ask(struct store *store, struct asked *asked);
enum store_status await(struct store *store, struct asked *asked);
enum store_status ask_and_await(struct store *store, struct asked asked);

/* Player `number` is called "Player NUMBER" when new. */
struct asked login_job(int number, bool may_create);
struct asked write_job(struct profile_write write); /* with the fence of the player's last log_in */
struct asked delete_job(uint64_t player);           /* whose number is their id */

/* Logs in, as a new player if need be. The caller clears the profile. */
struct profile log_in(struct store *store, int number);

/* The next write, not yet applied to the profile. */
struct profile_write gain(const struct profile *profile, uint32_t egg);
struct profile_write move(const struct profile *profile, uint32_t egg, enum item_place place);
struct item_id egg_id(uint32_t egg);

/* Expects the write to be stored, and applies it to the profile too. */
void save(struct store *store, struct profile *profile, struct profile_write write);

/* Expects the store to hold exactly this for player `number`. */
void expect_stored(struct store *store, int number, const struct profile *expected);

#endif
