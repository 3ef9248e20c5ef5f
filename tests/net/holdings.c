#include "tests/net/holdings.h"

#include <stdio.h>
#include <string.h>

#include "tests/net/require.h"

struct holding *holdings_find(struct holdings *holdings, const char *id) {
    for (uint32_t i = 0; i < holdings->count; i++)
        if (strcmp(holdings->items[i].id, id) == 0)
            return &holdings->items[i];
    return NULL;
}

static struct holding holding_of(const Nest__Item *item) {
    struct holding holding = {
        .is_hatched = item->hatched,
        .place = (enum item_place)item->place,
        .slot = item->slot,
        .ready_unix_ms = item->ready_unix_ms,
    };
    snprintf(holding.id, sizeof holding.id, "%s", item->id);
    snprintf(holding.mark, sizeof holding.mark, "%s", item->mark);
    return holding;
}

static void add(struct holdings *holdings, const Nest__Item *item) {
    REQUIRE(holdings->count < HOLDINGS_MAX && !holdings_find(holdings, item->id));
    holdings->items[holdings->count++] = holding_of(item);
}

void holdings_begin(struct holdings *holdings, const Nest__Profile *profile) {
    holdings->progress = *profile->progress;
    for (size_t i = 0; i < profile->n_items; i++)
        add(holdings, profile->items[i]);
}

void holdings_gain(struct holdings *holdings, const Nest__Confirmed *confirmed) {
    REQUIRE(confirmed->progress->eggs_delivered == holdings->progress.eggs_delivered + 1);
    holdings->progress = *confirmed->progress;
    add(holdings, confirmed->item);
}

void holdings_take_gift(struct holdings *holdings, const Nest__Gift *gift) {
    holdings->progress = *gift->progress;
    if (gift->item)
        add(holdings, gift->item);
}

void holdings_alter(struct holdings *holdings, const Nest__OrderResult *result) {
    holdings->progress = *result->progress;
    if (!result->item)
        return;
    struct holding *holding = holdings_find(holdings, result->item->id);
    REQUIRE(holding);
    *holding = holding_of(result->item);
    if (holding->place == ITEM_SOLD)
        *holding = holdings->items[--holdings->count];
}
