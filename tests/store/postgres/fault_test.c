/* Lost answers, a database that restarts or hangs, odd values, and servers that contend. */
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/store/postgres/backend.h"
#include "tests/store/postgres/servers.h"

static struct profile ann;

static void start(void) {
    start_servers();
    take(north, 1);
    ann = stored(north, 1);
}

static PGconn *connection_of(struct database *server) {
    return postgres_of(server)->link.connection;
}

/* The next statement is sent, and its answer never comes. Its backend does not see the server hang
 * up, since a copy of the socket stays open. Returns that backend's process id. */
static int deafen(struct database *server) {
    ck_assert_int_eq(shutdown(dup(PQsocket(connection_of(server))), SHUT_RD), 0);
    return PQbackendPID(connection_of(server));
}

static bool is_renewed(struct database *server) {
    news.self = server_record_of(server);
    return server->heartbeat(server, &news);
}

static void expect_problem(struct database *server, const char *words) {
    const char *problem = server->problem(server);
    ck_assert_msg(strstr(problem, words) && !strchr(problem, '\n'), "%s", problem);
}

/* ---- Lost answers */

TEST(a_commit_whose_connection_broke_is_retried_without_doubling) {
    start();
    take(north, 2);
    struct store_job jobs[] = {write_under(1, gain(&ann, 1)), login_job(3, true).job,
                               delete_job(2).job};
    jobs[2].status = STORE_UNAVAILABLE;
    deafen(north);
    ck_assert(!try_group(north, jobs, 3));
    expect_problem(north, "connection to PostgreSQL was lost");
    WAIT_UNTIL(SQL("SELECT count(*) FROM items") == 1);

    ck_assert(try_group(north, jobs, 3));
    ck_assert(jobs[0].status == STORE_OK && jobs[1].status == STORE_OK);
    ck_assert(jobs[1].login.fence == 1 && jobs[2].status == STORE_OK);
    ck_assert_int_eq(SQL("SELECT eggs FROM egg_total"), 1);
    ck_assert_int_eq(SQL("SELECT count(*) FROM players"), 2);
}

TEST(an_abandoned_commit_cannot_land_after_a_later_one) {
    start();
    struct ban ban = {.subject.player = 9};
    struct store_job late[] = {release_job(1, 1), {STORE_UNBAN, .subject_to_unban = ban.subject}};
    SQL("BEGIN; SELECT FROM players FOR UPDATE");
    int old_backend = deafen(north);
    ck_assert(!try_group(north, late, 2));
    WAIT_UNTIL(SQL("SELECT count(*) FROM pg_locks WHERE pid = %d AND NOT granted", old_backend));

    commit(north, (struct store_job){STORE_BAN, .ban = &ban});
    SQL("COMMIT");
    WAIT_UNTIL(!SQL("SELECT count(*) FROM pg_stat_activity WHERE pid = %d", old_backend));
    ck_assert_int_eq(SQL("SELECT count(*) FROM bans"), 1);
    ck_assert_int_eq(try_login(south, 1, false).status, STORE_HELD);
}

TEST(a_commit_that_fails_at_its_very_end_confirms_nothing) {
    start();
    SQL("CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN RAISE disk_full USING MESSAGE = ''no room''; END';"
        "CREATE CONSTRAINT TRIGGER fail AFTER INSERT ON items INITIALLY DEFERRED"
        " FOR EACH ROW EXECUTE FUNCTION fail()");
    struct store_job egg = write_under(1, gain(&ann, 1));
    ck_assert(!try_group(north, &egg, 1));
    expect_problem(north, "no room; give the database more disk");
    SQL("DROP TRIGGER fail ON items");
    ck_assert_int_eq(commit(north, egg).status, STORE_OK);
}

/* ---- A database in trouble */

/* When one backend dies the postmaster lives on, and its starting time with it. */
TEST_EACH(nothing_is_taken_over_for_a_lease_after_the_database_comes_back, 2) {
    start();
    place(north, "den", true);
    lapse(north);
    if (row == 0) {
        test_postgres_control("stop");
        ck_assert(!is_renewed(south) && !is_renewed(south));
        expect_problem(south, "cannot connect");
        test_postgres_control("start");
    } else {
        kill(PQbackendPID(connection_of(north)), SIGKILL);
        WAIT_UNTIL(!is_renewed(south));
    }
    WAIT_UNTIL(is_renewed(south));

    struct store_job login = try_login(south, 1, false);
    ck_assert_int_eq(login.status, STORE_HELD);
    ck_assert(login.login.holder.silent_ms > TEST_LEASE_SECONDS * 1000);
    ck_assert(!login.login.holder.has_lapsed && place(south, "den", true) == 1);

    /* A later connection does not begin the wait again. */
    SQL("UPDATE uptime SET since = since - interval '%d seconds'", TEST_LEASE_SECONDS);
    ck_assert_uint_eq(take(add_server(), 1), 2);
}

TEST(a_hung_database_is_given_up_on_and_then_caught_up_with) {
    start();
    struct postgres_database *inside = postgres_of(north);
    uint32_t timeout_ms = inside->link.timeout_ms;
    struct store_job egg = write_under(1, gain(&ann, 1));
    inside->link.timeout_ms = 50;
    test_postgres_control("freeze");
    bool has_worked = try_group(north, &egg, 1);
    bool has_waited = strstr(north->problem(north), "did not answer within 0.05 s");
    inside->back_off_until_ms = 0;
    has_worked |= is_renewed(north); /* which has to connect */
    test_postgres_control("thaw");
    ck_assert(!has_worked && has_waited && inside->back_off_until_ms > 0);
    expect_problem(north, "timeout expired");

    /* While it rests it does not even try. */
    inside->link.timeout_ms = timeout_ms;
    inside->back_off_until_ms = UINT64_MAX;
    ck_assert(!is_renewed(north) && !connection_of(north));
    inside->back_off_until_ms = 0;
    ck_assert_int_eq(commit(north, egg).status, STORE_OK);
    ck_assert_int_eq(SQL("SELECT eggs FROM egg_total"), 1);
}

TEST(a_locked_row_fails_a_commit_and_not_the_heartbeats) {
    start();
    test_postgres_options(postgres)->lease_seconds = 0.2;
    struct database *hasty = add_server();
    struct store_job egg = write_under(1, gain(&ann, 1));
    SQL("BEGIN; SELECT FROM players FOR UPDATE");
    ck_assert(!try_group(hasty, &egg, 1));
    expect_problem(hasty, "lock timeout; look for a long transaction");
    ck_assert(is_renewed(hasty));
    SQL("COMMIT");
    WAIT_UNTIL(try_group(hasty, &egg, 1));
    ck_assert_int_eq(egg.status, STORE_OK);
}

/* Or the server would think the profile still its own, and show it to whoever logs in there. */
TEST(no_heartbeat_gets_past_a_takeover_that_is_under_way) {
    start();
    test_postgres_options(postgres)->lease_seconds = 0.2;
    struct database *thawed = add_server();
    take(thawed, 2);
    lapse(thawed);
    SQL("BEGIN; SELECT commit_jobs(2, '1 s', json_build_array(json_build_object("
        "'kind', 'login', 'credential', credential))) FROM players WHERE id = 2");
    ck_assert(!is_renewed(thawed));
    SQL("COMMIT");
    WAIT_UNTIL(is_renewed(thawed));
    expect_release_request(
        thawed, (struct release_request){.player = 2, .fence = 1, .kind = RELEASE_REQUEST_TAKEN});
}

/* ---- Odd values */

TEST(odd_text_stays_text_and_fails_nothing) {
    start();
    const char *names[][2] = {{"\"}]\\ \t\x01'$step$ 🥚", "\"}]\\ \t\x01'$step$ 🥚"},
                              {"a\xff\xc0\x80 \xed\xa0\x80 \xe2\x82", "a??? ??? ??"}};
    for (size_t i = 0; i < COUNT_OF(names); i++, ann.sequence++) {
        struct profile_write write = profile_begin_write(&ann);
        strcpy(write.name, names[i][0]);
        ck_assert_int_eq(commit(north, write_under(1, write)).status, STORE_OK);
        struct profile now = stored(north, 1);
        ck_assert_str_eq(now.name, names[i][1]);

        struct store_find find = {0};
        strcpy(find.who, names[i][0]);
        ck_assert_int_eq(south->find(south, &find), i == 0 ? STORE_OK : STORE_NOT_FOUND);
    }
}

TEST(an_impossible_newcomer_or_ban_spares_its_group) {
    start();
    struct ban of_nobody = {0};
    struct store_job jobs[] = {login_job(2, true).job,
                               login_job(3, true).job,
                               login_job(4, true).job,
                               {STORE_BAN, .ban = &of_nobody},
                               write_under(1, gain(&ann, 1))};
    jobs[0].login.profile.progress.speed = -1;
    strcpy(jobs[1].login.account, "taken");
    strcpy(jobs[2].login.account, "taken");
    ck_assert(try_group(north, jobs, COUNT_OF(jobs)));
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        ck_assert_int_eq(jobs[i].status, i == 1 || i == 4 ? STORE_OK : STORE_REJECTED);
}

/* ---- Contention */

enum { ROUNDS = 3, CROWD = 6 };
static pthread_barrier_t barrier;

static struct store_job contested_job(int kind, int number) {
    static const struct ban ban = {.subject.player = 1};
    if (kind == 0)
        return login_job(number, true).job;
    return number % CROWD == 0 ? (struct store_job){STORE_BAN, .ban = &ban}
                               : release_job((uint64_t)number, 1);
}

/* The two servers do the same things at the same time, in opposite orders. */
static bool contend_once(struct database *server, int round) {
    bool has_worked = true;
    for (int kind = 0; kind < 2; kind++) {
        struct store_job jobs[CROWD];
        int first = kind == 0 ? (round + 1) * CROWD : 0;
        for (int i = 0; i < CROWD; i++)
            jobs[server == north ? i : CROWD - 1 - i] = contested_job(kind, first + i);
        pthread_barrier_wait(&barrier);
        has_worked = has_worked && try_group(server, jobs, CROWD);
    }

    char rooms[CROWD][ROOM_NAME_SIZE];
    for (int i = 0; i < CROWD; i++)
        snprintf(rooms[server == north ? i : CROWD - 1 - i], ROOM_NAME_SIZE, "%d", round * 4 + i);
    struct heartbeat own = {.self = server_record_of(server), .rooms = rooms, .room_count = CROWD};
    pthread_barrier_wait(&barrier);
    return has_worked && server->heartbeat(server, &own);
}

static void *contend(void *argument) {
    struct database *server = argument;
    for (int round = 0; round < ROUNDS; round++)
        ck_assert_msg(contend_once(server, round), "%s", server->problem(server));
    return NULL;
}

/* Every row is slow to write, so that the two really do overlap. */
TEST(servers_that_want_the_same_rows_never_deadlock) {
    start_servers();
    for (int number = 1; number < CROWD; number++)
        take(north, number);
    SQL("CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql"
        " AS 'BEGIN PERFORM pg_sleep(0.003); RETURN NEW; END';"
        "CREATE TRIGGER dawdle BEFORE INSERT OR UPDATE ON players"
        " FOR EACH ROW EXECUTE FUNCTION dawdle();"
        "CREATE TRIGGER dawdle BEFORE INSERT OR UPDATE ON rooms"
        " FOR EACH ROW EXECUTE FUNCTION dawdle()");
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    ck_assert_int_eq(pthread_create(&thread, NULL, contend, south), 0);
    contend(north);
    pthread_join(thread, NULL);
    ck_assert_int_eq(SQL("SELECT count(*) FROM players"), (ROUNDS + 1) * CROWD - 1);
}
