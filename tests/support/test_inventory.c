#include "tests/support/test_inventory.h"

#include <stdio.h>
#include <string.h>

#include "tests/support/test.h"

struct test_item *test_inventory_find(struct test_inventory *inventory, const char *id) {
    for (uint32_t i = 0; i < inventory->count; i++)
        if (strcmp(inventory->items[i].id, id) == 0)
            return &inventory->items[i];
    return NULL;
}

static struct test_item item_of(const Nest__Item *item) {
    struct test_item known = {
        .is_hatched = item->hatched,
        .place = (enum item_place)item->place,
        .slot = item->slot,
        .ready_unix_ms = item->ready_unix_ms,
    };
    snprintf(known.id, sizeof known.id, "%s", item->id);
    snprintf(known.mark, sizeof known.mark, "%s", item->mark);
    return known;
}

static void add(struct test_inventory *inventory, const Nest__Item *item) {
    REQUIRE(inventory->count < TEST_INVENTORY_MAX && !test_inventory_find(inventory, item->id));
    inventory->items[inventory->count++] = item_of(item);
}

void test_inventory_begin(struct test_inventory *inventory, const Nest__Profile *profile) {
    inventory->progress = *profile->progress;
    for (size_t i = 0; i < profile->n_items; i++)
        add(inventory, profile->items[i]);
}

void test_inventory_gain(struct test_inventory *inventory, const Nest__Confirmed *confirmed) {
    REQUIRE(confirmed->progress->eggs_delivered == inventory->progress.eggs_delivered + 1);
    inventory->progress = *confirmed->progress;
    add(inventory, confirmed->item);
}

void test_inventory_take_gift(struct test_inventory *inventory, const Nest__Gift *gift) {
    inventory->progress = *gift->progress;
    if (gift->item)
        add(inventory, gift->item);
}

void test_inventory_alter(struct test_inventory *inventory, const Nest__OrderResult *result) {
    inventory->progress = *result->progress;
    if (!result->item)
        return;
    struct test_item *item = test_inventory_find(inventory, result->item->id);
    REQUIRE(item);
    *item = item_of(result->item);
    if (item->place == ITEM_SOLD)
        *item = inventory->items[--inventory->count];
}
