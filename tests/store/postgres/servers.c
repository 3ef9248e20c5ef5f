#include "tests/store/postgres/servers.h"

#include <stdio.h>
#include <unistd.h>

struct test_postgres *postgres;
struct database *north, *south;
struct heartbeat news;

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

struct store_job try_login(struct database *server, int number, bool release_request) {
    struct store_job job = login_job(number, true).job;
    job.login.release_request = release_request;
    return commit(server, job);
}

uint64_t take(struct database *server, int number) {
    struct store_job login = try_login(server, number, false);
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

/* ---- Heartbeats and rooms */

struct server_record server_record_of(const struct database *server) {
    return (struct server_record){
        .address = {ip_from_v4(0x7f000001), (uint16_t)(60000 + server->server_id)},
        .public_key = {(uint8_t)server->server_id, 0, 0xff},
        .version = "1.2.3",
        .state = SERVER_STATE_OPEN,
        .players = 6,
        .max_players = 16,
        .rooms = 2};
}

void heartbeat_as(struct database *server, struct server_record self) {
    news.self = self;
    ck_assert_msg(server->heartbeat(server, &news), "%s", server->problem(server));
}

void heartbeat(struct database *server) {
    heartbeat_as(server, server_record_of(server));
}

void heartbeat_in_state(struct database *server, enum server_state state) {
    struct server_record self = server_record_of(server);
    self.state = state;
    heartbeat_as(server, self);
}

/* However slow the machine, a release request that has not been made old on purpose is fresh. */
static void heartbeat_promptly(struct database *server) {
    SQL("UPDATE summonses SET asked_at = now() + interval '1 hour'"
        " WHERE asked_at > now() - interval '1 minute'");
    heartbeat(server);
}

void expect_release_request(struct database *server, struct release_request expected) {
    heartbeat_promptly(server);
    ck_assert_uint_eq(news.release_request_count, 1);
    ck_assert_uint_eq(news.release_requests[0].player, expected.player);
    ck_assert_uint_eq(news.release_requests[0].fence, expected.fence);
    ck_assert_int_eq(news.release_requests[0].kind, expected.kind);
}

void expect_no_release_request(struct database *server) {
    heartbeat_promptly(server);
    ck_assert_uint_eq(news.release_request_count, 0);
}

uint64_t place(struct database *server, const char *room, bool may_claim) {
    struct store_job job = {STORE_PLACE_ROOM, .room.may_claim = may_claim};
    snprintf(job.room.name, sizeof job.room.name, "%s", room);
    enum store_status status = server->place_room(server, &job);
    ck_assert_msg(status != STORE_UNAVAILABLE, "%s", server->problem(server));
    ck_assert(status != STORE_HELD || job.room.holder.id != server->server_id);
    return status == STORE_OK ? server->server_id : status == STORE_HELD ? job.room.holder.id : 0;
}
