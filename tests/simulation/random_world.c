/* Makes up a world: small, so that players meet, and cluttered with walls that touch and overlap.
 * Every coordinate is whole, which lines things up as a designer would. */
#include <string.h>

#include "server/config/world_file.h"
#include "tests/simulation/random_config.h"

enum { BIOMES_MOST = 3, NESTS_MOST = 5, GUARDIANS_MOST = 2, OBSTACLES_MOST = 7, HAZARDS_MOST = 2 };
enum { CREATURES_MOST = 2, PHRASES_MOST = 4, HOME_FROM_NEST_STUDS = 12, TRIES_MAX = 50 };

_Static_assert(BIOMES_MOST *NESTS_MOST < RANDOM_NESTS_MAX,
               "the checkers have room for the nests and a spare one");
_Static_assert(BIOMES_MOST *GUARDIANS_MOST <= RANDOM_GUARDIANS_MAX, "and for the guardians");

struct spot {
    int x, z;
};

struct area {
    struct spot min, max;
};

struct draft {
    FILE *file;
    struct rng rng;
    int biome_count, box_count;
    struct area biomes[BIOMES_MOST];
    struct area boxes[BIOMES_MOST * (OBSTACLES_MOST + HAZARDS_MOST)];
};

static const char *comma(int index) {
    return index > 0 ? ", " : "";
}

static struct spot spot_in(struct draft *draft, struct area area) {
    int x = random_between(&draft->rng, area.min.x, area.max.x);
    return (struct spot){x, random_between(&draft->rng, area.min.z, area.max.z)};
}

static bool is_clear(const struct draft *draft, struct spot spot) {
    for (const struct area *box = draft->boxes; box < draft->boxes + draft->box_count; box++)
        if (spot.x >= box->min.x && spot.x <= box->max.x && spot.z >= box->min.z &&
            spot.z <= box->max.z)
            return false;
    return true;
}

static struct spot clear_spot_in(struct draft *draft, struct area area) {
    struct spot spot = spot_in(draft, area);
    for (int i = 0; i < TRIES_MAX && !is_clear(draft, spot); i++)
        spot = spot_in(draft, area);
    return spot;
}

/* A block or a long wall, which often starts at a corner of the one before, to make a nook. */
static struct area draw_box(struct draft *draft, struct area biome) {
    struct rng *rng = &draft->rng;
    biome.min.x += 2;
    struct spot corner = spot_in(draft, biome);
    if (draft->box_count > 0 && one_in(rng, 3)) {
        const struct area *last = &draft->boxes[draft->box_count - 1];
        corner.x = one_in(rng, 2) ? last->min.x : last->max.x;
        corner.z = one_in(rng, 2) ? last->min.z : last->max.z;
    }
    struct spot size = spot_in(draft, (struct area){{1, 1}, {10, 10}});
    int *side = one_in(rng, 2) ? &size.x : &size.z;
    if (one_in(rng, 2))
        *side = random_between(rng, 10, 35);
    return (struct area){corner, {corner.x + size.x, corner.z + size.z}};
}

static void write_boxes(struct draft *draft, const char *key, int most, const char *more) {
    fprintf(draft->file, "  %s = (", key);
    for (int biome = 0, written = 0; biome < draft->biome_count; biome++) {
        for (int left = random_between(&draft->rng, 0, most); left > 0; left--) {
            struct area box = draw_box(draft, draft->biomes[biome]);
            draft->boxes[draft->box_count++] = box;
            fprintf(draft->file, "%s\n    { x = [%d, %d]; z = [%d, %d]; %s}", comma(written++),
                    box.min.x, box.max.x, box.min.z, box.max.z, more);
        }
    }
    fputs(");\n", draft->file);
}

static struct area around(struct spot spot, int studs, struct area within) {
    return (struct area){
        {(int)fmax(spot.x - studs, within.min.x), (int)fmax(spot.z - studs, within.min.z)},
        {(int)fmin(spot.x + studs, within.max.x), (int)fmin(spot.z + studs, within.max.z)},
    };
}

static void write_guardian(struct draft *draft, int biome, int index, struct spot nest) {
    struct spot home =
        clear_spot_in(draft, around(nest, HOME_FROM_NEST_STUDS, draft->biomes[biome]));
    int speed = random_between(&draft->rng, 10, one_in(&draft->rng, 4) ? 160 : 60);
    fprintf(draft->file, "%s{ id = \"guardian_%d_%d\"; speed = %d; pad = %d; home = [%d, %d]; ",
            comma(index), biome, index, speed, random_between(&draft->rng, 0, 6), home.x, home.z);
    if (index > 0)
        fprintf(draft->file, "nest = %d; ", index + 1);
    fputs("}", draft->file);
}

static void write_biome(struct draft *draft, int biome) {
    FILE *file = draft->file;
    struct area area = draft->biomes[biome];
    struct spot nests[NESTS_MOST];
    int nest_count = random_between(&draft->rng, GUARDIANS_MOST, NESTS_MOST);
    fprintf(file, "%s{\n    name = \"Biome %d\"; x = [%d, %d];\n    nests = (", comma(biome), biome,
            area.min.x - 1, area.max.x + 1);
    for (int i = 0; i < nest_count; i++) {
        nests[i] = clear_spot_in(draft, area);
        fprintf(file, "%s[%d, %d]", comma(i), nests[i].x, nests[i].z);
    }

    fputs(");\n    guardians = (", file);
    int guardian_count = one_in(&draft->rng, 4) ? GUARDIANS_MOST : 1;
    for (int i = 0; i < guardian_count; i++)
        write_guardian(draft, biome, i, nests[i]);

    fputs(");\n    pets = (", file);
    for (int i = 0; i < 3; i++) {
        fprintf(file, "%s{ id = \"pet_%d_%d\"; name = \"Pet\"; rarity = \"%s\"; weight_kg = %d; ",
                comma(i), biome, i, rarity_name((enum rarity)i),
                random_between(&draft->rng, 1, 20));
        if (one_in(&draft->rng, 3))
            fprintf(file, "coins_per_second = %.3f; ", rng_between(&draft->rng, 0.001, 100));
        fputs("}", file);
    }
    fputs(");\n  }", file);
}

/* Those of the built-in world, whose trees are the ones that matter. */
static void write_species(FILE *file) {
    const char *next = strstr((const char *)builtin_world_text, "  species = (");
    for (int depth = 0; *next != ';' || depth > 0; next++) {
        depth += (*next == '(') - (*next == ')');
        fputc(*next, file);
    }
    fputs(";\n", file);
}

static struct spot clear_spot_in_a_biome(struct draft *draft) {
    int biome = random_between(&draft->rng, 0, draft->biome_count - 1);
    return clear_spot_in(draft, draft->biomes[biome]);
}

static void write_creatures(struct draft *draft) {
    write_species(draft->file);
    fputs("  creatures = (", draft->file);
    int creature_count = random_between(&draft->rng, 1, CREATURES_MOST * draft->biome_count);
    for (int i = 0; i < creature_count; i++) {
        struct spot spot = clear_spot_in_a_biome(draft);
        fprintf(draft->file, "%s{ species = \"%s\"; at = [%d, %d]; }", comma(i),
                one_in(&draft->rng, 3) ? "statue" : "gestalt_guard", spot.x, spot.z);
    }
    struct spot spot = clear_spot_in_a_biome(draft);
    fprintf(draft->file, ");\n  chassis = ([%d, %d]);\n", spot.x, spot.z);
}

static void write_multipliers(struct draft *draft) {
    if (one_in(&draft->rng, 2))
        fprintf(draft->file, "earnings_mul = %.2f; ", rng_between(&draft->rng, 0.5, 5));
    if (one_in(&draft->rng, 2))
        fprintf(draft->file, "growth_mul = %.2f; ", rng_between(&draft->rng, 1, 5));
}

static void write_events(struct draft *draft) {
    fputs("  marks = ({ id = \"shiny\"; name = \"Shiny\"; earnings_mul = 3; });\n"
          "  pets = ({ id = \"dragon\"; name = \"Dragon\"; rarity = \"Event\"; weight_kg = 40; },\n"
          "    { id = \"thistle_fox\"; name = \"Fox\"; rarity = \"Event\"; weight_kg = 4; });\n"
          "  events = (\n"
          "    { id = \"dragons\"; name = \"Dragons\"; runs = \"by_operator\"; ",
          draft->file);
    write_multipliers(draft);
    fputs("\n      modifiers = ({ add = \"dragon\"; weight = 2000; }); },\n"
          "    { id = \"shine\"; name = \"Shine\"; runs = \"on_schedule\"; ",
          draft->file);
    write_multipliers(draft);
    fputs("\n      schedule = { every = 120; lasts = 60; };\n"
          "      decorators = ({ mark = \"shiny\"; chance = 0.3; }); });\n",
          draft->file);
}

static void write_phrases(struct draft *draft) {
    fputs("  phrases = (", draft->file);
    for (int i = 0, count = random_between(&draft->rng, 0, PHRASES_MOST); i < count; i++)
        fprintf(draft->file, "%s{ id = \"phrase_%d\"; text = \"Phrase\"; emote = %s; }", comma(i),
                i, one_in(&draft->rng, 2) ? "true" : "false");
    fputs(");\n", draft->file);
}

void random_world_write(FILE *file, uint64_t seed) {
    struct draft draft = {.file = file, .rng = {seed}};
    struct rng *rng = &draft.rng;
    int half_width = random_between(rng, 20, 60);
    int edge_x = one_in(rng, 2) ? 0 : random_between(rng, -5000, 5000);
    int end_x = edge_x;
    draft.biome_count = random_between(rng, 1, BIOMES_MOST);
    for (int i = 0; i < draft.biome_count; i++) {
        int start_x = end_x + (one_in(rng, 4) ? random_between(rng, 1, 20) : 0);
        end_x = start_x + random_between(rng, 50, 150);
        draft.biomes[i] = (struct area){{start_x + 1, 1 - half_width}, {end_x - 1, half_width - 1}};
    }

    fprintf(file, "world = {\n  bounds = { x = [%d, %d]; z = [%d, %d]; };\n", edge_x - 40, end_x,
            -half_width, half_width);
    fprintf(file,
            "  safe_zone = {\n    edge_x = %d; spawns = ([%d, 0], [%d, 9], [%d, -9]);\n"
            "    bases = ({ x = [%d, %d]; z = [12, 18]; });\n"
            "    treadmill = { x = [%d, %d]; z = [-6, 6]; };\n  };\n",
            edge_x, edge_x - 5, edge_x - 10, edge_x, edge_x - 38, edge_x - 30, edge_x - 25,
            edge_x - 8);
    write_boxes(&draft, "obstacles", OBSTACLES_MOST, "height = 6; ");
    write_boxes(&draft, "hazards", HAZARDS_MOST, "");
    fputs("  biomes = (", file);
    for (int i = 0; i < draft.biome_count; i++)
        write_biome(&draft, i);
    fputs(");\n", file);
    if (one_in(rng, 2))
        write_creatures(&draft);
    struct spot spare = clear_spot_in_a_biome(&draft);
    fprintf(file, "  spare_nests = ([%d, %d]);\n", spare.x, spare.z);
    write_events(&draft);
    write_phrases(&draft);
    fputs("};\n", file);
}
