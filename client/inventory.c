/* Our copy of the profile, which holds only what the server has said is stored, and the orders that
 * change it. An egg is confirmed to the caller when it enters this copy, by whichever message, and
 * so exactly once. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "client/untrusted.h"

enum { ITEMS_MAX = 4096, ENTITLEMENTS_MAX = 256, COLLECTED_MAX = 4096 };
enum { ORDERS_MAX = 16, DELIVERIES_KEPT = 32 };

struct pending_order {
    uint32_t id, number;
    uint64_t player;
    int64_t price;
    enum nest_order kind;
    bool is_repeated;
    bool is_real_sale;     /* we held the item, and no earlier order was selling it */
    struct nest_item item; /* all of it for a real sale; otherwise its id */
    uint64_t sent_ms;
};

struct delivery {
    char item[sizeof((struct nest_item){0}.id)];
    uint64_t at_ms;
};

struct nc_inventory {
    uint64_t unix_offset_ms; /* from our clock to the server's */
    uint32_t delivery_count, last_order_id, order_count;
    struct delivery deliveries[DELIVERIES_KEPT];
    struct pending_order orders[ORDERS_MAX];
};

const size_t nc_inventory_bytes = sizeof(struct nc_inventory);

/* ---- The profile */

const struct nest_profile *nest_client_profile(const struct nest_client *client) {
    return client->map ? &client->profile : NULL;
}

int64_t nest_client_unix_ms(const struct nest_client *client) {
    return client->map ? (int64_t)(client->socket->now_ms + client->inventory->unix_offset_ms) : 0;
}

static void free_profile(const struct nest_profile *profile) {
    free((void *)profile->items);
    free((void *)profile->entitlements);
    for (uint32_t i = 0; i < profile->collected_pet_count; i++)
        free((void *)profile->collected_pets[i]);
    free((void *)profile->collected_pets);
    free((void *)profile->blocked_players);
}

void nc_inventory_free(struct nest_client *client) {
    free_profile(&client->profile);
}

/* `to` starts as all zeros. */
static bool item_from_message(const Nest__Item *from, struct nest_item *to) {
    return from && TAKE_TEXT(id) && TAKE_TEXT(pet) && TAKE_TEXT(mark) && TAKE_ANY(rarity) &&
           TAKE_ANY(weight_grams) && TAKE_ANY(place) && TAKE_ANY(slot) && TAKE_ANY(hatched) &&
           TAKE_ANY(gift) && TAKE(ready_unix_ms, is_count) && TAKE(coins_per_second, is_rate) &&
           TAKE(price, is_count) && to->id[0] && to->rarity < RARITY_COUNT &&
           to->place <= NEST_SOLD && to->slot < BASE_SLOTS_MAX;
}

/* Changes nothing if the message is invalid. */
static bool progress_from_message(const Nest__Progress *from, struct nest_profile *profile) {
    struct nest_progress fresh, *to = &fresh;
    bool is_good = from && TAKE(coins, is_count) && TAKE(speed, is_count) &&
                   TAKE(eggs_delivered, is_count) && TAKE_ANY(treadmill_level) &&
                   TAKE(coins_per_second, is_rate) && TAKE(speed_per_second, is_rate) &&
                   TAKE(upgrade_price, is_count) && from->extra_slots <= BASE_SLOTS_MAX &&
                   from->slots_bought <= BASE_SLOTS_MAX && is_count(from->slot_price);
    if (is_good) {
        profile->progress = fresh;
        profile->extra_slots = from->extra_slots;
        profile->slots_bought = from->slots_bought;
        profile->slot_price = from->slot_price;
        profile->purchases = from->purchases;
    }
    return is_good;
}

static struct nest_item *find_item(const struct nest_profile *profile, const char *id) {
    for (uint32_t i = 0; i < profile->item_count; i++)
        if (strcmp(profile->items[i].id, id) == 0)
            return (struct nest_item *)&profile->items[i];
    return NULL;
}

static enum nest_error add_item(struct nest_profile *profile, const struct nest_item *item) {
    if (profile->item_count == ITEMS_MAX)
        return NEST_ERROR_BAD_MESSAGE;
    struct nest_item *items = grow_list((void *)profile->items, profile->item_count, sizeof *items);
    if (!items)
        return NEST_ERROR_NO_MEMORY;
    items[profile->item_count++] = *item;
    profile->items = items;
    return NEST_OK;
}

/* Adds the item or replaces it; one that is sold is removed. */
static enum nest_error put_item(struct nest_profile *profile, const struct nest_item *item) {
    struct nest_item *held = find_item(profile, item->id);
    if (!held)
        return item->place == NEST_SOLD ? NEST_OK : add_item(profile, item);
    *held = *item;
    if (item->place == NEST_SOLD) {
        const struct nest_item *last = &profile->items[--profile->item_count];
        memmove(held, held + 1, (size_t)(last - held) * sizeof *held);
    }
    return NEST_OK;
}

static bool entitlement_from_message(const Nest__Entitlement *from, struct nest_entitlement *to) {
    return TAKE_TEXT(name) && TAKE_ANY(for_good) && TAKE(until_unix_ms, is_count) && to->name[0];
}

static int64_t end_unix_ms(const struct nest_entitlement *entitlement) {
    return entitlement->for_good ? INT64_MAX : entitlement->until_unix_ms;
}

static const struct nest_entitlement *find_entitlement(const struct nest_profile *profile,
                                                       const char *name) {
    for (uint32_t i = 0; i < profile->entitlement_count; i++)
        if (strcmp(profile->entitlements[i].name, name) == 0)
            return &profile->entitlements[i];
    return NULL;
}

bool nest_client_has_entitlement(const struct nest_client *client, const char *name) {
    const struct nest_entitlement *found = find_entitlement(&client->profile, name);
    return found && end_unix_ms(found) > nest_client_unix_ms(client);
}

/* In a full list it takes the place of the first to end, which has run out by the server's clock.
 */
static enum nest_error put_entitlement(struct nest_profile *profile,
                                       const struct nest_entitlement *entitlement) {
    const struct nest_entitlement *place = find_entitlement(profile, entitlement->name);
    if (!place && profile->entitlement_count == ENTITLEMENTS_MAX) {
        place = profile->entitlements;
        for (uint32_t i = 1; i < ENTITLEMENTS_MAX; i++)
            if (end_unix_ms(&profile->entitlements[i]) < end_unix_ms(place))
                place = &profile->entitlements[i];
        if (end_unix_ms(entitlement) < end_unix_ms(place))
            return NEST_OK;
    } else if (!place) {
        place = grow_list((void *)profile->entitlements, profile->entitlement_count, sizeof *place);
        if (!place)
            return NEST_ERROR_NO_MEMORY;
        profile->entitlements = place;
        place += profile->entitlement_count++;
    }
    *(struct nest_entitlement *)place = *entitlement;
    return NEST_OK;
}

static enum nest_error collect_pet(struct nest_profile *profile, const char *pet) {
    uint32_t count = profile->collected_pet_count;
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(profile->collected_pets[i], pet) == 0)
            return NEST_OK;
    if (count == COLLECTED_MAX || !is_text(pet, WORLD_NAME_SIZE))
        return NEST_ERROR_BAD_MESSAGE;
    const char **pets = grow_list((void *)profile->collected_pets, count, sizeof *pets);
    if (!pets)
        return NEST_ERROR_NO_MEMORY;
    profile->collected_pets = pets;
    pets[count] = strdup(pet);
    if (!pets[count])
        return NEST_ERROR_NO_MEMORY;
    profile->collected_pet_count++;
    return NEST_OK;
}

static void unblock_player(struct nest_profile *profile, uint64_t player) {
    uint64_t *players = (uint64_t *)profile->blocked_players;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->blocked_player_count; i++)
        if (players[i] != player)
            players[kept++] = players[i];
    profile->blocked_player_count = kept;
}

static enum nest_error block_player(struct nest_profile *profile, uint64_t player) {
    unblock_player(profile, player);
    uint32_t count = profile->blocked_player_count;
    if (count == BLOCKED_MAX)
        return NEST_ERROR_BAD_MESSAGE;
    uint64_t *players = grow_list((void *)profile->blocked_players, count, sizeof *players);
    if (!players)
        return NEST_ERROR_NO_MEMORY;
    players[profile->blocked_player_count++] = player;
    profile->blocked_players = players;
    return NEST_OK;
}

static enum nest_error read_profile(struct nest_profile *profile, const Nest__Profile *message) {
    if (!message || message->n_items > ITEMS_MAX || message->n_entitlements > ENTITLEMENTS_MAX ||
        message->n_collection > COLLECTED_MAX || message->n_blocked > BLOCKED_MAX ||
        !copy_text(profile->name, sizeof profile->name, message->name) ||
        !progress_from_message(message->progress, profile))
        return NEST_ERROR_BAD_MESSAGE;
    profile->id = message->id;

    enum nest_error error = NEST_OK;
    for (size_t i = 0; i < message->n_items && !error; i++) {
        struct nest_item item = {0};
        error = item_from_message(message->items[i], &item) ? put_item(profile, &item)
                                                            : NEST_ERROR_BAD_MESSAGE;
    }
    for (size_t i = 0; i < message->n_entitlements && !error; i++) {
        struct nest_entitlement entitlement = {0};
        error = entitlement_from_message(message->entitlements[i], &entitlement)
                    ? put_entitlement(profile, &entitlement)
                    : NEST_ERROR_BAD_MESSAGE;
    }
    for (size_t i = 0; i < message->n_collection && !error; i++)
        error = collect_pet(profile, message->collection[i]);
    for (size_t i = 0; i < message->n_blocked && !error; i++)
        error = block_player(profile, message->blocked[i]);
    return error;
}

/* ---- Earnings, gifts and grants */

void nc_inventory_on_update(struct nest_client *client, const Nest__Update *update) {
    for (size_t i = 0; i < update->n_events; i++) {
        const Nest__Event *event = update->events[i];
        if (event->body_case != NEST__EVENT__BODY_EGG || event->egg->holder != client->entity ||
            event->egg->change != NEST__EGG__CHANGE__DELIVERED)
            continue;
        struct delivery *delivery =
            &client->inventory->deliveries[client->inventory->delivery_count++ % DELIVERIES_KEPT];
        snprintf(delivery->item, sizeof delivery->item, "%s-%" PRIu32, client->room_instance,
                 event->egg->id);
        delivery->at_ms = client->socket->now_ms;
    }
}

static uint64_t delivered_ms(const struct nest_client *client, const char *item) {
    for (size_t i = 0; i < DELIVERIES_KEPT; i++)
        if (strcmp(client->inventory->deliveries[i].item, item) == 0)
            return client->inventory->deliveries[i].at_ms;
    return client->lost_ms;
}

static enum nest_error confirm_if_new(struct nest_client *client, const struct nest_item *item) {
    if (find_item(&client->profile, item->id))
        return NEST_OK;
    if (item->gift)
        return nc_emit(client, EVENT(GIFT, .change = NEST_GIFT_EGG, .item = *item));
    int64_t waited_ms = (int64_t)(client->socket->now_ms - delivered_ms(client, item->id));
    return nc_emit(client, EVENT(CONFIRMED, .number = waited_ms, .item = *item));
}

/* Changes nothing unless it succeeds. A later Welcome confirms what a lost link missed. */
enum nest_error nc_inventory_read_welcome(struct nest_client *client,
                                          const Nest__Welcome *welcome) {
    struct nest_profile fresh = {0};
    enum nest_error error = read_profile(&fresh, welcome->profile);
    for (uint32_t i = 0; client->map && i < fresh.item_count && !error; i++)
        error = confirm_if_new(client, &fresh.items[i]);
    free_profile(error ? &fresh : &client->profile);
    if (error)
        return error;
    client->profile = fresh;
    client->inventory->unix_offset_ms = (uint64_t)welcome->unix_ms - client->socket->now_ms;
    return NEST_OK;
}

enum nest_error nc_inventory_read_item(struct nest_client *client, const Nest__Item *message,
                                       const Nest__Progress *progress) {
    struct nest_item item = {0};
    if (!item_from_message(message, &item) || item.place == NEST_SOLD ||
        !progress_from_message(progress, &client->profile))
        return NEST_ERROR_BAD_MESSAGE;
    client->confirmations_repeated += find_item(&client->profile, item.id) != NULL;
    enum nest_error error = confirm_if_new(client, &item);
    return error ? error : put_item(&client->profile, &item);
}

enum nest_error nc_inventory_read_gift(struct nest_client *client, const Nest__Gift *gift) {
    if (gift->item)
        return nc_inventory_read_item(client, gift->item, gift->progress);
    if (gift->coins < 0 || gift->speed < 0 ||
        !progress_from_message(gift->progress, &client->profile))
        return NEST_ERROR_BAD_MESSAGE;
    struct nest_event event =
        EVENT(GIFT, .change = gift->coins > 0 ? NEST_GIFT_COINS : NEST_GIFT_SPEED,
              .number = gift->coins > 0 ? gift->coins : gift->speed);
    return event.number > 0 ? nc_emit(client, event) : NEST_OK;
}

/* A caller may negate any of its numbers. */
static bool is_amount(int64_t value) {
    return value > INT64_MIN;
}

static bool grant_from_message(const Nest__Grant *from, struct nest_grant *to) {
    return TAKE(coins, is_amount) && TAKE(speed, is_amount) && TAKE_ANY(slots) && TAKE_ANY(eggs) &&
           TAKE_TEXT(pet) && TAKE_ANY(refund) && TAKE_ANY(waiting) && TAKE_ANY(earlier) &&
           (!from->entitlement || entitlement_from_message(from->entitlement, &to->entitlement)) &&
           llabs(to->slots) <= BASE_SLOTS_MAX && llabs(to->eggs) <= 1;
}

/* All of it but the entitlement has come already, by other messages. */
enum nest_error nc_inventory_read_grant(struct nest_client *client, const Nest__Grant *message) {
    struct nest_event event = EVENT(GRANT, .text = message->reason);
    if (!is_text(message->reason, SENTENCE_SIZE) || !grant_from_message(message, &event.grant))
        return NEST_ERROR_BAD_MESSAGE;
    enum nest_error error = message->entitlement && !message->waiting
                                ? put_entitlement(&client->profile, &event.grant.entitlement)
                                : NEST_OK;
    return error ? error : nc_emit(client, event);
}

enum nest_error nc_inventory_read_progress(struct nest_client *client,
                                           const Nest__Progress *progress) {
    if (!progress_from_message(progress, &client->profile))
        return NEST_ERROR_BAD_MESSAGE;
    return nc_emit(client, (struct nest_event){.kind = NEST_EVENT_PROGRESS});
}

/* ---- Orders. Any can be repeated to the same effect, but a sale that had gone through is then
 * answered NO_SUCH_ITEM. So a repeated sale counts as done when its item leaves the profile. */

static bool is_purchase(enum nest_order kind) {
    return kind == NEST_ORDER_UPGRADE || kind == NEST_ORDER_BUY_SLOT || kind == NEST_ORDER_BUY;
}

static void send_order(struct nest_client *client, const struct pending_order *order) {
    Nest__Order message = NEST__ORDER__INIT;
    message.id = order->id;
    message.kind = (Nest__Order__Kind)order->kind;
    message.item = wire_text(order->item.id);
    message.slot = order->kind == NEST_ORDER_PLACE ? order->number : 0;
    message.level = is_purchase(order->kind) ? order->number : 0;
    message.player = order->player;
    message.price = order->price;
    NC_SEND_RELIABLE(client, ORDER, order, &message);
}

static bool is_being_sold(const struct nest_client *client, const char *item) {
    for (uint32_t i = 0; i < client->inventory->order_count; i++)
        if (client->inventory->orders[i].is_real_sale &&
            strcmp(client->inventory->orders[i].item.id, item) == 0)
            return true;
    return false;
}

static uint32_t begin_order(struct nest_client *client, struct pending_order *order) {
    struct nc_inventory *inventory = client->inventory;
    if (client->state != NEST_PLAYING || inventory->order_count == ORDERS_MAX)
        return 0;
    order->id = ++inventory->last_order_id;
    order->sent_ms = client->socket->now_ms;
    inventory->orders[inventory->order_count++] = *order;
    send_order(client, order);
    return order->id;
}

uint32_t nest_client_order(struct nest_client *client, enum nest_order order, const char *item,
                           uint32_t number) {
    struct pending_order pending = {.kind = order, .number = number};
    if (order < NEST_ORDER_PLACE || order > NEST_ORDER_BUY_SLOT ||
        !copy_argument(pending.item.id, sizeof pending.item.id, item) ||
        (!is_purchase(order) && !pending.item.id[0]))
        return 0;

    const struct nest_item *held = find_item(&client->profile, pending.item.id);
    if (order == NEST_ORDER_SELL && held && !is_being_sold(client, held->id)) {
        pending.is_real_sale = true;
        pending.item = *held;
        pending.item.place = NEST_SOLD;
        pending.item.slot = 0;
        pending.item.ready_unix_ms = 0;
    }
    return begin_order(client, &pending);
}

uint32_t nest_client_block(struct nest_client *client, uint64_t player, bool blocked) {
    enum nest_order kind = blocked ? NEST_ORDER_BLOCK : NEST_ORDER_UNBLOCK;
    return begin_order(client, &(struct pending_order){.kind = kind, .player = player});
}

/* Its level is chosen once, so that a repeat buys nothing more. Until it is answered, the level of
 * the next is unknown. */
uint32_t nc_inventory_buy(struct nest_client *client, const struct nest_shop_item *item) {
    for (uint32_t i = 0; i < client->inventory->order_count; i++)
        if (client->inventory->orders[i].kind == NEST_ORDER_BUY)
            return 0;
    struct pending_order pending = {
        .kind = NEST_ORDER_BUY, .number = client->profile.purchases + 1, .price = item->price};
    copy_argument(pending.item.id, sizeof pending.item.id, item->id);
    return begin_order(client, &pending);
}

/* `event` has the outcome, the item and the text. */
static enum nest_error finish_order(struct nest_client *client, struct pending_order *order,
                                    struct nest_event event) {
    event.kind = NEST_EVENT_ORDER;
    event.result.id = order->id;
    event.result.action = order->kind;
    event.result.first = true;
    event.result.latency_ms = (uint32_t)(client->socket->now_ms - order->sent_ms);

    const struct pending_order *last = &client->inventory->orders[--client->inventory->order_count];
    memmove(order, order + 1, (size_t)(last - order) * sizeof *order);
    return nc_emit(client, event);
}

static bool is_repeated_sale(const struct pending_order *order) {
    return order->is_repeated && order->is_real_sale;
}

static enum nest_error finish_repeated_sales(struct nest_client *client) {
    enum nest_error error = NEST_OK;
    for (uint32_t i = 0; i < client->inventory->order_count && !error;) {
        struct pending_order *order = &client->inventory->orders[i];
        if (is_repeated_sale(order) && !find_item(&client->profile, order->item.id))
            error = finish_order(client, order, (struct nest_event){.item = order->item});
        else
            i++;
    }
    return error;
}

enum nest_error nc_inventory_repeat_orders(struct nest_client *client) {
    struct nc_inventory *inventory = client->inventory;
    for (uint32_t i = 0; i < inventory->order_count; i++)
        inventory->orders[i].is_repeated = true;
    enum nest_error error = finish_repeated_sales(client);
    for (uint32_t i = 0; i < inventory->order_count; i++)
        send_order(client, &inventory->orders[i]);
    return error;
}

static struct pending_order *find_order(struct nest_client *client, uint32_t id) {
    for (uint32_t i = 0; i < client->inventory->order_count; i++)
        if (client->inventory->orders[i].id == id)
            return &client->inventory->orders[i];
    return NULL;
}

static enum nest_error apply_result(struct nest_client *client, const Nest__OrderResult *result,
                                    struct nest_item *item) {
    if ((result->item && !item_from_message(result->item, item)) ||
        !progress_from_message(result->progress, &client->profile))
        return NEST_ERROR_BAD_MESSAGE;
    enum nest_error error = result->item ? put_item(&client->profile, item) : NEST_OK;
    return !error && item->hatched ? collect_pet(&client->profile, item->pet) : error;
}

enum nest_error nc_inventory_read_order_result(struct nest_client *client,
                                               const Nest__OrderResult *result) {
    if (result->id > client->inventory->last_order_id || !is_text(result->text, SENTENCE_SIZE))
        return NEST_ERROR_BAD_MESSAGE;
    struct nest_event event = {.result.outcome = result->outcome, .text = result->text};
    bool is_done = event.result.outcome == NEST_OUTCOME_DONE;
    enum nest_error error = is_done ? apply_result(client, result, &event.item) : NEST_OK;
    if (error)
        return error;

    struct pending_order *order = find_order(client, result->id);
    if (!order) { /* one from an earlier link has now been stored, or we have finished it */
        error = is_done ? nc_inventory_read_progress(client, result->progress) : NEST_OK;
        return error ? error : finish_repeated_sales(client);
    }
    if (is_repeated_sale(order) && event.result.outcome == NEST_OUTCOME_NO_SUCH_ITEM)
        return NEST_OK; /* sold, but not yet stored */
    if (is_done && order->kind == NEST_ORDER_UNBLOCK)
        unblock_player(&client->profile, order->player);
    if (is_done && order->kind == NEST_ORDER_BLOCK)
        error = block_player(&client->profile, order->player);
    return error ? error : finish_order(client, order, event);
}
