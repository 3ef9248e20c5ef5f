/* Plays a recording's entries through the rules again. The file is not trusted. */
#ifndef SERVER_RECORD_RERUN_H
#define SERVER_RECORD_RERUN_H

#include "server/record/bytes.h"

enum { RERUN_PROBLEM_SIZE = 512 };

struct rerun;

/* From the fields of a keyframe. NULL, with the cause in `problem`, if it cannot be done. */
struct rerun *rerun_create(struct scan keyframe, char problem[RERUN_PROBLEM_SIZE]);

/* NULL is allowed. */
void rerun_destroy(struct rerun *rerun);

/* Each takes the fields of its entry, and is false if no server could have written them. */
bool rerun_change_setting(struct rerun *rerun, struct scan fields);
bool rerun_step(struct rerun *rerun, struct scan fields);

uint64_t rerun_hash(struct rerun *rerun);

#endif
