/* Bans in an SQLite file. */
#include <string.h>
#include <sys/stat.h>

#include "server/store/sqlite/file.h"
#include "tests/store/disk.h"
#include "tests/store/jobs.h"
#include "tests/support/test.h"

static const struct ban range = {
    .subject.range = {{{[10] = 0xff, 0xff, 203, 0, 113}}, IPV4_MAPPING_BITS + 24},
    .created_unix_ms = 1000,
    .expires_unix_ms = 5000,
    .reason = "flood"};
static const struct ban player = {.subject.player = 1, .expires_unix_ms = BAN_FOREVER};

static struct ban_list list;

static void impose(struct store *store, const struct ban *ban) {
    ck_assert_int_eq(ask_and_await(store, (struct asked){.job = {STORE_BAN, .ban = ban}}),
                     STORE_OK);
}

static uint32_t load(struct database *database) {
    ck_assert(database->load_bans(database, &list));
    return list.count;
}

TEST(a_database_from_before_bans_keeps_its_players_and_then_its_bans) {
    disk_enter();
    mkdir(STATE, 0700);
    char problem[STORE_PROBLEM_SIZE];
    sqlite3_close(run_as_other_program(""));
    sqlite3 *old = sqlite_file_open(DATABASE, &(struct schema){sqlite_schema.steps, 2}, problem);
    ck_assert_msg(old, "%s", problem);
    sqlite3_close(old);
    sqlite3_close(run_as_other_program(
        "INSERT INTO players VALUES (1, zeroblob(32), NULL, 'Ann', 1, 0, 0, 0, 0, 0, 0, 0)"));

    struct disk disk = disk_open(STATE);
    impose(disk.store, &range);
    impose(disk.store, &player);
    disk_close(&disk);

    disk = disk_open(STATE);
    ck_assert_uint_eq(load(state_dir_database(disk.dir)), 2);
    ck_assert_mem_eq(&list.bans[0].subject, &range.subject, sizeof range.subject);
    ck_assert_int_eq(list.bans[0].created_unix_ms, 1000);
    ck_assert_str_eq(list.bans[0].reason, "flood");
    ck_assert_int_eq(list.bans[1].expires_unix_ms, BAN_FOREVER);
    ck_assert_str_eq(list.bans[1].name, "Ann");
    disk_close(&disk);
}

TEST(more_bans_than_fit_are_an_error_and_not_left_out) {
    disk_enter();
    struct disk disk = disk_open(STATE);
    struct database *database = state_dir_database(disk.dir);
    sqlite3_close(run_as_other_program(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 4096)"
        "INSERT INTO bans SELECT i, 0, 0, 0, 9, zeroblob(32), '', '' FROM n"));
    ck_assert_uint_eq(load(database), BANS_MAX);
    sqlite3_close(
        run_as_other_program("INSERT INTO bans VALUES (0, 0, 8, 0, 9, zeroblob(32), '', '')"));
    ck_assert(!database->load_bans(database, &list));
    ck_assert_ptr_nonnull(strstr(database->problem(database), "more than 4096"));
    disk_close(&disk);
}
