/* The database's files change while it is open. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/store/sqlite/query.h"
#include "tests/store/disk.h"
#include "tests/store/jobs.h"
#include "tests/support/test.h"

static struct disk disk;
static struct profile ann;

static void shell(const char *command) {
    ck_assert_msg(system(command) == 0, "%s", command); /* NOLINT(cert-env33-c) */
}

/* "old.db" is from before Ann's egg, which is only in the log. */
static void start(void) {
    disk_enter();
    disk = disk_open(STATE);
    ann = log_in(disk.store, 1);
    disk_close(&disk);
    shell("cp state/nestd.db old.db");
    disk = disk_open(STATE);
    save(disk.store, &ann, gain(&ann, 1));
}

static void expect_egg_held_back(struct asked *egg, const char *cause) {
    *egg = write_job(gain(&ann, 2));
    ask(disk.store, egg);
    for (struct store_stats stats = {0}; !stats.is_failing; usleep(1000)) {
        pass_time(disk.store, 1);
        store_read_stats(disk.store, &stats);
        ck_assert_int_eq(egg->answer_number, 0);
    }
    struct file_fault fault;
    ck_assert(state_dir_has_fault(disk.dir, &fault));
    ck_assert_msg(strstr(fault.cause, cause), "%s", fault.cause);
}

TEST_EACH(no_save_is_answered_and_a_stop_rescues_what_was, 6) {
    static const char *const slips[][2] = {
        {"rm state/nestd.db", "nestd.db was removed"},
        {"rm state/nestd.db-wal", "nestd.db-wal was removed"},
        {"rm -r state", "nestd.db was removed"},
        {"mv state/nestd.db away", "nestd.db was moved away"},
        {"cp old.db new && mv new state/nestd.db", "nestd.db was replaced"},
        {"cp old.db state/nestd.db-wal", "nestd.db-wal was overwritten"},
    };
    start();
    shell(slips[row][0]);
    shell("cat state/nestd.db state/nestd.db-wal > before 2> /dev/null || true");
    struct asked egg;
    expect_egg_held_back(&egg, slips[row][1]);
    disk_close(&disk);

    shell("cat state/nestd.db state/nestd.db-wal 2> /dev/null | cmp - before");
    expect_refusal("which rescued the game");
    char cure[200];
    snprintf(cure, sizeof cure, STATE_DIR_RESCUE_CURE, STATE);
    shell(cure);
    disk = disk_open(STATE);
    expect_stored(disk.store, 1, &ann);
    disk_close(&disk);
}

/* The run began without the check, so its cache has few of the pages. */
TEST_EACH(what_is_past_rescue_is_not_offered_as_the_game, 3) {
    static const char *const slips[] = {": > state/nestd.db", "cp old.db state/nestd.db",
                                        "cp hot/nestd.db* state"};
    start();
    shell("cp -r state hot");
    save(disk.store, &ann, gain(&ann, 3));
    shell(slips[row]);
    shell("cp state/nestd.db-wal log");
    struct asked egg;
    expect_egg_held_back(&egg, "nestd.db was overwritten or truncated");
    disk_close(&disk);
    expect_refusal("could not rescue it; restore a backup");
    shell("cmp log state/nestd.db-wal");
}

TEST_EACH(saving_goes_on_once_the_files_are_back, 5) {
    static const char *const slips[][2] = {
        {"mv state/nestd.db away", "mv away state/nestd.db"},
        {"mv state/nestd.db-wal away", "mv away state/nestd.db-wal"},
        {"mv state away", "mv away state"},
        {"cp -p state/nestd.db away && : > state/nestd.db", "cp -p away state/nestd.db"},
        {"cp state/nestd.db-wal away && : > state/nestd.db-wal", "cp away state/nestd.db-wal"},
    };
    start();
    shell(slips[row][0]);
    struct asked egg;
    expect_egg_held_back(&egg, " was ");
    shell(slips[row][1]);

    ck_assert_int_eq(await(disk.store, &egg), STORE_OK);
    profile_apply(&ann, &egg.job.write.change);
    disk_close(&disk);
    disk = disk_open(STATE);
    expect_stored(disk.store, 1, &ann);
    disk_close(&disk);
}

static int remove_database(void *argument) {
    (void)argument;
    unlink(DATABASE);
    return 0;
}

TEST(a_file_that_goes_during_a_commit_gets_it_no_answer) {
    start();
    store_destroy(disk.store);
    disk.store = store_create_inline(state_dir_database(disk.dir));
    sqlite3_commit_hook(sqlite_of(state_dir_database(disk.dir))->handle, remove_database, NULL);
    struct asked egg;
    expect_egg_held_back(&egg, "nestd.db was removed");
    disk_close(&disk);
}

TEST_EACH(another_programs_checkpoint_stops_no_saves, 3) {
    static const char *const scripts[] = {
        "PRAGMA wal_checkpoint",
        "PRAGMA wal_checkpoint(TRUNCATE)",
        "UPDATE server SET id = 1; VACUUM; PRAGMA wal_checkpoint",
    };
    start();
    char *sql = sqlite3_mprintf("SELECT * FROM server; %s", scripts[row]);
    sqlite3_close(run_as_other_program(sql));
    sqlite3_free(sql);
    shell("chmod 640 state/nestd.db");
    save(disk.store, &ann, gain(&ann, 2));
    disk_close(&disk);
    ck_assert_int_ne(access(DATABASE "-wal", F_OK), 0);
}
