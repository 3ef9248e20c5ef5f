#include "server/game/balance.h"

#include <stdlib.h>
#include <string.h>

#include "server/game/base.h"
#include "server/nav/steer.h"

/* As near the limit of reach as rounding to the grid allows. */
#define REACH_TO_SPARE_STUDS (2.0 / GRID_PER_STUD)

/* The search ends when the walk speeds on either side of the answer are this close. */
#define CLOSE_ENOUGH_STUDS_S (1.0 / GRID_PER_STUD)

/* A room with one thief in it, and no creatures. */
struct trial {
    const struct world *world;
    struct settings settings;
    struct ways ways;
    uint32_t nest;
    struct vec2 stand, home;
    struct route route_home;
    struct game_events events;
    struct room fresh, room;
};

struct input balance_input_for(struct vec2 step, double stride) {
    struct vec2 direction = vec2_scale(vec2_unit(step, step), DIRECTION_MAX);
    return (struct input){
        .move_x = (int16_t)direction.x,
        .move_z = (int16_t)direction.z,
        .throttle = (uint16_t)(vec2_length(step) / stride * THROTTLE_FULL + 0.5),
    };
}

static void step(struct trial *trial, struct command command) {
    room_step(&trial->room, &command, 1, &trial->events);
}

/* Returns with the hold in its last tick, so that the next input is the first of the run. */
static void take_egg(struct trial *trial, int64_t speed) {
    struct room *room = &trial->room;
    struct player *thief = &room->players[0];
    memcpy(room, &trial->fresh, offsetof(struct room, traps));

    struct player_stats stats = {walk_speed_studs_s(&trial->settings, speed), OUTCOME_DONE};
    step(trial, (struct command){COMMAND_JOIN, .join.stats = stats});
    thief->body.position = trial->stand;
    step(trial, (struct command){COMMAND_ACTION,
                                 .action = {1, ACTION_TAKE_EGG, room->eggs[trial->nest].id}});
    while (thief->hold.active && room->tick + 1 < thief->hold.done_tick)
        step(trial, (struct command){.kind = COMMAND_INPUT});
}

/* It always ends: an egg that is not delivered goes back to its nest sooner or later. */
static bool gets_home(struct trial *trial, int64_t speed) {
    const struct player *thief = &trial->room.players[0];
    struct route route = trial->route_home;
    take_egg(trial, speed);

    do {
        struct vec2 position = thief->body.position;
        double stride = thief->body.speed_studs_s / trial->settings.server.tick_rate;
        if (stride == 0 || (steer_needs_more(&route) &&
                            !steer_find_route(trial->ways, position, trial->home, &route)))
            return false;
        struct vec2 next = steer_step(trial->ways, &route, position, stride);
        step(trial, (struct command){COMMAND_INPUT, .input = balance_input_for(next, stride)});

        /* Where a catch does not cost the egg, it is still no escape. */
        if (thief->knocked_at != 0)
            return false;
    } while (thief->carrying);
    return trial->room.eggs[trial->nest].state == EGG_GONE;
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

static void choose_nest(struct trial *trial, uint32_t nest) {
    const struct world *world = trial->world;
    double reach = trial->settings.eggs.pickup_distance + trial->settings.eggs.pickup_tolerance;
    trial->nest = nest;
    trial->stand = vec2_snap(steer_towards_home(
        trial->ways, world->safe_x, world->nests[nest].position, reach - REACH_TO_SPARE_STUDS));
    trial->home = steer_find_home(trial->ways, world->safe_x, trial->stand);
    steer_find_route(trial->ways, trial->stand, trial->home, &trial->route_home);
}

bool balance_find_escapes(const struct world *world, const struct settings *settings,
                          struct escape escapes[BIOMES_MAX]) {
    struct trial *trial = calloc(1, sizeof *trial);
    struct nav *nav = nav_create_for_player(&world->terrain, STEER_MARGIN_STUDS);
    if (trial && nav) {
        trial->world = world;
        trial->ways = (struct ways){&world->terrain, nav};
        trial->settings = *settings;
        trial->settings.server.room_size = 1;
        trial->settings.creatures.enabled = false;
        trial->settings.eggs.weight_spread = 0;
        room_open(&trial->fresh, world, &trial->settings, 0);

        /* Backwards, so that the first guardian of a biome decides its result. */
        for (uint32_t i = world->guardian_count; i-- > 0;) {
            choose_nest(trial, world->guardians[i].nest);
            escapes[world->guardians[i].biome] = find_escape(trial);
        }
    }
    bool is_done = trial && nav;
    nav_destroy(nav);
    free(trial);
    return is_done;
}
