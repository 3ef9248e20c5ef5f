#include "tests/store/disk.h"

#include <check.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char root[] = "/tmp/nestd-store-test-XXXXXX";

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_root(void) {
    nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

void disk_enter(void) {
    ck_assert(mkdtemp(root) && chdir(root) == 0 && atexit(remove_root) == 0);
}

static struct state_dir *open_with_database(const char *path, uint8_t *key, char *problem) {
    struct state_dir *dir = state_dir_open(path, problem);
    if (dir && state_dir_open_database(dir, key, problem))
        return dir;
    state_dir_close(dir);
    return NULL;
}

struct disk disk_open(const char *path) {
    static uint8_t keys_offered;
    struct disk disk;
    char problem[STORE_PROBLEM_SIZE];
    memset(disk.key, ++keys_offered, sizeof disk.key);
    disk.dir = open_with_database(path, disk.key, problem);
    ck_assert_msg(disk.dir, "%s", problem);
    disk.store = store_create(state_dir_database(disk.dir));
    ck_assert_ptr_nonnull(disk.store);
    return disk;
}

void disk_close(struct disk *disk) {
    store_destroy(disk->store);
    state_dir_close(disk->dir);
}

void expect_refusal(const char *words) {
    uint8_t key[SERVER_KEY_BYTES] = {0};
    char problem[STORE_PROBLEM_SIZE];
    ck_assert_ptr_null(open_with_database(STATE, key, problem));
    ck_assert_msg(strstr(problem, STATE) && strstr(problem, words), "%s", problem);
}

sqlite3 *run_as_other_program(const char *sql) {
    sqlite3 *handle;
    ck_assert_int_eq(sqlite3_open(DATABASE, &handle), SQLITE_OK);
    sqlite3_busy_timeout(handle, 60000);
    ck_assert_msg(sqlite3_exec(handle, sql, NULL, NULL, NULL) == SQLITE_OK, "%s",
                  sqlite3_errmsg(handle));
    return handle;
}

int64_t ask_number(sqlite3 *handle, const char *sql) {
    sqlite3_stmt *row;
    ck_assert_int_eq(sqlite3_prepare_v2(handle, sql, -1, &row, NULL), SQLITE_OK);
    ck_assert_int_eq(sqlite3_step(row), SQLITE_ROW);
    int64_t number = sqlite3_column_int64(row, 0);
    sqlite3_finalize(row);
    return number;
}

struct contents read_descriptor(int fd) {
    struct stat status;
    ck_assert_int_eq(fstat(fd, &status), 0);
    struct contents contents = {malloc((size_t)status.st_size + 1), (size_t)status.st_size};
    ck_assert_int_eq(read(fd, contents.bytes, contents.size), status.st_size);
    close(fd);
    return contents;
}

struct contents read_file(const char *path) {
    return read_descriptor(open(path, O_RDONLY));
}

void write_file(const char *path, struct contents contents) {
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    ck_assert_int_eq(write(fd, contents.bytes, contents.size), (ssize_t)contents.size);
    close(fd);
}

size_t file_size(const char *path) {
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return (size_t)status.st_size;
}
