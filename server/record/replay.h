/* Reads a recording: prints its story, reruns it beside that, and says how far the two agree. */
#ifndef SERVER_RECORD_REPLAY_H
#define SERVER_RECORD_REPLAY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "server/record/rerun.h"

enum replay_verdict {
    REPLAY_AGREES,      /* to its end, or to the cut */
    REPLAY_DIFFERS,     /* the rerun came to another state */
    REPLAY_DAMAGED,     /* as much of the story as could be read was told */
    REPLAY_OTHER_RULES, /* the story was told, and nothing rerun */
    REPLAY_UNREADABLE,  /* not a recording that this release knows, or a read failed */
};

struct replay_result {
    enum replay_verdict verdict;
    bool is_cut;
    uint64_t ticks_agreed, hashes_agreed;
    char problem[RERUN_PROBLEM_SIZE]; /* unless it agrees; raw text from the file may be in it */
};

/* Prints to `out` all but the problem of a file that is unreadable. Any bytes at all may come in,
 * and what goes out is safe to show on a terminal. */
struct replay_result replay(FILE *in, FILE *out);

#endif
