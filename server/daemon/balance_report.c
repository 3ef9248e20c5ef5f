#include "server/daemon/balance_report.h"

#include <inttypes.h>
#include <jansson.h>
#include <utf8proc.h>

#include "server/game/balance.h"
#include "server/game/rules.h"

struct speeds {
    struct escape plain[BIOMES_MAX], with_tools[BIOMES_MAX];
};

/* Adds each pet's weight to its rarity's, and returns the sum. */
static double weigh_rarities(const struct config *config, uint32_t special_events, uint32_t biome,
                             double weights[RARITY_COUNT]) {
    const struct world *world = config->world;
    double total = 0;
    for (uint32_t pet = 0; pet < world->pet_count; pet++) {
        double weight = roll_pool_weight(world, &config->settings, special_events, biome, pet);
        weights[world->pets[pet].rarity] += weight;
        total += weight;
    }
    return total;
}

/* They add up to 1. `odds` starts as all zeros. */
static void find_odds(const struct config *config, uint32_t biome, double odds[RARITY_COUNT]) {
    double total =
        weigh_rarities(config, world_permanent_special_events(config->world), biome, odds);
    if (total == 0) /* as in roll_egg */
        total = weigh_rarities(config, 0, biome, odds);
    for (enum rarity rarity = 0; rarity < RARITY_COUNT; rarity++)
        odds[rarity] /= total;
}

/* A biome is judged by its first guardian. */
static double guardian_speed_studs_s(const struct world *world, uint32_t biome) {
    for (uint32_t i = 0; i < world->guardian_count; i++)
        if (world->guardians[i].biome == biome)
            return world->guardians[i].speed_studs_s;
    return 0;
}

/* ---- For people */

static int columns_of(const char *text) {
    int columns = 0;
    utf8proc_int32_t letter;
    for (utf8proc_ssize_t size;
         *text && (size = utf8proc_iterate((const uint8_t *)text, -1, &letter)) > 0; text += size)
        columns += utf8proc_charwidth(letter);
    return columns;
}

static void print_name(const struct world *world, uint32_t biome, int width) {
    const char *name = world->biomes[biome].name;
    printf("%2" PRIu32 "  %s%*s", biome + 1, name, width - columns_of(name), "");
}

static void print_speeds(const struct world *world, const struct speeds *speeds, int width) {
    printf("    %-*s  Guardian speed  Escape walk speed  Escape Speed    With tools\n", width,
           "Biome");
    for (uint32_t i = 0; i < world->biome_count; i++) {
        print_name(world, i, width);
        printf("  %14.1f", guardian_speed_studs_s(world, i));
        const struct escape *plain = &speeds->plain[i], *with_tools = &speeds->with_tools[i];
        if (plain->is_winnable)
            printf("  %17.1f  %12" PRId64, plain->walk_speed_studs_s, plain->speed);
        else
            printf("  %17s  %12s", "CANNOT BE WON", "-");
        if (with_tools->is_winnable)
            printf("  %12" PRId64 "\n", with_tools->speed);
        else
            printf("  %12s\n", "-");
    }
}

static void print_odds(const struct config *config, int width) {
    printf("    %-*s", width, "Odds, %");
    for (enum rarity rarity = 0; rarity < RARITY_COUNT; rarity++)
        printf(" %7s", rarity_name(rarity));
    for (uint32_t i = 0; i < config->world->biome_count; i++) {
        double odds[RARITY_COUNT] = {0};
        find_odds(config, i, odds);
        putchar('\n');
        print_name(config->world, i, width);
        for (enum rarity rarity = 0; rarity < RARITY_COUNT; rarity++) {
            int columns = (int)fmax(7, columns_of(rarity_name(rarity)));
            double percent = 100 * odds[rarity];
            if (percent > 0)
                printf(percent < 1 ? " %*.2g" : " %*.1f", columns, percent);
            else
                printf(" %*s", columns, "-");
        }
    }
    putchar('\n');
}

static void print_tables(const struct config *config, const struct speeds *speeds) {
    const struct world *world = config->world;
    int width = columns_of("Odds, %");
    for (uint32_t i = 0; i < world->biome_count; i++)
        width = (int)fmax(width, columns_of(world->biomes[i].name));
    print_speeds(world, speeds, width);
    putchar('\n');
    print_odds(config, width);
}

/* ---- For programs */

static json_t *speed_or_null(struct escape escape) {
    return escape.is_winnable ? json_integer(escape.speed) : json_null();
}

/* NULL when out of memory. */
static json_t *describe(const struct config *config, uint32_t biome, const struct speeds *speeds) {
    struct escape escape = speeds->plain[biome];
    double odds[RARITY_COUNT] = {0};
    find_odds(config, biome, odds);
    json_t *by_rarity = json_object();
    for (enum rarity rarity = 0; rarity < RARITY_COUNT; rarity++) {
        if (json_object_set_new(by_rarity, rarity_name(rarity), json_real(odds[rarity])) != 0) {
            json_decref(by_rarity);
            return NULL;
        }
    }
    return json_pack("{si ss sf sb so so so so}", "biome", (int)biome + 1, "name",
                     config->world->biomes[biome].name, "guardian_speed",
                     guardian_speed_studs_s(config->world, biome), "winnable", escape.is_winnable,
                     "escape_speed", speed_or_null(escape), "escape_walk_speed",
                     escape.is_winnable ? json_real(escape.walk_speed_studs_s) : json_null(),
                     "escape_speed_with_tools", speed_or_null(speeds->with_tools[biome]), "odds",
                     by_rarity);
}

static bool print_json(const struct config *config, const struct speeds *speeds) {
    json_t *list = json_array();
    bool is_whole = list != NULL;
    for (uint32_t i = 0; is_whole && i < config->world->biome_count; i++)
        is_whole = json_array_append_new(list, describe(config, i, speeds)) == 0;
    if (is_whole) {
        json_dumpf(list, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
        putchar('\n');
    }
    json_decref(list);
    return is_whole;
}

static bool flag_unwinnable(const struct world *world, const struct escape *escapes) {
    bool all_winnable = true;
    for (uint32_t i = 0; i < world->biome_count; i++) {
        if (escapes[i].is_winnable)
            continue;
        all_winnable = false;
        (void)fprintf(stderr,
                      "nestd: biome %" PRIu32 ", %s, cannot be won at any Speed; slow its guardian,"
                      " clear the way home or raise movement.max_walk_speed\n",
                      i + 1, world->biomes[i].name);
    }
    return all_winnable;
}

bool balance_report(const struct config *config, bool as_json) {
    struct speeds speeds = {0};
    if (!balance_find_escapes(config->world, &config->settings, speeds.plain) ||
        !balance_find_escapes_with_tools(config->world, &config->settings, speeds.with_tools) ||
        (as_json && !print_json(config, &speeds))) {
        (void)fputs("nestd: out of memory\n", stderr);
        return false;
    }
    if (!as_json)
        print_tables(config, &speeds);
    return flag_unwinnable(config->world, speeds.plain);
}
