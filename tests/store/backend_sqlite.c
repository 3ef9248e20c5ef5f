#include "tests/store/backend.h"

struct test_store *backend_create(void) {
    return test_store_create();
}
