/* Our copy of the profile: what the server has said is stored. Starts as all zeros. */
#ifndef CLIENT_HOLDINGS_H
#define CLIENT_HOLDINGS_H

#include "client/nestclient.h"
#include "proto/nest.pb-c.h"

struct holdings {
    struct nest_profile profile;
    struct nest_item *items; /* profile.items, to write to */
    uint32_t capacity;
};

/* These are false if the message is missing or will not do. */
bool item_from_message(const Nest__Item *message, struct nest_item *item);
bool progress_from_message(const Nest__Progress *message, struct nest_progress *progress);

/* Fills in empty holdings. Free them whether or not it succeeds. */
enum nest_error holdings_read(struct holdings *holdings, const Nest__Profile *message);
void holdings_free(struct holdings *holdings);

struct nest_item *holdings_find(const struct holdings *holdings, const char *id);

/* Adds the item or replaces it; one that is sold is removed. */
enum nest_error holdings_put(struct holdings *holdings, const struct nest_item *item);

#endif
