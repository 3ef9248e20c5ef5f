/* What the parts of nestplay share. main.c fills in the present; each part owns its own field. */
#ifndef CLIENT_PLAY_GAME_H
#define CLIENT_PLAY_GAME_H

#include "client/nestclient.h"
#include "client/play/camera.h"
#include "client/play/controls.h"
#include "client/play/effects.h"
#include "client/play/news.h"
#include "client/play/panel.h"
#include "client/play/text.h"

struct game {
    const struct canvas *canvas;
    struct text *text;
    struct nest_client *client;
    bool verbose;

    double seconds, frame_seconds; /* since the start, and since the last frame */

    /* Good for this frame only. Nothing is drawn of the room while `view` is NULL. */
    const struct nest_map *map;
    const struct nest_rules *rules;
    const struct nest_profile *profile;
    const struct nest_view *view;

    struct camera camera;
    struct controls controls;
    struct effects effects;
    struct news news;
    struct panel panel;
};

static inline const struct nest_figure *game_you(const struct game *game) {
    return &game->view->figures[0];
}

static inline bool game_is_safe(const struct game *game) {
    return game_you(game)->position.x <= game->map->safe_x;
}

#endif
