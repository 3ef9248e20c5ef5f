#include "server/game/thief.h"

#include <stdlib.h>

#include "server/game/rules.h"

#define TRAP_CLEARANCE_STUDS 0.25

struct thief *thief_create(const struct world *world) {
    struct thief *thief = calloc(1, sizeof *thief);
    if (!thief)
        return NULL;
    thief->room.world = world;
    thief->ways =
        (struct ways){&world->terrain, nav_create_for_player(&world->terrain, STEER_MARGIN_STUDS)};
    if (thief->ways.nav)
        return thief;
    free(thief);
    return NULL;
}

void thief_destroy(struct thief *thief) {
    if (thief)
        nav_destroy(thief->ways.nav);
    free(thief);
}

struct getaway thief_find_getaway(const struct thief *thief, uint32_t nest, double studs_from_egg) {
    const struct world *world = thief->room.world;
    struct getaway getaway = {.nest = nest};
    getaway.stand = vec2_snap(steer_towards_home(thief->ways, world->safe_x,
                                                 world->nests[nest].position, studs_from_egg));
    getaway.home = steer_find_home(thief->ways, world->safe_x, getaway.stand);
    steer_find_route(thief->ways, getaway.stand, getaway.home, &getaway.route);
    return getaway;
}

/* ---- Moving */

struct input thief_input_for(struct vec2 step, double stride) {
    struct vec2 direction = vec2_scale(vec2_unit(step, step), DIRECTION_MAX);
    return (struct input){
        .move_x = (int16_t)direction.x,
        .move_z = (int16_t)direction.z,
        .throttle = (uint16_t)(vec2_length(step) / stride * THROTTLE_FULL + 0.5),
    };
}

void thief_command(struct thief *thief, struct command command) {
    room_step(&thief->room, &command, 1, &thief->events);
}

static void stand_still(struct thief *thief) {
    thief_command(thief, (struct command){.kind = COMMAND_INPUT});
}

static double stride_of(const struct room *room, const struct body *body) {
    return body->speed_studs_s / room->settings->server.tick_rate;
}

/* False if there is no way there. */
static bool steer(const struct thief *thief, struct route *route, struct vec2 goal, double pace,
                  struct input *input) {
    const struct body *body = &thief->room.players[0].body;
    double stride = stride_of(&thief->room, body);
    if (stride == 0 ||
        (steer_needs_more(route) && !steer_find_route(thief->ways, body->position, goal, route)))
        return false;
    *input = thief_input_for(steer_step(thief->ways, route, body->position, stride * pace), stride);
    return true;
}

bool thief_walk(struct thief *thief, struct vec2 goal) {
    const struct body *body = &thief->room.players[0].body;
    struct route route = {0};
    for (bool is_there = vec2_equal(body->position, goal); !is_there;) {
        struct vec2 from = body->position;
        struct command command = {.kind = COMMAND_INPUT};
        if (!steer(thief, &route, goal, 1, &command.input))
            return false;
        thief_command(thief, command);
        is_there = vec2_within(from, goal, stride_of(&thief->room, body));
        if (!is_there && vec2_equal(from, body->position))
            return false;
    }
    return true;
}

/* ---- Tools */

/* Only as many as can still stun it, and only if they will be armed before it comes. */
static bool should_lay_trap(const struct room *room, const struct guardian *chaser, double gap) {
    const struct settings *settings = room->settings;
    uint32_t limit = settings->guardian.stuns_per_theft;
    double sets_off_tick = fmax(room->tick, chaser->body.stunned_until);
    return (limit == 0 || chaser->stuns_taken + room->trap_count < limit) &&
           room->tick + 1 >= room->players[0].tool_ready_tick[TOOL_TRAP] &&
           sets_off_tick + gap / stride_of(room, &chaser->body) >
               room_after(room, settings->trap.arm_seconds) + 1;
}

/* Aims `input` at the chaser. ACTION_UNKNOWN if this is not the moment for a tool. */
static enum action_kind choose_tool(const struct room *room, enum tool_plan plan,
                                    struct input *input) {
    const struct player *player = &room->players[0];
    if (plan == PLAN_NO_TOOLS || player->chased_by == 0)
        return ACTION_UNKNOWN;
    const struct guardian *chaser = &room->guardians[entity_index(player->chased_by)];
    struct vec2 behind = vec2_sub(chaser->body.position, player->body.position);
    struct input aim = thief_input_for(vec2_unit(behind, behind), 1);
    input->look_x = aim.move_x;
    input->look_z = aim.move_z;

    if (guardian_can_be_stunned(room, chaser) &&
        room_reaches(room, player->body.position, chaser->body.position,
                     room->settings->bat.range + guardian_spec(room, chaser)->pad_studs))
        return ACTION_BAT;
    bool lays = plan >= PLAN_TRAPS && should_lay_trap(room, chaser, vec2_length(behind));
    return lays ? ACTION_TRAP : ACTION_UNKNOWN;
}

/* ---- The theft */

static struct command action(enum action_kind kind, uint32_t egg) {
    return (struct command){COMMAND_ACTION, .action = {1, kind, {egg}}};
}

static bool is_ready_to_take(const struct room *room, uint32_t nest) {
    const struct nest *spec = &room->world->nests[nest];
    return room->eggs[nest].state == EGG_NEST &&
           room->tick + 1 >= room->players[0].pickup_ready_tick &&
           (!spec->guarded || room->guardians[spec->guardian].state == GUARDIAN_SLEEPING);
}

/* Returns with the hold in its last tick, so that the next input can be the first of the run. */
static void take(struct thief *thief, uint32_t nest) {
    const struct room *room = &thief->room;
    const struct hold *hold = &room->players[0].hold;
    while (!is_ready_to_take(room, nest))
        stand_still(thief);
    thief_command(thief, action(ACTION_TAKE_EGG, room->eggs[nest].id));
    while (hold->active && room->tick + 1 < hold->done_tick)
        stand_still(thief);
}

/* A trap can be laid only in a chase. This one lies just behind where the next run starts, and the
 * guardian picks its egg up from too far off to spring it. */
static void lay_ambush(struct thief *thief, const struct getaway *getaway) {
    const struct room *room = &thief->room;
    const struct player *player = &room->players[0];
    struct vec2 back = vec2_sub(room->world->nests[getaway->nest].position, getaway->stand);
    double studs = room->settings->trap.trigger_radius + TRAP_CLEARANCE_STUDS;
    thief_walk(thief, vec2_add(getaway->stand, vec2_scale(vec2_unit(back, back), studs)));

    take(thief, getaway->nest);
    do
        stand_still(thief);
    while (player->carrying && player->chased_by == 0);
    struct command give_up[] = {action(ACTION_TRAP, 0), action(ACTION_DROP_EGG, 0)};
    room_step(&thief->room, give_up, 2, &thief->events);
}

/* It always ends: an egg that is not delivered goes back to its nest sooner or later. */
bool thief_steal(struct thief *thief, const struct getaway *getaway, struct technique technique) {
    struct room *room = &thief->room;
    const struct player *player = &room->players[0];
    uint32_t knocked_at = player->knocked_at;
    if (technique.tools == PLAN_AMBUSH)
        lay_ambush(thief, getaway);
    if (!thief_walk(thief, getaway->stand))
        return false;
    take(thief, getaway->nest);
    for (uint32_t i = settings_ticks(room->settings, technique.reaction_seconds); i > 0; i--)
        stand_still(thief);

    struct route route = getaway->route;
    do {
        struct input input;
        if (!steer(thief, &route, getaway->home, technique.pace, &input))
            return false;
        enum action_kind tool = choose_tool(room, technique.tools, &input);
        struct command commands[] = {{COMMAND_INPUT, .input = input}, action(tool, 0)};
        room_step(room, commands, tool == ACTION_UNKNOWN ? 1 : 2, &thief->events);

        /* Where a catch does not cost the egg, it is still no escape. */
        if (player->knocked_at != knocked_at)
            return false;
    } while (player->carrying);
    return room->eggs[getaway->nest].state == EGG_GONE;
}
