#include "client/event_queue.h"

#include <stdlib.h>
#include <string.h>

enum { USUAL_BYTES = 2048, MOST_BYTES = 2 * 1024 * 1024 };

static enum nest_error make_room(struct event_queue *queue, size_t size) {
    size_t capacity = queue->capacity ? queue->capacity : USUAL_BYTES;
    while (capacity < queue->written + size)
        capacity *= 2;
    if (capacity == queue->capacity)
        return NEST_OK;
    if (capacity > MOST_BYTES)
        return NEST_ERROR_EVENTS_UNREAD;

    char *bytes = realloc(queue->bytes, capacity);
    if (!bytes)
        return NEST_ERROR_NO_MEMORY;
    queue->bytes = bytes;
    queue->capacity = capacity;
    return NEST_OK;
}

/* What an event has from its grant on is large, and nearly always zero. */
static size_t stored_bytes(uint32_t kind) {
    bool is_whole =
        kind == NEST_EVENT_GRANT || kind == NEST_EVENT_CHAT || kind == NEST_EVENT_MOD_MESSAGE;
    return is_whole ? sizeof(struct nest_event) : offsetof(struct nest_event, grant);
}

static size_t stored_texts(uint32_t kind) {
    return kind == NEST_EVENT_CHAT ? 6 : kind == NEST_EVENT_MOD_MESSAGE ? 3 : 1;
}

enum nest_error nc_event_queue_add(struct event_queue *queue, const struct nest_event *event) {
    const char *texts[] = {event->text,      event->mod_message.json, event->mod_message.refusal,
                           event->chat.name, event->chat.id,          event->chat.words};
    size_t size = stored_bytes(event->kind), text_count = stored_texts(event->kind);
    size_t text_bytes = 0;
    for (size_t i = 0; i < text_count; i++) {
        texts[i] = texts[i] ? texts[i] : "";
        text_bytes += strlen(texts[i]) + 1;
    }
    enum nest_error error = make_room(queue, size + text_bytes);
    if (error)
        return error;
    memcpy(queue->bytes + queue->written, event, size);
    queue->written += size;
    for (size_t i = 0; i < text_count; i++) {
        size = strlen(texts[i]) + 1;
        memcpy(queue->bytes + queue->written, texts[i], size);
        queue->written += size;
    }
    return NEST_OK;
}

bool nc_event_queue_take(struct event_queue *queue, struct nest_event *event) {
    if (queue->taken == queue->written)
        return false;
    *event = (struct nest_event){0};
    memcpy(&event->kind, queue->bytes + queue->taken, sizeof event->kind);
    size_t size = stored_bytes(event->kind), text_count = stored_texts(event->kind);
    memcpy(event, queue->bytes + queue->taken, size);
    queue->taken += size;
    const char **texts[] = {
        &event->text,      &event->mod_message.json, &event->mod_message.refusal,
        &event->chat.name, &event->chat.id,          &event->chat.words};
    for (size_t i = 0; i < text_count; i++) {
        *texts[i] = queue->bytes + queue->taken;
        queue->taken += strlen(*texts[i]) + 1;
    }
    return true;
}

void nc_event_queue_discard(struct event_queue *queue, enum nest_event_kind kind) {
    struct event_queue rest = *queue;
    queue->written = queue->taken;
    struct nest_event event;
    for (size_t start = rest.taken; nc_event_queue_take(&rest, &event); start = rest.taken) {
        if (event.kind == kind)
            continue;
        memmove(queue->bytes + queue->written, queue->bytes + start, rest.taken - start);
        queue->written += rest.taken - start;
    }
}

void nc_event_queue_tidy(struct event_queue *queue) {
    if (queue->taken == 0)
        return;
    queue->written -= queue->taken;
    memmove(queue->bytes, queue->bytes + queue->taken, queue->written);
    queue->taken = 0;

    /* Joining brings a whole room at once, and that much is not needed again. */
    if (queue->written == 0 && queue->capacity > USUAL_BYTES)
        nc_event_queue_free(queue);
}

void nc_event_queue_free(struct event_queue *queue) {
    free(queue->bytes);
    *queue = (struct event_queue){0};
}
