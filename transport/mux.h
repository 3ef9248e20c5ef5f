/* Two servers' transports as one, with one pool of links, so that nothing above need know which a
 * player uses. */
#ifndef TRANSPORT_MUX_H
#define TRANSPORT_MUX_H

#include "transport/transport.h"

/* It has as many links as `first`. Both are borrowed, and keep their own stats; it takes all of
 * their events, and cannot connect. NULL when out of memory. Free it with ops->destroy. */
struct transport *transport_mux_create(struct transport *first, struct transport *second);

#endif
