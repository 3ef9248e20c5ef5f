/* What every module of a running server may read, and only server/core/server.c changes: the
 * settings, the time, and whether new players are taken. */
#ifndef SERVER_UTIL_CONTEXT_H
#define SERVER_UTIL_CONTEXT_H

#include <stdbool.h>
#include <stdint.h>

struct context {
    const struct settings *settings; /* a reload changes them in place, so keep no copy */
    uint32_t reload_count;
    const struct word_list *word_list; /* NULL if chat.word_list is empty */
    struct mods *mods;                 /* NULL if there are none */
    const struct noise_key_pair *key;
    struct store *store;
    bool is_in_fleet; /* other servers share the database */

    uint64_t tick_count, now_ms;
    int64_t unix_offset_ms;

    bool is_overloaded, is_draining, is_stopping;
    bool has_drain_deadline; /* so pickups are refused, and players are redirected */
    uint32_t hold_seconds;   /* while it stops: how long clients should wait for the next run */
};

static inline int64_t context_unix_ms(const struct context *context) {
    return (int64_t)context->now_ms + context->unix_offset_ms;
}

#endif
