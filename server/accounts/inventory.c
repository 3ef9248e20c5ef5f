#include "server/accounts/inventory.h"

#include "server/accounts/account.h"
#include "server/core/admin.h"
#include "server/game/rules.h"
#include "server/match/member.h"
#include "server/match/recorder.h"
#include "server/net/connection.h"
#include "server/replicate/build.h"

/* So that no one player can fill the store's queue. */
enum { ORDERS_WAITING_MAX = 32 };

/* ---- In the protocol's words */

static Nest__Item *describe_item(struct arena *arena, const struct settings *settings,
                                 const struct item *item) {
    Nest__Item *out = BUILD(arena, item);
    out->id = wire_text(item_id_format(item->id, build_take(arena, ITEM_ID_TEXT_SIZE)));
    out->pet = wire_text(item->pet);
    out->mark = wire_text(item->mark);
    out->rarity = (Nest__Rarity)item->rarity;
    out->weight_grams = item->weight_grams;
    out->hatched = item->is_hatched;
    out->gift = item_id_is_gift(item->id);
    out->place = (Nest__Item__Place)item->place;
    out->slot = item->slot;
    out->ready_unix_ms = item->ready_unix_ms;
    out->coins_per_second = item->coins_per_second;
    out->price = item_price(settings, item);
    return out;
}

/* Earnings show as they come. What an order or a delivery changes shows once it is durable. */
static Nest__Progress *describe_progress(struct arena *arena, const struct settings *settings,
                                         const struct account *account) {
    const struct progress *live = &account->live.progress;
    const struct progress *durable = &account->durable.progress;
    Nest__Progress *out = BUILD(arena, progress);
    out->coins = account->orders_waiting > 0 ? account->coins_before_orders : live->coins;
    out->speed = live->speed;
    out->treadmill_level = durable->treadmill_level;
    out->eggs_delivered = durable->eggs_delivered;
    out->coins_per_second = base_coins_per_second(settings, &account->durable);
    out->speed_per_second = treadmill_speed_per_second(settings, durable->treadmill_level);
    out->upgrade_price = treadmill_upgrade_price(settings, durable->treadmill_level);
    return out;
}

Nest__Profile *inventory_describe(struct arena *arena, const struct settings *settings,
                                  const struct account *account) {
    Nest__Profile *out = BUILD(arena, profile);
    out->id = account->live.id;
    out->name = wire_text(account->live.name);
    out->progress = describe_progress(arena, settings, account);
    BUILD_LIST(arena, out, items, account->durable.item_count);
    for (uint32_t i = 0; i < account->durable.item_count; i++) {
        const struct item *item = &account->durable.items[i];
        out->items[i] = describe_item(arena, settings, item);

        /* A time that has just been cut short need not wait: a crash would only cut it again. */
        const struct item *live =
            item->ready_unix_ms ? profile_find_item(&account->live, item->id) : NULL;
        if (live && live->ready_unix_ms)
            out->items[i]->ready_unix_ms = live->ready_unix_ms;
    }
    return out;
}

static void send_order_result(struct server *server, struct connection *connection, uint32_t id,
                              enum outcome outcome, Nest__OrderResult *result) {
    server->tally.orders[outcome]++;
    result->id = id;
    result->outcome = (Nest__ActionResult__Outcome)outcome;
    result->text = wire_text(outcome_text(outcome));
    CONNECTION_SEND(server, connection, ORDER_RESULT, order_result, result);
}

static void send_gift(struct server *server, struct connection *connection,
                      struct write_cause cause, Nest__Item *item, Nest__Progress *progress) {
    Nest__Gift message = NEST__GIFT__INIT;
    message.coins = cause.coins_given;
    message.speed = cause.speed_given;
    message.item = item;
    message.progress = progress;
    CONNECTION_SEND(server, connection, GIFT, gift, &message);
}

void inventory_confirm(struct server *server, const struct account *account,
                       const struct profile_write *write, struct write_cause cause) {
    server->stats.confirmations += cause.kind == WRITE_FOR_DELIVERY;
    char id[ITEM_ID_TEXT_SIZE];
    if (cause.kind == WRITE_FOR_DELIVERY)
        recorder_note(server, account->member, "had a delivered egg saved, as item %s",
                      item_id_format(write->item.id, id));
    struct connection *connection = account->member ? account->member->connection : NULL;
    if (cause.kind == WRITE_FOR_EARNINGS || !connection || !connection->is_welcomed)
        return;

    struct arena *arena = server_fresh_arena(server);
    Nest__Progress *progress = describe_progress(arena, server->settings, account);
    Nest__Item *item = write->item_change == ITEM_UNTOUCHED
                           ? NULL
                           : describe_item(arena, server->settings, &write->item);

    if (cause.kind == WRITE_FOR_GIFT) {
        send_gift(server, connection, cause, item, progress);
        return;
    }
    if (cause.kind == WRITE_FOR_DELIVERY) {
        Nest__Confirmed confirmed = NEST__CONFIRMED__INIT;
        confirmed.item = item;
        confirmed.progress = progress;
        CONNECTION_SEND(server, connection, CONFIRMED, confirmed, &confirmed);
        return;
    }
    Nest__OrderResult result = NEST__ORDER_RESULT__INIT;
    result.item = item;
    result.progress = cause.outcome == OUTCOME_DONE ? progress : NULL;
    bool is_same_connection = cause.connection_count == account->connection_count;
    send_order_result(server, connection, is_same_connection ? cause.order : 0, cause.outcome,
                      &result);
}

void inventory_send_progress(struct server *server, const struct member *member) {
    CONNECTION_SEND(
        server, member->connection, PROGRESS, progress,
        describe_progress(server_fresh_arena(server), server->settings, member->account));
}

/* ---- Changes */

static struct base base_of(const struct server *server, const struct member *member) {
    return (struct base){
        .settings = server->settings,
        .profile = &member->account->live,
        .now_unix_ms = member_unix_ms(server, member),
        .is_carrying = member_player(member)->carrying,
    };
}

static bool can_take_order(const struct server *server, const struct account *account) {
    return !server_store_is_busy(server) && account->writes_waiting < ORDERS_WAITING_MAX;
}

/* The client hears of each change as of an order with no id. */
static void limit_growth(struct server *server, struct member *member, bool is_arriving) {
    struct base base = base_of(server, member);
    for (uint32_t i = 0; i < base.profile->item_count; i++) {
        if (base.profile->items[i].ready_unix_ms == 0)
            continue;
        struct profile_write write = profile_begin_write(base.profile);
        write.item_change = ITEM_ALTERED;
        write.item = base.profile->items[i];
        if (base_limit_growth(&base, &write.item, is_arriving))
            account_write(server, member->account, &write,
                          (struct write_cause){WRITE_FOR_ORDER, .outcome = OUTCOME_DONE});
    }
}

void inventory_arrive(struct server *server, struct member *member) {
    /* Never back, or the eggs that they have planted would take longer. */
    if (member->unix_offset_ms < server->unix_offset_ms)
        member->unix_offset_ms = server->unix_offset_ms;
    limit_growth(server, member, true);
}

void inventory_deliver(struct server *server, struct member *member, const struct egg *egg) {
    struct base base = base_of(server, member);
    struct profile_write write = profile_begin_write(base.profile);
    base_receive(&base, member->match->room.world, egg, member->match->instance, &write);
    account_write(server, member->account, &write,
                  (struct write_cause){.kind = WRITE_FOR_DELIVERY});
    member->stats_changed = true;
    server->stats.deliveries++;
}

/* OUTCOME_DONE if the answer will come with a commit; otherwise the refusal to send now. */
static enum outcome obey(struct server *server, struct member *member, const Nest__Order *message) {
    struct account *account = member->account;
    if (!can_take_order(server, account))
        return OUTCOME_STORE_BUSY;

    uint32_t kind = (uint32_t)message->kind;
    struct order order = {
        .kind = kind < ORDER_KIND_COUNT ? (enum order_kind)kind : ORDER_UNKNOWN,
        .slot = message->slot,
        .level = message->level,
    };
    if (!item_id_parse(message->item, &order.item))
        order.item = (struct item_id){0}; /* no item has this id */

    inventory_settle(server, member);
    struct base base = base_of(server, member);
    struct profile_write write = profile_begin_write(base.profile);
    enum outcome outcome = base_obey(&base, &order, &write);
    /* NO_SUCH_ITEM tells whoever repeats a sale that the first went through. */
    bool may_be_repeat =
        order.kind == ORDER_SELL && outcome == OUTCOME_NO_SUCH_ITEM && account->orders_waiting > 0;
    if (outcome != OUTCOME_DONE && !may_be_repeat)
        return outcome;

    /* Even a repeat that changes nothing is written: its answer must not overtake the first's
     * commit. */
    account_write(server, account, &write,
                  (struct write_cause){WRITE_FOR_ORDER, .order = message->id,
                                       .connection_count = account->connection_count,
                                       .outcome = outcome});
    member->stats_changed = true;
    return OUTCOME_DONE;
}

void inventory_order(struct server *server, struct member *member, const Nest__Order *order) {
    enum outcome outcome = obey(server, member, order);
    if (outcome != OUTCOME_DONE)
        send_order_result(server, member->connection, order->id, outcome,
                          &(Nest__OrderResult)NEST__ORDER_RESULT__INIT);
}

bool inventory_settle(struct server *server, struct member *member) {
    struct account *account = member->account;
    double tick_rate = server->settings->server.tick_rate;
    int64_t speed_before = account->live.progress.speed;
    bool earned = base_earn(server->settings, &account->live, member->unsettled_ticks / tick_rate,
                            member->unsettled_treadmill_ticks / tick_rate);
    member->unsettled_ticks = member->unsettled_treadmill_ticks = 0;
    member->stats_changed |= account->live.progress.speed != speed_before;
    account->has_unwritten_changes |= earned;
    return earned;
}

static void count_play(struct server *server, struct member *member) {
    const struct player *player = member_player(member);
    member->unsettled_ticks++;
    member->unsettled_treadmill_ticks +=
        player_is_alive(player) &&
        box_contains(member->match->room.world->treadmill, player->body.position);

    /* Each seat has its own moment in the second, which spreads the work. */
    bool is_due =
        (member->match->room.tick + member->seat) % server->settings->server.tick_rate == 0;
    if (!is_due)
        return;
    if (can_take_order(server, member->account))
        limit_growth(server, member, false); /* a reload may have shortened the growing time */
    if (inventory_settle(server, member))
        inventory_send_progress(server, member);
}

void inventory_tick(struct server *server, struct member *member) {
    struct account *account = member->account;
    if (member->connection)
        count_play(server, member);
    if (account->has_unwritten_changes && (double)(server->now_ms - account->written_ms) >=
                                              server->settings->store.save_seconds * SECOND_MS)
        account_save(server, account);
}
