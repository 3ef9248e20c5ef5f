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

static enum nest_error announce_gift(struct nest_client *client, enum nest_gift gift,
                                     int64_t amount, const struct nest_item *item) {
    struct nest_event event = {
        .kind = NEST_EVENT_GIFT,
        .tick = client->prediction.server_tick,
        .change = gift,
        .number = amount,
    };
    if (item)
        event.item = *item;
    return event_queue_add(&client->events, &event);
}

static enum nest_error confirm_if_new(struct nest_client *client, const struct nest_item *item) {
    if (holdings_find(&client->holdings, item->id))
        return NEST_OK;
    if (item->gift)
        return announce_gift(client, NEST_GIFT_EGG, 0, item);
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

static enum nest_error gain(struct nest_client *client, const Nest__Item *message,
                            const Nest__Progress *progress) {
    struct nest_item item;
    if (!item_from_message(message, &item) || item.place == NEST_SOLD ||
        !progress_from_message(progress, &client->holdings.profile.progress))
        return NEST_ERROR_BAD_MESSAGE;
    client->confirmations_repeated += holdings_find(&client->holdings, item.id) != NULL;
    enum nest_error error = confirm_if_new(client, &item);
    return error ? error : holdings_put(&client->holdings, &item);
}

enum nest_error client_read_confirmed(struct nest_client *client,
                                      const Nest__Confirmed *confirmed) {
    return gain(client, confirmed->item, confirmed->progress);
}

enum nest_error client_read_gift(struct nest_client *client, const Nest__Gift *gift) {
    if (gift->item)
        return gain(client, gift->item, gift->progress);
    if (gift->coins < 0 || gift->speed < 0 ||
        !progress_from_message(gift->progress, &client->holdings.profile.progress))
        return NEST_ERROR_BAD_MESSAGE;
    if (gift->coins > 0)
        return announce_gift(client, NEST_GIFT_COINS, gift->coins, NULL);
    return gift->speed > 0 ? announce_gift(client, NEST_GIFT_SPEED, gift->speed, NULL) : NEST_OK;
}

enum nest_error client_read_progress(struct nest_client *client, const Nest__Progress *progress) {
    if (!progress_from_message(progress, &client->holdings.profile.progress))
        return NEST_ERROR_BAD_MESSAGE;
    struct nest_event event = {.kind = NEST_EVENT_PROGRESS, .tick = client->prediction.server_tick};
    return event_queue_add(&client->events, &event);
}
