/* Whatever takes longer with a larger database tells systemd that it is making progress. */
#include <stdatomic.h>

#include "server/store/sqlite/file.h"
#include "tests/store/disk.h"
#include "tests/support/test.h"

enum { PAGES_AT_LEAST = 1000 };

static atomic_int reports;

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*,readability-identifier-naming) */
void __wrap_supervisor_report_progress(void);
void __wrap_supervisor_report_progress(void) {
    reports++;
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*,readability-identifier-naming) */

#define MANY_PAGES "CREATE TABLE ballast AS SELECT zeroblob(5000000)"

static void leave_a_large_database(bool is_in_log) {
    disk_enter();
    struct disk disk = disk_open(STATE);
    disk_close(&disk);
    sqlite3 *other = run_as_other_program("PRAGMA wal_autocheckpoint = 0;" MANY_PAGES);
    sqlite3_db_config(other, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_in_log, NULL);
    sqlite3_close(other);
    reports = 0;
}

TEST(the_check_reports_progress) {
    leave_a_large_database(false);
    struct disk disk = disk_open(STATE);
    ck_assert_int_ge(reports, PAGES_AT_LEAST);
    disk_close(&disk);
}

TEST(so_do_the_recovery_of_a_log_and_the_last_checkpoint) {
    leave_a_large_database(true);
    char problem[STORE_PROBLEM_SIZE];
    ck_assert(sqlite_file_peek(DATABASE, &sqlite_schema, &(struct stored_game){0}, problem));
    ck_assert_int_ge(reports, PAGES_AT_LEAST);

    struct disk disk = disk_open(STATE);
    reports = 0;
    disk_close(&disk);
    ck_assert_int_ge(reports, PAGES_AT_LEAST);
}

TEST(so_does_a_migration) {
    disk_enter();
    write_file("empty.db", (struct contents){"", 0});
    char problem[STORE_PROBLEM_SIZE];
    sqlite3 *handle =
        sqlite_file_open("empty.db", &(struct schema){(const char *[]){MANY_PAGES}, 1}, problem);
    ck_assert_msg(handle, "%s", problem);
    ck_assert_int_ge(reports, PAGES_AT_LEAST);
    sqlite3_close(handle);
}
