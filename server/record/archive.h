/* The sink that puts recordings on disk. A thread does the writing, and a file whose bytes find the
 * queue full or the disk failing ends there, is logged and is counted: the caller never waits. */
#ifndef SERVER_RECORD_ARCHIVE_H
#define SERVER_RECORD_ARCHIVE_H

#include "server/record/sink.h"

enum { ARCHIVE_QUEUE_BYTES = 16 * 1024 * 1024 };

struct archive_stats {
    uint64_t queued_bytes;

    /* Totals since the start. */
    uint64_t written_bytes, files_removed;
    uint64_t cut_by_slow_disk, cut_by_failed_write;
};

struct archive;

/* A record.directory that is relative starts from `base_directory`, which is copied. NULL if there
 * is no memory or no thread to be had. */
struct archive *archive_create(const char *base_directory);

/* Once every file is closed. Writes out what is queued, but waits at most a second for a disk that
 * is stuck. NULL is allowed. */
void archive_destroy(struct archive *archive);

struct record_sink *archive_sink(struct archive *archive);
struct archive_stats archive_read_stats(struct archive *archive);

#endif
