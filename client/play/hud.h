/* What is drawn over the room: totals, alerts, tools, the leaderboard and the controls. */
#ifndef CLIENT_PLAY_HUD_H
#define CLIENT_PLAY_HUD_H

#include "client/play/game.h"

void hud_draw(const struct game *game);

/* Says so when the client is connecting, reconnecting or closed. It needs no view. */
void hud_draw_link(const struct game *game, const char *server);

/* Whichever of the two names the control on the device in use. */
const char *hud_key(const struct game *game, const char *key, const char *button);

/* A key cap, from `at` rightwards. Returns its width. */
double hud_draw_key(const struct game *game, struct spot at, const char *key);

/* strip_map.c: the whole corridor along the top, with each biome's escape speed. */
void strip_map_draw(const struct game *game);

/* alerts.c: the one thing that matters most just now, such as a chase. */
void alerts_draw(const struct game *game);

#endif
