/* Snapshots from the server's side. A scene is what can be seen in a room, rounded once a tick for
 * everybody. A viewer is what one client is known to have of it. */
#ifndef SERVER_REPLICATE_SCENE_H
#define SERVER_REPLICATE_SCENE_H

#include "proto/snapshot.h"
#include "server/game/room.h"

struct scene;
struct viewer;

/* NULL when out of memory. Both are freed with free. */
struct scene *scene_create(const struct room *room);
struct viewer *viewer_create(const struct scene *scene, bool wants_absolute);

uint32_t scene_slot_count(const struct scene *scene);

/* Call after every step, before any viewer_write. */
void scene_update(struct scene *scene, const struct room *room);

/* Whether anybody within SNAPSHOT_CLOSE_STUDS of the player has changed on this tick. */
bool scene_has_changed_near(const struct scene *scene, const struct player *player);

/* Forgets what it has been sent. This tick's snapshot can still be acknowledged. */
void viewer_build_on_nothing(struct viewer *viewer, const struct scene *scene);

/* Of the newest snapshot that it has acknowledged, or 0. */
uint32_t viewer_acknowledged_tick(const struct viewer *viewer);

/* The client has decoded the snapshot of this tick. A tick that it was never sent is ignored. */
void viewer_acknowledge(struct viewer *viewer, uint32_t tick);

/* Asks for the memory that the next step's viewer_write calls will need. */
void scene_prefetch(const struct scene *scene);
void viewer_prefetch(const struct viewer *viewer, const struct scene *scene);

/* Adds to a begun writer what `player` most needs to hear. Call on every tick of the scene. */
void viewer_write(struct viewer *viewer, struct scene *scene, const struct player *player,
                  enum detail detail, struct snapshot_writer *writer);

/* In place of viewer_write, on a tick for which the client is sent no snapshot. */
void viewer_follow(struct viewer *viewer, const struct scene *scene);

#endif
