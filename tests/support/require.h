/* An assertion for what is checked on every packet or tick. Check's own write to a file each time
 * that they pass, which is too dear. */
#ifndef TESTS_SUPPORT_REQUIRE_H
#define TESTS_SUPPORT_REQUIRE_H

#include "tests/support/test.h"

#define REQUIRE(condition) ((condition) ? (void)0 : ck_abort_msg("not so: %s", #condition))

#endif
