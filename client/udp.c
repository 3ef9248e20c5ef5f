/* The two calls that touch the real network. */
#include <stdio.h>

#include "client/socket_transport.h"
#include "transport/address.h"
#include "transport/enet.h"

enum nest_error nest_resolve(const char *text, struct nest_address *address, char *why,
                             size_t why_size) {
    struct address found;
    const char *cause;
    if (!address_resolve(text, &found, &cause)) {
        if (why)
            snprintf(why, why_size, "%s", cause);
        return NEST_ERROR_BAD_ADDRESS;
    }
    *address = (struct nest_address){found.host, found.port};
    return NEST_OK;
}

enum nest_error nest_socket_create(uint32_t max_clients, struct nest_socket **socket) {
    *socket = NULL;
    if (max_clients < 1 || max_clients > TRANSPORT_ENET_LINKS_MAX)
        return NEST_ERROR_BAD_ARGUMENT;
    struct transport *transport = transport_enet_create(
        &(struct transport_enet_options){.link_count = max_clients, .shares_enet = true});
    if (!transport)
        return NEST_ERROR_SOCKET;
    *socket = nest_socket_adopt(transport);
    return *socket ? NEST_OK : NEST_ERROR_NO_MEMORY;
}
