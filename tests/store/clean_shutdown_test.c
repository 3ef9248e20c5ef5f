/* When start-up may skip its check of the file. Damage that only the check can find tells. */
#include "server/store/sqlite/clean_shutdown.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/sqlite/file.h"
#include "tests/store/disk.h"
#include "tests/store/jobs.h"
#include "tests/support/test.h"

#define MARKER DATABASE CLEAN_SHUTDOWN_SUFFIX

enum { PAGE_BYTES = 4096 };

static int64_t players_page;

static struct stat look(void) {
    struct stat status;
    ck_assert_int_eq(stat(DATABASE, &status), 0);
    return status;
}

static void date(struct timespec written) {
    ck_assert_int_eq(utimensat(AT_FDCWD, DATABASE, (struct timespec[]){written, written}, 0), 0);
}

static void stop_cleanly(void) {
    disk_enter();
    struct disk disk = disk_open(STATE);
    log_in(disk.store, 1);
    sqlite3 *reader = run_as_other_program("");
    players_page = ask_number(reader, "SELECT rootpage FROM sqlite_schema WHERE name = 'players'");
    sqlite3_close(reader);
    disk_close(&disk);
}

/* As a failing disk does, with no trace in the file's date. */
static void rot(void) {
    struct timespec written = look().st_mtim;
    struct contents file = read_file(DATABASE);
    memset(file.bytes + (players_page - 1) * PAGE_BYTES, 0xa5, PAGE_BYTES);
    write_file(DATABASE, file);
    free(file.bytes);
    date(written);
}

TEST(a_restart_skips_the_check_until_a_query_has_met_damage) {
    stop_cleanly();
    rot();
    struct disk disk = disk_open(STATE);
    ck_assert_int_ne(access(MARKER, F_OK), 0); /* so a crash leaves none */
    ck_assert_int_eq(ask_and_await(disk.store, login_job(1, false)), STORE_UNAVAILABLE);
    disk_close(&disk);
    expect_refusal("corrupt");
}

TEST_EACH(a_clean_shutdown_marker_is_valid_for_a_minute_from_the_stop, 3) {
    static const int ages_seconds[] = {30, 61, -30};
    stop_cleanly();
    rot();
    struct stat file = look();
    file.st_mtim.tv_sec -= ages_seconds[row];
    date(file.st_mtim);
    char text[128];
    int size =
        snprintf(text, sizeof text, "nestd-voucher 1\ninode %ju\nbytes %jd\nwritten %jd.%09ld\n",
                 (uintmax_t)file.st_ino, (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec,
                 file.st_mtim.tv_nsec);
    write_file(MARKER, (struct contents){text, (size_t)size});
    ck_assert(clean_shutdown_take(DATABASE) == (row == 0));
}

TEST_EACH(a_file_that_was_touched_or_has_no_whole_marker_is_checked, 3) {
    stop_cleanly();
    rot();
    if (row == 0)
        ck_assert_int_eq(utimensat(AT_FDCWD, DATABASE, NULL, 0), 0);
    else if (row == 1)
        ck_assert_int_eq(truncate(MARKER, 20), 0);
    else
        ck_assert_int_eq(unlink(MARKER), 0);
    expect_refusal("corrupt");
}

TEST(an_upgrade_of_the_schema_is_never_made_unchecked) {
    stop_cleanly();
    rot();
    char problem[STORE_PROBLEM_SIZE];
    struct schema newer = {NULL, sqlite_schema.version + 1};
    ck_assert_ptr_null(sqlite_file_open(DATABASE, &newer, problem));
    ck_assert_ptr_nonnull(strstr(problem, "corrupt"));
}

TEST(no_marker_is_left_if_another_program_wrote_during_play) {
    stop_cleanly();
    struct disk disk = disk_open(STATE);
    sqlite3_close(run_as_other_program(
        "PRAGMA ignore_check_constraints = ON; UPDATE players SET coins = -1"));
    disk_close(&disk);
    expect_refusal("corrupt");
}
