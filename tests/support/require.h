/* An assertion for code that also runs outside Check, as the benchmarks and the simulation do. */
#ifndef TESTS_SUPPORT_REQUIRE_H
#define TESTS_SUPPORT_REQUIRE_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(bool condition, const char *complaint) {
    if (condition)
        return;
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, complaint);
    exit(EXIT_FAILURE);
}

#endif
