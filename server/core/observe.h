/* Looking at a running server, between ticks. Nothing here changes the game, and what is handed out
 * lasts until the next tick. */
#ifndef SERVER_CORE_OBSERVE_H
#define SERVER_CORE_OBSERVE_H

#include "server/core/server.h"

struct room_sight {
    const char *name;
    uint64_t instance;
    const struct room *room;
    uint32_t player_count;
    bool is_public;
    bool has_old_world; /* a reload has since brought another */

    struct match *match;
    uint32_t next_index;
};

/* Start from all zeros, and call until it is false. Newest first. */
bool observe_next_room(const struct server *server, struct room_sight *sight);
bool observe_room(const struct server *server, const char *name, struct room_sight *sight);

struct player_sight {
    const struct player *player;
    const struct profile *profile;
    bool is_connected, is_sealed;
    struct link_info link; /* all zeros unless connected */
};

/* False for an empty seat. */
bool observe_player(const struct room_sight *room, uint32_t seat, struct player_sight *sight);

/* These are NULL if there is no such character. */
struct member *observe_member(const struct server *server, uint64_t player);
const char *server_player_room(const struct server *server, uint64_t player);
const char *server_player_name(const struct server *server, const struct room *room,
                               uint32_t entity);

/* The profiles in memory that `who` fits, as a name may not have been stored yet. */
typedef void profile_visitor(void *context, const struct profile *profile, bool is_exact,
                             bool is_playing);
void observe_profiles(const struct server *server, struct who who, profile_visitor *visit,
                      void *context);

#endif
