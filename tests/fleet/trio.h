/* Three real servers on one real PostgreSQL, in simulated time. The database keeps its own clock,
 * so a lease lapses only when a test says so. */
#ifndef TESTS_FLEET_TRIO_H
#define TESTS_FLEET_TRIO_H

#include "tests/net/harness.h"
#include "tests/support/test_postgres.h"

#define TOKEN_KEY "0123456789abcdef0123456789abcdef"

extern struct harness *first, *second, *third;
extern struct test_postgres *trio_postgres;

/* Returns once each has heard of the others. */
#define TRIO(...) trio_start((const char *const[]){__VA_ARGS__, NULL})
void trio_start(const char *const *overrides);

/* They take only tokens, signed with TOKEN_KEY. */
void trio_start_without_guests(void);
void trio_stop(void);

/* Long enough for what one server has done to reach the rest. */
void trio_settle(void);

/* Stops the server's ticks. It then seems to have been silent for a few seconds, or for too long.
 */
void trio_freeze(struct harness *harness);
void trio_lapse(struct harness *harness);

/* A new run at the same address: after a crash, or else with what the last run saved. */
enum save_verdict trio_boot(struct harness *harness, const uint8_t *save, size_t save_size);

/* A client that has sent its Join, and no more has happened. */
struct client *trio_call(struct harness *harness, struct visitor visitor);

/* Runs until the client is sent away for this reason, and returns where to. */
struct harness *trio_await_redirect(struct client *client, uint32_t reason);

/* Follows redirects as a client should, to a Welcome. `harness` is left as where that came from. */
struct client *trio_join(struct harness **harness, struct visitor visitor);

/* Walks to the small nest and takes its egg. */
void trio_take_egg(struct harness *harness, struct client *client);

/* Without their items. */
struct store_find trio_find(const struct client *client);

/* An SQL expression of that player's row. */
int64_t trio_read_player(uint64_t player, const char *expression);

#endif
