#include "transport/link_table.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { INBOX_BYTES_PER_LINK = 512 };

struct queued_event {
    struct transport_event event;
    void *payload;
    uint32_t generation;
};

/* A link's generation is odd while it is in use. */
static bool is_in_use(const struct link_entry *entry) {
    return entry->generation % 2 == 1;
}

bool link_table_init(struct link_table *table, uint32_t link_count) {
    size_t inbox_size = (size_t)link_count * INBOX_BYTES_PER_LINK;
    *table = (struct link_table){
        .links = calloc(link_count, sizeof *table->links),
        .unused = calloc(link_count, sizeof *table->unused),
        .link_count = link_count,
        .inbox = {malloc(inbox_size), inbox_size, 0},
    };
    if (!table->links || !table->unused || !table->inbox.memory)
        return false;
    for (uint32_t link = link_count; link-- > 0;)
        table->unused[table->unused_count++] = link;
    return true;
}

static void lend(struct link_table *table, void *payload) {
    if (table->lent)
        free(table->lent);
    table->lent = payload;
}

void link_table_free(struct link_table *table) {
    while (table->events_taken < table->event_count)
        lend(table, table->events[table->events_taken++].payload);
    lend(table, NULL);
    free(table->inbox.memory);
    free(table->events);
    free(table->unused);
    free(table->links);
}

bool link_table_claim(struct link_table *table, void *connection, uint32_t *link) {
    if (table->unused_count == 0)
        return false;
    *link = table->unused[--table->unused_count];
    table->links[*link].connection = connection;
    table->links[*link].generation++;
    return true;
}

void *link_table_release(struct link_table *table, uint32_t link) {
    assert(link < table->link_count && is_in_use(&table->links[link]));
    struct link_entry *entry = &table->links[link];
    void *connection = entry->connection;
    entry->connection = NULL;
    entry->generation++;
    table->unused[table->unused_count++] = link;
    return connection;
}

static void make_room(struct link_table *table) {
    if (table->events_taken > 0) {
        table->event_count -= table->events_taken;
        memmove(table->events, table->events + table->events_taken,
                table->event_count * sizeof *table->events);
        table->events_taken = 0;
        return;
    }
    table->event_capacity = table->event_capacity * 2 + 16;
    struct queued_event *grown = realloc(table->events, table->event_capacity * sizeof *grown);
    if (!grown)
        abort(); /* an event cannot be left out */
    table->events = grown;
}

void link_table_push(struct link_table *table, struct transport_event event, void *payload) {
    struct link_entry *entry = &table->links[event.link];
    assert(is_in_use(entry));
    if (table->event_count == table->event_capacity)
        make_room(table);
    table->events[table->event_count++] = (struct queued_event){event, payload, entry->generation};
    if (event.kind == LINK_CLOSED)
        entry->connection = NULL;
}

void link_table_push_copy(struct link_table *table, struct transport_event event) {
    uint8_t *copy = arena_take(&table->inbox, event.size);
    void *payload = copy ? NULL : (copy = malloc(event.size + 1));
    if (!copy)
        return;
    event.bytes = memcpy(copy, event.bytes, event.size);
    link_table_push(table, event, payload);
}

bool link_table_next(struct link_table *table, struct transport_event *event) {
    while (table->events_taken < table->event_count) {
        const struct queued_event *next = &table->events[table->events_taken++];
        lend(table, next->payload);
        if (next->generation != table->links[next->event.link].generation)
            continue;
        *event = next->event;
        if (event->kind == LINK_CLOSED)
            link_table_release(table, event->link);
        return true;
    }
    lend(table, NULL);
    table->events_taken = table->event_count = table->inbox.used = 0;
    return false;
}
