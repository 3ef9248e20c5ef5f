/* Writes a configuration as a file that loads to the same. */
#include <stdlib.h>
#include <string.h>

#include "server/config/table.h"
#include "server/config/wildlife.h"

static void print_point_item(const struct printer *printer, struct vec2 point, bool is_last) {
    print_pair(printer, "", point.x, point.z, is_last ? "" : ",");
}

/* Leaves the group open. */
static void begin_box(struct printer *printer, const char *opening, struct box box) {
    print_begin(printer, opening);
    print_pair(printer, "x = ", box.min.x, box.max.x, ";");
    print_pair(printer, "z = ", box.min.z, box.max.z, ";");
}

static void print_boxes(struct printer *printer, const char *opening, const struct box *boxes,
                        uint32_t count) {
    print_begin(printer, opening);
    for (uint32_t i = 0; i < count; i++) {
        begin_box(printer, "{", boxes[i]);
        print_end_item(printer, i + 1 == count);
    }
    print_end(printer, ");");
}

static void print_safe_zone(struct printer *printer, const struct world *world) {
    print_begin(printer, "safe_zone = {");
    print_number(printer, "edge_x", world->safe_x);
    print_begin(printer, "spawns = (");
    for (uint32_t i = 0; i < world->spawn_count; i++)
        print_point_item(printer, world->spawns[i], i + 1 == world->spawn_count);
    print_end(printer, ");");
    print_boxes(printer, "bases = (", world->bases, world->base_count);
    begin_box(printer, "treadmill = {", world->treadmill);
    print_end(printer, "};");
    print_end(printer, "};");
}

static void print_terrain(struct printer *printer, const struct terrain *terrain) {
    print_begin(printer, "obstacles = (");
    for (uint32_t i = 0; i < terrain->obstacle_count; i++) {
        begin_box(printer, "{", terrain->obstacles[i].box);
        print_number(printer, "height", terrain->obstacles[i].height);
        print_text(printer, "tag", terrain->obstacles[i].tag);
        print_end_item(printer, i + 1 == terrain->obstacle_count);
    }
    print_end(printer, ");");
    print_boxes(printer, "hazards = (", terrain->hazards, terrain->hazard_count);
}

static void print_guardians(struct printer *printer, const struct world *world, uint32_t biome) {
    print_begin(printer, "guardians = (");
    for (uint32_t i = 0; i < world->guardian_count; i++) {
        const struct guardian_spec *guardian = &world->guardians[i];
        if (guardian->biome != biome)
            continue;
        print_begin(printer, "{");
        print_text(printer, "id", guardian->id);
        print_text(printer, "name", guardian->name);
        print_number(printer, "speed", guardian->speed_studs_s);
        print_number(printer, "pad", guardian->pad_studs);
        print_number(printer, "height", guardian->height_studs);
        print_pair(printer, "home = ", guardian->home.x, guardian->home.z, ";");
        if (i > 0 && guardian[-1].biome == biome)
            print_line(printer, "nest = %u;", guardian->nest - world->biomes[biome].first_nest + 1);
        print_end_item(printer, i + 1 == world->guardian_count || guardian[1].biome != biome);
    }
    print_end(printer, ");");
}

static void print_pets(struct printer *printer, const struct pet *pets, uint32_t count) {
    print_begin(printer, "pets = (");
    for (uint32_t i = 0; i < count; i++) {
        print_begin(printer, "{");
        print_text(printer, "id", pets[i].id);
        print_text(printer, "name", pets[i].name);
        print_text(printer, "rarity", rarity_name(pets[i].rarity));
        print_number(printer, "weight_kg", pets[i].usual_weight_kg);
        print_text(printer, "source", pet_source_names[pets[i].source]);
        print_end_item(printer, i + 1 == count);
    }
    print_end(printer, ");");
}

static void print_biome(struct printer *printer, const struct world *world, uint32_t index) {
    const struct biome *biome = &world->biomes[index];
    print_begin(printer, "{");
    print_text(printer, "name", biome->name);
    print_pair(printer, "x = ", biome->min_x, biome->max_x, ";");
    print_begin(printer, "nests = (");
    for (uint32_t i = 0; i < biome->nest_count; i++)
        print_point_item(printer, world->nests[biome->first_nest + i].position,
                         i + 1 == biome->nest_count);
    print_end(printer, ");");
    print_guardians(printer, world, index);
    print_pets(printer, &world->pets[biome->first_pet], biome->pet_count);
    print_end_item(printer, index + 1 == world->biome_count);
}

static void print_world(struct printer *printer, const struct world *world) {
    print_begin(printer, "world = {");
    begin_box(printer, "bounds = {", world->terrain.bounds);
    print_end(printer, "};");
    print_safe_zone(printer, world);
    print_terrain(printer, &world->terrain);
    print_begin(printer, "biomes = (");
    for (uint32_t i = 0; i < world->biome_count; i++)
        print_biome(printer, world, i);
    print_end(printer, ");");

    const struct biome *last = &world->biomes[world->biome_count - 1];
    uint32_t native_count = last->first_pet + last->pet_count;
    print_pets(printer, &world->pets[native_count], world->pet_count - native_count);
    creatures_print(printer, world);
    special_events_print(printer, world);
    print_end(printer, "};");
}

static void print_settings(struct printer *printer, const struct settings *settings,
                           bool only_for_rooms) {
    bool is_in_group = false;
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        int group_length = setting_group_length(setting);
        if (!only_for_rooms || setting_rules_rooms(setting)) {
            if (!is_in_group) {
                print_line(printer, "%.*s = {", group_length, setting->name);
                printer->depth++;
                is_in_group = true;
            }
            char text[VALUE_TEXT_SIZE];
            setting_format(setting, settings, text);
            bool may_pass_32_bits = setting->type.kind == VALUE_AMOUNT && strlen(text) > 9;
            print_line(printer, "%s = %s%s;", setting->name + group_length + 1, text,
                       may_pass_32_bits ? "L" : "");
        }
        if (is_in_group && (i + 1 == setting_count || setting_opens_group(setting + 1))) {
            print_end(printer, "};");
            is_in_group = false;
        }
    }
}

void config_print(const struct config *config, FILE *out) {
    struct printer printer = {.out = out};
    print_settings(&printer, &config->settings, false);
    print_world(&printer, config->world);
}

char *config_rules_text(const struct settings *settings, const struct world *world) {
    char *text = NULL;
    size_t length = 0;
    struct printer printer = {.out = open_memstream(&text, &length)};
    if (!printer.out)
        return NULL;
    if (settings)
        print_settings(&printer, settings, true);
    print_world(&printer, world);
    bool is_cut_short = ferror(printer.out);
    if (fclose(printer.out) == 0 && !is_cut_short)
        return text;
    free(text);
    return NULL;
}

char *config_world_text(const struct world *world) {
    return config_rules_text(NULL, world);
}
