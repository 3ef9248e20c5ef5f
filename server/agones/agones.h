/* The server's life under Agones, the fleet manager on Kubernetes, where nothing restarts and a pod
 * ends by draining. Every two seconds this reads the GameServer and corrects what differs, so a
 * call that fails needs no queue. */
#ifndef SERVER_AGONES_AGONES_H
#define SERVER_AGONES_AGONES_H

#include "server/core/server.h"

#define AGONES_PORT_VARIABLE "AGONES_SDK_HTTP_PORT"

struct agones;
struct event_base;

/* Whether the environment names a sidecar. */
bool agones_is_wanted(void);

/* The sidecar's port; 0 if the variable holds anything else. */
uint16_t agones_port(void);

/* Keeps a SIGTERM waiting until agones_create. A container's first process never gets a signal that
 * it has no handler for, and would go on to take players until it was killed. */
void agones_defer_eviction(void);

/* Borrows both. SIGTERM must have its handler by now. NULL when out of memory. */
struct agones *agones_create(struct event_base *base, struct server *server);
void agones_destroy(struct agones *agones);

/* Call it only after each tick, so that a health ping proves that the game moves. */
void agones_report_alive(struct agones *agones, uint64_t now_ns);

/* How long an idle server may go without a tick. */
uint64_t agones_max_sleep_ns(const struct agones *agones, uint64_t now_ns);

/* Begins a drain that ends within fleet.drain_seconds. A repeat changes nothing. */
void agones_evict(struct agones *agones, uint64_t now_ns);

/* True once a drain, whoever began it, has done its work, and the server should stop. */
bool agones_is_drained(const struct agones *agones, uint64_t now_ns);

/* Asks for the GameServer to be deleted. Keep reporting and calling this until it is true: the
 * sidecar has agreed, or has had its time. */
bool agones_shut_down(struct agones *agones, uint64_t now_ns);

#endif
