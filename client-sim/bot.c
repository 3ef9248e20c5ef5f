#include "client-sim/bot.h"

#include <stdlib.h>

#include "client-sim/bot_state.h"
#include "client/map_terrain.h"
#include "proto/prefetch.h"

#define RESET_INSTEAD_OF_DROP_CHANCE 0.2
#define AWAIT_MOVE_SECONDS 10.0 /* the move ends it early */

/* Inside the furthest reach by enough to cover the rounding of inputs. */
#define REACH_TO_SPARE_STUDS 0.1

/* People stop up to this far past where the prompt appears. */
#define PAST_THE_PROMPT_STUDS 0.5

#define AMBUSH_STUDS 100.0
#define SCAVENGE_SECONDS 20.0
#define DROP_CHANCE 0.15

/* ---- Kinds. The default shares add up to 16. */

static const struct {
    const char *name;
    uint32_t default_share;
} kinds[BOT_KIND_COUNT] = {
    [BOT_LOOTER] = {"looter", 7},     [BOT_RUNNER] = {"runner", 3},
    [BOT_FIGHTER] = {"fighter", 3},   [BOT_SCAVENGER] = {"scavenger", 2},
    [BOT_IDLE] = {"idle", 1},         [BOT_CHEATER] = {"cheater", 0},
    [BOT_REACTING] = {"reacting", 0}, [BOT_ANTICIPATING] = {"anticipating", 0},
};

const char *bot_kind_name(enum bot_kind kind) {
    return kinds[kind].name;
}

struct mix mix_default(void) {
    struct mix mix = {0};
    for (enum bot_kind kind = 0; kind < BOT_KIND_COUNT; kind++)
        mix.shares[kind] = kinds[kind].default_share;
    return mix;
}

enum bot_kind mix_deal(struct mix *mix) {
    enum bot_kind most_owed = 0;
    double total = 0;
    for (enum bot_kind kind = 0; kind < BOT_KIND_COUNT; kind++) {
        total += mix->shares[kind];
        mix->owed[kind] += mix->shares[kind];
        if (mix->owed[kind] > mix->owed[most_owed])
            most_owed = kind;
    }
    mix->owed[most_owed] -= total;
    return most_owed;
}

/* ---- Navigation data */

struct nav_cache {
    struct map_nav *maps;
};

struct nav_cache *nav_cache_create(void) {
    return calloc(1, sizeof(struct nav_cache));
}

void nav_cache_destroy(struct nav_cache *nav_cache) {
    while (nav_cache && nav_cache->maps) {
        struct map_nav *map_nav = nav_cache->maps;
        nav_cache->maps = map_nav->next;
        nav_destroy(map_nav->ways.nav);
        free(map_nav);
    }
    free(nav_cache);
}

const struct map_nav *nav_cache_find(struct nav_cache *nav_cache, const struct nest_map *map) {
    for (const struct map_nav *map_nav = nav_cache->maps; map_nav; map_nav = map_nav->next)
        if (map_nav->fingerprint == map->fingerprint)
            return map_nav;

    struct map_nav *map_nav = calloc(1, sizeof *map_nav);
    if (!map_nav)
        return NULL;
    terrain_from_map(&map_nav->terrain, map);
    map_nav->ways = (struct ways){&map_nav->terrain,
                                  nav_create_for_player(&map_nav->terrain, STEER_MARGIN_STUDS)};
    if (!map_nav->ways.nav) {
        free(map_nav);
        return NULL;
    }
    map_nav->fingerprint = map->fingerprint;
    map_nav->next = nav_cache->maps;
    return nav_cache->maps = map_nav;
}

/* ---- A bot */

struct bot *bot_create(struct nav_cache *nav_cache, struct nest_client *client,
                       const struct bot_options *options) {
    struct bot *bot = calloc(1, sizeof *bot);
    if (bot)
        *bot = (struct bot){.nav_cache = nav_cache,
                            .client = client,
                            .options = *options,
                            .rng = {options->seed},
                            .chat_rng = {~options->seed},
                            .mod_play.rng = {options->seed << 32}};
    return bot;
}

void bot_destroy(struct bot *bot) {
    free(bot);
}

void bot_prefetch(const struct bot *bot) {
    prefetch(bot, offsetof(struct bot, cheater));
}

/* For up to `seconds`, so that bots who give up together do not choose again together. */
static void rest(struct bot *bot, double seconds) {
    bot->phase = BOT_RESTING;
    bot->heist.action = 0;
    bot->rest_ticks =
        (uint32_t)(rng_unit(&bot->rng) * seconds * nest_client_rules(bot->client)->tick_rate);
}

/* After a reconnect the room and the input numbers are new. If it has an egg, it will see that. */
static void reset_after_join(struct bot *bot) {
    bot->phase = BOT_RESTING;
    bot->rest_ticks = bot->bat_ready_sequence = bot->trap_ready_sequence = 0;
    bot->heist = (struct heist){0};
    bot->steering = (struct steering){0};
    bot->progression.has_just_trained = false;
}

void bot_change_client(struct bot *bot, struct nest_client *client) {
    bot->client = client;
    bot->progression.order = 0;
    bot->progression.on_sale[0] = '\0';
}

void bot_retire(struct bot *bot) {
    bot->options.kind = BOT_IDLE;
}

static void on_result(struct bot *bot, const struct nest_result *result) {
    if (result->id != bot->heist.action || result->outcome == NEST_OUTCOME_HOLDING)
        return;
    bot->heist.action = 0;
    if (result->outcome == NEST_OUTCOME_DRAINING)
        rest(bot, AWAIT_MOVE_SECONDS);
    else if (result->outcome != NEST_OUTCOME_DONE)
        rest(bot, result->outcome == NEST_OUTCOME_SOMEONE_WAS_FASTER ? 0.3 : 2);
}

void bot_handle_event(struct bot *bot, const struct nest_event *event) {
    bot_handle_progress_event(bot, event);
    if (bot->options.plays_mods)
        bot_handle_mod_event(bot, event);
    if (event->kind == NEST_EVENT_JOINED)
        reset_after_join(bot);
    else if (event->kind == NEST_EVENT_RESULT)
        on_result(bot, &event->result);
    else if (event->kind == NEST_EVENT_EGG && event->change == NEST_EGG_FELL &&
             bot->options.kind == BOT_SCAVENGER && bot->phase == BOT_APPROACHING)
        rest(bot, 0);
    if (bot->options.kind == BOT_CHEATER)
        cheater_handle_event(bot, event);
}

/* ---- Which egg to go for */

/* The furthest biome whose escape speed it has, or else the first. */
static uint32_t home_biome(const struct bot *bot) {
    const struct nest_map *map = bot->map;
    if (bot->options.biome != 0)
        return (bot->options.biome < map->biome_count ? bot->options.biome : map->biome_count) - 1;

    uint32_t biome = 0;
    for (uint32_t i = 0; i < map->biome_count; i++)
        if (map->biomes[i].escape_walk_speed > 0 &&
            bot->self.speed >= map->biomes[i].escape_walk_speed)
            biome = i;
    return biome;
}

static double distance_to(const struct bot *bot, const struct nest_egg *egg) {
    return vec2_distance(bot->surroundings.position, vec2_from_point(egg->position));
}

static void aim_at(struct bot *bot, const struct nest_egg *egg) {
    bot->heist = (struct heist){
        .nest = egg->nest,
        .is_from_ground = egg->state == NEST_EGG_DROPPED,
        .stand = vec2_from_point(egg->position),
    };
}

static bool choose_dropped(struct bot *bot, const struct nest_egg *eggs) {
    const struct nest_egg *nearest = NULL;
    double least = bot->self.speed * SCAVENGE_SECONDS;
    for (const struct nest_egg *egg = eggs; egg < eggs + bot->map->nest_count; egg++) {
        if (egg->state == NEST_EGG_DROPPED && distance_to(bot, egg) < least) {
            least = distance_to(bot, egg);
            nearest = egg;
        }
    }
    if (nearest)
        aim_at(bot, nearest);
    return nearest != NULL;
}

static bool has_creature_by(const struct bot *bot, const struct nest_nest *nest) {
    for (uint32_t i = 0; i < bot->map->creature_count; i++)
        if (vec2_within(vec2_from_point(bot->map->creatures[i].spawn),
                        vec2_from_point(nest->position), bot->map->creatures[i].attack_range))
            return true;
    return false;
}

/* Near its own biome first, and among those at random, so that bots spread out. */
static bool choose_small(struct bot *bot, const struct nest_egg *eggs) {
    const struct nest_egg *best = NULL;
    double least = HUGE_VAL;
    uint32_t biome = home_biome(bot);
    for (const struct nest_egg *egg = eggs; egg < eggs + bot->map->nest_count; egg++) {
        const struct nest_nest *nest = &bot->map->nests[egg->nest];
        double biomes_off = fabs((double)nest->biome - biome);
        if (egg->state != NEST_EGG_IN_NEST || nest->guardian != 0 ||
            (bot->options.biome != 0 && biomes_off > 0) ||
            (bot->options.target == TARGET_BY_A_CREATURE && !has_creature_by(bot, nest)))
            continue;
        double penalty = (1 + 2 * biomes_off) * (1 + 2 * biomes_off);
        double cost = penalty * distance_to(bot, egg) * rng_between(&bot->rng, 1, 3);
        if (cost < least) {
            least = cost;
            best = egg;
        }
    }
    if (!best)
        return false;
    aim_at(bot, best);
    if (bot->options.kind == BOT_LOOTER && !bot->options.is_careful &&
        rng_unit(&bot->rng) < DROP_CHANCE)
        bot->heist.drop_ticks = 1 + rng_below(&bot->rng, bot->rules->tick_rate);
    return true;
}

/* As far down the way home as the egg can still be reached from. */
static struct vec2 edge_of_reach(struct bot *bot, struct vec2 nest) {
    double reach = bot->rules->pickup_distance - REACH_TO_SPARE_STUDS +
                   (bot_is_human(bot) ? -rng_unit(&bot->rng) * PAST_THE_PROMPT_STUDS
                                      : bot->rules->pickup_tolerance);
    return steer_towards_home(bot->surroundings.map_nav->ways, bot->map->safe_x, nest, reach);
}

static bool choose_big(struct bot *bot, const struct nest_egg *eggs) {
    /* With tools, the next biome is within reach too. */
    uint32_t biome = home_biome(bot);
    if (bot->options.kind == BOT_FIGHTER && bot->options.biome == 0 &&
        biome + 1 < bot->map->biome_count)
        biome += rng_below(&bot->rng, 2);

    const struct nest_guardian *chosen = NULL;
    uint32_t candidates = 0;
    for (uint32_t i = 0; i < bot->map->guardian_count; i++)
        if (bot->map->guardians[i].biome == biome && rng_below(&bot->rng, ++candidates) == 0)
            chosen = &bot->map->guardians[i];
    if (!chosen)
        return choose_small(bot, eggs);

    bot->heist = (struct heist){
        .nest = chosen->nest,
        .is_big = true,
        .stand = edge_of_reach(bot, vec2_from_point(bot->map->nests[chosen->nest].position)),
        .bat_comes_first = rng_below(&bot->rng, 2) == 0,
    };
    return true;
}

/* Fills in a new heist. False if there is nothing for it just now. */
static bool choose_egg(struct bot *bot) {
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(bot->client, &count);
    if (bot->options.target != TARGET_USUAL)
        return bot->options.target == TARGET_BIG ? choose_big(bot, eggs) : choose_small(bot, eggs);
    switch (bot->options.kind) {
    case BOT_RUNNER:
    case BOT_FIGHTER:
    case BOT_REACTING:
    case BOT_ANTICIPATING:
        return choose_big(bot, eggs);
    case BOT_SCAVENGER:
        return choose_dropped(bot, eggs) || choose_small(bot, eggs);
    case BOT_LOOTER:
    case BOT_CHEATER:
        return choose_small(bot, eggs);
    default:
        return false;
    }
}

/* ---- One heist */

static void head_home(struct bot *bot) {
    bot->heist.home = steer_find_home(bot->surroundings.map_nav->ways, bot->map->safe_x,
                                      bot->surroundings.position);
    bot->threat = (struct threat){0};
    bot->phase = BOT_RUNNING_HOME;
}

static void run_home(struct bot *bot, struct nest_input *input) {
    struct heist *heist = &bot->heist;
    /* It runs as its hold ends, a round trip before it hears whether the egg is its own. */
    if (heist->action == 0 && !bot->player->carrying) {
        rest(bot, 0.3);
        return;
    }
    if (heist->drop_ticks != 0 && bot->player->carrying && --heist->drop_ticks == 0) {
        bool resets = rng_unit(&bot->rng) < RESET_INSTEAD_OF_DROP_CHANCE;
        nest_client_act(bot->client, resets ? NEST_ACTION_RESET : NEST_ACTION_DROP_EGG, 0);
    }
    if (bot->options.kind == BOT_FIGHTER)
        bot_fight(bot, input);
    if (bot_is_human(bot))
        human_fight(bot, input);
    else
        bot_fend_off_creatures(bot, input);
    if (!steering_step(&bot->steering, &bot->surroundings, heist->home, input))
        nest_client_act(bot->client, NEST_ACTION_RESET, 0);
}

static bool guardian_sleeps(const struct bot *bot) {
    struct nest_body body;
    return nest_client_find_body(bot->client, bot->map->nests[bot->heist.nest].guardian, &body) &&
           body.activity == NEST_SLEEPING;
}

static void approach(struct bot *bot, struct nest_input *input) {
    struct heist *heist = &bot->heist;
    uint32_t count;
    const struct nest_egg *egg = &nest_client_eggs(bot->client, &count)[heist->nest];
    bool is_there = egg->state == (heist->is_from_ground ? NEST_EGG_DROPPED : NEST_EGG_IN_NEST);
    if (!is_there && !heist->is_big) {
        rest(bot, 0.3);
        return;
    }

    double near_enough = heist->is_big ? AT_THE_SPOT_STUDS : bot->rules->pickup_distance;
    if (!vec2_within(bot->surroundings.position, heist->stand, near_enough)) {
        if (!steering_step(&bot->steering, &bot->surroundings, heist->stand, input))
            rest(bot, 2);
    } else if (is_there && (!heist->is_big || guardian_sleeps(bot))) {
        heist->action = nest_client_act(bot->client, NEST_ACTION_TAKE_EGG, egg->id);
        heist->run_sequence = bot->self.sequence + 1 + bot->rules->hold_ticks +
                              (bot_is_human(bot) ? human_start_ticks(bot) : 0);
        bot->phase = BOT_HOLDING;
    }
}

/* A step that the server had to guess can leave it past the spot, with less of a head start. */
static void keep_to_the_spot(struct bot *bot, struct nest_input *input) {
    if (bot->heist.is_big &&
        !vec2_within(bot->surroundings.position, bot->heist.stand, AT_THE_SPOT_STUDS))
        steering_step(&bot->steering, &bot->surroundings, bot->heist.stand, input);
}

static void lie_in_wait(struct bot *bot, struct nest_input *input) {
    struct vec2 spot = {bot->map->safe_x + AMBUSH_STUDS, 0};
    steering_step(&bot->steering, &bot->surroundings, spot, input);
    human_fight(bot, input);
}

static void play(struct bot *bot, struct nest_input *input) {
    if (bot->phase == BOT_HOLDING ? bot->self.sequence + 1 >= bot->heist.run_sequence
                                  : bot->player->carrying && bot->phase != BOT_RUNNING_HOME)
        head_home(bot);

    if (bot->phase == BOT_RESTING && bot->rest_ticks-- == 0) {
        if (bot_choose_training(bot))
            bot->phase = BOT_TRAINING;
        else if (choose_egg(bot))
            bot->phase = BOT_APPROACHING;
        else
            rest(bot, 2);
    }
    if (bot->phase == BOT_APPROACHING)
        approach(bot, input);
    else if (bot->phase == BOT_HOLDING)
        keep_to_the_spot(bot, input);
    else if (bot->phase == BOT_RUNNING_HOME)
        run_home(bot, input);
    else if (bot->phase == BOT_TRAINING && !bot_train(bot, input))
        rest(bot, 0.3);
}

static bool can_move(const struct nest_self *self) {
    return !self->dead && self->speed > 0 && self->tick + 1 >= self->stunned_until &&
           self->tick + 1 >= self->knocked_until;
}

static bool make_input(struct bot *bot, uint64_t now_ms) {
    if (!nest_client_self(bot->client, &bot->self))
        return true;
    bot->player = nest_client_find_player(bot->client, bot->self.entity);

    struct surroundings *surroundings = &bot->surroundings;
    if (!surroundings->map_nav || surroundings->map_nav->fingerprint != bot->map->fingerprint)
        surroundings->map_nav = nav_cache_find(bot->nav_cache, bot->map);
    if (!surroundings->map_nav)
        return false;
    surroundings->position = vec2_from_point(bot->self.position);
    surroundings->stride = bot->self.speed / bot->rules->tick_rate;
    surroundings->traps = nest_client_traps(bot->client, &surroundings->trap_count);
    surroundings->trap_radius = bot->rules->trap_trigger_radius;
    surroundings->danger_clearance = 0;
    surroundings->sidestep = (struct vec2){0};

    struct nest_input input = {0};
    if (bot->player && bot->options.kind != BOT_IDLE) {
        if (bot->options.plays_mods)
            bot_play_mods(bot, can_move(&bot->self), now_ms);
        bot_manage(bot);
        bot_chat(bot);
        if (bot_is_human(bot))
            human_look(bot, now_ms);
        if (bot->options.kind == BOT_CHEATER)
            cheater_try_tricks(bot);
        if (bot->options.target == TARGET_PASSING_GUARDIAN)
            lie_in_wait(bot, &input);
        else if (can_move(&bot->self))
            play(bot, &input);
        if (bot->phase != BOT_RUNNING_HOME)
            bot_watch_statues(bot, &input);
    }
    nest_client_send_input(bot->client, &input);
    return true;
}

bool bot_think(struct bot *bot, uint64_t now_ms) {
    struct nest_status status;
    nest_client_status(bot->client, &status);
    if (status.state != NEST_PLAYING)
        return true;
    bot->rules = nest_client_rules(bot->client);
    bot->map = nest_client_map(bot->client);
    for (uint32_t left = bot->options.kind == BOT_CHEATER ? cheater_pace(bot) : 1; left > 0; left--)
        if (!make_input(bot, now_ms))
            return false;
    return true;
}
