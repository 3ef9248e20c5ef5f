/* Short animations that events set off: swings, and bursts for hits, catches and deliveries. */
#include "client/play/game.h"
#include "client/play/palette.h"

#include <math.h>

#define SWING_SECONDS 0.25
#define BURST_SECONDS 0.6

enum { SPARKS = 12 };

static void start(struct game *game, struct effect effect) {
    effect.began_seconds = game->seconds;
    game->effects.ring[game->effects.next++ % EFFECTS_MAX] = effect;
}

static void burst(struct game *game, uint32_t entity, uint32_t colour) {
    start(game, (struct effect){.entity = entity, .colour = colour});
}

void effects_handle_event(struct game *game, const struct nest_event *event) {
    if (event->initial)
        return;
    if (event->kind == NEST_EVENT_SWING && event->entity != game->messages.you)
        start(game, (struct effect){.entity = event->entity,
                                    .is_swing = true,
                                    .radians = (double)event->number * 2 * M_PI / 256});
    else if (event->kind == NEST_EVENT_HIT ||
             (event->kind == NEST_EVENT_TRAP && event->change == NEST_TRAP_FIRED))
        burst(game, event->other, INK_GOLD);
    else if (event->kind == NEST_EVENT_CATCH || event->kind == NEST_EVENT_ENRAGED)
        burst(game, event->entity, INK_BAD);
    else if (event->kind == NEST_EVENT_EGG && event->change == NEST_EGG_DELIVERED)
        burst(game, event->entity, rarity_colour(game->map->pets[event->egg.pet].rarity));
}

void effects_own_swing(struct game *game) {
    double cooldown = (double)game->rules->bat_cooldown_ticks / game->rules->tick_rate;
    if (game->seconds < game->effects.own_swing_seconds + cooldown)
        return;
    game->effects.own_swing_seconds = game->seconds;
    struct spot look = game->controls.look;
    start(game,
          (struct effect){.entity = game->messages.you,
                          .is_swing = true,
                          .radians = look.x != 0 || look.y != 0 ? atan2(look.y, look.x) : NAN});
}

static double progress_of(const struct game *game, const struct effect *effect) {
    return (game->seconds - effect->began_seconds) /
           (effect->is_swing ? SWING_SECONDS : BURST_SECONDS);
}

bool effects_is_swinging(const struct game *game, uint32_t entity) {
    for (int i = 0; i < EFFECTS_MAX; i++) {
        const struct effect *effect = &game->effects.ring[i];
        if (effect->entity == entity && effect->is_swing && progress_of(game, effect) < 1)
            return true;
    }
    return false;
}

static void draw_swing(const struct game *game, struct spot at, double radians, double progress) {
    double zoom = game->camera.zoom, reach = game->rules->bat_range * zoom;
    double half = acos(limit(game->rules->bat_cone_dot, 0, 1));
    double swept = 2 * half * sin(progress * M_PI_2), tip = radians - half + swept;
    paint_wedge(game->canvas, at, reach, tip - swept / 2, swept / 2,
                fade(WHITE, 0.5 - 0.4 * progress));
    paint_line(game->canvas, towards(at, tip, zoom), towards(at, tip, reach * 0.5), zoom * 0.6,
               WOOD);
    paint_line(game->canvas, towards(at, tip, reach * 0.4), towards(at, tip, reach * 0.75),
               zoom * 1.2, WOOD);
}

static void draw_burst(const struct game *game, struct spot at, uint32_t colour, double progress) {
    double zoom = game->camera.zoom, radius = zoom * (2 + 7 * sqrt(progress));
    paint_ring(game->canvas, at, radius * 0.7, 3, 1, fade(WHITE, 1 - progress));
    for (int i = 0; i < SPARKS; i++)
        paint_disc(game->canvas, towards(at, i * 2 * M_PI / SPARKS, radius * (i % 2 ? 1 : 0.8)),
                   zoom * 0.8 * (1 - progress), colour);
}

void effects_draw(const struct game *game) {
    const struct nest_view *view = game->view;
    for (int i = 0; i < EFFECTS_MAX; i++) {
        const struct effect *effect = &game->effects.ring[i];
        double progress = progress_of(game, effect);
        for (uint32_t j = 0; progress < 1 && j < view->figure_count; j++) {
            const struct nest_figure *figure = &view->figures[j];
            if (figure->entity != effect->entity || !camera_sees(game, figure->position, 10))
                continue;
            struct spot at = camera_spot(&game->camera, figure->position, figure->height + 3);
            if (effect->is_swing)
                draw_swing(game, at,
                           isnan(effect->radians) ? figure->facing_radians : effect->radians,
                           progress);
            else
                draw_burst(game, at, effect->colour, progress);
        }
    }
}
