/* The database under the tests that every backend must pass. A program links one of backend_*.c. */
#ifndef TESTS_STORE_BACKEND_H
#define TESTS_STORE_BACKEND_H

#include "tests/support/test_store.h"

/* An empty database, with a store on it. */
struct test_store *backend_create(void);

#endif
