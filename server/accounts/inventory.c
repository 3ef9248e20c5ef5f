#include "server/accounts/inventory.h"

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

static bool can_take_order(const struct inventory *inventory) {
    return !context_store_is_busy(inventory->context) &&
           account_info(inventory->account)->writes_waiting < ORDERS_WAITING_MAX;
}

/* The client hears of each change as of an order with no id. */
static void limit_growth(struct inventory *inventory, bool is_arriving) {
    struct base base = inventory_base(inventory);
    for (uint32_t i = 0; i < base.profile->item_count; i++) {
        if (base.profile->items[i].ready_unix_ms == 0)
            continue;
        struct profile_write write = profile_begin_write(base.profile);
        write.item_change = ITEM_ALTERED;
        write.item = base.profile->items[i];
        if (base_limit_growth(&base, &write.item, is_arriving))
            account_write(inventory->account, &write,
                          (struct write_cause){WRITE_FOR_ORDER, .outcome = OUTCOME_DONE});
    }
}

void inventory_connect(struct inventory *inventory) {
    /* Never back, or the eggs that they have planted would take longer. */
    if (inventory->unix_offset_ms < inventory->context->unix_offset_ms)
        inventory->unix_offset_ms = inventory->context->unix_offset_ms;
    limit_growth(inventory, true);
}

void inventory_deliver(struct inventory *inventory, const struct world *world,
                       const struct egg *egg, uint64_t room_instance) {
    struct base base = inventory_base(inventory);
    struct profile_write write = profile_begin_write(base.profile);
    base_receive(&base, world, egg, room_instance, &write);
    account_write(inventory->account, &write, (struct write_cause){.kind = WRITE_FOR_DELIVERY});
    inventory->have_stats_changed = true;
}

enum outcome inventory_order(struct inventory *inventory, const Nest__Order *message) {
    const struct account_info *account = account_info(inventory->account);
    if (!can_take_order(inventory))
        return OUTCOME_STORE_BUSY;

    uint32_t kind = (uint32_t)message->kind;
    struct order order = {
        .kind = kind < ORDER_KIND_COUNT ? (enum order_kind)kind : ORDER_UNKNOWN,
        .slot = message->slot,
        .level = message->level,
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

    /* Even a repeat that changes nothing is written, so that its answer follows the first's. */
    account_write(inventory->account, &write,
                  (struct write_cause){WRITE_FOR_ORDER, .order = message->id,
                                       .connection_count = account->connection_count,
                                       .outcome = outcome});
    inventory->have_stats_changed = true;
    return OUTCOME_DONE;
}

bool inventory_settle(struct inventory *inventory) {
    const struct progress *progress = &account_info(inventory->account)->live.progress;
    double tick_rate = inventory->context->settings->server.tick_rate;
    int64_t speed_before = progress->speed;
    bool has_earned = account_earn(inventory->account, inventory->unsettled_ticks / tick_rate,
                                   inventory->unsettled_treadmill_ticks / tick_rate);
    inventory->unsettled_ticks = inventory->unsettled_treadmill_ticks = 0;
    inventory->have_stats_changed |= progress->speed != speed_before;
    return has_earned;
}

bool inventory_update(struct inventory *inventory) {
    if (can_take_order(inventory))
        limit_growth(inventory, false);
    return inventory_settle(inventory);
}
