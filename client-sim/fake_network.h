/* Transports on a network in memory. Time is whatever the callers pass to receive and flush, and
 * chance comes from the seed, so a run repeats exactly. A message leaves at flush and is there for
 * the first receive at or after its arrival; on a perfect path, that is the same millisecond.
 * Opening a link takes the caller one round trip and the callee one and a half, as in ENet. */
#ifndef CLIENT_SIM_FAKE_NETWORK_H
#define CLIENT_SIM_FAKE_NETWORK_H

#include "transport/transport.h"

enum { FAKE_UNRELIABLE_MAX_BYTES = 1172, FAKE_TIMEOUT_MS = 5000 };

/* The way between a link's two ends. All zero is a perfect one. */
struct fake_path {
    uint32_t round_trip_ms;      /* half of it each way */
    uint32_t jitter_ms;          /* each one-way trip is off by up to half of this, either way */
    double loss_percent;         /* each way; a reliable message is only delayed, by a resend */
    uint32_t gap_period_ms;      /* see client-sim/gap.h */
    size_t unreliable_max_bytes; /* 0 for FAKE_UNRELIABLE_MAX_BYTES */
    bool is_stream;              /* as TCP: a loss holds up every later message until a resend */
    bool is_cut;                 /* nothing passes, and both ends time out after FAKE_TIMEOUT_MS */
    bool acks_stalled;           /* messages still arrive, but backlog_bytes only grows */

    /* Of unreliable messages. These come late and out of turn, which is worse than ENet allows. */
    double duplicate_percent, reorder_percent;
};

/* How many unreliable messages have met each fate. */
struct fake_faults {
    uint64_t lost, duplicated, reordered;
};

struct fake_network;

/* Running out of memory aborts. Destroying the network destroys the transports still on it. */
struct fake_network *fake_network_create(uint64_t seed);
void fake_network_destroy(struct fake_network *network);

struct fake_faults fake_network_faults(const struct fake_network *network);

/* A transport that can both call and be called. `address` must be its own. If it is destroyed, its
 * links go silent, as when a process dies. */
struct transport *fake_network_add(struct fake_network *network, struct address address,
                                   uint32_t link_count);

/* Sets the path of every link that `transport` has, and of those it starts later. */
void fake_network_set_path(struct transport *transport, struct fake_path path);

/* Sets the path of one link, named from either end. */
void fake_network_set_link_path(struct transport *transport, uint32_t link, struct fake_path path);

#endif
