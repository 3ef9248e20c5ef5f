/* Keeps who you are on each server between runs, in $XDG_STATE_HOME/nestplay:
 *
 *     KEY.json          {"version": 1, "secret": "HEX", "server_key": "HEX"}
 *     HOST:PORT.json    a symbolic link to that, which pins the key at each address of the server
 *
 * While the secret is being replaced the version is 2, and there is a "next_secret" as well. No
 * secret is ever dropped unless the server has replaced it. Calls that fail return false. */
#ifndef CLIENT_PLAY_GUEST_H
#define CLIENT_PLAY_GUEST_H

#include "client/nestclient.h"

#include <limits.h>

struct identity {
    bool has_next_secret;
    uint8_t secret[NEST_SECRET_BYTES], next_secret[NEST_SECRET_BYTES], server_key[NEST_KEY_BYTES];
};

struct guest {
    char directory[PATH_MAX - NAME_MAX - 1], address_path[PATH_MAX];
    char path[PATH_MAX];      /* of the file that has the identity, or will */
    bool is_known, is_pinned; /* there is such a file; the address leads to it */
    struct identity identity;
    char why[2 * PATH_MAX]; /* the last call failed */
};

/* Also makes sure that a file can be written, before there is anything to lose. */
bool guest_find_by_address(struct guest *guest, const char *address);

/* After that, and in place of what it found, once the server there has proved this key. */
bool guest_find_by_key(struct guest *guest, const uint8_t *key);

/* Makes the next secret and stores it beside the old, unless an earlier run has. */
bool guest_begin_replacing(struct guest *guest);

/* Keeps the secret that the server has taken, and pins the key. A file is as it was, or whole. */
bool guest_keep(struct guest *guest, const uint8_t *secret);

#endif
