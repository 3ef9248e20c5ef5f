/* Servers on one fresh schema, whose databases a test calls directly. */
#ifndef TESTS_STORE_POSTGRES_SERVERS_H
#define TESTS_STORE_POSTGRES_SERVERS_H

#include "tests/store/jobs.h"
#include "tests/support/test.h"
#include "tests/support/test_postgres.h"

extern struct test_postgres *postgres;
extern struct database *north, *south; /* servers 1 and 2 */
extern struct heartbeat news;          /* from the last heartbeat */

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
struct store_job try_login(struct database *server, int number, bool release_request);

/* Expects the login to get the profile, and returns its fence. */
uint64_t take(struct database *server, int number);

struct profile stored(struct database *server, int number); /* its items are only counted */
struct store_job write_under(uint64_t fence, struct profile_write write);
struct store_job release_job(uint64_t player, uint64_t fence);

/* ---- Heartbeats and rooms */

/* Open, at an address of its own, with ten seats free. */
struct server_record server_record_of(const struct database *server);

void heartbeat_as(struct database *server, struct server_record self);
void heartbeat(struct database *server);
void heartbeat_in_state(struct database *server, enum server_state state);

/* Heartbeats, and expects this release request and no other, or none at all. */
void expect_release_request(struct database *server, struct release_request expected);
void expect_no_release_request(struct database *server);

/* The id of the server that has the room afterwards, or 0. */
uint64_t place(struct database *server, const char *room, bool may_claim);

#endif
