/* The server's life under Agones, where nothing restarts: it is reported on after each tick, and it
 * ends by draining. */
#ifndef SERVER_AGONES_POD_H
#define SERVER_AGONES_POD_H

#include "server/agones/agones.h"
#include "server/core/server.h"

/* All zeros when the daemon is not under Agones. */
struct pod {
    struct agones *agones;
    struct server *server;
    uint64_t evicted_by_ns;    /* 0 until it is told to go */
    uint64_t drained_since_ns; /* 0 unless it is draining and has no players */
    bool has_address;
};

/* Keeps a SIGTERM waiting until pod_open. A container's first process never gets a signal that it
 * has no handler for, and would go on to take players until it was killed. */
void pod_defer_eviction(void);

/* Borrows both. SIGTERM must have its handler by now. False when out of memory. */
bool pod_open(struct pod *pod, struct event_base *base, struct server *server);
void pod_close(struct pod *pod);

/* Call it after each tick, and at no other time. */
void pod_report(struct pod *pod, uint64_t now_ns);

/* How long an idle server may go without a tick. */
uint64_t pod_rest_ns(const struct pod *pod, uint64_t now_ns);

/* Begins a drain that ends within fleet.drain_seconds. A repeat changes nothing. */
void pod_evict(struct pod *pod, uint64_t now_ns);

/* True once a drain, whoever began it, has done its work, and the server should stop. */
bool pod_is_drained(const struct pod *pod, uint64_t now_ns);

#endif
