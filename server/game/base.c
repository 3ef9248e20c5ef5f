#include "server/game/base.h"

#include <stdlib.h>

bool base_has_room(const struct base *base, const struct settings *settings) {
    return base->inventory_count < settings->base.inventory_size;
}

void base_receive(struct base *base, const struct settings *settings, const struct egg *egg) {
    uint32_t count = base->inventory_count + base->growing_count;
    struct item *items = realloc(base->items, (count + 1) * sizeof *items);
    if (!items)
        abort();
    base->items = items;

    bool grows = !settings->base.free_placement && base->growing_count < settings->base.slots;
    items[count] = (struct item){egg->pet, egg->weight_grams, grows};
    if (grows)
        base->growing_count++;
    else
        base->inventory_count++;
}

void base_clear(struct base *base) {
    free(base->items);
    *base = (struct base){0};
}
