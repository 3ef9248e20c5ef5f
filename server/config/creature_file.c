/* Species, creatures and chassis in a file: reading them, and writing them back. */
#include <stddef.h>
#include <string.h>

#include "server/config/read.h"
#include "server/config/tree_file.h"
#include "server/config/world_file.h"

#define SCALE_MAX 100

static const struct species_number {
    const char *key;
    size_t offset;
    double least, most, fallback;
} species_numbers[] = {
    {"height", offsetof(struct species, height), 0.1, 1000, 6},
    {"walk_speed", offsetof(struct species, walk_speed), 0, 1000, 8},
    {"run_speed", offsetof(struct species, run_speed), 0, 1000, 40},
    {"chassis_speed_mul", offsetof(struct species, chassis_speed_mul), 0.1, 10, 1.3},
    {"attack_range", offsetof(struct species, attack_range), 0, 1000, 18},
    {"watching_range", offsetof(struct species, watching_range), 0, 1000, 6},
    {"reach", offsetof(struct species, reach), 0, 100, 3},
    {"attack_cooldown", offsetof(struct species, attack_cooldown_seconds), 0, 3600, 2},
    {"lunge_range", offsetof(struct species, lunge.range), 0, 1000, 10},
    {"lunge_speed", offsetof(struct species, lunge.speed), 1, 1000, 80},
    {"lunge_seconds", offsetof(struct species, lunge.seconds), 0, 10, 0},
};

enum { SPECIES_NUMBER_COUNT = sizeof species_numbers / sizeof *species_numbers };

/* ---- Reading species */

static void read_range(struct report *report, const config_setting_t *node, struct span *span) {
    static const struct value_type type = {.kind = VALUE_NUMBER, .most = 1000};
    if (!config_setting_is_list(node) || node_count(node) != 2)
        report_error(report, node, "is not a pair of numbers; write [least, most]");
    else if (read_value(report, config_setting_get_elem(node, 0), &type, &span->least) &&
             read_value(report, config_setting_get_elem(node, 1), &type, &span->most) &&
             span->least > span->most)
        report_error(report, node, "[%g, %g] is empty; put the lesser first", span->least,
                     span->most);
}

/* How many of the items of an optional list there are to read. */
static uint32_t count_items(struct report *report, const config_setting_t *list, uint32_t limit) {
    return read_list(report, list, (struct list_size){0, limit, limit}) ? node_count(list) : 0;
}

static void read_relocation(struct report *report, const config_setting_t *node,
                            struct species *species) {
    static const struct span usual_rings[] = {{10, 13}, {6, 9}, {3, 6}};
    species->relocate.hidden_seconds = (struct span){0.25, 0.75};
    species->relocate.ring_count = sizeof usual_rings / sizeof *usual_rings;
    memcpy(species->relocate.rings, usual_rings, sizeof usual_rings);

    const config_setting_t *seconds = read_optional(node, "relocate_seconds");
    if (seconds)
        read_range(report, seconds, &species->relocate.hidden_seconds);
    const config_setting_t *rings = read_optional(node, "relocate_rings");
    if (rings)
        species->relocate.ring_count = count_items(report, rings, RELOCATE_RINGS_MAX);
    for (uint32_t i = 0; rings && i < species->relocate.ring_count; i++)
        read_range(report, config_setting_get_elem(rings, i), &species->relocate.rings[i]);
}

static void read_watches(const struct world_draft *draft, const config_setting_t *list,
                         struct species *species) {
    species->watch_count = count_items(draft->report, list, WATCHES_MAX);
    for (uint32_t i = 0; i < species->watch_count; i++) {
        watched_read(draft, config_setting_get_elem(list, i), &species->watches[i]);
        for (uint32_t k = 0; k < i; k++)
            if (strcmp(species->watches[k].prefix, species->watches[i].prefix) == 0)
                report_error(
                    draft->report, config_setting_get_elem(list, i),
                    "writes the same keys as an earlier sense; give it a Prefix of its own");
    }
}

static void read_blackboard(struct report *report, const config_setting_t *node,
                            struct species *species) {
    static const struct value_type type = {.kind = VALUE_NUMBER, .least = -1e9, .most = 1e9};
    if (!node)
        return;
    if (!config_setting_is_group(node) || node_count(node) > VARIABLES_MAX) {
        report_error(report, node, "is not a group of up to %d numbers; write { key = 0; ... }",
                     VARIABLES_MAX);
        return;
    }
    species->variable_count = node_count(node);
    for (uint32_t i = 0; i < species->variable_count; i++) {
        const config_setting_t *member = config_setting_get_elem(node, i);
        if (!tree_key_is_free(member->name))
            report_error(report, member,
                         "cannot be a key; use up to %d letters, digits or underscores, and no "
                         "built-in name",
                         LABEL_SIZE - 1);
        snprintf(species->variables[i].name, LABEL_SIZE, "%s", member->name);
        read_value(report, member, &type, &species->variables[i].initial);
    }
}

static void read_species(struct world_draft *draft, const config_setting_t *node) {
    struct report *report = draft->report;
    const char *keys[SPECIES_NUMBER_COUNT + 8] = {
        "id", "name", "tree", "watched", "blackboard", "relocate_seconds", "relocate_rings"};
    for (size_t i = 0; i < SPECIES_NUMBER_COUNT; i++)
        keys[7 + i] = species_numbers[i].key;
    if (!read_group(report, node, keys))
        return;

    struct world *world = draft->world;
    struct species *species = &world->species[world->species_count];
    read_new_id(report, node, ID_LIST(world->species, world->species_count), species->id);
    world->species_count++;
    read_value(report, read_optional(node, "name"), &label_type, species->name);

    for (const struct species_number *entry = species_numbers;
         entry < species_numbers + SPECIES_NUMBER_COUNT; entry++) {
        double number = entry->fallback;
        struct value_type type = {.kind = VALUE_NUMBER, .least = entry->least, .most = entry->most};
        read_value(report, read_optional(node, entry->key), &type, &number);
        memcpy((char *)species + entry->offset, &number, sizeof number);
    }
    read_relocation(report, node, species);
    read_watches(draft, read_optional(node, "watched"), species);
    read_blackboard(report, read_optional(node, "blackboard"), species);
    tree_read(report, read_required(report, node, "tree"), species);
}

/* ---- Reading where they are */

/* The biome is whichever the point is in. */
static bool read_spot(const struct world_draft *draft, const config_setting_t *node,
                      struct vec2 *point, uint32_t *biome) {
    const struct world *world = draft->world;
    if (!read_point(draft->report, node, point) || !draft->is_prepared)
        return false;
    *point = vec2_snap(*point);
    for (*biome = 0; *biome < world->biome_count; ++*biome)
        if (biome_contains(&world->biomes[*biome], *point))
            return world_check_spot(draft, node, *point, *biome);
    return report_error(draft->report, node, "[%g, %g] is in no biome; move it into one", point->x,
                        point->z);
}

static double usual_scale(const struct world_draft *draft, uint32_t biome) {
    const struct guardian_spec *guardian = draft->world->guardians;
    while (guardian->biome != biome)
        guardian++;
    return clamp(guardian->speed_studs_s / draft->settings->creatures.reference_speed, 0.01,
                 SCALE_MAX);
}

static void add_in_biome_order(struct world *world, struct creature_spec creature) {
    uint32_t place = world->creature_count++;
    for (; place > 0 && world->creatures[place - 1].biome > creature.biome; place--)
        world->creatures[place] = world->creatures[place - 1];
    world->creatures[place] = creature;
    world->biomes[creature.biome].creature_count++;
    for (uint32_t later = creature.biome + 1; later < world->biome_count; later++)
        world->biomes[later].first_creature++;
}

static void read_creature(struct world_draft *draft, const config_setting_t *node) {
    static const struct value_type scale = {.kind = VALUE_NUMBER, .least = 0.01, .most = SCALE_MAX};
    struct report *report = draft->report;
    struct world *world = draft->world;
    struct creature_spec creature = {0};
    if (!read_group(report, node, KEYS("species", "at", "scale")))
        return;
    bool has_species =
        read_known_id(report, read_required(report, node, "species"), "species",
                      ID_LIST(world->species, world->species_count), &creature.species);
    bool has_scale = read_value(report, read_optional(node, "scale"), &scale, &creature.scale);
    if (!read_spot(draft, read_required(report, node, "at"), &creature.position, &creature.biome) ||
        !has_species)
        return;
    if (!has_scale)
        creature.scale = usual_scale(draft, creature.biome);
    add_in_biome_order(world, creature);
}

static void read_chassis(struct world_draft *draft, const config_setting_t *node) {
    struct chassis_spec *chassis = &draft->world->chassis[draft->world->chassis_count++];
    read_spot(draft, node, &chassis->position, &chassis->biome);
}

void creatures_read(struct world_draft *draft, const config_setting_t *group) {
    const struct world *world = draft->world;
    world_read_each(draft, read_optional(group, "species"), 0, world->species_count, SPECIES_MAX,
                    read_species);
    world_read_each(draft, read_optional(group, "creatures"), 0, world->creature_count,
                    CREATURES_MAX, read_creature);
    world_read_each(draft, read_optional(group, "chassis"), 0, world->chassis_count, CHASSIS_MAX,
                    read_chassis);
}

/* ---- Writing */

static void print_species(struct printer *printer, const struct world *world,
                          const struct species *species) {
    print_text(printer, "id", species->id);
    print_text(printer, "name", species->name);
    for (size_t i = 0; i < SPECIES_NUMBER_COUNT; i++) {
        double number;
        memcpy(&number, (const char *)species + species_numbers[i].offset, sizeof number);
        print_number(printer, species_numbers[i].key, number);
    }

    struct span seconds = species->relocate.hidden_seconds;
    print_pair(printer, "relocate_seconds = ", seconds.least, seconds.most, ";");
    print_begin(printer, "relocate_rings = (");
    for (uint32_t i = 0; i < species->relocate.ring_count; i++)
        print_pair(printer, "", species->relocate.rings[i].least, species->relocate.rings[i].most,
                   i + 1 < species->relocate.ring_count ? "," : "");
    print_end(printer, ");");

    for (uint32_t i = 0; print_next_group(printer, "watched", i, species->watch_count); i++)
        watched_print(printer, world, &species->watches[i]);

    print_begin(printer, "blackboard = {");
    for (uint32_t i = 0; i < species->variable_count; i++)
        print_number(printer, species->variables[i].name, species->variables[i].initial);
    print_end(printer, "};");
    tree_print(printer, species);
}

void creatures_print(struct printer *printer, const struct world *world) {
    for (uint32_t i = 0; print_next_group(printer, "species", i, world->species_count); i++)
        print_species(printer, world, &world->species[i]);

    for (uint32_t i = 0; print_next_group(printer, "creatures", i, world->creature_count); i++) {
        const struct creature_spec *creature = &world->creatures[i];
        print_text(printer, "species", world->species[creature->species].id);
        print_pair(printer, "at = ", creature->position.x, creature->position.z, ";");
        print_number(printer, "scale", creature->scale);
    }

    print_begin(printer, "chassis = (");
    for (uint32_t i = 0; i < world->chassis_count; i++)
        print_point(printer, world->chassis[i].position, i + 1 == world->chassis_count);
    print_end(printer, ");");
}
