#include "tests/game/support/scenario.h"

#include <string.h>

#include "tests/game/support/audit.h"

enum { EVENT_KINDS_MAX = 32 };

struct settings settings;
struct world *world;
struct room room;
struct guardian *const warden = &room.guardians[0];
struct egg *const small_egg = &room.eggs[SMALL_NEST], *const big_egg = &room.eggs[BIG_NEST];

static struct {
    struct command commands[COMMANDS_MAX];
    size_t command_count;
    struct input inputs[ROOM_SIZE_MAX];
    uint32_t last_action;

    struct audit audit;
    enum outcome answers[ROOM_SIZE_MAX];
    uint32_t counts[EVENT_KINDS_MAX];
    struct game_event latest[EVENT_KINDS_MAX];
} scenario;

static const struct world little_world = {
    .terrain.bounds = {{-50, -100}, {1000, 100}},
    .spawn_count = 1,
    .spawns = {{-20, 0}},
    .biome_count = 2,
    .biomes = {{"meadow", "Meadow", 0, 400, .first_nest = 0, .nest_count = 3, .first_pet = 0,
                .pet_count = 2},
               {"desert", "Desert", 400, 1000, .first_nest = 3, .nest_count = 2, .first_pet = 2,
                .pet_count = 1}},
    .nest_count = NEST_COUNT,
    .nests = {{.position = {100, 50}},
              {.position = {150, -50}},
              {.position = {200, 0}},
              {.position = {600, 50}, .biome = 1},
              {.position = {700, 0}, .biome = 1}},
    .pet_count = 3,
    .pets = {{"hen", "Hen", RARITY_COMMON, PET_SOURCE_WORLD, 2, .biome = 0},
             {"owl", "Owl", RARITY_RARE, PET_SOURCE_WORLD, 2, .biome = 0},
             {"asp", "Asp", RARITY_COMMON, PET_SOURCE_WORLD, 5, .biome = 1}},
    .guardian_count = 2,
    .guardians = {{"warden", "The Warden", 30, 2, 8, {220, 0}, 0, BIG_NEST},
                  {"sphinx", "", 60, 0, 12, {720, 0}, 1, DESERT_BIG_NEST}},
};

void open_room(void) {
    settings_defaults(&settings);
    world_destroy(world);
    world = world_create();
    ck_assert_ptr_nonnull(world);
    *world = little_world;
    reopen_room(1);
}

void reopen_room(uint64_t seed) {
    ck_assert(world_prepare(world));
    memset(&scenario, 0, sizeof scenario);
    memset(&room, 0, sizeof room);
    room_open(&room, world, &settings, seed);
}

void add_wall(double min_x, double min_z, double max_x, double max_z) {
    world->terrain.obstacles[world->terrain.obstacle_count++] =
        (struct obstacle){.box = {{min_x, min_z}, {max_x, max_z}}, .height = 10};
    require(world_prepare(world));
}

void add_hazard(double min_x, double min_z, double max_x, double max_z) {
    world->terrain.hazards[world->terrain.hazard_count++] =
        (struct box){{min_x, min_z}, {max_x, max_z}};
    require(world_prepare(world));
}

static uint32_t seat_of(const struct player *player) {
    return (uint32_t)(player - room.players);
}

void order(const struct player *player, struct command command) {
    command.seat = seat_of(player);
    scenario.commands[scenario.command_count++] = command;
}

void order_action(const struct player *player, enum action_kind kind, uint32_t egg) {
    order(player,
          (struct command){COMMAND_ACTION, .action = {++scenario.last_action, kind, {egg}}});
}

void place(struct player *player, double x, double z) {
    player->body.position = player->sensed_at = (struct vec2){x, z};
}

void place_guardian(struct guardian *guardian, double x, double z) {
    guardian->body.position = (struct vec2){x, z};
    guardian_enter(guardian, guardian->state);
}

void pin_warden(double x, double z) {
    place_guardian(warden, x, z);
    warden->body.speed_studs_s = 0;
}

void walk(const struct player *player, int16_t x, int16_t z) {
    struct input *input = &scenario.inputs[seat_of(player)];
    input->move_x = x;
    input->move_z = z;
    input->throttle = THROTTLE_FULL;
}

void look(const struct player *player, int16_t x, int16_t z) {
    struct input *input = &scenario.inputs[seat_of(player)];
    input->look_x = x;
    input->look_z = z;
    input->throttle = THROTTLE_FULL;
}

void tilt(const struct player *player, int16_t y) {
    scenario.inputs[seat_of(player)].look_y = y;
}

void view(const struct player *player, uint32_t tick) {
    scenario.inputs[seat_of(player)].view_tick = tick;
}

static void hear(const struct game_event *event) {
    scenario.counts[event->kind]++;
    scenario.latest[event->kind] = *event;
    if (event->kind == EVENT_RESULT)
        scenario.answers[entity_index(event->subject)] = event->result.outcome;
}

static void step(void) {
    static struct game_events events;
    for (uint32_t seat = 0; seat < room.seat_count; seat++)
        if (scenario.inputs[seat].throttle > 0)
            order(&room.players[seat],
                  (struct command){COMMAND_INPUT, .input = scenario.inputs[seat]});
    room_step(&room, scenario.commands, scenario.command_count, &events);
    scenario.command_count = 0;

    for (uint32_t i = 0; i < events.count; i++)
        hear(&events.list[i]);
    const char *fault = audit_step(&scenario.audit, &room, &events);
    if (fault)
        ck_abort_msg("tick %u: %s", room.tick, fault);
}

void advance(uint32_t ticks) {
    while (ticks-- > 0)
        step();
}

void advance_to(uint32_t tick) {
    ck_assert_uint_ge(tick, room.tick);
    advance(tick - room.tick);
}

void advance_until(const struct guardian *guardian, enum guardian_state state) {
    for (int ticks = 0; guardian->state != state && ticks < 120 * SECOND; ticks++)
        step();
    ck_assert_int_eq(guardian->state, state);
}

struct player *rejoin(struct penalty_timers penalties) {
    struct player *player = room.players;
    while (player->id != 0)
        player++;
    order(player, (struct command){COMMAND_JOIN, .join = {{.walk_speed_studs_s = 30}, penalties}});
    step();
    return player;
}

struct player *join_at(double x, double z) {
    struct player *player = rejoin((struct penalty_timers){0});
    place(player, x, z);
    return player;
}

struct penalty_timers leave(struct player *player) {
    scenario.inputs[seat_of(player)] = (struct input){0};
    order(player, (struct command){.kind = COMMAND_LEAVE});
    step();
    return last_heard(EVENT_PLAYER)->player.penalties;
}

void set_speed(struct player *player, double studs_s) {
    order(player, (struct command){COMMAND_STATS, .stats = {.walk_speed_studs_s = studs_s}});
    step();
}

enum outcome act(struct player *player, enum action_kind kind) {
    order_action(player, kind, 0);
    step();
    return last_answer(player);
}

enum outcome begin_take(struct player *player, const struct egg *egg) {
    order_action(player, ACTION_TAKE_EGG, egg->id);
    step();
    return last_answer(player);
}

void take(struct player *player, const struct egg *egg) {
    ck_assert_int_eq(begin_take(player, egg), OUTCOME_HOLDING);
    while (player->hold.active)
        step();
    ck_assert_int_eq(last_answer(player), OUTCOME_DONE);
}

struct player *thief_of(const struct egg *egg) {
    struct player *thief = join_at(egg->position.x, egg->position.z);
    take(thief, egg);
    return thief;
}

struct player *chased_thief(void) {
    struct player *thief = thief_of(big_egg);
    advance_until(warden, GUARDIAN_CHASING);
    return thief;
}

struct player *drop_at(const struct egg *egg, double x, double z) {
    struct player *thief = thief_of(egg);
    place(thief, x, z);
    ck_assert_int_eq(act(thief, ACTION_DROP_EGG), OUTCOME_DONE);
    return thief;
}

enum outcome last_answer(const struct player *player) {
    return scenario.answers[seat_of(player)];
}

int64_t announced(const struct player *player, enum attribute name) {
    return scenario.audit.attributes[seat_of(player)][name];
}

uint32_t times_heard(enum event_kind kind) {
    return scenario.counts[kind];
}

const struct game_event *last_heard(enum event_kind kind) {
    ck_assert_uint_gt(scenario.counts[kind], 0);
    return &scenario.latest[kind];
}
