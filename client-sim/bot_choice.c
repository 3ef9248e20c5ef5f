/* Which egg a bot goes for. */
#include "client-sim/bot_state.h"
#include "client/map_terrain.h"

/* Inside the furthest reach by enough to cover the rounding of inputs. */
#define REACH_TO_SPARE_STUDS 0.1

#define SCAVENGE_SECONDS 20.0
#define BLUNDER_CHANCE 0.15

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
    return vec2_distance(bot->footing.position, vec2_from_point(egg->position));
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

/* Near its own biome first, and among those a matter of whim, so that bots spread out. */
static bool choose_small(struct bot *bot, const struct nest_egg *eggs) {
    const struct nest_egg *best = NULL;
    double least = HUGE_VAL;
    uint32_t biome = home_biome(bot);
    for (const struct nest_egg *egg = eggs; egg < eggs + bot->map->nest_count; egg++) {
        const struct nest_nest *nest = &bot->map->nests[egg->nest];
        double biomes_off = fabs((double)nest->biome - biome);
        if (egg->state != NEST_EGG_IN_NEST || nest->guardian != 0 ||
            (bot->options.biome != 0 && biomes_off > 0))
            continue;
        double reluctance = (1 + 2 * biomes_off) * (1 + 2 * biomes_off);
        double cost = reluctance * distance_to(bot, egg) * rng_between(&bot->rng, 1, 3);
        if (cost < least) {
            least = cost;
            best = egg;
        }
    }
    if (!best)
        return false;
    aim_at(bot, best);
    if (bot->options.kind == BOT_LOOTER && !bot->options.is_careful &&
        rng_unit(&bot->rng) < BLUNDER_CHANCE)
        bot->heist.blunder_ticks = 1 + rng_below(&bot->rng, bot->rules->tick_rate);
    return true;
}

/* As far down the way home as the egg can still be reached from. */
static struct vec2 edge_of_reach(const struct bot *bot, struct vec2 nest) {
    double reach =
        bot->rules->pickup_distance + bot->rules->pickup_tolerance - REACH_TO_SPARE_STUDS;
    return steer_towards_home(bot->footing.chart->ways, bot->map->safe_x, nest, reach);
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

bool bot_choose(struct bot *bot) {
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(bot->client, &count);
    switch (bot->options.kind) {
    case BOT_RUNNER:
    case BOT_FIGHTER:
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
