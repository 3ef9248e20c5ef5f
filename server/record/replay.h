/* Reads a recording: prints its event log, reruns it, and says how far the state hashes agree. */
#ifndef SERVER_RECORD_REPLAY_H
#define SERVER_RECORD_REPLAY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { RERUN_PROBLEM_SIZE = 512 };

enum replay_verdict {
    REPLAY_AGREES,      /* to its end, or to the cut */
    REPLAY_DIFFERS,     /* the rerun came to another state */
    REPLAY_DAMAGED,     /* as much of the event log as could be read was printed */
    REPLAY_OTHER_RULES, /* the event log was printed, and nothing was rerun */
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
