/* The bookkeeping behind a transport: which links are in use, and the events that wait for the
 * owner. It keeps the promise that no event names a link once the owner has let go of it. */
#ifndef TRANSPORT_LINK_TABLE_H
#define TRANSPORT_LINK_TABLE_H

#include "proto/wire.h"
#include "transport/transport.h"

struct link_entry {
    void *connection; /* the transport's own; NULL once the link has ended */
    uint32_t generation;
};

struct link_table {
    struct link_entry *links;
    uint32_t *unused;
    uint32_t link_count, unused_count;

    struct queued_event *events;
    size_t events_taken, event_count, event_capacity;
    void *lent;         /* holds the bytes of the last event taken */
    struct arena inbox; /* a tick's usual messages */
};

/* False when out of memory. Free the table either way. */
bool link_table_init(struct link_table *table, uint32_t link_count);
void link_table_free(struct link_table *table);

/* False if every link is in use. */
bool link_table_claim(struct link_table *table, void *connection, uint32_t *link);

/* The owner lets go. Returns the connection, or NULL if it had ended. */
void *link_table_release(struct link_table *table, uint32_t link);

/* Takes `payload`, which is from malloc or NULL. After LINK_CLOSED the link has no connection. */
void link_table_push(struct link_table *table, struct transport_event event, void *payload);
void link_table_push_copy(struct link_table *table, struct transport_event event);
bool link_table_next(struct link_table *table, struct transport_event *event);

static inline bool link_table_is_empty(const struct link_table *table) {
    return table->unused_count == table->link_count;
}

#endif
