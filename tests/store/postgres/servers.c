#include "tests/store/postgres/servers.h"

#include <stdio.h>
#include <unistd.h>

struct test_postgres *postgres;
struct database *north, *south;
struct beat news;

void pause_briefly(void) {
    usleep(5000);
}

struct database *add_server(void) {
    return test_store_database(test_postgres_add_store(postgres));
}

void start_servers(void) {
    postgres = test_postgres_create();
    north = add_server();
    south = add_server();
    SQL("CREATE OR REPLACE FUNCTION next_fence(fence bigint) RETURNS bigint LANGUAGE sql"
        " RETURN fence + 1");
}

void lapse(const struct database *server) {
    test_postgres_lapse(postgres, server->server_id);
}

/* ---- Profiles */

bool try_group(struct database *server, struct store_job *jobs, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        jobs[i - 1].next = &jobs[i];
    return server->commit(server, jobs, count);
}

struct store_job commit(struct database *server, struct store_job job) {
    job.status = STORE_UNAVAILABLE;
    ck_assert_msg(try_group(server, &job, 1), "%s", server->problem(server));
    return job;
}

struct store_job knock(struct database *server, int number, bool summons) {
    struct store_job job = login_job(number, true).job;
    job.login.summons = summons;
    return commit(server, job);
}

uint64_t take(struct database *server, int number) {
    struct store_job login = knock(server, number, false);
    ck_assert_int_eq(login.status, STORE_OK);
    return login.login.fence;
}

struct profile stored(struct database *server, int number) {
    struct credential credential = login_job(number, false).job.login.credential;
    struct profile profile;
    ck_assert_int_eq(server->load(server, &credential, &profile), STORE_OK);
    struct profile without_items = profile;
    without_items.items = NULL;
    profile_clear(&profile);
    return without_items;
}

struct store_job write_under(uint64_t fence, struct profile_write write) {
    return (struct store_job){STORE_WRITE, .write = {.change = write, .fence = fence}};
}

struct store_job release_job(uint64_t player, uint64_t fence) {
    return (struct store_job){STORE_RELEASE, .release = {player, fence}};
}

/* ---- Beats and rooms */

struct listing listing_of(const struct database *server) {
    return (struct listing){.address = {0x7f000001, (uint16_t)(60000 + server->server_id)},
                            .public_key = {(uint8_t)server->server_id, 0, 0xff},
                            .version = "1.2.3",
                            .state = LISTING_OPEN,
                            .players = 6,
                            .max_players = 16,
                            .rooms = 2};
}

void beat_as(struct database *server, struct listing self) {
    news.self = self;
    ck_assert_msg(server->beat(server, &news), "%s", server->problem(server));
}

void beat(struct database *server) {
    beat_as(server, listing_of(server));
}

void beat_in_state(struct database *server, enum listing_state state) {
    struct listing self = listing_of(server);
    self.state = state;
    beat_as(server, self);
}

/* However slow the machine, a summons that has not been made old on purpose is fresh. */
static void beat_promptly(struct database *server) {
    SQL("UPDATE summonses SET asked_at = now() + interval '1 hour'"
        " WHERE asked_at > now() - interval '1 minute'");
    beat(server);
}

void expect_summons(struct database *server, struct summons expected) {
    beat_promptly(server);
    ck_assert_uint_eq(news.summons_count, 1);
    ck_assert_uint_eq(news.summonses[0].player, expected.player);
    ck_assert_uint_eq(news.summonses[0].fence, expected.fence);
    ck_assert_int_eq(news.summonses[0].kind, expected.kind);
}

void expect_no_summons(struct database *server) {
    beat_promptly(server);
    ck_assert_uint_eq(news.summons_count, 0);
}

uint64_t place(struct database *server, const char *room, bool may_claim) {
    struct store_job job = {STORE_PLACE_ROOM, .room.may_claim = may_claim};
    snprintf(job.room.name, sizeof job.room.name, "%s", room);
    enum store_status status = server->place_room(server, &job);
    ck_assert_msg(status != STORE_UNAVAILABLE, "%s", server->problem(server));
    ck_assert(status != STORE_HELD || job.room.holder.id != server->server_id);
    return status == STORE_OK ? server->server_id : status == STORE_HELD ? job.room.holder.id : 0;
}
