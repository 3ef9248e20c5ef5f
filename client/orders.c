/* Orders up, again after a lost link, and one result for each back.
 *
 * Any order can be repeated to the same effect, but a sale that had gone through is then answered
 * NO_SUCH_ITEM. So a repeated sale counts as done when its item leaves the stored profile. */
#include <string.h>

#include "client/client.h"
#include "client/untrusted.h"

static void send_order(struct nest_client *client, const struct pending_order *order) {
    Nest__Order message = NEST__ORDER__INIT;
    message.id = order->id;
    message.kind = (Nest__Order__Kind)order->kind;
    message.item = wire_text(order->item.id);
    message.slot = order->kind == NEST_ORDER_PLACE ? order->number : 0;
    message.level = order->kind == NEST_ORDER_UPGRADE ? order->number : 0;
    CLIENT_TELL(client, ORDER, order, &message);
}

static bool is_being_sold(const struct nest_client *client, const char *item) {
    for (uint32_t i = 0; i < client->order_count; i++)
        if (client->orders[i].is_real_sale && strcmp(client->orders[i].item.id, item) == 0)
            return true;
    return false;
}

uint32_t nest_client_order(struct nest_client *client, enum nest_order order, const char *item,
                           uint32_t number) {
    struct pending_order pending = {
        .kind = order, .number = number, .sent_ms = client->socket->now_ms};
    if (client->state != NEST_PLAYING || client->order_count == ORDERS_MAX ||
        order < NEST_ORDER_PLACE || order > NEST_ORDER_UPGRADE ||
        !copy_argument(pending.item.id, sizeof pending.item.id, item) ||
        (order != NEST_ORDER_UPGRADE && !pending.item.id[0]))
        return 0;

    const struct nest_item *held = holdings_find(&client->holdings, pending.item.id);
    if (order == NEST_ORDER_SELL && held && !is_being_sold(client, held->id)) {
        pending.is_real_sale = true;
        pending.item = *held;
        pending.item.place = NEST_SOLD;
        pending.item.slot = 0;
        pending.item.ready_unix_ms = 0;
    }
    pending.id = ++client->last_order_id;
    client->orders[client->order_count++] = pending;
    send_order(client, &pending);
    return pending.id;
}

/* `event` has the outcome, the item and the text. */
static enum nest_error settle(struct nest_client *client, struct pending_order *order,
                              struct nest_event event) {
    event.kind = NEST_EVENT_ORDER;
    event.tick = client->prediction.server_tick;
    event.result.id = order->id;
    event.result.action = order->kind;
    event.result.first = true;
    event.result.latency_ms = (uint32_t)(client->socket->now_ms - order->sent_ms);

    const struct pending_order *last = &client->orders[--client->order_count];
    memmove(order, order + 1, (size_t)(last - order) * sizeof *order);
    return event_queue_add(&client->events, &event);
}

static bool is_repeated_sale(const struct pending_order *order) {
    return order->is_repeated && order->is_real_sale;
}

static enum nest_error settle_repeated_sales(struct nest_client *client) {
    enum nest_error error = NEST_OK;
    for (uint32_t i = 0; i < client->order_count && !error;) {
        struct pending_order *order = &client->orders[i];
        if (is_repeated_sale(order) && !holdings_find(&client->holdings, order->item.id))
            error = settle(client, order, (struct nest_event){.item = order->item});
        else
            i++;
    }
    return error;
}

enum nest_error client_repeat_orders(struct nest_client *client) {
    for (uint32_t i = 0; i < client->order_count; i++)
        client->orders[i].is_repeated = true;
    enum nest_error error = settle_repeated_sales(client);
    for (uint32_t i = 0; i < client->order_count; i++)
        send_order(client, &client->orders[i]);
    return error;
}

static struct pending_order *find_order(struct nest_client *client, uint32_t id) {
    for (uint32_t i = 0; i < client->order_count; i++)
        if (client->orders[i].id == id)
            return &client->orders[i];
    return NULL;
}

static enum nest_error apply(struct nest_client *client, const Nest__OrderResult *result,
                             struct nest_item *item) {
    if ((result->item && !item_from_message(result->item, item)) ||
        !progress_from_message(result->progress, &client->holdings.profile.progress))
        return NEST_ERROR_BAD_MESSAGE;
    return result->item ? holdings_put(&client->holdings, item) : NEST_OK;
}

enum nest_error client_read_order_result(struct nest_client *client,
                                         const Nest__OrderResult *result) {
    if (result->id > client->last_order_id || !is_text(result->text, SENTENCE_SIZE))
        return NEST_ERROR_BAD_MESSAGE;
    struct nest_event event = {.result.outcome = result->outcome, .text = result->text};
    bool is_done = event.result.outcome == NEST_OUTCOME_DONE;
    enum nest_error error = is_done ? apply(client, result, &event.item) : NEST_OK;
    if (error)
        return error;

    struct pending_order *order = find_order(client, result->id);
    if (!order) { /* one from an earlier link has now been stored, or we have settled it */
        error = is_done ? client_read_progress(client, result->progress) : NEST_OK;
        return error ? error : settle_repeated_sales(client);
    }
    if (is_repeated_sale(order) && event.result.outcome == NEST_OUTCOME_NO_SUCH_ITEM)
        return NEST_OK; /* sold, but not yet stored */
    return settle(client, order, event);
}
