/* Recordings in memory: a sink that keeps them, a way to make them of the crowd's script, and a way
 * to replay them. */
#ifndef TESTS_RECORD_TAPES_H
#define TESTS_RECORD_TAPES_H

#include "server/config/config.h"
#include "server/record/format.h"
#include "server/record/recording.h"
#include "server/record/replay.h"
#include "tests/support/test.h"

enum { TAPES_MAX = 32, TAPE_SECOND_TICKS = 30 };

#define TAPE_START_UNIX_MS INT64_C(1800000000000)

#define pen writer

struct tape {
    struct writer writer;
    char name[RECORD_NAME_SIZE];
    bool is_closed;
};

struct tapes {
    struct record_sink sink;
    bool is_failing;
    uint32_t count;
    struct tape list[TAPES_MAX];
};

struct tapes *tapes_create(void);
void tapes_destroy(struct tapes *tapes);

/* A small world with one of everything, and four seats. */
struct config *tape_yard(void);

struct tape_plan {
    struct config *config;
    uint32_t unrecorded_seconds, seconds;
    void (*meddle)(struct room *room, struct recording *recording); /* before each recorded step */
};

/* Adds a tape of the crowd at play, with a block and a line of the event log for each second. */
struct tape *tape_crowd(struct tapes *tapes, struct tape_plan plan);

/* Where that block of the file begins, counted from 0. */
size_t tape_block_offset(const struct tape *tape, uint32_t block);

/* Makes a block's header fit its entries again. */
void tape_reseal(struct tape *tape, uint32_t block);

struct playback {
    struct replay_result result;
    const char *text; /* until the next call */
};

struct playback play_back(const void *bytes, size_t size);

static inline struct playback play_back_tape(const struct tape *tape) {
    return play_back(tape->writer.bytes, tape->writer.size);
}

#define ASSERT_SAYS(playback, words)                                                               \
    ck_assert_msg(strstr((playback).text, words), "no \"%s\" in:\n%.3000s", words, (playback).text)

#define ASSERT_VERDICT(playback, expected)                                                         \
    ck_assert_msg((playback).result.verdict == (expected), "verdict %d: %s",                       \
                  (playback).result.verdict, (playback).result.problem)

#endif
