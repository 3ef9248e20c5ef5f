/* A save that has been claimed: checked, unpacked and ready for a server to take over. */
#ifndef SERVER_RESTART_SAVED_STATE_H
#define SERVER_RESTART_SAVED_STATE_H

#include <string.h>

#include "server/restart/save.h"
#include "server/restart/save_format.h"

/* Each array runs beside the save's list of the same name. Whatever the server takes, it clears. */
struct saved_state {
    Saved__Server *save;
    struct profile *profiles; /* for `accounts`, as stored; all zeros for a player who is gone */

    /* NULL unless the rooms may run. */
    struct world_version *
        *world_versions;    /* NULL for one that has the new server's rules, or no room */
    struct match **matches; /* with no members yet */
    bool has_same_newest_world_version;
};

/* Unpacks the world versions and the matches. False, with the cause in claim->why, if they cannot
 * run. */
bool saved_state_unpack_rooms(struct saved_state *saved_state, struct save_check *claim);

/* Leaves only the writes. */
void saved_state_drop_rooms(struct saved_state *saved_state);

static inline struct credential saved_credential(ProtobufCBinaryData saved) {
    struct credential credential;
    memcpy(credential.hash, saved.data, CREDENTIAL_BYTES);
    return credential;
}

#endif
