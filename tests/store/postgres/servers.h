/* Servers on one fresh schema, whose databases a test calls directly. */
#ifndef TESTS_STORE_POSTGRES_SERVERS_H
#define TESTS_STORE_POSTGRES_SERVERS_H

#include "tests/store/jobs.h"
#include "tests/support/test.h"
#include "tests/support/test_postgres.h"

extern struct test_postgres *postgres;
extern struct database *north, *south; /* servers 1 and 2 */
extern struct beat news;               /* from the last beat */

#define SQL(...) test_postgres_sql(postgres, __VA_ARGS__)

/* The test's time limit ends a wait that is in vain. */
#define WAIT_UNTIL(condition)                                                                      \
    while (!(condition))                                                                           \
    pause_briefly()
void pause_briefly(void);

/* Their fences count from 1 and are not random, so that a test can name them. */
void start_servers(void);
struct database *add_server(void);
void lapse(const struct database *server);

/* ---- Profiles */

/* Links the jobs, and tries them as one group. */
bool try_group(struct database *server, struct store_job *jobs, uint32_t count);

/* Expects the commit to work, and returns the job as it was answered. */
struct store_job commit(struct database *server, struct store_job job);

/* A login of player `number`. Those made in order from 1 have their number as their id. */
struct store_job knock(struct database *server, int number, bool summons);

/* Expects the login to get the profile, and returns its fence. */
uint64_t take(struct database *server, int number);

struct profile stored(struct database *server, int number); /* its items are only counted */
struct store_job write_under(uint64_t fence, struct profile_write write);
struct store_job release_job(uint64_t player, uint64_t fence);

/* ---- Beats and rooms */

/* Open, at an address of its own, with ten seats free. */
struct listing listing_of(const struct database *server);

void beat_as(struct database *server, struct listing self);
void beat(struct database *server);
void beat_in_state(struct database *server, enum listing_state state);

/* Beats, and expects this summons and no other, or none at all. */
void expect_summons(struct database *server, struct summons expected);
void expect_no_summons(struct database *server);

/* The id of the server that has the room afterwards, or 0. */
uint64_t place(struct database *server, const char *room, bool may_claim);

#endif
