#include "tests/game/support/habitat.h"

#include <string.h>

enum { TEXT_SIZE = 2048 };

static void fail_on_error(void *context, enum config_severity severity, const char *message) {
    (void)context;
    if (severity == CONFIG_ERROR)
        ck_abort_msg("%s", message);
}

const struct config *load_with(const char *additions) {
    static struct config *config;
    char text[TEXT_SIZE];
    require(snprintf(text, sizeof text, "additions = { %s };", additions) < TEXT_SIZE);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    config_free(config);
    config = config_load(&(struct config_source){.text = text}, fail_on_error, NULL);
    return config;
}

static uint32_t adopt_species(const char *id, const char *additions) {
    for (uint32_t i = 0; i < world->species_count; i++)
        if (strcmp(world->species[i].id, id) == 0)
            return i;

    const struct world *loaded = load_with(additions)->world;
    uint32_t index = 0;
    while (strcmp(loaded->species[index].id, id) != 0)
        require(++index < loaded->species_count);

    struct species *species = &world->species[world->species_count];
    *species = loaded->species[index];
    settings.creatures.warning_seconds = 0;
    species->height = 2 * settings.creatures.eye_height;
    species->walk_speed = 0.25 * SECOND;
    species->run_speed = SECOND;
    species->chassis_speed_mul = 1.5;
    species->attack_range = 18;
    species->watching_range = 6;
    species->reach = 3;
    species->attack_cooldown_seconds = 2;
    species->lunge.range = 10;
    species->lunge.speed = 2 * SECOND;
    species->lunge.seconds = species->lunge.seconds > 0 ? 0.3 : 0;
    return world->species_count++;
}

static struct creature *add_creature(uint32_t species, double x, double z) {
    uint32_t index = world->creature_count++;
    world->creatures[index] = (struct creature_spec){species, 0, {x, z}, 1};
    world->biomes[0].creature_count = world->biomes[1].first_creature = world->creature_count;
    reopen_room(1);
    return &room.creatures[index];
}

struct creature *add_builtin(const char *species_id, double x, double z) {
    return add_creature(adopt_species(species_id, ""), x, z);
}

struct creature *add_specimen(const char *fields, double x, double z) {
    char text[TEXT_SIZE];
    snprintf(text, sizeof text, "species = ({ id = 'specimen'; %s });", fields);
    return add_creature(adopt_species("specimen", text), x, z);
}

void add_chassis(double x, double z) {
    world->chassis[world->chassis_count++] = (struct chassis_spec){0, {x, z}};
    reopen_room(1);
}

struct creature *open_with_builtin(const char *species_id) {
    open_room();
    return add_builtin(species_id, DEN_X, 0);
}

struct creature *open_with_species(const char *fields) {
    open_room();
    return add_specimen(fields, DEN_X, 0);
}

void advance_to_next_think(void) {
    advance(THINK_TICKS - room.tick % THINK_TICKS);
}

uint32_t advance_until_activity(const struct creature *creature, enum creature_activity activity,
                                uint32_t ticks) {
    uint32_t began = room.tick;
    while (creature_activity(creature) != activity && room.tick - began < ticks)
        advance(1);
    assert_activity(creature, activity);
    return room.tick - began;
}

struct player *carrier_at(double x, double z) {
    struct player *carrier =
        thief_of(small_egg->state == EGG_NEST ? small_egg : &room.eggs[OTHER_NEST]);
    place(carrier, x, z);
    return carrier;
}

struct player *bystander(void) {
    struct player *player = join_at(DEN_X, 50);
    look(player, 0, 1);
    return player;
}

void place_creature(struct creature *creature, double x, double z) {
    require(creature->is_awake);
    creature->body.position = (struct vec2){x, z};
}

double studs_from(const struct creature *creature, double x, double z) {
    return vec2_distance(creature->body.position, (struct vec2){x, z});
}

double next_stride(const struct creature *creature) {
    struct vec2 from = creature->body.position;
    advance(1);
    return vec2_distance(creature->body.position, from);
}
