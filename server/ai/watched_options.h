/* How a Watched sense is set (B8). A room keeps its own copy, so that it can be patched in play. */
#ifndef SERVER_AI_WATCHED_OPTIONS_H
#define SERVER_AI_WATCHED_OPTIONS_H

#include "proto/terrain.h"
#include "server/ai/tree.h"

enum { WATCHES_MAX = 4, OBSTACLE_SET_WORDS = (OBSTACLES_MAX + 63) / 64 };

enum watched_targets { WATCHED_BY_LIVING, WATCHED_BY_CARRIERS, WATCHED_BY_EMPTY_HANDED };
enum watched_eye { EYE_HEAD, EYE_LOOK };

struct watched_options {
    double range;
    double field_of_view_degrees; /* the whole angle, 0 to 360 */
    bool requires_line_of_sight;
    enum watched_targets targets;
    enum watched_eye eye;
    uint64_t ignored[OBSTACLE_SET_WORDS]; /* a bit for each obstacle that sight passes through */
    char prefix[PREFIX_SIZE];
};

#define WATCHED_DEFAULTS                                                                           \
    ((struct watched_options){                                                                     \
        .range = 60, .field_of_view_degrees = 90, .requires_line_of_sight = true})

static inline bool watched_ignores(const struct watched_options *options, uint32_t obstacle) {
    return options->ignored[obstacle / 64] >> obstacle % 64 & 1;
}

#endif
