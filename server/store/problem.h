/* Saying what went wrong, in a buffer of the caller's. */
#ifndef SERVER_STORE_PROBLEM_H
#define SERVER_STORE_PROBLEM_H

#include <stdio.h>

#include "server/store/database.h"

/* Takes printf's arguments, and is false, so that a failing function can return it. */
#define PROBLEM(problem, ...) problem_noted(snprintf(problem, STORE_PROBLEM_SIZE, __VA_ARGS__))

static inline bool problem_noted(int length) {
    (void)length;
    return false;
}

#endif
