/* A threaded store on real files, in a directory that is removed when the test ends. */
#ifndef TESTS_STORE_DISK_H
#define TESTS_STORE_DISK_H

#include <sqlite3.h>
#include <stddef.h>

#include "server/store/sqlite/state_dir.h"
#include "server/store/store.h"

#define STATE "state"
#define DATABASE STATE "/" STATE_DIR_DATABASE

struct disk {
    struct state_dir *dir;
    struct store *store;
    uint8_t key[SERVER_KEY_BYTES];
};

/* Makes an empty directory the current one. */
void disk_enter(void);

/* Offers a key that no earlier call offered. */
struct disk disk_open(const char *path);
void disk_close(struct disk *disk);

/* Expects STATE to be refused with a message that has these words in it. */
void expect_refusal(const char *words);

/* Another program's connection to DATABASE, after it has run `sql`. */
sqlite3 *run_as_other_program(const char *sql);
int64_t ask_number(sqlite3 *handle, const char *sql);

struct contents {
    char *bytes; /* the caller frees them */
    size_t size;
};

struct contents read_descriptor(int fd);
struct contents read_file(const char *path);
void write_file(const char *path, struct contents contents);
size_t file_size(const char *path);

#endif
