/* Keeps Agones, the fleet manager on Kubernetes, told how this server is doing. Every two seconds
 * it reads the GameServer and puts right what differs, so a call that fails needs no queue. */
#ifndef SERVER_AGONES_AGONES_H
#define SERVER_AGONES_AGONES_H

#include "transport/address.h"

#define AGONES_PORT_VARIABLE "AGONES_SDK_HTTP_PORT"

struct agones;
struct event_base;

struct agones_report {
    uint32_t players, capacity;
    double allocation_seconds; /* for which an allocation keeps even an empty server */
};

/* Whether the environment names a sidecar. */
bool agones_is_wanted(void);

/* The sidecar's port; 0 if the variable holds anything else. */
uint16_t agones_port(void);

/* NULL when out of memory. */
struct agones *agones_create(struct event_base *base, bool needs_address);
void agones_destroy(struct agones *agones);

/* Call it only after a tick, so that a health ping proves that the game moves. */
void agones_report_alive(struct agones *agones, struct agones_report report, uint64_t now_ns);

/* When the next report is needed, if nothing changes. */
uint64_t agones_due_ns(const struct agones *agones);

/* Where players reach this server. Port 0 until that is known; then it stays. */
struct address agones_public_address(const struct agones *agones);

/* Asks for the GameServer to be deleted. Keep reporting until it has left: the sidecar has agreed,
 * or has had its time. */
void agones_leave(struct agones *agones, uint64_t now_ns);
bool agones_has_left(const struct agones *agones);

#endif
