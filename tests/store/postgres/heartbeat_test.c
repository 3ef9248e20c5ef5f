/* What servers learn of each other: server records, rooms, bans and the count of eggs. */
#include <stdio.h>
#include <string.h>

#include "tests/store/postgres/servers.h"

static struct server_record listed[FLEET_LISTED_MAX];
static struct ban_list bans;

static uint32_t list_servers(void) {
    uint32_t count;
    ck_assert(south->list_servers(south, listed, &count));
    return count;
}

/* Each letter is a room's name. Returns how many were listed. */
static uint32_t heartbeat_with_rooms(struct database *server, const char *letters) {
    char names[8][ROOM_NAME_SIZE] = {0};
    for (news.room_count = 0; letters[news.room_count]; news.room_count++)
        names[news.room_count][0] = letters[news.room_count];
    news.rooms = names;
    heartbeat(server);
    news.rooms = NULL;
    return news.rooms_listed;
}

/* ---- Server records */

TEST(a_server_is_listed_from_its_start_until_it_has_gone) {
    start_servers();
    heartbeat(north);
    ck_assert_uint_eq(list_servers(), 2);
    ck_assert(listed[0].id == 1 && listed[0].state == SERVER_STATE_OPEN && !listed[0].has_lapsed);
    ck_assert(listed[0].players == 6 && listed[0].max_players == 16 && listed[0].rooms == 2);
    ck_assert_str_eq(listed[0].version, "1.2.3");
    ck_assert(listed[1].id == 2 && listed[1].state == SERVER_STATE_STARTING &&
              !listed[1].has_lapsed);

    lapse(north);
    list_servers();
    ck_assert(listed[0].has_lapsed && listed[0].silent_ms > TEST_LEASE_SECONDS * 1000);
    SQL("UPDATE servers SET beat_at = now() - interval '1 year' WHERE id = 1");
    list_servers();
    ck_assert_uint_eq(listed[0].silent_ms, UINT32_MAX);

    heartbeat_in_state(north, SERVER_STATE_GONE);
    ck_assert(list_servers() == 1 && listed[0].id == 2);
}

TEST(a_lease_is_as_long_as_its_own_server_says) {
    start_servers();
    test_postgres_options(postgres)->lease_seconds = 1.5;
    add_server();
    SQL("UPDATE uptime SET since = since - interval '2 s';"
        "UPDATE servers SET beat_at = beat_at - interval '2 s'");
    list_servers();
    ck_assert(!listed[0].has_lapsed && listed[2].has_lapsed);
}

TEST(only_the_first_heartbeat_at_an_address_replaces_an_earlier_run) {
    start_servers();
    heartbeat_with_rooms(north, "a");
    take(north, 1);
    struct database *next = add_server();
    heartbeat_as(next, (struct server_record){.state = SERVER_STATE_STARTING});
    ck_assert_uint_eq(list_servers(), 3);

    heartbeat_as(next, server_record_of(north));
    ck_assert(list_servers() == 2 && listed[0].id == 2);
    ck_assert_uint_eq(take(next, 1), 2);
    ck_assert_uint_eq(place(south, "a", false), 0);

    expect_release_request(north, (struct release_request){1, 1, .kind = RELEASE_REQUEST_TAKEN});
    heartbeat_as(next, server_record_of(north));
    ck_assert_uint_eq(list_servers(), 3);
    ck_assert_uint_eq(place(south, "a", false), 1);
}

TEST(a_server_long_lapsed_is_pruned_with_its_rooms_and_release_requests) {
    start_servers();
    struct database *east = add_server();
    heartbeat_with_rooms(north, "a");
    heartbeat_with_rooms(east, "b");
    take(north, 1);
    lapse(north);
    lapse(east);
    take(south, 1);
    SQL("UPDATE servers SET beat_at = beat_at - interval '10 minutes' WHERE id = 1");

    heartbeat(south);
    ck_assert(list_servers() == 2 && listed[0].id == 2 && listed[1].has_lapsed);
    ck_assert_int_eq(SQL("SELECT count(*) FROM summonses"), 0);
    ck_assert(SQL("SELECT array_agg(name) = '{b}' FROM rooms"));
    heartbeat(north);
    ck_assert(list_servers() == 3 && !listed[0].has_lapsed);
}

TEST(neighbours_go_round_a_ring_and_vacancies_go_by_seats) {
    start_servers();
    SQL("INSERT INTO servers (id, state, players, max_players, lease)"
        " SELECT n, 1, 3, n, interval '10 minutes' FROM generate_series(3, 20) AS n;"
        "UPDATE servers SET state = id - 15 WHERE id IN (17, 18, 19)");
    test_postgres_lapse(postgres, 4);
    heartbeat(north);
    heartbeat(south);
    ck_assert_uint_eq(news.neighbour_count, NEIGHBOURS_MAX);
    ck_assert(news.neighbours[0].id == 3 && news.neighbours[1].id == 5);
    const uint64_t roomiest[VACANCIES_MAX] = {20, 16, 15, 14, 1, 13, 12, 11, 10, 9, 8, 7};
    ck_assert_uint_eq(news.vacancy_count, VACANCIES_MAX);
    for (size_t i = 0; i < VACANCIES_MAX; i++)
        ck_assert_uint_eq(news.vacancies[i].id, roomiest[i]);

    SQL("DELETE FROM servers WHERE id > 3");
    heartbeat(south);
    ck_assert(news.neighbour_count == 2 && news.neighbours[1].id == 1);
    ck_assert(news.vacancy_count == 1 && news.vacancies[0].address.port == 60001);
}

/* ---- Rooms */

TEST(a_room_is_where_it_was_first_claimed) {
    start_servers();
    ck_assert_uint_eq(place(south, "den", false), 0);
    ck_assert_uint_eq(place(north, "den", true), 1);
    ck_assert_uint_eq(place(south, "den", true), 1);
    ck_assert_uint_eq(place(north, "den", false), 1);
    ck_assert_uint_eq(place(south, "Den", true), 2);
    ck_assert_uint_eq(place(south, "\xff", true), 0);
}

TEST_EACH(a_lapsed_or_draining_server_has_no_claim_to_a_room, 2) {
    start_servers();
    heartbeat_with_rooms(north, "abc");
    if (row == 0)
        lapse(north);
    else
        heartbeat_in_state(north, SERVER_STATE_DRAINING);
    ck_assert_uint_eq(place(south, "a", false), 0);
    ck_assert_uint_eq(place(north, "a", false), row == 0 ? 1 : 0);
    ck_assert_uint_eq(place(south, "a", true), 2);
    ck_assert_uint_eq(heartbeat_with_rooms(south, "ab"), 2);

    ck_assert_uint_eq(heartbeat_with_rooms(north, "abc"), 1);
    ck_assert(place(north, "b", true) == 2 && place(south, "c", true) == 1);
}

TEST(a_heartbeats_list_replaces_its_own_rooms_and_no_others) {
    start_servers();
    ck_assert_uint_eq(heartbeat_with_rooms(north, "ab"), 2);
    ck_assert_uint_eq(heartbeat_with_rooms(south, "bc"), 1);
    heartbeat(north);
    ck_assert(place(south, "a", false) == 1 && place(south, "b", false) == 1);

    ck_assert_uint_eq(heartbeat_with_rooms(north, "bd"), 2);
    ck_assert(place(south, "a", false) == 0 && place(south, "d", false) == 1);
    ck_assert_uint_eq(heartbeat_with_rooms(north, ""), 0);
    ck_assert(place(south, "b", false) == 0 && place(north, "c", false) == 2);
}

/* ---- Bans and eggs */

static bool changes_bans(struct store_job job) {
    heartbeat(south);
    uint64_t before = news.bans_version;
    ck_assert_int_eq(commit(north, job).status, STORE_OK);
    heartbeat(south);
    return news.bans_version != before;
}

TEST(the_bans_version_changes_when_they_do) {
    start_servers();
    take(north, 1);
    take(north, 2);
    struct ban ban = {.subject.player = 1, .expires_unix_ms = 5000};
    ban.credential = login_job(1, false).job.login.credential;
    struct store_job impose = {STORE_BAN, .ban = &ban};
    struct store_job lift = {STORE_UNBAN, .subject_to_unban = ban.subject};
    ck_assert(changes_bans(impose) && changes_bans(impose));
    ck_assert(south->load_bans(south, &bans) && bans.count == 1);
    ck_assert(changes_bans(lift) && !changes_bans(lift) && changes_bans(impose));
    ck_assert(!changes_bans(delete_job(2).job) && changes_bans(delete_job(1).job));
    ck_assert(!changes_bans((struct store_job){STORE_CLEAR_BANS, .lapsed_by_unix_ms = 4999}));
    ck_assert(changes_bans((struct store_job){STORE_CLEAR_BANS, .lapsed_by_unix_ms = 5000}));
}

TEST(the_limit_on_bans_is_for_the_whole_fleet) {
    start_servers();
    SQL("INSERT INTO bans SELECT n, 0, 0, 0, 9, sha256(''), '' FROM generate_series(2, %d) AS n",
        BANS_MAX);
    struct ban last = {.subject.player = 1},
               extra = {.subject.range = {ip_from_v4(0), IPV4_MAPPING_BITS + 8}};
    struct ban again = {.subject.player = 2};
    ck_assert_int_eq(commit(north, (struct store_job){STORE_BAN, .ban = &last}).status, STORE_OK);
    struct store_job jobs[] = {{STORE_BAN, .ban = &extra}, {STORE_BAN, .ban = &again}};
    ck_assert(try_group(south, jobs, 2));
    ck_assert(jobs[0].status == STORE_REJECTED && jobs[1].status == STORE_OK);
    ck_assert(north->load_bans(north, &bans) && bans.count == BANS_MAX);
    ck_assert(bans.bans[0].subject.player == 3 && bans.bans[BANS_MAX - 1].subject.player == 2);

    SQL("INSERT INTO bans VALUES (0, 0, 8, 0, 9, sha256(''), '')");
    ck_assert(!north->load_bans(north, &bans));
    ck_assert_ptr_nonnull(strstr(north->problem(north), "more than 4096"));
}

static int64_t eggs_known_to(struct database *server) {
    int64_t delivered;
    ck_assert(server->count_eggs(server, &delivered));
    return delivered;
}

TEST(the_count_of_eggs_comes_with_a_start_a_commit_or_a_heartbeat) {
    start_servers();
    SQL("UPDATE server SET eggs_delivered = 100");
    take(north, 1);
    take(south, 2);
    struct profile ann = stored(north, 1), bob = stored(south, 2);
    commit(north, write_under(1, gain(&ann, 1)));
    commit(south, write_under(1, gain(&bob, 2)));
    ck_assert(eggs_known_to(north) == 101 && eggs_known_to(south) == 102);
    heartbeat(north);
    ck_assert(eggs_known_to(north) == 102 && eggs_known_to(add_server()) == 102);
}
