/* What a client has been told that it owns. A message that does not follow on from what is known,
 * such as an egg confirmed twice, fails the test. */
#ifndef TESTS_SUPPORT_TEST_INVENTORY_H
#define TESTS_SUPPORT_TEST_INVENTORY_H

#include "proto/nest.pb-c.h"
#include "server/game/profile.h"

enum { TEST_INVENTORY_MAX = 64 };

struct test_item {
    char id[ITEM_ID_TEXT_SIZE], mark[WORLD_NAME_SIZE];
    bool is_hatched;
    enum item_place place;
    uint32_t slot;
    int64_t ready_unix_ms;
};

struct test_inventory {
    Nest__Progress progress;
    uint32_t count;
    struct test_item items[TEST_INVENTORY_MAX]; /* none is sold */
};

void test_inventory_begin(struct test_inventory *inventory, const Nest__Profile *profile);
void test_inventory_gain(struct test_inventory *inventory, const Nest__Confirmed *confirmed);
void test_inventory_take_gift(struct test_inventory *inventory, const Nest__Gift *gift);
void test_inventory_alter(struct test_inventory *inventory, const Nest__OrderResult *result);

/* NULL if there is no such item. */
struct test_item *test_inventory_find(struct test_inventory *inventory, const char *id);

#endif
