/* Keeps who you are on a server between runs, as $XDG_STATE_HOME/nestplay/HOST:PORT.json:
 *
 *     {"version": 1, "secret": "HEX", "server_key": "HEX"}
 *
 * While the secret is being replaced the version is 2, and there is a "next_secret" as well. Calls
 * that fail return false, and have said why on stderr. */
#ifndef CLIENT_PLAY_GUEST_H
#define CLIENT_PLAY_GUEST_H

#include "client/nestclient.h"

#include <limits.h>

struct guest {
    char path[PATH_MAX];
    bool is_known; /* false on a first visit */
    bool is_imported, has_next_secret;
    uint8_t secret[NEST_SECRET_BYTES], next_secret[NEST_SECRET_BYTES], server_key[NEST_KEY_BYTES];
};

/* Also makes sure that the file can be written, before there is anything to lose. */
bool guest_load(struct guest *guest, const char *server);

/* Makes the next secret and stores it beside the old, unless an earlier run has. */
bool guest_begin_replacing(struct guest *guest);

/* Reads a secret from stdin. The file is left alone until the server has taken it. */
bool guest_import(struct guest *guest);

/* Keeps the identity of a client that has joined. The file is either as it was or whole. */
bool guest_keep(struct guest *guest, const struct nest_client *client);

#endif
