#include "server/accounts/inventory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "server/util/rate.h"

/* So that no one player can fill the store's queue. */
enum { ORDERS_WAITING_MAX = 32 };

struct base inventory_base(const struct inventory *inventory) {
    const struct account_info *account = account_info(inventory->account);
    return (struct base){
        .settings = inventory->context->settings,
        .profile = &account->live,
        .now_unix_ms = inventory_unix_ms(inventory),
        .is_carrying = account->player && account->player->carrying,
    };
}

bool inventory_can_write(const struct inventory *inventory) {
    return !context_store_is_busy(inventory->context) &&
           account_info(inventory->account)->writes_waiting < ORDERS_WAITING_MAX;
}

/* The client hears of it as of an order with no id. */
static void write_growth(const struct inventory *inventory, const struct item *egg) {
    struct profile_write write = profile_begin_write(&account_info(inventory->account)->live);
    write.item_change = ITEM_ALTERED;
    write.item = *egg;
    account_write(inventory->account, &write,
                  (struct write_cause){WRITE_FOR_ORDER, .outcome = OUTCOME_DONE});
}

static void limit_growth(struct inventory *inventory, bool is_arriving) {
    struct base base = inventory_base(inventory);
    for (uint32_t i = 0; i < base.profile->item_count; i++) {
        if (base.profile->items[i].ready_unix_ms == 0)
            continue;
        struct item egg = base.profile->items[i];
        if (base_limit_growth(&base, &egg, is_arriving))
            write_growth(inventory, &egg);
    }
}

static void follow_growth(const struct inventory *inventory, struct growth before) {
    struct base base = inventory_base(inventory);
    for (uint32_t i = 0; i < base.profile->item_count; i++) {
        struct item egg = base.profile->items[i];
        if (base_follow_growth(&base, &egg, before))
            write_growth(inventory, &egg);
    }
}

/* P10. The profile says which boost the eggs' times include, so none is applied twice, whatever
 * server they come to. Everybody's eggs change at once, so this leaves half of the store's queue to
 * play, and is tried again a second later. */
static void follow_boost(const struct inventory *inventory) {
    const struct context *context = inventory->context;
    const struct progress *progress = &account_info(inventory->account)->live.progress;
    double mul = inventory->boost->growth_mul > 1 ? inventory->boost->growth_mul : 0;
    int64_t until_unix_ms = mul > 0 ? inventory->boost->growth_until_unix_ms : 0;
    if (mul > 0 && until_unix_ms != INT64_MAX)
        until_unix_ms += inventory->unix_offset_ms - context->unix_offset_ms;
    bool is_included = mul == progress->growth_mul &&
                       llabs(until_unix_ms - progress->growth_until_unix_ms) < SECOND_MS;
    if (is_included || !inventory_can_write(inventory) ||
        store_jobs_waiting(context->store) >= context->settings->store.queue_size / 2)
        return;
    struct base base = inventory_base(inventory);
    struct growth before = base_growth(&base);
    account_set_growth(inventory->account, mul, until_unix_ms);
    follow_growth(inventory, before);
}

void inventory_connect(struct inventory *inventory) {
    inventory->has_repeated_purchase = false;
    /* Never back, or the eggs that they have planted would take longer. */
    if (inventory->unix_offset_ms < inventory->context->unix_offset_ms)
        inventory->unix_offset_ms = inventory->context->unix_offset_ms;
    limit_growth(inventory, true);
    follow_boost(inventory);
}

void inventory_deliver(struct inventory *inventory, const struct world *world,
                       const struct egg *egg, uint64_t room_instance) {
    struct base base = inventory_base(inventory);
    struct profile_write write = profile_begin_write(base.profile);
    base_receive(&base, world, egg, room_instance, &write);
    account_write(inventory->account, &write,
                  (struct write_cause){WRITE_FOR_DELIVERY, .event.type = FEED_DELIVERY});
    inventory->have_stats_changed = true;
}

/* By what it changes, as a repeated order changes nothing. */
static struct feed_event event_of_order(const struct profile *before,
                                        const struct profile_write *write) {
    const struct item *item = profile_find_item(before, write->item.id);
    int64_t gain = write->progress.coins - before->progress.coins;
    if (write->progress.treadmill_level != before->progress.treadmill_level)
        return (struct feed_event){FEED_UPGRADE, .price = -gain};
    if (write->progress.slots_bought != before->progress.slots_bought)
        return (struct feed_event){FEED_SLOT, .price = -gain};
    if (item && write->item.place == ITEM_SOLD)
        return (struct feed_event){FEED_SALE, .price = gain};
    bool has_hatched = item && write->item.is_hatched && !item->is_hatched;
    return (struct feed_event){.type = has_hatched ? FEED_HATCH : FEED_NOTHING};
}

/* To refuse the repeat of a purchase that was made would have them pay again. A client has just one
 * for each connection, so that one is taken however busy the store is. */
static bool take_repeated_purchase(struct inventory *inventory, const Nest__Order *order) {
    bool is_taken = order->kind == NEST__ORDER__KIND__BUY && !inventory->has_repeated_purchase &&
                    order->level <= account_info(inventory->account)->live.progress.purchases;
    inventory->has_repeated_purchase |= is_taken;
    return is_taken;
}

enum outcome inventory_order(struct inventory *inventory, const Nest__Order *message,
                             struct order_effect *effect) {
    const struct account_info *account = account_info(inventory->account);
    if (effect)
        effect->type = FEED_NOTHING;
    if (!inventory_can_write(inventory) && !take_repeated_purchase(inventory, message))
        return OUTCOME_STORE_BUSY;

    uint32_t kind = (uint32_t)message->kind;
    struct order order = {
        .kind = kind < ORDER_KIND_COUNT ? (enum order_kind)kind : ORDER_UNKNOWN,
        .slot = message->slot,
        .level = message->level,
        .player = message->player,
    };
    if (!item_id_parse(message->item, &order.item))
        order.item = (struct item_id){0}; /* no item has this id */

    inventory_settle(inventory);
    struct base base = inventory_base(inventory);
    struct profile_write write = profile_begin_write(base.profile);
    enum outcome outcome = base_apply_order(&base, &order, &write);
    /* NO_SUCH_ITEM tells whoever repeats a sale that the first went through. */
    bool may_be_repeat =
        order.kind == ORDER_SELL && outcome == OUTCOME_NO_SUCH_ITEM && account->orders_waiting > 0;
    if (outcome != OUTCOME_DONE && !may_be_repeat)
        return outcome;

    struct feed_event event = event_of_order(base.profile, &write);
    if (effect)
        *effect = (struct order_effect){event.type, write.item};
    /* Even a repeat that changes nothing is written, so that its answer follows the first's. */
    account_write(inventory->account, &write,
                  (struct write_cause){WRITE_FOR_ORDER, .order = message->id,
                                       .connection_count = account->connection_count,
                                       .outcome = outcome, .event = event});
    inventory->have_stats_changed = true;
    return OUTCOME_DONE;
}

static void write_decision(const struct inventory *inventory, struct grant *grant,
                           const struct profile_write *write) {
    static const enum feed_type types[] = {
        [GRANT_CHANGE] = FEED_GRANT,   [GRANT_REFUND] = FEED_REFUND,
        [GRANT_GIFT] = FEED_GRANT,     [GRANT_CORRECTION] = FEED_CORRECTION,
        [GRANT_RENAME] = FEED_NOTHING, [GRANT_NOTICE] = FEED_NOTHING,
        [GRANT_MUTE] = FEED_NOTHING};
    bool is_applied = write->receipt.state == GRANT_APPLIED;
    grant->receipt = write->receipt;
    if (write->entitlement.name[0] != '\0')
        grant->ends_unix_ms = write->entitlement.until_unix_ms;
    grant->sequence = (int64_t)write->sequence;
    account_write(inventory->account, write,
                  (struct write_cause){WRITE_FOR_GRANT, .event.type = is_applied
                                                                          ? types[grant->kind]
                                                                          : FEED_NOTHING});
}

void inventory_decide_grant(const struct inventory *inventory, struct grant *grant,
                            struct grant *original) {
    struct base base = inventory_base(inventory);
    struct profile_write write = profile_begin_write(base.profile);
    if (original && original->receipt.state == GRANT_WAITING) {
        grant_cancel(original, &write);
        write_decision(inventory, original, &write);
        write = profile_begin_write(base.profile);
    }
    struct growth before = base_growth(&base);
    if (!grant_decide(&base, grant, original, &write))
        return;
    write_decision(inventory, grant, &write);
    follow_growth(inventory, before);
}

bool inventory_may_buy(struct inventory *inventory, const Nest__Order *order, int64_t price,
                       enum outcome *outcome) {
    const struct progress *progress = &account_info(inventory->account)->live.progress;
    if (!inventory_can_write(inventory) || order->level != (uint64_t)progress->purchases + 1 ||
        price < 0 || price != order->price) {
        *outcome = inventory_order(inventory, order, NULL);
        return false;
    }
    inventory_settle(inventory);
    *outcome = progress->coins < price ? OUTCOME_TOO_FEW_COINS : OUTCOME_DONE;
    return *outcome == OUTCOME_DONE;
}

void inventory_write_for_mod(struct inventory *inventory, struct grant *grant,
                             const Nest__Order *purchase) {
    inventory_settle(inventory); /* a new slot may set a pet earning, but only from now on */
    struct base base = inventory_base(inventory);
    struct profile_write write = profile_begin_write(base.profile);
    struct write_cause cause = {WRITE_FOR_GRANT,
                                .event = {FEED_MOD_GRANT, .mod = grant->caller,
                                          .reason = grant->text[0] != '\0' ? grant->text : NULL}};
    if (purchase) {
        assert(purchase->price >= 0 && purchase->price <= write.progress.coins);
        write.progress.coins -= purchase->price;
        write.progress.purchases++;
        cause.kind = WRITE_FOR_PURCHASE;
        cause.order = purchase->id;
        cause.connection_count = account_info(inventory->account)->connection_count;
        cause.outcome = OUTCOME_DONE;
        cause.event.type = FEED_PURCHASE;
        cause.event.shop_item = purchase->item;
        cause.event.price = purchase->price;
    } else if (memcmp(&grant->asked, &(struct grant_amounts){0}, sizeof grant->asked) == 0) {
        cause.event = (struct feed_event){.type = FEED_NOTHING};
    }

    struct growth before = base_growth(&base);
    grant_apply_for_mod(&base, grant, &write);
    grant->receipt = write.receipt;
    grant->sequence = (int64_t)write.sequence;
    account_write(inventory->account, &write, cause);
    follow_growth(inventory, before);
    inventory->have_stats_changed = true;
}

bool inventory_settle(struct inventory *inventory) {
    const struct progress *progress = &account_info(inventory->account)->live.progress;
    double tick_rate = inventory->context->settings->server.tick_rate;
    int64_t speed_before = progress->speed;
    bool has_earned = account_earn(inventory->account, inventory_unix_ms(inventory),
                                   inventory->unsettled_ticks / tick_rate,
                                   inventory->unsettled_treadmill_ticks / tick_rate);
    inventory->unsettled_ticks = 0;
    inventory->unsettled_treadmill_ticks = 0;
    inventory->have_stats_changed |= progress->speed != speed_before;
    return has_earned;
}

bool inventory_update(struct inventory *inventory) {
    if (inventory_can_write(inventory))
        limit_growth(inventory, false);
    follow_boost(inventory);
    return inventory_settle(inventory);
}
