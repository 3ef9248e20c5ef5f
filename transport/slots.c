#include "transport/slots.h"

#include <stdlib.h>

/* Time enough for most handshakes and goodbyes to finish. */
enum { DISPLACE_AFTER_MS = 250 };

struct pending {
    TAILQ_HEAD(, slot) slots; /* oldest first */
    uint32_t count;
};

bool slots_init(struct slots *slots, uint32_t count, bool is_server, uint64_t *displaced) {
    *slots = (struct slots){
        .all = calloc(count, sizeof *slots->all),
        .free = calloc(count, sizeof *slots->free),
        .groups = is_server ? calloc(PENDING_GROUPS, sizeof *slots->groups) : NULL,
        .count = count,
        .displaced = displaced,
    };
    for (size_t i = 0; slots->groups && i < PENDING_GROUPS; i++)
        TAILQ_INIT(&slots->groups[i].slots);
    crypto_shorthash_keygen(slots->key);
    return slots->all && slots->free && (slots->groups || !is_server);
}

void slots_free(struct slots *slots) {
    for (uint32_t i = 0; i < slots->used; i++)
        peer_clear(&slots->all[i].peer);
    free(slots->all);
    free(slots->free);
    free(slots->groups);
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

static struct pending *group_of(const struct slots *slots, struct ip host) {
    struct ip subscriber = network_of_subscriber(host).first;
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, subscriber.bytes, sizeof subscriber.bytes, slots->key);
    return &slots->groups[hash % PENDING_GROUPS];
}

void slots_set_pending(struct slots *slots, struct slot *slot, struct ip host, uint64_t now_ms) {
    slot->since_ms = now_ms;
    if (!slots->groups || slot->pending)
        return;
    slot->pending = group_of(slots, host);
    slot->pending->count++;
    TAILQ_INSERT_TAIL(&slot->pending->slots, slot, place);
}

void slots_end_pending(struct slot *slot) {
    if (!slot->pending)
        return;
    TAILQ_REMOVE(&slot->pending->slots, slot, place);
    slot->pending->count--;
    slot->pending = NULL;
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
    const struct pending *own = group_of(slots, host);
    struct slot *victim = NULL;
    if (own->count >= share) {
        victim = TAILQ_FIRST(&own->slots);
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
