/* A save that has been claimed: checked, unpacked and ready for a server to take over. */
#ifndef SERVER_NET_INHERITANCE_H
#define SERVER_NET_INHERITANCE_H

#include <string.h>

#include "server/net/save.h"
#include "server/net/save_format.h"

/* Each array runs beside the save's list of the same name. Whatever the server takes, it clears. */
struct inheritance {
    Saved__Server *save;
    struct profile *profiles; /* for `accounts`, as stored; all zeros for a player who is gone */

    /* NULL unless the rooms may run. */
    struct edition **editions; /* NULL for one that has the new server's rules, or no room */
    struct match **matches;    /* with no members yet */
    bool has_same_newest_edition;
};

/* Unpacks the editions and the matches. False, with the cause in claim->why, if they cannot run. */
bool inheritance_unpack_rooms(struct inheritance *inheritance, struct save_claim *claim);

/* Leaves only the writes. */
void inheritance_drop_rooms(struct inheritance *inheritance);

static inline struct credential saved_credential(ProtobufCBinaryData saved) {
    struct credential credential;
    memcpy(credential.hash, saved.data, CREDENTIAL_BYTES);
    return credential;
}

#endif
