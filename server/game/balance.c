#include "server/game/balance.h"

#include <stdlib.h>
#include <string.h>

#include "server/game/base.h"

/* A person stops a little inside the prompt, or to one side, and does not hold a perfect line. */
#define INSIDE_PROMPT_STUDS 2.0
#define REACTION_SECONDS 0.2
#define PLAIN_PACE 0.98

/* As near the limit of reach as rounded inputs can stop. */
#define INSIDE_REACH_STUDS 0.01

/* The search ends when the walk speeds on either side of the answer are this close. */
#define CLOSE_ENOUGH_STUDS_S (1.0 / GRID_PER_STUD)

struct technique balance_plain_run(const struct settings *settings) {
    return (struct technique){
        .studs_from_egg = fmax(0, settings->eggs.pickup_distance - INSIDE_PROMPT_STUDS),
        .reaction_seconds = REACTION_SECONDS,
        .pace = PLAIN_PACE,
    };
}

struct technique balance_perfect_run(const struct settings *settings) {
    double reach = settings->eggs.pickup_distance + settings->eggs.pickup_tolerance;
    return (struct technique){.studs_from_egg = reach - INSIDE_REACH_STUDS, .pace = 1};
}

/* One theft, played again and again in a room with no creatures. */
struct trial {
    struct settings settings;
    struct technique technique;
    struct getaway getaway;
    struct thief *thief;
    struct room fresh;
};

static bool gets_home(struct trial *trial, int64_t speed) {
    struct thief *thief = trial->thief;
    memcpy(&thief->room, &trial->fresh, offsetof(struct room, traps));
    struct player_stats stats = {walk_speed_studs_s(&trial->settings, speed), OUTCOME_DONE};
    thief_command(thief, (struct command){COMMAND_JOIN, .join.stats = stats});
    thief->room.players[0].body.position = trial->getaway.stand;
    return thief_steal(thief, &trial->getaway, trial->technique);
}

/* Walk speed goes by the logarithm of Speed, so this halves the gap in walk speed. */
static int64_t between(int64_t loses, int64_t wins) {
    double middle = sqrt(((double)loses + 10) * ((double)wins + 10)) - 10;
    return middle < (double)loses + 1 ? loses + 1
           : middle >= (double)wins   ? wins - 1
                                      : (int64_t)middle;
}

static struct escape find_escape(struct trial *trial) {
    const struct settings *settings = &trial->settings;
    int64_t loses = 0;
    int64_t wins = INT64_MAX;
    if (gets_home(trial, 0))
        wins = 0;
    else if (!gets_home(trial, wins))
        return (struct escape){.is_winnable = false};

    while (wins - loses > 1 &&
           walk_speed_studs_s(settings, wins) - walk_speed_studs_s(settings, loses) >
               CLOSE_ENOUGH_STUDS_S) {
        int64_t speed = between(loses, wins);
        *(gets_home(trial, speed) ? &wins : &loses) = speed;
    }
    return (struct escape){true, wins, walk_speed_studs_s(settings, wins)};
}

bool balance_measure(const struct world *world, const struct settings *settings,
                     struct technique technique, struct escape escapes[BIOMES_MAX]) {
    struct trial *trial = calloc(1, sizeof *trial);
    struct thief *thief = thief_create(world);
    bool has_memory = trial && thief;
    if (has_memory) {
        trial->thief = thief;
        trial->technique = technique;
        trial->settings = *settings;
        trial->settings.server.room_size = 1;
        trial->settings.creatures.enabled = false;
        trial->settings.eggs.weight_spread = 0;
        room_open(&trial->fresh, world, &trial->settings, 0);

        /* Backwards, so that the first guardian of a biome decides its result. */
        for (uint32_t i = world->guardian_count; i-- > 0;) {
            const struct guardian_spec *guardian = &world->guardians[i];
            trial->getaway = thief_find_getaway(thief, guardian->nest, technique.studs_from_egg);
            escapes[guardian->biome] = find_escape(trial);
        }
    }
    thief_destroy(thief);
    free(trial);
    return has_memory;
}

bool balance_find_escapes(const struct world *world, const struct settings *settings,
                          struct escape escapes[BIOMES_MAX]) {
    return balance_measure(world, settings, balance_plain_run(settings), escapes);
}

bool balance_find_escapes_with_tools(const struct world *world, const struct settings *settings,
                                     struct escape escapes[BIOMES_MAX]) {
    struct technique technique = balance_plain_run(settings);
    memset(escapes, 0, world->biome_count * sizeof *escapes);
    for (technique.tools = 0; technique.tools < PLAN_COUNT; technique.tools++) {
        struct escape found[BIOMES_MAX] = {0};
        if (!balance_measure(world, settings, technique, found))
            return false;
        for (uint32_t i = 0; i < world->biome_count; i++)
            if (!escapes[i].is_winnable ||
                (found[i].is_winnable && found[i].speed < escapes[i].speed))
                escapes[i] = found[i];
    }
    return true;
}
