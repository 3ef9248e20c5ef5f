/* Coping with creatures. A carrier gives them a wide berth, sidesteps a lunge and bats one that
 * comes too near. With empty hands, a bot stares at a statue for a carrier's sake. */
#include <string.h>

#include "client-sim/bot_state.h"
#include "client/map_terrain.h"

/* In a creature's attack ranges. */
#define NOTICE_RANGES 3.0
#define BERTH_RANGES 1.1

/* With this share of a creature's top speed, running on beats dodging a lunge from behind. */
#define OUTRUNNING_SHARE 0.65

/* A bat with perfect timing beats any one creature at any speed, which no person could do. */
#define REACTION_SECONDS_MAX 0.5

/* A creature that is up and about, near the bot. */
struct encounter {
    const struct nest_creature *creature;
    struct nest_body body;
    struct vec2 position;
};

static bool meet(const struct bot *bot, uint32_t index, struct encounter *met) {
    const struct nest_creature *creature = &bot->map->creatures[index];
    const struct nest_biome *biome = &bot->map->biomes[creature->biome];
    struct vec2 here = bot->footing.position;
    double range = creature->attack_range * NOTICE_RANGES;
    if (here.x < biome->min_x - range || here.x > biome->max_x + range ||
        !nest_client_find_body(bot->client, creature->entity, &met->body))
        return false;
    met->creature = creature;
    met->position = vec2_from_point(met->body.position);
    return met->body.activity != NEST_CREATURE_HIDDEN && !(met->body.flags & NEST_FLAG_STUNNED) &&
           vec2_within(met->position, here, range);
}

static bool meet_nearest(const struct bot *bot, struct encounter *nearest) {
    *nearest = (struct encounter){0};
    double least = HUGE_VAL;
    for (uint32_t i = 0; i < bot->map->creature_count; i++) {
        struct encounter met;
        if (meet(bot, i, &met) && vec2_distance(met.position, bot->footing.position) < least) {
            least = vec2_distance(met.position, bot->footing.position);
            *nearest = met;
        }
    }
    return nearest->creature != NULL;
}

/* Studs a tick, judged from the last two sightings. A relocation is too fast to count. */
static struct vec2 track(struct bot *bot, const struct encounter *met) {
    struct threat *threat = &bot->threat;
    if (threat->entity != met->body.entity || met->body.tick > threat->tick) {
        struct vec2 stride = {0};
        if (threat->entity == met->body.entity)
            stride = vec2_scale(vec2_sub(met->position, threat->position),
                                1.0 / (met->body.tick - threat->tick));
        bool is_credible =
            vec2_length(stride) <= met->creature->top_speed / bot->rules->tick_rate + 1;
        threat->entity = met->body.entity;
        threat->tick = met->body.tick;
        threat->position = met->position;
        threat->stride = is_credible ? stride : (struct vec2){0};
    }
    bool is_charging =
        met->body.activity == NEST_CREATURE_RUNNING || met->body.activity == NEST_CREATURE_JUMPING;
    return is_charging ? threat->stride : (struct vec2){0};
}

static void look_at(const struct bot *bot, struct vec2 point, struct nest_input *input) {
    input->look_x = point.x - bot->footing.position.x;
    input->look_z = point.z - bot->footing.position.z;
}

/* Across the line of the lunge, on the side where we are already. */
static struct vec2 way_out_of_lunge(const struct bot *bot, const struct encounter *met) {
    struct vec2 ahead = {cos(met->body.facing_radians), sin(met->body.facing_radians)};
    struct vec2 across = {-ahead.z, ahead.x};
    struct vec2 to_us = vec2_sub(bot->footing.position, met->position);
    bool can_outrun = ahead.x < 0 && bot->self.speed >= met->creature->top_speed * OUTRUNNING_SHARE;
    if (can_outrun || vec2_dot(to_us, ahead) <= 0)
        return (struct vec2){0};
    return vec2_dot(to_us, across) >= 0 ? across : vec2_scale(across, -1);
}

/* Where it will be when our next input runs. It will not run on past us, however stale the
 * sighting. */
static struct vec2 foresee(struct bot *bot, const struct encounter *met) {
    struct vec2 stride = track(bot, met);
    double gap = vec2_distance(met->position, bot->footing.position);
    double ticks = fmax(0, (double)bot->self.tick - met->body.tick);
    double run = fmin(vec2_length(stride) * ticks, fmax(0, gap - met->creature->reach));
    return vec2_add(met->position, vec2_scale(vec2_unit(stride, stride), run));
}

static void swing_if_in_reach(struct bot *bot, const struct encounter *met,
                              struct nest_input *input) {
    struct vec2 position = foresee(bot, met);
    uint32_t *swing_sequence = &bot->threat.swing_sequence;
    if (!vec2_within(position, bot->footing.position,
                     bot->rules->bat_range + met->creature->reach)) {
        *swing_sequence = 0;
        return;
    }
    if (*swing_sequence == 0)
        *swing_sequence =
            bot->self.sequence +
            (uint32_t)(rng_between(&bot->rng, 0, REACTION_SECONDS_MAX) * bot->rules->tick_rate);
    if (bot->self.sequence >= *swing_sequence && bot_bat_is_ready(bot)) {
        look_at(bot, position, input);
        bot_swing(bot);
        *swing_sequence = 0;
    }
}

void bot_fend_off_creatures(struct bot *bot, struct nest_input *input) {
    struct encounter met;
    if (!meet_nearest(bot, &met))
        return;
    /* With a guardian behind, a detour is the greater risk. */
    if (!bot->player->chased) {
        bot->footing.danger = met.position;
        bot->footing.danger_berth = met.creature->attack_range * BERTH_RANGES;
    }
    if (met.body.activity == NEST_CREATURE_JUMPING)
        bot->footing.sidestep = way_out_of_lunge(bot, &met);

    if (bot->rules->bat_usable_while_carrying)
        swing_if_in_reach(bot, &met, input);
}

static bool has_carrier_in_range(const struct bot *bot, const struct encounter *met) {
    uint32_t count;
    const struct nest_player *players = nest_client_players(bot->client, &count);
    for (uint32_t i = 0; i < count; i++) {
        struct nest_body body;
        if (players[i].carrying && nest_client_find_body(bot->client, players[i].entity, &body) &&
            vec2_within(vec2_from_point(body.position), met->position,
                        met->creature->attack_range * BERTH_RANGES))
            return true;
    }
    return false;
}

void bot_watch_statues(const struct bot *bot, struct nest_input *input) {
    for (uint32_t i = 0; i < bot->map->creature_count; i++) {
        struct encounter met;
        if (meet(bot, i, &met) && strcmp(met.creature->species, "statue") == 0 &&
            has_carrier_in_range(bot, &met)) {
            look_at(bot, met.position, input);
            return;
        }
    }
}
