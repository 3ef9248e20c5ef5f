/* What the reliable channel has said of the room: its players, eggs, traps, chassis and events. */
#ifndef CLIENT_ROOM_VIEW_H
#define CLIENT_ROOM_VIEW_H

#include "client/event_queue.h"
#include "proto/nest.pb-c.h"
#include "proto/terms.h"

struct room_view {
    const struct nest_map *map;
    uint32_t player_count, player_capacity, trap_count, trap_capacity;
    struct nest_player *players;
    struct nest_egg *eggs;
    struct nest_trap *traps;
    struct nest_chassis *chassis;
    bool *special_events_running;
    uint32_t next_reset_tick;
    uint32_t entities[ROOM_SIZE_MAX]; /* those of `players`, side by side for searching */
};

/* The map is borrowed, and `room_size` is at most ROOM_SIZE_MAX. False when out of memory; free the
 * view either way. */
bool room_view_init(struct room_view *view, const struct nest_map *map, uint32_t room_size);
void room_view_free(struct room_view *view);

/* Checks each event, applies it and queues it for the caller, stopping at the first error. */
enum nest_error room_view_update(struct room_view *view, const Nest__Update *update, bool initial,
                                 struct event_queue *queue);

struct nest_player *room_view_find_player(const struct room_view *view, uint32_t entity);

#endif
