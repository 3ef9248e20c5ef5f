/* Maps from the server: checked, turned into plain data, and shared between the clients of one
 * socket, which are nearly always sent the same one. */
#ifndef CLIENT_MAP_H
#define CLIENT_MAP_H

#include "client/nestclient.h"
#include "proto/nest.pb-c.h"
#include "proto/terrain.h"

struct shared_map {
    struct nest_map view;
    struct terrain terrain;

    struct shared_map *next;
    uint32_t users;
    uint8_t *packed; /* what it was made from, to know the same map again */
    size_t packed_size;
    uint8_t *lists; /* all that `view` points to */
};

/* Finds the map in the list that starts at `*maps`, or adds it. Release it when done. */
enum nest_error map_acquire(struct shared_map **maps, const Nest__Map *message,
                            struct shared_map **map);
void map_release(struct shared_map **maps, struct shared_map *map);

#endif
