#include "server/daemon/balance_report.h"

#include <inttypes.h>
#include <jansson.h>
#include <utf8proc.h>

#include "server/game/balance.h"
#include "server/game/rules.h"

struct row {
    const char *name;
    double guardian_speed_studs_s;
    struct escape escape;
    double odds[RARITY_COUNT]; /* they add up to 1 */
};

struct report {
    uint32_t count;
    struct row rows[BIOMES_MAX];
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

static void find_odds(const struct config *config, uint32_t biome, double odds[RARITY_COUNT]) {
    double total =
        weigh_rarities(config, world_permanent_special_events(config->world), biome, odds);
    if (total == 0) /* as in roll_egg */
        total = weigh_rarities(config, 0, biome, odds);
    for (enum rarity rarity = 0; rarity < RARITY_COUNT; rarity++)
        odds[rarity] /= total;
}

static bool make_report(const struct config *config, struct report *report) {
    const struct world *world = config->world;
    struct escape escapes[BIOMES_MAX] = {0};
    if (!balance_find_escapes(world, &config->settings, escapes))
        return false;

    report->count = world->biome_count;
    for (uint32_t i = 0; i < world->biome_count; i++) {
        report->rows[i] = (struct row){.name = world->biomes[i].name, .escape = escapes[i]};
        find_odds(config, i, report->rows[i].odds);
    }
    /* A biome is judged by its first guardian. */
    for (uint32_t i = world->guardian_count; i-- > 0;)
        report->rows[world->guardians[i].biome].guardian_speed_studs_s =
            world->guardians[i].speed_studs_s;
    return true;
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

static void print_name(const struct report *report, uint32_t biome, int width) {
    const char *name = report->rows[biome].name;
    printf("%2" PRIu32 "  %s%*s", biome + 1, name, width - columns_of(name), "");
}

static void print_speeds(const struct report *report, int width) {
    printf("    %-*s  Guardian speed  Escape walk speed  Escape Speed\n", width, "Biome");
    for (uint32_t i = 0; i < report->count; i++) {
        const struct row *row = &report->rows[i];
        print_name(report, i, width);
        printf("  %14.1f", row->guardian_speed_studs_s);
        if (row->escape.is_winnable)
            printf("  %17.1f  %12" PRId64 "\n", row->escape.walk_speed_studs_s, row->escape.speed);
        else
            puts("      CANNOT BE WON");
    }
}

static void print_odds(const struct report *report, int width) {
    printf("    %-*s", width, "Odds, %");
    for (enum rarity rarity = 0; rarity < RARITY_COUNT; rarity++)
        printf(" %7s", rarity_name(rarity));
    for (uint32_t i = 0; i < report->count; i++) {
        putchar('\n');
        print_name(report, i, width);
        for (enum rarity rarity = 0; rarity < RARITY_COUNT; rarity++) {
            int columns = (int)fmax(7, columns_of(rarity_name(rarity)));
            double percent = 100 * report->rows[i].odds[rarity];
            if (percent > 0)
                printf(percent < 1 ? " %*.2g" : " %*.1f", columns, percent);
            else
                printf(" %*s", columns, "-");
        }
    }
    putchar('\n');
}

static void print_tables(const struct report *report) {
    int width = columns_of("Odds, %");
    for (uint32_t i = 0; i < report->count; i++)
        width = (int)fmax(width, columns_of(report->rows[i].name));
    print_speeds(report, width);
    putchar('\n');
    print_odds(report, width);
}

/* ---- For programs */

/* NULL when out of memory. */
static json_t *describe(const struct report *report, uint32_t biome) {
    const struct row *row = &report->rows[biome];
    json_t *odds = json_object();
    for (enum rarity rarity = 0; rarity < RARITY_COUNT; rarity++) {
        if (json_object_set_new(odds, rarity_name(rarity), json_real(row->odds[rarity])) != 0) {
            json_decref(odds);
            return NULL;
        }
    }
    bool is_winnable = row->escape.is_winnable;
    return json_pack(
        "{si ss sf sb so so so}", "biome", (int)biome + 1, "name", row->name, "guardian_speed",
        row->guardian_speed_studs_s, "winnable", is_winnable, "escape_speed",
        is_winnable ? json_integer(row->escape.speed) : json_null(), "escape_walk_speed",
        is_winnable ? json_real(row->escape.walk_speed_studs_s) : json_null(), "odds", odds);
}

static bool print_json(const struct report *report) {
    json_t *list = json_array();
    bool is_whole = list != NULL;
    for (uint32_t i = 0; is_whole && i < report->count; i++)
        is_whole = json_array_append_new(list, describe(report, i)) == 0;
    if (is_whole) {
        json_dumpf(list, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
        putchar('\n');
    }
    json_decref(list);
    return is_whole;
}

static bool flag_unwinnable(const struct report *report) {
    bool all_winnable = true;
    for (uint32_t i = 0; i < report->count; i++) {
        if (report->rows[i].escape.is_winnable)
            continue;
        all_winnable = false;
        (void)fprintf(stderr,
                      "nestd: biome %" PRIu32 ", %s, cannot be won at any Speed; slow its guardian,"
                      " clear the way home or raise movement.max_walk_speed\n",
                      i + 1, report->rows[i].name);
    }
    return all_winnable;
}

bool balance_report(const struct config *config, bool as_json) {
    struct report report;
    if (!make_report(config, &report) || (as_json && !print_json(&report))) {
        (void)fputs("nestd: out of memory\n", stderr);
        return false;
    }
    if (!as_json)
        print_tables(&report);
    return flag_unwinnable(&report);
}
