/* Keeps who you are on a server between runs, as $XDG_STATE_HOME/nestplay/HOST:PORT.json:
 *
 *     {"version": 1, "secret": "HEX", "server_key": "HEX"}
 *
 * Calls that fail return false, and have said why on stderr. */
#ifndef CLIENT_PLAY_GUEST_H
#define CLIENT_PLAY_GUEST_H

#include "client/nestclient.h"

#include <limits.h>

struct guest {
    char path[PATH_MAX];
    bool is_known; /* false on a first visit */
    uint8_t secret[NEST_SECRET_BYTES], server_key[NEST_KEY_BYTES];
};

/* Also makes sure that the file can be written, before there is anything to lose. */
bool guest_load(struct guest *guest, const char *server);

/* Keeps the identity of a client that has joined. The file is either absent or whole. */
bool guest_keep(struct guest *guest, const struct nest_client *client);

#endif
