#include "client/holdings.h"

#include <stdlib.h>
#include <string.h>

#include "client/untrusted.h"
#include "proto/terms.h"

enum { ITEMS_USUAL = 8, ITEMS_MAX = 4096 };

bool item_from_message(const Nest__Item *message, struct nest_item *item) {
    if (!message)
        return false;
    *item = (struct nest_item){
        .rarity = message->rarity,
        .weight_grams = message->weight_grams,
        .place = message->place,
        .slot = message->slot,
        .hatched = message->hatched,
        .gift = message->gift,
        .ready_unix_ms = message->ready_unix_ms,
        .coins_per_second = message->coins_per_second,
        .price = message->price,
    };
    return copy_text(item->id, sizeof item->id, message->id) && item->id[0] &&
           copy_text(item->pet, sizeof item->pet, message->pet) &&
           copy_text(item->mark, sizeof item->mark, message->mark) && item->rarity < RARITY_COUNT &&
           item->place <= NEST_SOLD && item->slot < BASE_SLOTS_MAX && item->ready_unix_ms >= 0 &&
           is_rate(item->coins_per_second) && item->price >= 0;
}

bool progress_from_message(const Nest__Progress *message, struct nest_progress *progress) {
    if (!message || message->coins < 0 || message->speed < 0 || message->eggs_delivered < 0 ||
        message->upgrade_price < 0 || !is_rate(message->coins_per_second) ||
        !is_rate(message->speed_per_second))
        return false;
    *progress = (struct nest_progress){
        .coins = message->coins,
        .speed = message->speed,
        .eggs_delivered = message->eggs_delivered,
        .treadmill_level = message->treadmill_level,
        .coins_per_second = message->coins_per_second,
        .speed_per_second = message->speed_per_second,
        .upgrade_price = message->upgrade_price,
    };
    return true;
}

struct nest_item *holdings_find(const struct holdings *holdings, const char *id) {
    for (uint32_t i = 0; i < holdings->profile.item_count; i++)
        if (strcmp(holdings->items[i].id, id) == 0)
            return &holdings->items[i];
    return NULL;
}

static enum nest_error append(struct holdings *holdings, const struct nest_item *item) {
    uint32_t count = holdings->profile.item_count;
    if (count == ITEMS_MAX)
        return NEST_ERROR_BAD_MESSAGE;
    if (count == holdings->capacity) {
        uint32_t capacity = count ? 2 * count : ITEMS_USUAL;
        struct nest_item *items = realloc(holdings->items, capacity * sizeof *items);
        if (!items)
            return NEST_ERROR_NO_MEMORY;
        holdings->profile.items = holdings->items = items;
        holdings->capacity = capacity;
    }
    holdings->items[holdings->profile.item_count++] = *item;
    return NEST_OK;
}

enum nest_error holdings_put(struct holdings *holdings, const struct nest_item *item) {
    struct nest_item *held = holdings_find(holdings, item->id);
    if (!held)
        return item->place == NEST_SOLD ? NEST_OK : append(holdings, item);
    *held = *item;
    if (item->place == NEST_SOLD) {
        const struct nest_item *last = &holdings->items[--holdings->profile.item_count];
        memmove(held, held + 1, (size_t)(last - held) * sizeof *held);
    }
    return NEST_OK;
}

enum nest_error holdings_read(struct holdings *holdings, const Nest__Profile *message) {
    struct nest_profile *profile = &holdings->profile;
    if (!message || message->n_items > ITEMS_MAX ||
        !copy_text(profile->name, sizeof profile->name, message->name) ||
        !progress_from_message(message->progress, &profile->progress))
        return NEST_ERROR_BAD_MESSAGE;
    profile->id = message->id;

    enum nest_error error = NEST_OK;
    for (size_t i = 0; i < message->n_items && !error; i++) {
        struct nest_item item;
        error = item_from_message(message->items[i], &item) ? holdings_put(holdings, &item)
                                                            : NEST_ERROR_BAD_MESSAGE;
    }
    return error;
}

void holdings_free(struct holdings *holdings) {
    free(holdings->items);
    *holdings = (struct holdings){0};
}
