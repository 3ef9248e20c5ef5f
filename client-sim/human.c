/* Bots that fight as people do: by what the view draws, and a reaction time late. A reacting one
 * swings when it sees a target in reach. An anticipating one allows for its own lateness. */
#include "client-sim/bot_state.h"
#include "client/map_terrain.h"

#define REACTION_SECONDS 0.2
#define TIMING_ERROR_SECONDS 0.04 /* the standard deviation */

/* An anticipating player lets a target come this far into reach, so that early is not a miss. */
#define AIM_INSIDE_STUDS 2.0

static uint32_t reaction_ticks(const struct bot *bot) {
    return (uint32_t)fmin(round(REACTION_SECONDS * bot->rules->tick_rate), GLIMPSES_KEPT - 2);
}

/* Three even chances add up to nearly a normal one. */
static double roll_error_ticks(struct bot *bot) {
    double sum = 0;
    for (int i = 0; i < 3; i++)
        sum += rng_between(&bot->rng, -1, 1);
    return sum * TIMING_ERROR_SECONDS * bot->rules->tick_rate;
}

uint32_t human_start_ticks(struct bot *bot) {
    bot->human.error_ticks = roll_error_ticks(bot);
    if (bot->options.kind == BOT_REACTING)
        return reaction_ticks(bot);
    return (uint32_t)fmax(0, round(roll_error_ticks(bot)));
}

/* How near the bat must be to hit it; 0 if it is nothing to swing at. */
static double bat_reach_studs(const struct bot *bot, const struct nest_figure *figure) {
    if (figure->flags & (NEST_FLAG_STUNNED | NEST_FLAG_ENRAGED))
        return 0;
    if (figure->kind == NEST_FIGURE_GUARDIAN && figure->activity == NEST_CHASING)
        return bot->rules->bat_range + nest_map_find_guardian(bot->map, figure->entity)->pad;
    if (figure->kind == NEST_FIGURE_CREATURE && figure->activity != NEST_CREATURE_HIDDEN)
        return bot->rules->bat_range + nest_map_find_creature(bot->map, figure->entity)->reach;
    return 0;
}

static double studs_out_of_reach(struct glimpse glimpse) {
    return glimpse.entity != 0 ? vec2_length(glimpse.offset) - glimpse.reach_studs : HUGE_VAL;
}

void human_look(struct bot *bot, uint64_t now_ms) {
    const struct nest_view *view = nest_client_view(bot->client, now_ms);
    struct glimpse nearest = {0};
    for (uint32_t i = 1; view && i < view->figure_count; i++) {
        const struct nest_figure *figure = &view->figures[i];
        struct glimpse glimpse = {
            figure->entity,
            vec2_sub(vec2_from_point(figure->position), vec2_from_point(view->figures[0].position)),
            bat_reach_studs(bot, figure)};
        if (glimpse.reach_studs > 0 && studs_out_of_reach(glimpse) < studs_out_of_reach(nearest))
            nearest = glimpse;
    }
    bot->human.glimpses[++bot->human.frame % GLIMPSES_KEPT] = nearest;
}

static struct glimpse glimpse_ago(const struct bot *bot, uint32_t ticks) {
    return bot->human.glimpses[(bot->human.frame - ticks) % GLIMPSES_KEPT];
}

/* Where they take the target to be by now, if it goes on closing as it did. */
static double anticipated_studs_out_of_reach(const struct bot *bot, struct glimpse seen) {
    struct glimpse before = glimpse_ago(bot, reaction_ticks(bot) + 1);
    double closing =
        before.entity == seen.entity ? studs_out_of_reach(before) - studs_out_of_reach(seen) : 0;
    return studs_out_of_reach(seen) + AIM_INSIDE_STUDS -
           closing * (reaction_ticks(bot) + bot->human.error_ticks);
}

void human_fight(struct bot *bot, struct nest_input *input) {
    struct glimpse seen = glimpse_ago(bot, reaction_ticks(bot));
    if (seen.entity == 0 || bot->options.is_unarmed)
        return;
    input->look_x = seen.offset.x;
    input->look_z = seen.offset.z;
    double studs = bot->options.kind == BOT_REACTING ? studs_out_of_reach(seen)
                                                     : anticipated_studs_out_of_reach(bot, seen);
    if (studs <= 0 && bot_is_bat_ready(bot)) {
        bot_swing(bot);
        bot->human.error_ticks = roll_error_ticks(bot);
    }
}
