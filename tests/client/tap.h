/* Somebody on the path between a client and the network, who can listen and meddle. */
#ifndef TESTS_CLIENT_TAP_H
#define TESTS_CLIENT_TAP_H

#include "transport/transport.h"

struct packet_log {
    struct transport_event *packets;
    size_t count;
};

struct tap {
    struct transport transport; /* first, so that the transport is the tap */
    struct transport *inner;    /* of one link */
    struct transport *moved;    /* if set, takes the place of `inner` at the next connect */
    struct packet_log sent, received;
    uint32_t connects;

    bool is_deaf;                       /* nothing arrives, until the next connect */
    uint32_t to_corrupt[CHANNEL_COUNT]; /* the next so many arrive with a bit flipped */
    bool has_forgery;
    struct transport_event forgery;
};

/* Destroying the tap's transport frees the tap, its logs and `inner`. */
struct tap *tap_create(struct transport *inner);

/* The next receive begins with this, on the client's link. Its bytes are borrowed until then. */
void tap_forge(struct tap *tap, struct transport_event event);

bool packet_log_contains(const struct packet_log *log, const void *bytes, size_t size);

/* There must be one. */
struct transport_event packet_log_last(const struct packet_log *log, enum channel channel);

#endif
