/* The slots of an ENet host, each of which holds one connection. There are more of them than links,
 * as a slot is also busy while a connection is half open and while a closed link drains. Those are
 * pending, and no address may have more than its share of them. */
#ifndef TRANSPORT_SLOTS_H
#define TRANSPORT_SLOTS_H

#include <sodium.h>

#include "transport/peer.h"

enum slot_state {
    SLOT_FREE,
    SLOT_CONNECTING, /* we have asked */
    SLOT_HALF_OPEN,  /* we have been asked, by somebody who has yet to show that they read us */
    SLOT_OPEN,
    SLOT_DRAINING,      /* closed, with messages still to deliver */
    SLOT_DISCONNECTING, /* and now the reason */
};

struct slot {
    /* These outlast a connection. Each has new sessions, so it takes nothing meant for the last. */
    uint8_t in_session, out_session;
    bool is_due; /* listed for the next flush */

    uint8_t state;
    uint32_t link; /* while connecting or open */
    uint64_t heard_ms;
    struct peer peer;

    uint64_t since_ms; /* when it became pending */
    struct pending *pending;
    struct slot *next, **back; /* among its address's */
    uint32_t close_reason;

    /* Of the handshake. */
    uint32_t answer_count, stranger_bytes;
    uint16_t cookie[2];
    struct enet_command handshake;
};

struct slots {
    struct slot *all;
    uint32_t count;
    uint32_t used; /* those from here on have never been */
    uint32_t free_count, eviction_cursor;
    uint16_t *free;

    /* A server's pending slots by address, in a table whose hash nobody else can work out. */
    struct pending **chains;
    uint8_t key[crypto_shorthash_KEYBYTES];
    uint64_t *displaced; /* a counter */
};

/* False when out of memory. Free them either way. */
bool slots_init(struct slots *slots, uint32_t count, bool is_server, uint64_t *displaced);
void slots_free(struct slots *slots);

/* NULL if there is none. */
struct slot *slots_take(struct slots *slots);

/* A pending slot for a stranger, perhaps at the expense of an older one. NULL if their address has
 * `share` of them that are all too young for that. */
struct slot *slots_take_pending(struct slots *slots, struct ip host, uint32_t share,
                                uint64_t now_ms);

void slots_set_pending(struct slots *slots, struct slot *slot, struct ip host, uint64_t now_ms);
void slots_end_pending(struct slot *slot);
void slots_release(struct slots *slots, struct slot *slot);

#endif
