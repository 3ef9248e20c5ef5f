#include "server/game/base.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

double walk_speed_studs_s(const struct settings *settings, int64_t speed) {
    double decades = log10(1 + (double)speed / 10);
    return fmin(settings->movement.max_walk_speed,
                settings->movement.base_walk_speed + settings->movement.speed_per_decade * decades);
}

/* ---- Amounts, which saturate (P3) */

static int64_t amount_from(double value) {
    return value >= 0x1p63 ? INT64_MAX : (int64_t)value;
}

static int64_t amount_add(int64_t a, int64_t b) {
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static void accrue(int64_t *amount, double *fraction, double earned) {
    double total = fmin(*fraction + earned, 0x1p63);
    *amount = amount_add(*amount, amount_from(total));
    *fraction = total - floor(total);
}

/* Unlike pow, the same on every machine; and it stops short of infinity. */
static double compound(double start, double factor, uint32_t times) {
    for (uint32_t i = 0; i < times && start < 0x1p63; i++)
        start *= factor;
    return start;
}

/* ---- What things are worth */

uint32_t base_slot_count(const struct settings *settings, const struct profile *profile) {
    uint64_t count = (uint64_t)settings->base.slots + profile->progress.extra_slots +
                     profile->progress.slots_bought;
    return count < SLOTS_MAX ? (uint32_t)count : SLOTS_MAX;
}

int64_t base_slot_price(const struct settings *settings, const struct profile *profile) {
    uint32_t bought = profile->progress.slots_bought;
    if (bought >= settings->base.slots_for_sale || base_slot_count(settings, profile) == SLOTS_MAX)
        return 0;
    return amount_from(
        compound(settings->base.slot_price, settings->base.slot_price_factor, bought));
}

/* P4. A pet in a slot beyond the limit keeps its place, and does not earn. */
double base_coins_per_second(const struct settings *settings, const struct profile *profile,
                             int64_t now_unix_ms) {
    uint32_t slot_count = base_slot_count(settings, profile);
    double total = 0;
    for (uint32_t i = 0; i < profile->item_count; i++) {
        const struct item *item = &profile->items[i];
        if (item->is_hatched && item->place == ITEM_IN_SLOT && item->slot < slot_count)
            total += item->coins_per_second;
    }
    const struct entitlement *doubling = profile_find_entitlement(profile, "double_earnings");
    return doubling && entitlement_is_held(doubling, now_unix_ms) ? 2 * total : total;
}

int64_t item_price(const struct settings *settings, const struct item *item) {
    double seconds =
        item->is_hatched ? settings->base.pet_price_seconds : settings->base.egg_price_seconds;
    return amount_from(item->coins_per_second * seconds);
}

int64_t item_grow_ms(const struct settings *settings, const struct item *item) {
    /* An Event egg is a bonus, not a step beyond Divine. */
    enum rarity rarity = item->rarity == RARITY_EVENT ? RARITY_LEGENDARY : item->rarity;
    return amount_from(compound(settings->base.grow_seconds, settings->base.grow_factor, rarity) *
                       1000);
}

double treadmill_speed_per_second(const struct settings *settings, uint32_t level) {
    if (level > settings->treadmill.max_level) /* P4 */
        level = settings->treadmill.max_level;
    return compound(settings->treadmill.speed_per_second, settings->treadmill.speed_factor, level);
}

int64_t treadmill_upgrade_price(const struct settings *settings, uint32_t level) {
    double price = compound(settings->treadmill.price, settings->treadmill.price_factor, level);
    if (settings->treadmill.max_price > 0)
        price = fmin(price, fmax(settings->treadmill.max_price, settings->treadmill.price));
    return amount_from(price);
}

bool base_earn(const struct settings *settings, struct profile *profile, int64_t now_unix_ms,
               double seconds, double treadmill_seconds) {
    struct progress *progress = &profile->progress;
    double coins = base_coins_per_second(settings, profile, now_unix_ms) * seconds;
    double speed =
        treadmill_speed_per_second(settings, progress->treadmill_level) * treadmill_seconds;
    accrue(&progress->coins, &progress->coin_fraction, coins);
    accrue(&progress->speed, &progress->speed_fraction, speed);
    return coins > 0 || speed > 0;
}

/* ---- Growing */

static int64_t time_left_ms(const struct base *base, int64_t until_unix_ms) {
    return until_unix_ms > base->now_unix_ms ? until_unix_ms - base->now_unix_ms : 0;
}

struct growth base_growth(const struct base *base) {
    const struct progress *progress = &base->profile->progress;
    const struct entitlement *doubling = profile_find_entitlement(base->profile, "double_growth");
    struct growth growth = {.mul = 1};
    if (doubling)
        growth.doubled_ms =
            doubling->for_good > 0 ? INT64_MAX : time_left_ms(base, doubling->until_unix_ms);
    if (progress->growth_mul > 1 && progress->growth_until_unix_ms > base->now_unix_ms) {
        growth.boosted_ms = time_left_ms(base, progress->growth_until_unix_ms);
        growth.mul = fmin(progress->growth_mul, BOOST_MAX);
    }
    return growth;
}

/* How long it would take at the usual rate to grow as much as in `span_ms` from now. */
static double usual_ms_in(struct growth growth, double span_ms) {
    double doubled_ms = fmin(span_ms, (double)growth.doubled_ms);
    double boosted_ms = fmin(span_ms, (double)growth.boosted_ms);
    return span_ms + doubled_ms + (growth.mul - 1) * (boosted_ms + fmin(doubled_ms, boosted_ms));
}

/* When an egg is ready that has so long left at the usual rate. The rate changes at most twice. */
static int64_t ready_unix_ms(const struct base *base, double usual_ms) {
    struct growth growth = base_growth(base);
    double doubled_ms = (double)growth.doubled_ms, boosted_ms = (double)growth.boosted_ms;
    double from_ms = fmax(doubled_ms, boosted_ms);
    if (usual_ms_in(growth, from_ms) > usual_ms)
        from_ms = fmin(doubled_ms, boosted_ms);
    if (usual_ms_in(growth, from_ms) > usual_ms)
        from_ms = 0;
    double rate = (from_ms < doubled_ms ? 2 : 1) * (from_ms < boosted_ms ? growth.mul : 1);
    double span_ms = from_ms + (usual_ms - usual_ms_in(growth, from_ms)) / rate;
    return amount_add(base->now_unix_ms, amount_from(span_ms + 0.5));
}

bool base_follow_growth(const struct base *base, struct item *egg, struct growth before) {
    int64_t was_unix_ms = egg->ready_unix_ms;
    struct growth now = base_growth(base);
    if (was_unix_ms <= base->now_unix_ms ||
        (now.doubled_ms == before.doubled_ms && now.boosted_ms == before.boosted_ms &&
         now.mul == before.mul))
        return false;
    egg->ready_unix_ms =
        ready_unix_ms(base, usual_ms_in(before, (double)time_left_ms(base, was_unix_ms)));
    return egg->ready_unix_ms != was_unix_ms;
}

/* ---- Places */

bool base_has_room(const struct base *base) {
    uint32_t used = base->is_carrying;
    for (uint32_t i = 0; i < base->profile->item_count; i++)
        used += base->profile->items[i].place == ITEM_IN_INVENTORY;
    return used < base->settings->base.inventory_size;
}

static bool slot_is_free(const struct profile *profile, uint32_t slot) {
    for (uint32_t i = 0; i < profile->item_count; i++)
        if (profile->items[i].place == ITEM_IN_SLOT && profile->items[i].slot == slot)
            return false;
    return true;
}

static void put_in_slot(const struct base *base, struct item *item, uint32_t slot) {
    if (!item->is_hatched && item->place != ITEM_IN_SLOT)
        item->ready_unix_ms = ready_unix_ms(base, (double)item_grow_ms(base->settings, item));
    item->place = ITEM_IN_SLOT;
    item->slot = slot;
}

bool base_limit_growth(const struct base *base, struct item *egg, bool is_arriving) {
    if (egg->ready_unix_ms <= base->now_unix_ms)
        return false;
    int64_t most_ms = item_grow_ms(base->settings, egg);
    int64_t excess_ms = egg->ready_unix_ms - base->now_unix_ms - most_ms;
    if (excess_ms <= 0)
        return false;

    /* Nothing says how long it has really grown, so the excess stands in for that. A clock that
     * was far out costs no wait, and servers a second apart give away only a second. */
    int64_t grown_ms = !is_arriving ? 0 : excess_ms < most_ms ? excess_ms : most_ms;
    egg->ready_unix_ms = base->now_unix_ms + most_ms - grown_ms;
    return true;
}

static void take_from_slot(struct item *item, enum item_place place) {
    item->place = place;
    item->slot = 0;
    item->ready_unix_ms = 0;
}

static struct item make_egg(const struct settings *settings, const struct pet *pet, uint32_t biome,
                            uint32_t weight_grams, struct item_id id) {
    double for_biome =
        compound(settings->base.coins_per_second, settings->base.biome_factor, biome);
    double for_weight = weight_grams / (pet->usual_weight_kg * 1000);
    struct item egg = {
        .id = id,
        .rarity = pet->rarity,
        .weight_grams = weight_grams,
        .coins_per_second = pet->coins_per_second > 0
                                ? pet->coins_per_second * for_weight
                                : for_biome * for_weight * settings->rarity_earnings[pet->rarity],
    };
    memcpy(egg.pet, pet->id, sizeof egg.pet);
    return egg;
}

struct item base_make_egg(const struct settings *settings, const struct pet *pet, uint64_t random) {
    uint32_t weight_grams = (uint32_t)clamp(pet->usual_weight_kg * 1000 + 0.5, 1, UINT32_MAX);
    return make_egg(settings, pet, pet->biome, weight_grams,
                    (struct item_id){.room_instance = random});
}

void base_gain(const struct base *base, const struct item *egg, struct profile_write *write) {
    write->item_change = ITEM_GAINED;
    write->item = *egg;
    uint32_t slot_count = base_slot_count(base->settings, base->profile);
    for (uint32_t slot = 0; !base->settings->base.free_placement && slot < slot_count; slot++) {
        if (slot_is_free(base->profile, slot)) {
            put_in_slot(base, &write->item, slot);
            break;
        }
    }
}

void base_receive(const struct base *base, const struct world *world, const struct egg *egg,
                  uint64_t room_instance, struct profile_write *write) {
    struct item item =
        make_egg(base->settings, &world->pets[egg->pet], world->nests[egg->nest].biome,
                 egg->weight_grams, (struct item_id){room_instance, egg->id});
    if (egg->mark != 0) {
        const struct mark *mark = &world->marks[egg->mark - 1];
        memcpy(item.mark, mark->id, sizeof item.mark);
        item.coins_per_second *= mark->earnings_mul;
    }
    write->progress.eggs_delivered = amount_add(write->progress.eggs_delivered, 1);
    base_gain(base, &item, write);
}

bool base_remove(const struct base *base, struct item_id id, struct profile_write *write) {
    const struct item *item = profile_find_item(base->profile, id);
    if (!item)
        return false;
    write->item_change = ITEM_ALTERED;
    write->item = *item;
    take_from_slot(&write->item, ITEM_SOLD);
    return true;
}

/* ---- Orders */

static enum outcome place(const struct base *base, struct item *item, uint32_t slot) {
    if (item->place == ITEM_IN_SLOT && item->slot == slot)
        return OUTCOME_DONE;
    if (slot >= base_slot_count(base->settings, base->profile))
        return OUTCOME_NO_SUCH_SLOT;
    if (!slot_is_free(base->profile, slot))
        return OUTCOME_SLOT_TAKEN;
    put_in_slot(base, item, slot);
    return OUTCOME_DONE;
}

static enum outcome stow(const struct base *base, struct item *item) {
    if (item->place == ITEM_IN_INVENTORY)
        return OUTCOME_DONE;
    if (!item->is_hatched)
        return OUTCOME_NOT_HATCHED;
    if (!base_has_room(base))
        return OUTCOME_INVENTORY_FULL;
    take_from_slot(item, ITEM_IN_INVENTORY);
    return OUTCOME_DONE;
}

/* P9. A pet hatches though the collection is full. */
static void collect(const struct base *base, struct profile_write *write) {
    struct list_change entry = {.list = LIST_COLLECTION};
    memcpy(entry.name, write->item.pet, sizeof write->item.pet);
    if (!profile_lists(base->profile, LIST_COLLECTION, entry.name) &&
        profile_can_change(base->profile, &entry))
        write->entry = entry;
}

static enum outcome hatch(const struct base *base, struct profile_write *write) {
    struct item *item = &write->item;
    if (item->is_hatched)
        return OUTCOME_DONE;
    if (item->place != ITEM_IN_SLOT || base->now_unix_ms < item->ready_unix_ms)
        return OUTCOME_NOT_GROWN;
    item->is_hatched = true;
    item->ready_unix_ms = 0;
    collect(base, write);
    return OUTCOME_DONE;
}

static enum outcome sell(const struct base *base, struct item *item, struct progress *progress) {
    progress->coins = amount_add(progress->coins, item_price(base->settings, item));
    take_from_slot(item, ITEM_SOLD);
    return OUTCOME_DONE;
}

static enum outcome upgrade(const struct base *base, uint32_t level, struct progress *progress) {
    if (level <= progress->treadmill_level)
        return OUTCOME_DONE;
    if (level != progress->treadmill_level + 1 || level > base->settings->treadmill.max_level)
        return OUTCOME_NO_SUCH_LEVEL;
    int64_t price = treadmill_upgrade_price(base->settings, progress->treadmill_level);
    if (progress->coins < price)
        return OUTCOME_TOO_FEW_COINS;
    progress->coins -= price;
    progress->treadmill_level = level;
    return OUTCOME_DONE;
}

static enum outcome buy_slot(const struct base *base, uint32_t number, struct progress *progress) {
    if (number <= progress->slots_bought)
        return OUTCOME_DONE;
    int64_t price = base_slot_price(base->settings, base->profile);
    if (number != progress->slots_bought + 1 || price == 0)
        return OUTCOME_NO_SUCH_SLOT;
    if (progress->coins < price)
        return OUTCOME_TOO_FEW_COINS;
    progress->coins -= price;
    progress->slots_bought = number;
    return OUTCOME_DONE;
}

/* P11. The player need not be here, and nobody learns from it whether an id is in use. */
static enum outcome block(const struct base *base, const struct order *order,
                          struct list_change *entry) {
    if (order->player == 0 || order->player > INT64_MAX || order->player == base->profile->id)
        return OUTCOME_NO_SUCH_PLAYER;
    *entry = (struct list_change){LIST_BLOCKED, .is_removed = order->kind == ORDER_UNBLOCK};
    snprintf(entry->name, sizeof entry->name, "%" PRIu64, order->player);
    return profile_can_change(base->profile, entry) ? OUTCOME_DONE : OUTCOME_TOO_MANY_BLOCKED;
}

enum outcome base_apply_order(const struct base *base, const struct order *order,
                              struct profile_write *write) {
    if (order->kind == ORDER_UNKNOWN)
        return OUTCOME_UNKNOWN_ACTION;
    if (order->kind == ORDER_UPGRADE)
        return upgrade(base, order->level, &write->progress);
    if (order->kind == ORDER_BUY_SLOT)
        return buy_slot(base, order->level, &write->progress);
    if (order->kind == ORDER_BLOCK || order->kind == ORDER_UNBLOCK)
        return block(base, order, &write->entry);
    if (order->kind == ORDER_BUY) /* P12. Only a mod can make a new one. */
        return order->level > 0 && order->level <= write->progress.purchases ? OUTCOME_DONE
                                                                             : OUTCOME_NOT_ON_SALE;

    const struct item *item = profile_find_item(base->profile, order->item);
    if (!item)
        return OUTCOME_NO_SUCH_ITEM;
    write->item_change = ITEM_ALTERED;
    write->item = *item;

    switch (order->kind) {
    case ORDER_PLACE:
        return place(base, &write->item, order->slot);
    case ORDER_STOW:
        return stow(base, &write->item);
    case ORDER_HATCH:
        return hatch(base, write);
    default:
        return sell(base, &write->item, &write->progress);
    }
}
