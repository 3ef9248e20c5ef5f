/* Works out where players reach this server, from the status of its GameServer. */
#ifndef SERVER_AGONES_AGONES_ADDRESS_H
#define SERVER_AGONES_AGONES_ADDRESS_H

#include <jansson.h>

#include "transport/address.h"

/* Starts as all zeros. */
struct agones_address {
    struct address found;       /* port 0 until there is one */
    struct name_lookup *lookup; /* NULL unless one is under way */
    bool has_complained;
};

/* Call it with each status until there is an address. A host name is looked up by a thread, and a
 * later call collects the result. Logs once why there is none. */
void agones_address_read(struct agones_address *address, const json_t *status);

/* Does not wait for a look-up. */
void agones_address_abandon(struct agones_address *address);

#endif
