/* A player's character: coming and going, walking, dying, and being knocked over (W5 to W9, G8). */
#ifndef SERVER_GAME_PLAYER_H
#define SERVER_GAME_PLAYER_H

#include "server/game/room.h"

static inline bool player_is_alive(const struct player *player) {
    return player->id != 0 && player->respawn_tick == 0;
}

/* The way that they went during this tick. */
static inline struct segment player_path(const struct player *player) {
    return (struct segment){player->step_from, player->body.position};
}

void player_join(struct room *room, uint32_t seat, struct standing standing, struct waits waits);
void player_leave(struct room *room, struct player *player);
void player_die(struct room *room, struct player *player, enum player_change how);
void players_respawn(struct room *room);

void player_steer(const struct room *room, struct player *player, const struct input *input);
void player_update_speed(struct player *player);
void players_move(struct room *room);

/* Why a living player can neither take, swing nor place; OUTCOME_DONE if they can. */
enum outcome player_hindrance(const struct room *room, const struct player *player);

/* A unit vector on the ground. */
struct vec2 player_look(const struct player *player);

/* Where they saw a body that is now at `now`, as far back as the cap on rewinding allows. */
struct vec2 player_saw(const struct room *room, const struct player *player,
                       const struct trail *trail, struct vec2 now);

void player_stun(const struct room *room, struct player *player, double seconds);

/* What happens on a catch (G7, G8), by a guardian or by a creature. */
void player_catch(struct room *room, struct player *thief, uint32_t catcher, struct vec2 from,
                  struct vec2 catcher_facing);

/* How a knocked player flies and tumbles. No rule depends on these; they are for drawing. */
double player_height(const struct room *room, const struct player *player);
bool player_is_spinning(const struct room *room, const struct player *player);

/* Attributes are worked out from the state, so the two cannot disagree. Whatever changes one calls
 * player_announce. */
int64_t player_attribute(const struct room *room, const struct player *player, enum attribute name);
void player_announce(struct room *room, const struct player *player, enum attribute name);

void player_answer(struct room *room, const struct player *player, uint32_t action,
                   enum outcome outcome);

#endif
