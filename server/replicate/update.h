/* The room's events in the protocol's words. The messages live in the arena. */
#ifndef SERVER_REPLICATE_UPDATE_H
#define SERVER_REPLICATE_UPDATE_H

#include "proto/wire.h"
#include "server/game/profile.h"
#include "server/game/room.h"

/* A room knows its players only by seat. This says who they are. */
struct roster {
    const struct room *room;
    const struct profile *profiles[ROOM_SIZE_MAX]; /* NULL for an empty seat */
};

/* NULL unless that entity is a player who is in the room. */
static inline const char *roster_name(const struct roster *roster, uint32_t entity) {
    uint32_t seat = entity_index(entity);
    bool is_here = entity_kind(entity) == ENTITY_PLAYER && roster->room->players[seat].id == entity;
    return is_here ? roster->profiles[seat]->name : NULL;
}

/* What everybody may know of one step. Action results are private, and left out. */
Nest__Update *update_from_events(struct arena *arena, const struct roster *roster,
                                 const struct game_events *events);

/* Adds the room's own lines of chat: catches, rare deliveries and special events. */
void update_add_chat(struct arena *arena, Nest__Update *update, const struct room *room,
                     const struct settings *settings, const struct game_events *events);

/* The events that would bring a newcomer up to date. Brief is as for a Welcome with no map. */
Nest__Update *update_from_state(struct arena *arena, const struct roster *roster, bool is_brief);

/* ---- What mods add. Make room first, for as many events as may follow. */

struct named_value {
    const char *name;
    bool is_flag;
    int64_t value;
};

void update_make_room(struct arena *arena, Nest__Update *update, size_t count);
void update_add_attribute(struct arena *arena, Nest__Update *update, uint32_t player,
                          struct named_value attribute);
void update_add_tool_use(struct arena *arena, Nest__Update *update, uint32_t player, uint32_t tool);

#endif
