/* Finding whom an operator means by WHO, in the store and in memory. */
#ifndef SERVER_CONTROL_LOOKUP_H
#define SERVER_CONTROL_LOOKUP_H

#include "server/control/commands.h"

enum lookup_scope {
    LOOKUP_ANYBODY,
    LOOKUP_PLAYING, /* absent namesakes do not count, and only the summary is filled in */
    LOOKUP_BANNED,  /* a deleted player's ban counts too, and only the summary is filled in */
    LOOKUP_NOBODY,  /* WHO is a range of addresses, unless it fits a player as well */
};

struct lookup {
    struct store_job job;
    struct daemon *daemon;
    struct control_request *request;
    char who[WHO_SIZE];
    enum lookup_scope scope;
    void (*then)(struct lookup *lookup); /* it answers the request and frees the lookup */
    void *context;                       /* freed with the lookup */
    struct store_find find;
};

/* Calls `then` with the one player in find.matches[0], or else refuses the request. `context` is
 * copied. */
void lookup_begin(struct daemon *daemon, struct control_request *request, const char *who,
                  enum lookup_scope scope, void (*then)(struct lookup *lookup), const void *context,
                  size_t context_size);

void lookup_free(void *context);

#endif
