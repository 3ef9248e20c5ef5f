/* Draws the room: the ground, then all that stands on it from far to near, then labels. */
#ifndef CLIENT_PLAY_SCENE_H
#define CLIENT_PLAY_SCENE_H

#include "client/play/game.h"

/* Returns how many figures were in sight. */
uint32_t scene_draw(const struct game *game);

/* ---- Its parts */

/* ground.c */
void ground_draw(const struct game *game);
void ground_draw_names(const struct game *game);

/* The biome at `x`, or the last one before it. */
uint32_t ground_biome(const struct nest_map *map, double x);

/* safe_zone.c */
void safe_zone_draw(const struct game *game);

/* props.c: what lies flat, such as nests and traps, and what stands. */
void props_draw_flat(const struct game *game);
void props_draw_obstacle(const struct game *game, const struct nest_obstacle *obstacle);

/* figures.c */
void figure_draw_range(const struct game *game, const struct nest_figure *figure);
void figure_draw(const struct game *game, const struct nest_figure *figure);

/* Its name, unless `is_named` is false, and its stars or snores. */
void figure_draw_label(const struct game *game, const struct nest_figure *figure, bool is_named);

#endif
