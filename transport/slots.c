#include "transport/slots.h"

#include <stdlib.h>

/* Time enough for most handshakes and goodbyes to finish. */
enum { DISPLACE_AFTER_MS = 250 };

enum { CHAINS = 1024 };

/* Of one address, for as long as it has any. */
struct pending {
    struct ip subscriber;
    LIST_ENTRY(pending) chain;
    TAILQ_HEAD(, slot) slots; /* oldest first */
    uint32_t count;
};

bool slots_init(struct slots *slots, uint32_t count, bool is_server, uint64_t *displaced) {
    *slots = (struct slots){
        .all = calloc(count, sizeof *slots->all),
        .free = calloc(count, sizeof *slots->free),
        .chains = is_server ? calloc(CHAINS, sizeof *slots->chains) : NULL,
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

static struct pending_chain *chain_of(const struct slots *slots, struct ip subscriber) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, subscriber.bytes, sizeof subscriber.bytes, slots->key);
    return &slots->chains[hash % CHAINS];
}

static struct pending *find_pending(const struct slots *slots, struct ip subscriber) {
    struct pending *pending = LIST_FIRST(chain_of(slots, subscriber));
    while (pending && !ip_equal(pending->subscriber, subscriber))
        pending = LIST_NEXT(pending, chain);
    return pending;
}

void slots_set_pending(struct slots *slots, struct slot *slot, struct ip host, uint64_t now_ms) {
    slot->since_ms = now_ms;
    if (!slots->chains || slot->pending)
        return;
    struct ip subscriber = network_of_subscriber(host).first;
    struct pending *pending = find_pending(slots, subscriber);
    if (!pending) {
        pending = calloc(1, sizeof *pending);
        if (!pending)
            return;
        pending->subscriber = subscriber;
        TAILQ_INIT(&pending->slots);
        LIST_INSERT_HEAD(chain_of(slots, subscriber), pending, chain);
    }
    slot->pending = pending;
    pending->count++;
    TAILQ_INSERT_TAIL(&pending->slots, slot, place);
}

void slots_end_pending(struct slot *slot) {
    if (!slot->pending)
        return;
    TAILQ_REMOVE(&slot->pending->slots, slot, place);
    if (--slot->pending->count == 0) {
        LIST_REMOVE(slot->pending, chain);
        free(slot->pending);
    }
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
    const struct pending *own = find_pending(slots, network_of_subscriber(host).first);
    struct slot *victim = NULL;
    if (own && own->count >= share) {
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
