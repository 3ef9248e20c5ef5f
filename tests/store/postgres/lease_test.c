/* One owner to a profile: leases, fences and release requests. */
#include <inttypes.h>

#include "tests/store/postgres/servers.h"

static struct profile ann;

/* North has Ann, who is player 1, under fence 1. */
static void start(void) {
    start_servers();
    heartbeat(north);
    ck_assert_uint_eq(take(north, 1), 1);
    ann = stored(north, 1);
}

/* From a save that north left. */
static enum store_status resume(struct database *server, int number, uint64_t fence) {
    struct credential credential = login_job(number, false).job.login.credential;
    struct profile profile = {0};
    enum store_status status =
        server->resume(server, &credential, fence, north->server_id, &profile);
    ck_assert_uint_eq(profile.id, status == STORE_OK ? (uint64_t)number : 0);
    profile_clear(&profile);
    return status;
}

TEST(a_held_profile_is_refused_with_its_holders_server_record) {
    start();
    struct store_job login = try_login(south, 1, false);
    struct server_record holder = login.login.holder, expected = server_record_of(north);
    ck_assert_int_eq(login.status, STORE_HELD);
    ck_assert(holder.id == north->server_id && !holder.has_lapsed &&
              holder.state == SERVER_STATE_OPEN);
    ck_assert(ip_to_v4(holder.address.host) == 0x7f000001 &&
              holder.address.port == expected.address.port);
    ck_assert_mem_eq(holder.public_key, expected.public_key, NOISE_KEY_BYTES);
    expect_no_release_request(north);

    ck_assert_uint_eq(take(north, 1), 1);
    ck_assert_int_eq(commit(south, login_job(2, false).job).status, STORE_NOT_FOUND);
}

TEST(a_holder_asked_to_release_finishes_its_writes_and_hands_over) {
    start();
    ck_assert_int_eq(try_login(south, 1, true).status, STORE_HELD);
    expect_release_request(north, (struct release_request){1, 1, .kind = RELEASE_REQUEST_WANTED});
    expect_release_request(north, (struct release_request){1, 1, .kind = RELEASE_REQUEST_WANTED});
    expect_no_release_request(south);

    struct store_job last[] = {write_under(1, gain(&ann, 1)), release_job(1, 1)};
    ck_assert(try_group(north, last, 2));
    expect_no_release_request(north);
    ck_assert_uint_eq(take(south, 1), 2);
    ck_assert_uint_eq(stored(south, 1).item_count, 1);
    expect_no_release_request(north);
    expect_no_release_request(south);
}

TEST(a_release_request_stops_when_nobody_asks_but_notice_of_a_takeover_does_not) {
    start();
    try_login(south, 1, true);
    SQL("UPDATE summonses SET asked_at = now() - interval '10 seconds'");
    heartbeat(north);
    ck_assert_uint_eq(news.release_request_count, 0);
    SQL("UPDATE summonses SET asked_at = now() - interval '1 hour'");
    try_login(south, 1, true);
    expect_release_request(north, (struct release_request){1, 1, .kind = RELEASE_REQUEST_WANTED});

    lapse(north);
    ck_assert_uint_eq(take(south, 1), 2);
    SQL("UPDATE summonses SET asked_at = now() - interval '1 hour'");
    expect_release_request(north, (struct release_request){1, 1, .kind = RELEASE_REQUEST_TAKEN});
    ck_assert_int_eq(commit(north, release_job(1, 1)).status, STORE_OK);
    expect_no_release_request(north);
    ck_assert_int_eq(try_login(north, 1, false).status, STORE_HELD);
}

TEST(a_lapsed_server_keeps_what_nobody_has_taken) {
    start();
    lapse(north);
    ck_assert_int_eq(commit(north, write_under(1, gain(&ann, 1))).status, STORE_OK);
    ck_assert_uint_eq(take(north, 1), 1);
    heartbeat(north);
    ck_assert_int_eq(try_login(south, 1, false).status, STORE_HELD);
}

TEST(a_fenced_write_changes_nothing_and_spares_its_group) {
    start();
    take(north, 2);
    struct profile bob = stored(north, 2);
    lapse(north);
    take(south, 1);

    struct profile_write coins = profile_begin_write(&ann);
    coins.progress.coins = 500;
    struct store_job jobs[] = {write_under(1, gain(&ann, 1)), write_under(1, gain(&bob, 2)),
                               write_under(1, coins)};
    ck_assert(try_group(north, jobs, 3));
    ck_assert(jobs[0].status == STORE_FENCED && jobs[2].status == STORE_FENCED);
    ck_assert_int_eq(jobs[1].status, STORE_OK);
    ck_assert_uint_eq(stored(south, 1).sequence, 0);
    ck_assert_int_eq(SQL("SELECT count(*) FROM items"), 1);

    /* Nor does it pass for a repeat of its successor's write. */
    ck_assert_int_eq(commit(south, write_under(2, gain(&ann, 3))).status, STORE_OK);
    ck_assert(try_group(north, jobs, 3));
    ck_assert(jobs[0].status == STORE_FENCED && jobs[2].status == STORE_FENCED);
}

TEST(plain_saves_in_a_large_group_keep_to_their_fence_number_and_turn) {
    start_servers();
    struct store_job jobs[9];
    for (int i = 0; i < 6; i++) {
        take(north, i + 1);
        struct profile player = stored(north, i + 1);
        jobs[i] = write_under(1, profile_begin_write(&player));
        jobs[i].write.change.progress = (struct progress){.coins = 10 + i,
                                                          .speed = 20,
                                                          .coin_fraction = 0.25,
                                                          .speed_fraction = 0.5,
                                                          .treadmill_level = 3,
                                                          .eggs_delivered = 4};
    }
    jobs[1].write.fence = 0;
    jobs[2].write.change.sequence = 2;
    jobs[6] = jobs[3];
    jobs[6].write.change.sequence = 2;
    jobs[7] = jobs[4];
    jobs[4] = delete_job(5).job;
    jobs[8] = jobs[5];
    jobs[5] = login_job(6, false).job;
    commit(north, release_job(6, 1));

    ck_assert(try_group(north, jobs, COUNT_OF(jobs)));
    const enum store_status expected[] = {
        [1] = STORE_FENCED, [2] = STORE_REJECTED, [7] = STORE_REJECTED, [8] = STORE_FENCED};
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        ck_assert_int_eq(jobs[i].status, expected[i]);
    ck_assert(SQL("SELECT array_agg(sequence ORDER BY id) = '{1,0,0,2,0}' FROM players"));
    ck_assert(SQL("SELECT (coins, speed, coin_fraction, speed_fraction, treadmill_level,"
                  " eggs_delivered) = (10, 20, 0.25, 0.5, 3, 4) FROM players WHERE id = 1"));
}

TEST(a_repeat_of_what_was_stored_before_a_takeover_is_confirmed) {
    start();
    struct store_job jobs[2] = {write_under(1, gain(&ann, 1))};
    ann.sequence++;
    jobs[1] = write_under(1, move(&ann, 1, ITEM_SOLD));
    ck_assert(try_group(north, jobs, 2));
    lapse(north);
    take(south, 1);
    ck_assert(try_group(north, jobs, 2));
    ck_assert(jobs[0].status == STORE_OK && jobs[1].status == STORE_OK);

    /* After a second handover only the egg leaves any proof. */
    commit(south, release_job(1, 2));
    take(south, 1);
    ck_assert(try_group(north, jobs, 2));
    ck_assert(jobs[0].status == STORE_OK && jobs[1].status == STORE_FENCED);
    ck_assert_int_eq(SQL("SELECT eggs FROM egg_total"), 1);
}

TEST(a_repeated_release_does_not_end_the_next_lease) {
    start();
    struct store_job jobs[] = {write_under(1, profile_begin_write(&ann)), release_job(1, 1),
                               login_job(1, false).job};
    for (int try = 0; try < 2; try++) {
        ck_assert(try_group(north, jobs, 3));
        ck_assert(jobs[0].status == STORE_OK && jobs[2].status == STORE_OK);
        ck_assert_uint_eq(jobs[2].login.fence, 2);
    }
    ck_assert_int_eq(try_login(south, 1, false).status, STORE_HELD);
}

TEST(the_holder_of_a_deleted_player_is_told) {
    start();
    ck_assert_int_eq(commit(south, delete_job(1).job).status, STORE_OK);
    expect_release_request(north, (struct release_request){1, 1, .kind = RELEASE_REQUEST_DELETED});
    ck_assert_int_eq(commit(north, write_under(1, gain(&ann, 1))).status, STORE_REJECTED);
    commit(north, release_job(1, 1));
    expect_no_release_request(north);

    take(north, 2);
    commit(north, release_job(2, 1));
    ck_assert_int_eq(commit(south, delete_job(2).job).status, STORE_OK);
    ck_assert_int_eq(SQL("SELECT count(*) FROM summonses"), 0);
}

TEST(a_login_after_a_deletion_in_one_group_makes_a_new_player) {
    start();
    struct store_job jobs[] = {delete_job(1).job, login_job(1, true).job};
    ck_assert(try_group(north, jobs, 2));
    ck_assert_int_eq(jobs[1].status, STORE_OK);
    ck_assert_uint_gt(stored(north, 1).id, 1);
}

TEST(the_next_run_resumes_a_lease_and_its_release_request_unless_it_was_taken) {
    start();
    take(north, 2);
    try_login(south, 1, true);
    struct database *next = add_server();
    ck_assert_int_eq(resume(next, 1, 1), STORE_OK);
    expect_release_request(next, (struct release_request){1, 1, .kind = RELEASE_REQUEST_WANTED});

    lapse(north);
    ck_assert_uint_eq(try_login(south, 1, false).login.holder.id, next->server_id);
    ck_assert_int_eq(commit(next, write_under(1, gain(&ann, 1))).status, STORE_OK);

    take(south, 2);
    ck_assert_int_eq(resume(next, 2, 1), STORE_FENCED);
    ck_assert_uint_eq(try_login(next, 2, false).login.holder.id, south->server_id);
    ck_assert_int_eq(resume(next, 3, 1), STORE_NOT_FOUND);
}

TEST(a_resume_under_an_old_fence_leaves_the_lease_where_it_is) {
    start();
    commit(north, release_job(1, 1));
    ck_assert_uint_eq(take(south, 1), 2);
    commit(south, release_job(1, 2));

    struct database *next = add_server();
    ck_assert_int_eq(resume(next, 1, 1), STORE_FENCED);
    ck_assert_uint_eq(take(north, 1), 3);
    ck_assert_int_eq(resume(next, 1, 1), STORE_FENCED);
    ck_assert_uint_eq(try_login(south, 1, false).login.holder.id, north->server_id);
}

static void kill_server(struct test_store *store) {
    uint64_t id = test_store_database(store)->server_id;
    test_store_destroy(store);
    WAIT_UNTIL(!SQL("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND objid = %" PRIu64
                    " AND classid = 'servers'::regclass",
                    id));
}

TEST_EACH(a_resumed_lease_is_resumed_again_only_after_a_failed_start, 4) {
    bool has_served = row & 1, is_connected = row & 2;
    start();
    struct test_store *store = test_postgres_add_store(postgres);
    struct database *next = test_store_database(store);
    ck_assert_int_eq(resume(next, 1, 1), STORE_OK);
    ck_assert_int_eq(resume(next, 1, 1), STORE_OK);
    uint64_t next_id = next->server_id;
    if (has_served)
        heartbeat(next);
    if (!is_connected)
        kill_server(store);

    struct database *last = add_server();
    bool is_free = !has_served && !is_connected;
    ck_assert_int_eq(resume(last, 1, 1), is_free ? STORE_OK : STORE_FENCED);
    ck_assert_uint_eq(try_login(south, 1, false).login.holder.id,
                      is_free ? last->server_id : next_id);
}

TEST(an_imported_player_is_written_and_resumed_under_fence_zero) {
    start();
    SQL("UPDATE players SET owner = DEFAULT, fence = DEFAULT");
    ck_assert_int_eq(commit(south, write_under(0, gain(&ann, 1))).status, STORE_OK);
    ck_assert_int_eq(resume(south, 1, 0), STORE_OK);
    ck_assert_int_eq(try_login(north, 1, false).status, STORE_HELD);
    commit(south, release_job(1, 0));
    ck_assert_uint_eq(take(north, 1), 1);
}

TEST(an_owner_with_no_row_is_waited_for_only_after_a_restart) {
    start();
    place(north, "den", true);
    SQL("DELETE FROM servers WHERE id = 1");
    struct store_job login = try_login(south, 1, false);
    ck_assert_int_eq(login.status, STORE_HELD);
    ck_assert(login.login.holder.id == 1 && login.login.holder.silent_ms == UINT32_MAX);
    ck_assert_uint_eq(place(south, "den", true), 1);

    SQL("UPDATE uptime SET since = now() - interval '%d seconds'", TEST_LEASE_SECONDS);
    ck_assert_uint_eq(take(south, 1), 2);
    ck_assert_uint_eq(place(south, "den", true), 2);
    expect_release_request(north, (struct release_request){1, 1, .kind = RELEASE_REQUEST_TAKEN});
}

TEST(a_server_that_has_gone_is_not_waited_for_but_one_that_restarts_is) {
    start();
    heartbeat_in_state(north, SERVER_STATE_RESTARTING);
    ck_assert_int_eq(try_login(south, 1, false).login.holder.state, SERVER_STATE_RESTARTING);
    heartbeat_in_state(north, SERVER_STATE_DRAINING);
    ck_assert_int_eq(try_login(south, 1, false).status, STORE_HELD);
    heartbeat_in_state(north, SERVER_STATE_GONE);
    ck_assert_uint_eq(take(south, 1), 2);
}

TEST(a_heartbeat_brings_no_more_release_requests_than_fit_and_the_most_urgent_first) {
    start();
    SQL("INSERT INTO summonses SELECT n, 1, 1, (n > 2000)::integer, now() + interval '1 hour'"
        " FROM generate_series(1, 2001) AS n");
    heartbeat(north);
    ck_assert_uint_eq(news.release_request_count, RELEASE_REQUESTS_MAX);
    ck_assert_uint_eq(news.release_requests[0].player, 2001);
}
