/* Asking the store whom an operator means by WHO: an id, an account or a display name. */
#ifndef SERVER_LOOKUP_H
#define SERVER_LOOKUP_H

#include "server/commands.h"

struct lookup {
    struct store_job job;
    struct daemon *daemon;
    struct control_request *request;
    void (*then)(struct lookup *lookup); /* it answers the request and frees the lookup */
    void *context;                       /* freed with the lookup */
    bool takes_any_answer;               /* or else `then` is given exactly one player */
    struct store_find find;
};

/* `context` is copied. NULL after refusing the request. The store does not answer before the next
 * tick, so the caller may still set `takes_any_answer`. */
struct lookup *lookup_begin_with(struct daemon *daemon, struct control_request *request,
                                 const char *who, void (*then)(struct lookup *lookup),
                                 const void *context, size_t context_size);

static inline bool lookup_found_one(const struct lookup *lookup) {
    return lookup->job.status == STORE_OK && lookup->find.match_count == 1;
}

/* Refuses the request, as the store found nobody or several, or failed. */
void lookup_refuse(const struct lookup *lookup);

void lookup_free(void *context);

#endif
