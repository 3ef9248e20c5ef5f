/* A save as bytes: "nestsave", the format's version in four bytes with the lowest first, a
 * BLAKE2b-128 checksum of the rest, and then a Server message of saved.proto. */
#ifndef SERVER_RESTART_SAVE_FORMAT_H
#define SERVER_RESTART_SAVE_FORMAT_H

#include "server/accounts/account.h"
#include "server/restart/saved.pb-c.h"
#include "server/store/database.h"

enum { SAVE_VERSION = 1, SAVE_HEAD_BYTES = 28, SAVE_MAX_BYTES = 256 * 1024 * 1024 };

/* Fills in the head of a save whose message is in place. */
void save_finish(uint8_t *bytes, size_t size);

/* NULL, with the cause in `why`, unless the bytes are whole. Free it with save_close. */
Saved__Server *save_open(const uint8_t *bytes, size_t size, char why[STORE_PROBLEM_SIZE]);
void save_close(Saved__Server *save);

/* The message borrows the write's text. */
Saved__Write *saved_from_write(struct arena *arena, const struct profile_write *write,
                               struct write_cause cause);

/* False if it is nothing that a server could have saved. The player is left to the caller,
 * and both borrow the message's text. */
bool write_from_saved(const Saved__Write *saved, struct profile_write *write,
                      struct write_cause *cause);

struct credential saved_credential(ProtobufCBinaryData saved);

/* SAVED(arena, match__member) is an empty Saved__Match__Member. */
#define SAVED(arena, type) build_message(arena, &saved__##type##__descriptor)

#endif
