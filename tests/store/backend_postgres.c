#include "tests/store/backend.h"
#include "tests/support/test_postgres.h"

/* It lasts as long as the test's process. */
static struct test_postgres *volatile postgres;

struct test_store *backend_create(void) {
    postgres = test_postgres_create();
    return test_postgres_add_store(postgres);
}
