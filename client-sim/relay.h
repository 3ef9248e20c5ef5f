/* A bad network in front of one client socket: a UDP relay that delays and loses datagrams both
 * ways. It works below ENet, whose own acknowledgements therefore suffer too. The caller passes in
 * microseconds that never go back. */
#ifndef CLIENT_SIM_RELAY_H
#define CLIENT_SIM_RELAY_H

#include "transport/transport.h"

#include <poll.h>

enum { RELAY_DESCRIPTORS = 2, RELAY_QUEUE_MAX = 65536 };

struct impairment {
    double round_trip_ms;      /* half of it each way */
    double jitter_ms;          /* each datagram is early or late by up to this, so some overtake */
    double loss_percent;       /* each way */
    double gap_period_seconds; /* see gap.h */
};

/* NULL with errno set on failure. */
struct relay *relay_create(struct address server, struct impairment impairment, uint64_t seed);
void relay_destroy(struct relay *relay);

/* Where the client sends in place of the server. The first socket to do so is the client. */
struct address relay_address(const struct relay *relay);

/* Reads what has arrived and sends what is due. With RELAY_QUEUE_MAX waiting, more are lost. */
void relay_pump(struct relay *relay, uint64_t now_us);

/* Pump again when one of these is ready, or at the time that is returned (UINT64_MAX: never). */
void relay_watch(const struct relay *relay, struct pollfd descriptors[RELAY_DESCRIPTORS]);
uint64_t relay_due_us(const struct relay *relay);

#endif
