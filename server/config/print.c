/* Writes a configuration as strict libconfig, which any other reader of that format can take. */
#include <stdarg.h>
#include <string.h>

#include "server/config/table.h"
#include "server/config/world_file.h"

struct printer {
    FILE *out;
    int depth;
};

/* A failed write stays in the stream's error flag, for its owner to find. */
PRINTF_LIKE(2) static void print_line(const struct printer *printer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)fprintf(printer->out, "%*s", 2 * printer->depth, "");
    (void)vfprintf(printer->out, format, arguments);
    (void)fputc('\n', printer->out);
    va_end(arguments);
}

static void begin(struct printer *printer, const char *opening) {
    print_line(printer, "%s", opening);
    printer->depth++;
}

static void end(struct printer *printer, const char *closing) {
    printer->depth--;
    print_line(printer, "%s", closing);
}

static void end_item(struct printer *printer, bool is_last) {
    end(printer, is_last ? "}" : "},");
}

static const char *decimal(double number, char text[VALUE_TEXT_SIZE]) {
    return value_format(&(struct value_type){.kind = VALUE_NUMBER}, &number, text);
}

static void print_number(const struct printer *printer, const char *key, double number) {
    char text[VALUE_TEXT_SIZE];
    print_line(printer, "%s = %s;", key, decimal(number, text));
}

static void print_text(const struct printer *printer, const char *key, const char *value) {
    char text[VALUE_TEXT_SIZE];
    print_line(printer, "%s = %s;", key,
               value_format(&(struct value_type){.kind = VALUE_TEXT}, value, text));
}

static void print_pair(const struct printer *printer, const char *before, double first,
                       double second, const char *after) {
    char texts[2][VALUE_TEXT_SIZE];
    print_line(printer, "%s[%s, %s]%s", before, decimal(first, texts[0]), decimal(second, texts[1]),
               after);
}

static void print_point_item(const struct printer *printer, struct vec2 point, bool is_last) {
    print_pair(printer, "", point.x, point.z, is_last ? "" : ",");
}

/* Leaves the group open. */
static void begin_box(struct printer *printer, const char *opening, struct box box) {
    begin(printer, opening);
    print_pair(printer, "x = ", box.min.x, box.max.x, ";");
    print_pair(printer, "z = ", box.min.z, box.max.z, ";");
}

static void print_boxes(struct printer *printer, const char *opening, const struct box *boxes,
                        uint32_t count) {
    begin(printer, opening);
    for (uint32_t i = 0; i < count; i++) {
        begin_box(printer, "{", boxes[i]);
        end_item(printer, i + 1 == count);
    }
    end(printer, ");");
}

static void print_safe_zone(struct printer *printer, const struct world *world) {
    begin(printer, "safe_zone = {");
    print_number(printer, "edge_x", world->safe_x);
    begin(printer, "spawns = (");
    for (uint32_t i = 0; i < world->spawn_count; i++)
        print_point_item(printer, world->spawns[i], i + 1 == world->spawn_count);
    end(printer, ");");
    print_boxes(printer, "bases = (", world->bases, world->base_count);
    begin_box(printer, "treadmill = {", world->treadmill);
    end(printer, "};");
    end(printer, "};");
}

static void print_terrain(struct printer *printer, const struct terrain *terrain) {
    begin(printer, "obstacles = (");
    for (uint32_t i = 0; i < terrain->obstacle_count; i++) {
        begin_box(printer, "{", terrain->obstacles[i].box);
        print_number(printer, "height", terrain->obstacles[i].height);
        print_text(printer, "tag", terrain->obstacles[i].tag);
        end_item(printer, i + 1 == terrain->obstacle_count);
    }
    end(printer, ");");
    print_boxes(printer, "hazards = (", terrain->hazards, terrain->hazard_count);
}

static void print_guardians(struct printer *printer, const struct world *world, uint32_t biome) {
    begin(printer, "guardians = (");
    for (uint32_t i = 0; i < world->guardian_count; i++) {
        const struct guardian_spec *guardian = &world->guardians[i];
        if (guardian->biome != biome)
            continue;
        begin(printer, "{");
        print_text(printer, "id", guardian->id);
        print_text(printer, "name", guardian->name);
        print_number(printer, "speed", guardian->speed_studs_s);
        print_number(printer, "pad", guardian->pad_studs);
        print_number(printer, "height", guardian->height_studs);
        print_pair(printer, "home = ", guardian->home.x, guardian->home.z, ";");
        if (i > 0 && guardian[-1].biome == biome)
            print_line(printer, "nest = %u;", guardian->nest - world->biomes[biome].first_nest + 1);
        end_item(printer, i + 1 == world->guardian_count || guardian[1].biome != biome);
    }
    end(printer, ");");
}

static void print_pets(struct printer *printer, const struct pet *pets, uint32_t count) {
    begin(printer, "pets = (");
    for (uint32_t i = 0; i < count; i++) {
        begin(printer, "{");
        print_text(printer, "id", pets[i].id);
        print_text(printer, "name", pets[i].name);
        print_text(printer, "rarity", rarity_name(pets[i].rarity));
        print_number(printer, "weight_kg", pets[i].usual_weight_kg);
        print_text(printer, "source", pet_source_names[pets[i].source]);
        end_item(printer, i + 1 == count);
    }
    end(printer, ");");
}

static void print_biome(struct printer *printer, const struct world *world, uint32_t index) {
    const struct biome *biome = &world->biomes[index];
    begin(printer, "{");
    print_text(printer, "name", biome->name);
    print_pair(printer, "x = ", biome->min_x, biome->max_x, ";");
    begin(printer, "nests = (");
    for (uint32_t i = 0; i < biome->nest_count; i++)
        print_point_item(printer, world->nests[biome->first_nest + i].position,
                         i + 1 == biome->nest_count);
    end(printer, ");");
    print_guardians(printer, world, index);
    print_pets(printer, &world->pets[biome->first_pet], biome->pet_count);
    end_item(printer, index + 1 == world->biome_count);
}

static void print_world(struct printer *printer, const struct world *world) {
    begin(printer, "world = {");
    begin_box(printer, "bounds = {", world->terrain.bounds);
    end(printer, "};");
    print_safe_zone(printer, world);
    print_terrain(printer, &world->terrain);
    begin(printer, "biomes = (");
    for (uint32_t i = 0; i < world->biome_count; i++)
        print_biome(printer, world, i);
    end(printer, ");");
    end(printer, "};");
}

static void print_settings(struct printer *printer, const struct settings *settings) {
    for (size_t i = 0; i < setting_count; i++) {
        const struct setting *setting = &setting_table[i];
        int group_length = setting_group_length(setting);
        if (setting_opens_group(setting)) {
            print_line(printer, "%.*s = {", group_length, setting->name);
            printer->depth++;
        }

        char text[VALUE_TEXT_SIZE];
        setting_format(setting, settings, text);
        bool may_pass_32_bits = setting->type.kind == VALUE_AMOUNT && strlen(text) > 9;
        print_line(printer, "%s = %s%s;", setting->name + group_length + 1, text,
                   may_pass_32_bits ? "L" : "");
        if (i + 1 == setting_count || setting_opens_group(setting + 1))
            end(printer, "};");
    }
}

void config_print(const struct config *config, FILE *out) {
    struct printer printer = {.out = out};
    print_settings(&printer, &config->settings);
    print_world(&printer, config->world);
}
