#include "transport/slots.h"

#include <stdlib.h>

/* Time enough for most handshakes and goodbyes to finish. */
enum { DISPLACE_AFTER_MS = 250 };

enum { CHAINS = 1024 };

/* Of one address, for as long as it has any. */
struct pending {
    struct ip subscriber;
    struct pending *next, **back; /* in its chain */
    struct slot *oldest, **end;
    uint32_t count;
};

bool slots_init(struct slots *slots, uint32_t count, bool is_server, uint64_t *displaced) {
    *slots = (struct slots){
        .all = calloc(count, sizeof *slots->all),
        .free = calloc(count, sizeof *slots->free),
        .chains = is_server ? calloc(CHAINS, sizeof(struct pending *)) : NULL,
        .count = count,
    };
    slots->displaced = displaced;
    crypto_shorthash_keygen(slots->key);
    return slots->all && slots->free && (slots->chains || !is_server);
}

void slots_free(struct slots *slots) {
    for (uint32_t i = 0; i < slots->used; i++) {
        slots_end_pending(&slots->all[i]);
        peer_clear(&slots->all[i].peer);
    }
    free(slots->all);
    free(slots->free);
    free(slots->chains);
}

struct slot *slots_take(struct slots *slots) {
    if (slots->free_count > 0)
        return &slots->all[slots->free[--slots->free_count]];
    return slots->used < slots->count ? &slots->all[slots->used++] : NULL;
}

void slots_release(struct slots *slots, struct slot *slot) {
    slots_end_pending(slot);
    peer_clear(&slot->peer);
    slot->state = SLOT_FREE;
    slots->free[slots->free_count++] = (uint16_t)(slot - slots->all);
}

/* Where the address's entry is, or else the end of its chain. */
static struct pending **find_pending(const struct slots *slots, struct ip subscriber) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, subscriber.bytes, sizeof subscriber.bytes, slots->key);
    struct pending **place = &slots->chains[hash % CHAINS];
    while (*place && !ip_equal((*place)->subscriber, subscriber))
        place = &(*place)->next;
    return place;
}

void slots_set_pending(struct slots *slots, struct slot *slot, struct ip host, uint64_t now_ms) {
    slot->since_ms = now_ms;
    if (!slots->chains || slot->pending)
        return;
    struct ip subscriber = network_of_subscriber(host).first;
    struct pending **place = find_pending(slots, subscriber), *pending = *place;
    if (!pending) {
        pending = *place = malloc(sizeof *pending);
        if (!pending)
            return;
        *pending = (struct pending){subscriber, .back = place, .end = &pending->oldest};
    }
    slot->pending = pending;
    slot->next = NULL;
    slot->back = pending->end;
    *pending->end = slot;
    pending->end = &slot->next;
    pending->count++;
}

void slots_end_pending(struct slot *slot) {
    struct pending *pending = slot->pending;
    if (!pending)
        return;
    slot->pending = NULL;
    *slot->back = slot->next;
    *(slot->next ? &slot->next->back : &pending->end) = slot->back;
    if (--pending->count > 0)
        return;
    *pending->back = pending->next;
    if (pending->next)
        pending->next->back = pending->back;
    free(pending);
}

/* Round and round, which takes each address's in proportion to how many it has. */
static struct slot *next_pending(struct slots *slots) {
    for (uint32_t i = 0; i < slots->count; i++) {
        struct slot *slot = &slots->all[slots->eviction_cursor++ % slots->count];
        if (slot->pending)
            return slot;
    }
    return NULL;
}

struct slot *slots_take_pending(struct slots *slots, struct ip host, uint32_t share,
                                uint64_t now_ms) {
    const struct pending *own = *find_pending(slots, network_of_subscriber(host).first);
    struct slot *victim = NULL;
    if (own && own->count >= share) {
        victim = own->oldest;
        if (now_ms - victim->since_ms < DISPLACE_AFTER_MS)
            return NULL;
    } else if (slots->free_count == 0 && slots->used == slots->count) {
        victim = next_pending(slots);
    }
    if (victim) {
        ++*slots->displaced;
        slots_release(slots, victim);
    }
    struct slot *slot = slots_take(slots);
    if (slot)
        slots_set_pending(slots, slot, host, now_ms);
    return slot;
}
