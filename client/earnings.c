/* What we earn: eggs, from delivery to confirmation, and running totals. An egg is confirmed to the
 * caller when it enters our copy of the profile, by whichever message, and so exactly once. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "client/client.h"

const struct nest_profile *nest_client_profile(const struct nest_client *client) {
    return client->map ? &client->holdings.profile : NULL;
}

int64_t nest_client_unix_ms(const struct nest_client *client) {
    uint64_t passed_ms = client->socket->now_ms - client->welcomed_ms;
    return client->map ? client->welcomed_unix_ms + (int64_t)passed_ms : 0;
}

void client_note_deliveries(struct nest_client *client, const Nest__Update *update) {
    for (size_t i = 0; i < update->n_events; i++) {
        const Nest__Event *event = update->events[i];
        if (event->body_case != NEST__EVENT__BODY_EGG || event->egg->holder != client->entity ||
            event->egg->change != NEST__EGG__CHANGE__DELIVERED)
            continue;
        struct delivery *delivery = &client->deliveries[client->delivery_count++ % DELIVERIES_KEPT];
        snprintf(delivery->item, sizeof delivery->item, "%s-%" PRIu32, client->room_instance,
                 event->egg->id);
        delivery->at_ms = client->socket->now_ms;
    }
}

static uint64_t delivered_ms(const struct nest_client *client, const char *item) {
    for (size_t i = 0; i < DELIVERIES_KEPT; i++)
        if (strcmp(client->deliveries[i].item, item) == 0)
            return client->deliveries[i].at_ms;
    return client->lost_ms;
}

static enum nest_error confirm_if_new(struct nest_client *client, const struct nest_item *item) {
    if (holdings_find(&client->holdings, item->id))
        return NEST_OK;
    struct nest_event event = {
        .kind = NEST_EVENT_CONFIRMED,
        .tick = client->prediction.server_tick,
        .number = (int64_t)(client->socket->now_ms - delivered_ms(client, item->id)),
        .item = *item,
    };
    return event_queue_add(&client->events, &event);
}

enum nest_error client_confirm_missed(struct nest_client *client, const struct holdings *fresh) {
    enum nest_error error = NEST_OK;
    for (uint32_t i = 0; i < fresh->profile.item_count && !error; i++)
        error = confirm_if_new(client, &fresh->items[i]);
    return error;
}

enum nest_error client_read_confirmed(struct nest_client *client,
                                      const Nest__Confirmed *confirmed) {
    struct nest_item item;
    if (!item_from_message(confirmed->item, &item) || item.place == NEST_SOLD ||
        !progress_from_message(confirmed->progress, &client->holdings.profile.progress))
        return NEST_ERROR_BAD_MESSAGE;
    client->confirmations_repeated += holdings_find(&client->holdings, item.id) != NULL;
    enum nest_error error = confirm_if_new(client, &item);
    return error ? error : holdings_put(&client->holdings, &item);
}

enum nest_error client_read_progress(struct nest_client *client, const Nest__Progress *progress) {
    if (!progress_from_message(progress, &client->holdings.profile.progress))
        return NEST_ERROR_BAD_MESSAGE;
    struct nest_event event = {.kind = NEST_EVENT_PROGRESS, .tick = client->prediction.server_tick};
    return event_queue_add(&client->events, &event);
}
