/* The directory of recordings, kept within its limits. Every call may wait for the disk. */
#ifndef SERVER_RECORD_DIRECTORY_H
#define SERVER_RECORD_DIRECTORY_H

#include <limits.h>

#include "server/record/sink.h"

/* One file, and the limits that it was begun under. */
struct record_file {
    char name[RECORD_NAME_SIZE];
    uint64_t total_max_bytes, keep_free_bytes;
    uint64_t size;
    char *directory;
};

/* Starts as all zeros. */
struct record_directory {
    char path[PATH_MAX]; /* the one that was last counted */
    uint64_t total_bytes;
    uint64_t files_removed;
};

/* Makes the directory and the file if need be, and removes the oldest recordings to make room.
 * Returns NULL, or else why it could not; nothing more may then be added to the file. */
const char *record_directory_append(struct record_directory *directory, struct record_file *file,
                                    const uint8_t *bytes, size_t size);

#endif
