#include "tests/game/support/raid.h"

#include <string.h>

#include "server/game/base.h"
#include "server/game/thief.h"

struct config *built_in;
static struct ways ways;

static void fail_on_problem(void *context, enum config_severity severity, const char *message) {
    (void)context;
    ck_abort_msg("%s: %s", severity == CONFIG_WARNING ? "warning" : "error", message);
}

void load_built_in(void) {
    static const char *const alone[] = {"creatures.enabled=false", "server.room_size=1"};
    if (built_in)
        config_free(built_in);
    built_in =
        config_load(&(struct config_source){.overrides = alone, .override_count = COUNT_OF(alone)},
                    fail_on_problem, NULL);
    ck_assert_uint_eq(built_in->world->biome_count, BUILT_IN_BIOMES);
    keep_from_walls(STEER_MARGIN_STUDS);
}

void keep_from_walls(double studs) {
    nav_destroy(ways.nav);
    ways.terrain = &built_in->world->terrain;
    ways.nav = nav_create_for_player(ways.terrain, studs);
    ck_assert_ptr_nonnull(ways.nav);
}

struct player *raid_thief(struct raid *raid) {
    return &raid->room.players[0];
}

struct guardian *raid_guardian(struct raid *raid) {
    return &raid->room.guardians[raid->biome];
}

struct egg *raid_egg(struct raid *raid) {
    return &raid->room.eggs[built_in->world->guardians[raid->biome].nest];
}

static void step(struct raid *raid, const struct command *commands, size_t count) {
    static struct game_events events;
    room_step(&raid->room, commands, count, &events);
}

void raid_begin(struct raid *raid, uint32_t biome, int64_t speed) {
    const struct world *world = built_in->world;
    const struct settings *settings = &built_in->settings;
    memset(raid, 0, sizeof *raid);
    raid->biome = biome;
    room_open(&raid->room, world, settings, 1);
    struct player_stats stats = {walk_speed_studs_s(settings, speed), OUTCOME_DONE};
    step(raid, &(struct command){COMMAND_JOIN, .join.stats = stats}, 1);
    raid_stand_by_egg(raid);
}

void raid_stand_by_egg(struct raid *raid) {
    const struct settings *settings = &built_in->settings;
    double reach = settings->eggs.pickup_distance + settings->eggs.pickup_tolerance - 0.01;
    raid_stand_at(
        raid, steer_towards_home(ways, built_in->world->safe_x, raid_egg(raid)->position, reach));
}

void raid_stand_at(struct raid *raid, struct vec2 spot) {
    raid_thief(raid)->body.position = vec2_snap(spot);
    raid->home = steer_find_home(ways, built_in->world->safe_x, spot);
    route_forget(&raid->route);
}

/* `radians` off the shortest way. */
static struct command homewards(struct raid *raid, double radians) {
    const struct body *body = &raid_thief(raid)->body;
    double stride = body->speed_studs_s / built_in->settings.server.tick_rate;
    if (steer_needs_more(&raid->route))
        ck_assert(steer_find_route(ways, body->position, raid->home, &raid->route));
    struct vec2 next = steer_step(ways, &raid->route, body->position, stride);
    struct vec2 turned = {next.x * cos(radians) - next.z * sin(radians),
                          next.x * sin(radians) + next.z * cos(radians)};
    return (struct command){COMMAND_INPUT, .input = thief_input_for(turned, stride)};
}

static struct command action(struct raid *raid, enum action_kind kind) {
    return (struct command){COMMAND_ACTION,
                            .action = {raid->room.tick, kind, {raid_egg(raid)->id}}};
}

void raid_wait(struct raid *raid) {
    step(raid, &(struct command){.kind = COMMAND_INPUT}, 1);
}

void raid_run(struct raid *raid) {
    raid_veer(raid, 0);
}

void raid_veer(struct raid *raid, double radians) {
    step(raid, (struct command[]){homewards(raid, radians)}, 1);
}

void raid_act_running(struct raid *raid, enum action_kind kind) {
    step(raid, (struct command[]){homewards(raid, 0), action(raid, kind)}, 2);
}

void raid_hold(struct raid *raid) {
    const struct player *thief = raid_thief(raid);
    step(raid, (struct command[]){{.kind = COMMAND_INPUT}, action(raid, ACTION_TAKE_EGG)}, 2);
    while (thief->hold.active && raid->room.tick + 1 < thief->hold.done_tick)
        raid_wait(raid);
}

bool raid_take(struct raid *raid) {
    raid_hold(raid);
    raid_run(raid);
    return raid_thief(raid)->carrying;
}

bool raid_run_home(struct raid *raid) {
    while (raid_thief(raid)->carrying)
        raid_run(raid);
    return raid_egg(raid)->state == EGG_GONE;
}
