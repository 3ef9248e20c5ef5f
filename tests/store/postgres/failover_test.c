/* What the database itself makes sure of when it goes back in time, or commits slowly. */
#include <string.h>

#include "tests/store/postgres/servers.h"

/* With real fences. */
static void start(void) {
    postgres = test_postgres_create();
    north = add_server();
    south = add_server();
}

static bool is_renewed(struct database *server) {
    news.self = server_record_of(server);
    return server->heartbeat(server, &news);
}

static void rejoin(struct database *server) {
    ck_assert(!is_renewed(server) && news.has_gone_back);
    ck_assert_msg(server->rejoin(server, &(struct rejoin){0}), "%s", server->problem(server));
}

TEST(nothing_that_was_meant_for_one_player_lands_on_the_next_with_their_id) {
    start();
    test_postgres_copy(postgres);
    uint64_t fence = take(north, 1);
    struct profile ann = stored(north, 1);
    struct ban ban = {.subject.player = 1, .credential = login_job(1, false).job.login.credential};
    struct store_job jobs[] = {write_under(fence, gain(&ann, 1)),
                               release_job(1, fence),
                               delete_job(1).job,
                               {STORE_BAN, .ban = &ban}};
    jobs[2].status = STORE_UNAVAILABLE;
    test_postgres_go_back(postgres);
    take(south, 2);
    ck_assert_uint_eq(stored(south, 2).id, ann.id);

    ck_assert(!try_group(north, jobs, COUNT_OF(jobs)));
    rejoin(north);
    ck_assert(try_group(north, jobs, COUNT_OF(jobs)));
    ck_assert(jobs[0].status == STORE_FENCED && jobs[2].status == STORE_NOT_FOUND);
    ck_assert_int_eq(jobs[3].status, STORE_NOT_FOUND);
    ck_assert(SQL("SELECT (name, sequence, owner) = ('Player 2', 0, 2) FROM players"));
    ck_assert_int_eq(SQL("SELECT count(*) FROM bans"), 0);
}

TEST(losing_only_what_was_never_promised_is_not_going_back) {
    start();
    uint64_t fence = take(north, 1);
    take(south, 2);
    test_postgres_copy(postgres);
    heartbeat(north);
    place(north, "den", true);
    ck_assert_int_eq(try_login(north, 2, true).status, STORE_HELD);
    commit(north, release_job(1, fence));
    test_postgres_go_back(postgres);
    heartbeat(north);
}

TEST(nothing_is_stored_in_a_database_that_is_half_restored_or_has_another_game) {
    start();
    struct store_job login = login_job(1, true).job;
    SQL("ALTER TABLE items DROP CONSTRAINT items_owner_fkey");
    ck_assert(!try_group(north, &login, 1));
    ck_assert_ptr_nonnull(strstr(north->problem(north), "a restore is under way"));

    SQL("ALTER TABLE items ADD FOREIGN KEY (owner) REFERENCES players;"
        "DELETE FROM runs; UPDATE server SET secret_key = sha256('')");
    ck_assert(!is_renewed(north) && !north->rejoin(north, &(struct rejoin){0}));
    ck_assert_ptr_nonnull(strstr(north->problem(north), "another game"));
    ck_assert(!try_group(north, &login, 1));
}

TEST(a_repeat_under_the_last_fence_is_known_for_one) {
    start();
    uint64_t fence = take(north, 1);
    struct profile ann = stored(north, 1);
    struct store_job write = write_under(fence, profile_begin_write(&ann));
    commit(north, write);
    lapse(north);
    ck_assert_uint_ne(take(south, 1), fence);
    ck_assert_int_eq(commit(north, write).status, STORE_OK);
}

TEST(a_login_does_not_wait_for_the_commit_of_the_server_that_has_the_profile) {
    start();
    uint64_t fence = take(north, 1);
    test_postgres_options(postgres)->timeout_seconds = 20;
    struct database *other = add_server();
    try_login(other, 1, true);
    SQL("BEGIN; SELECT FROM players FOR UPDATE; DELETE FROM summonses");
    ck_assert_int_eq(try_login(other, 1, true).status, STORE_HELD);
    SQL("ROLLBACK");
    expect_release_request(north,
                           (struct release_request){1, fence, .kind = RELEASE_REQUEST_WANTED});
}

TEST(servers_on_the_loopback_of_two_machines_neither_send_to_nor_replace_each_other) {
    start();
    SQL("UPDATE runs SET machine = 'another' WHERE server = 2");
    heartbeat(north);
    heartbeat_as(south, server_record_of(north));
    ck_assert(news.is_unreachable && news.neighbour_count == 0 && news.vacancy_count == 0);
    ck_assert_int_eq(SQL("SELECT count(*) FROM servers WHERE state = 1"), 2);
}
