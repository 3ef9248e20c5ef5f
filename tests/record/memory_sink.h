/* Recordings in memory: a sink that keeps them, a way to make them of the crowd's script, and a way
 * to replay them. */
#ifndef TESTS_RECORD_MEMORY_SINK_H
#define TESTS_RECORD_MEMORY_SINK_H

#include "server/config/config.h"
#include "server/record/format.h"
#include "server/record/recording.h"
#include "server/record/replay.h"
#include "tests/support/test.h"

enum { MEMORY_FILES_MAX = 32, RECORDED_SECOND_TICKS = 30 };

#define RECORDED_START_UNIX_MS INT64_C(1800000000000)

struct memory_file {
    struct writer writer;
    char name[RECORD_NAME_SIZE];
    bool is_closed;
};

struct memory_sink {
    struct record_sink sink;
    bool is_failing;
    uint32_t count;
    struct memory_file list[MEMORY_FILES_MAX];
};

struct memory_sink *memory_sink_create(void);
void memory_sink_destroy(struct memory_sink *memory);

/* A small world with one of everything, and four seats. */
struct config *small_world_config(void);

struct recording_plan {
    struct config *config;
    uint32_t unrecorded_seconds, seconds;
    bool has_mods;
    void (*before_step)(struct room *room,
                        struct recording *recording); /* before each recorded step */
};

/* Adds a recording of the crowd at play, with a block and a line of the event log for each second.
 */
struct memory_file *record_crowd(struct memory_sink *memory, struct recording_plan plan);

/* Where that block of the file begins, counted from 0. */
size_t memory_file_block_offset(const struct memory_file *recorded, uint32_t block);

/* Makes a block's header fit its entries again. */
void memory_file_reseal(struct memory_file *recorded, uint32_t block);

struct playback {
    struct replay_result result;
    const char *text; /* until the next call */
};

struct playback play_back(const void *bytes, size_t size);

static inline struct playback play_back_file(const struct memory_file *recorded) {
    return play_back(recorded->writer.bytes, recorded->writer.size);
}

#define ASSERT_SAYS(playback, words)                                                               \
    ck_assert_msg(strstr((playback).text, words), "no \"%s\" in:\n%.3000s", words, (playback).text)

#define ASSERT_VERDICT(playback, expected)                                                         \
    ck_assert_msg((playback).result.verdict == (expected), "verdict %d: %s",                       \
                  (playback).result.verdict, (playback).result.problem)

#endif
