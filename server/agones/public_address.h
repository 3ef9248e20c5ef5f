/* Works out where players reach this server, from the status of its GameServer. */
#ifndef SERVER_AGONES_PUBLIC_ADDRESS_H
#define SERVER_AGONES_PUBLIC_ADDRESS_H

#include <jansson.h>

#include "transport/address.h"

/* Starts as all zeros. */
struct public_address {
    struct address found;       /* port 0 until there is one */
    struct name_lookup *lookup; /* NULL unless one is under way */
    bool has_warned;
};

/* Call it with each status until there is an address. A host name is looked up by a thread, and a
 * later call collects the result. Logs once why there is none. */
void public_address_read(struct public_address *address, const json_t *status);

/* Does not wait for a look-up. */
void public_address_abandon(struct public_address *address);

#endif
