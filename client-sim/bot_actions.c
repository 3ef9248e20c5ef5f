/* How a bot walks and fights, once it knows where it is going. */
#include <string.h>

#include "client-sim/bot_state.h"
#include "client/map_terrain.h"

/* ---- Steering: round obstacles and hazards, and past traps and creatures */

#define STRAYED_STUDS 0.05
#define TRAP_CLEARANCE_STUDS 0.5

/* False, leaving the step as it is, if there is no room that way. */
static bool turn(const struct surroundings *surroundings, struct vec2 direction,
                 struct vec2 *step) {
    struct vec2 turned = vec2_scale(vec2_unit(direction, direction), vec2_length(*step));
    struct vec2 end = vec2_add(surroundings->position, turned);
    if (!box_contains(box_grow(surroundings->map_nav->terrain.bounds, -BODY_RADIUS_STUDS), end) ||
        !steer_is_safe_step(surroundings->map_nav->ways, surroundings->position, end))
        return false;
    *step = turned;
    return true;
}

/* Turns the step aside if the spot lies just ahead, and says whether it did. */
static bool steer_round(const struct surroundings *surroundings, struct vec2 spot, double clearance,
                        struct vec2 *step) {
    struct vec2 ahead = vec2_unit(*step, *step);
    struct vec2 to_spot = vec2_sub(spot, surroundings->position);
    double along = vec2_dot(to_spot, ahead);
    double across = to_spot.z * ahead.x - to_spot.x * ahead.z;
    if (along <= 0 || along > 3 * fmax(clearance, surroundings->stride) ||
        fabs(across) >= clearance)
        return false;
    double side = across > 0 ? -clearance : clearance;
    return turn(surroundings, vec2_add(to_spot, (struct vec2){-ahead.z * side, ahead.x * side}),
                step);
}

static struct vec2 avoid_trouble(const struct surroundings *surroundings, struct vec2 step) {
    if (vec2_is_zero(surroundings->sidestep) || !turn(surroundings, surroundings->sidestep, &step))
        steer_round(surroundings, surroundings->danger, surroundings->danger_clearance, &step);
    for (uint32_t i = 0; i < surroundings->trap_count; i++)
        if (steer_round(surroundings, vec2_from_point(surroundings->traps[i].position),
                        surroundings->trap_radius + TRAP_CLEARANCE_STUDS, &step))
            break;
    return step;
}

bool steering_step(struct steering *steering, const struct surroundings *surroundings,
                   struct vec2 goal, struct nest_input *input) {
    struct ways ways = surroundings->map_nav->ways;
    if ((steer_needs_more(&steering->route) || !vec2_equal(goal, steering->goal) ||
         !vec2_within(surroundings->position, steering->expected, STRAYED_STUDS)) &&
        !steer_find_route(ways, surroundings->position, goal, &steering->route))
        return false;
    steering->goal = goal;
    steering->expected = surroundings->position;

    struct vec2 step =
        steer_step(ways, &steering->route, surroundings->position, surroundings->stride);
    if (vec2_length(step) <= STEER_ARRIVED_STUDS)
        return true;
    if (!vec2_within(surroundings->position, goal, surroundings->stride))
        step = avoid_trouble(surroundings, step);

    /* A swerve can leave a hazard between it and the next bend. */
    if (box_set_blocks(&surroundings->map_nav->terrain.deadly, surroundings->position,
                       vec2_add(surroundings->position, step))) {
        steering->route.count = 0;
        return true;
    }
    steering->expected = vec2_add(surroundings->position, step);
    input->move_x = step.x;
    input->move_z = step.z;
    input->throttle = vec2_length(step) / surroundings->stride;
    return true;
}

/* ---- A fighter's bat and traps */

static bool has_stuns_left(const struct bot *bot) {
    return bot->rules->stuns_per_theft == 0 || bot->heist.stuns_dealt < bot->rules->stuns_per_theft;
}

/* Halfway between the bat's reach and the guardian's, where an error either way still hits; or
 * sooner, if it would be through that gap by the next tick. */
static bool is_time_to_swing(const struct bot *bot, const struct nest_guardian *guardian,
                             double gap) {
    const struct nest_rules *rules = bot->rules;
    double closing = fmax(0, guardian->speed - bot->self.speed) / rules->tick_rate;
    double middle = (rules->bat_range + rules->catch_distance) / 2 + guardian->pad;
    return gap <= rules->bat_range + guardian->pad && gap - closing <= middle;
}

/* The guardian runs in our footsteps, so a trap works if it is armed before the guardian comes. */
static bool would_trap_catch(const struct bot *bot, const struct nest_guardian *guardian,
                             const struct nest_body *chaser, double gap) {
    double seconds = (gap + bot->rules->trap_trigger_radius) / guardian->speed;
    return (chaser->flags & NEST_FLAG_STUNNED) ||
           seconds * bot->rules->tick_rate > bot->rules->trap_arm_ticks;
}

bool bot_is_bat_ready(const struct bot *bot) {
    return bot->self.sequence + 1 >= bot->bat_ready_sequence;
}

void bot_swing(struct bot *bot) {
    nest_client_act(bot->client, NEST_ACTION_BAT, 0);
    bot->bat_ready_sequence = bot->self.sequence + 2 + bot->rules->bat_cooldown_ticks;
}

void bot_fight(struct bot *bot, struct nest_input *input) {
    struct nest_body chaser;
    if (!nest_client_chaser(bot->client, &chaser) || (chaser.flags & NEST_FLAG_ENRAGED))
        return;
    const struct nest_guardian *guardian = nest_map_find_guardian(bot->map, chaser.entity);
    struct vec2 behind = vec2_sub(vec2_from_point(chaser.position), bot->surroundings.position);
    double gap = vec2_length(behind);
    uint32_t sequence = bot->self.sequence + 1;
    input->look_x = behind.x;
    input->look_z = behind.z;

    if (bot_is_bat_ready(bot) && !(chaser.flags & NEST_FLAG_STUNNED) &&
        is_time_to_swing(bot, guardian, gap)) {
        bot_swing(bot);
        bot->heist.bat_comes_first = false;
        bot->heist.stuns_dealt++;
    } else if (sequence >= bot->trap_ready_sequence && !bot->heist.bat_comes_first &&
               has_stuns_left(bot) && would_trap_catch(bot, guardian, &chaser, gap)) {
        nest_client_act(bot->client, NEST_ACTION_TRAP, 0);
        bot->trap_ready_sequence = sequence + bot->rules->trap_cooldown_ticks + 1;
        bot->heist.stuns_dealt++;
    }
}

/* ---- Coping with creatures. A carrier keeps clear of them, sidesteps a lunge and bats one that
 * comes too near. With empty hands, a bot stares at a statue for a carrier's sake. */

/* In a creature's attack ranges. */
#define NOTICE_RANGES 3.0
#define CLEARANCE_RANGES 1.1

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

static bool find_encounter(const struct bot *bot, uint32_t index, struct encounter *met) {
    const struct nest_creature *creature = &bot->map->creatures[index];
    const struct nest_biome *biome = &bot->map->biomes[creature->biome];
    struct vec2 here = bot->surroundings.position;
    double range = creature->attack_range * NOTICE_RANGES;
    if (here.x < biome->min_x - range || here.x > biome->max_x + range ||
        !nest_client_find_body(bot->client, creature->entity, &met->body))
        return false;
    met->creature = creature;
    met->position = vec2_from_point(met->body.position);
    return met->body.activity != NEST_CREATURE_HIDDEN && !(met->body.flags & NEST_FLAG_STUNNED) &&
           vec2_within(met->position, here, range);
}

static bool find_nearest_encounter(const struct bot *bot, struct encounter *nearest) {
    *nearest = (struct encounter){0};
    double least = HUGE_VAL;
    for (uint32_t i = 0; i < bot->map->creature_count; i++) {
        struct encounter met;
        if (find_encounter(bot, i, &met) &&
            vec2_distance(met.position, bot->surroundings.position) < least) {
            least = vec2_distance(met.position, bot->surroundings.position);
            *nearest = met;
        }
    }
    return nearest->creature != NULL;
}

/* Studs a tick, judged from the last two sightings. A relocation is too fast to count. */
static struct vec2 estimate_stride(struct bot *bot, const struct encounter *met) {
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
    input->look_x = point.x - bot->surroundings.position.x;
    input->look_z = point.z - bot->surroundings.position.z;
}

/* Across the line of the lunge, on the side where we are already. */
static struct vec2 way_out_of_lunge(const struct bot *bot, const struct encounter *met) {
    struct vec2 ahead = {cos(met->body.facing_radians), sin(met->body.facing_radians)};
    struct vec2 across = {-ahead.z, ahead.x};
    struct vec2 to_us = vec2_sub(bot->surroundings.position, met->position);
    bool can_outrun = ahead.x < 0 && bot->self.speed >= met->creature->top_speed * OUTRUNNING_SHARE;
    if (can_outrun || vec2_dot(to_us, ahead) <= 0)
        return (struct vec2){0};
    return vec2_dot(to_us, across) >= 0 ? across : vec2_scale(across, -1);
}

/* Where it will be when our next input runs. It will not run on past us, however stale the
 * sighting. */
static struct vec2 predict_position(struct bot *bot, const struct encounter *met) {
    struct vec2 stride = estimate_stride(bot, met);
    double gap = vec2_distance(met->position, bot->surroundings.position);
    double ticks = fmax(0, (double)bot->self.tick - met->body.tick);
    double run = fmin(vec2_length(stride) * ticks, fmax(0, gap - met->creature->reach));
    return vec2_add(met->position, vec2_scale(vec2_unit(stride, stride), run));
}

static void swing_if_in_reach(struct bot *bot, const struct encounter *met,
                              struct nest_input *input) {
    struct vec2 position = predict_position(bot, met);
    uint32_t *swing_sequence = &bot->threat.swing_sequence;
    if (!vec2_within(position, bot->surroundings.position,
                     bot->rules->bat_range + met->creature->reach)) {
        *swing_sequence = 0;
        return;
    }
    if (*swing_sequence == 0)
        *swing_sequence =
            bot->self.sequence +
            (uint32_t)(rng_between(&bot->rng, 0, REACTION_SECONDS_MAX) * bot->rules->tick_rate);
    if (bot->self.sequence >= *swing_sequence && bot_is_bat_ready(bot)) {
        look_at(bot, position, input);
        bot_swing(bot);
        *swing_sequence = 0;
    }
}

void bot_fend_off_creatures(struct bot *bot, struct nest_input *input) {
    struct encounter met;
    if (!find_nearest_encounter(bot, &met))
        return;
    /* With a guardian behind, a detour is the greater risk. */
    if (!bot->player->chased) {
        bot->surroundings.danger = met.position;
        bot->surroundings.danger_clearance = met.creature->attack_range * CLEARANCE_RANGES;
    }
    if (met.body.activity == NEST_CREATURE_JUMPING)
        bot->surroundings.sidestep = way_out_of_lunge(bot, &met);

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
                        met->creature->attack_range * CLEARANCE_RANGES))
            return true;
    }
    return false;
}

void bot_watch_statues(const struct bot *bot, struct nest_input *input) {
    for (uint32_t i = 0; i < bot->map->creature_count; i++) {
        struct encounter met;
        if (find_encounter(bot, i, &met) && strcmp(met.creature->species, "statue") == 0 &&
            has_carrier_in_range(bot, &met)) {
            look_at(bot, met.position, input);
            return;
        }
    }
}
