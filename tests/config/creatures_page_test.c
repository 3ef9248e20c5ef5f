/* docs/creatures.md: its examples do what it says, and it leaves no word out. */
#include <stdlib.h>
#include <string.h>

#include "server/config/tree_file.h"
#include "server/config/watched_patch.h"
#include "server/game/rules.h"
#include "tests/config/loading.h"
#include "tests/game/support/scenario.h"

/* From under the heading to the next one. The result lasts until the next call. */
static char *read_section(const char *heading) {
    static char page[TEXT_SIZE];
    char path[4096], line[128];
    const char *source = getenv("srcdir");
    (void)snprintf(path, sizeof path, "%s/docs/creatures.md", source ? source : "..");
    FILE *file = fopen(path, "re");
    ck_assert_msg(file, "cannot read %s; set srcdir", path);
    page[fread(page, 1, sizeof page - 1, file)] = '\0';
    (void)fclose(file);

    (void)snprintf(line, sizeof line, "# %s\n", heading);
    char *section = strstr(page, line);
    ck_assert_msg(section, "no section %s", heading);
    char *end = strstr(section, "\n#");
    if (end)
        *end = '\0';
    return section;
}

static void open_example(const char *heading) {
    char *example = strstr(read_section(heading), "additions = {");
    ck_assert(example && strstr(example, "```"));
    *strstr(example, "```") = '\0';
    const struct loading *loading = load_text(example, NULL);
    expect_clean(loading);
    settings = loading->config->settings;
    world = loading->config->world;
    reopen_room(1);
}

/* ---- The magpie */

static const struct vec2 perch = {50, 8};

static struct creature *open_magpie(const char *heading) {
    open_example(heading);
    struct creature *magpie = &room.creatures[0];
    ck_assert_str_eq(creature_species(&room, magpie)->id, "magpie");
    assert_at(magpie->body.position, perch.x, perch.z);
    return magpie;
}

static struct player *distant_thief(void) {
    struct player *thief = thief_of(&room.eggs[1]);
    place(thief, perch.x + 50, perch.z);
    return thief;
}

/* Keeps the thief just ahead of it until it turns back. Returns how far it came. */
static double lure(const struct creature *magpie, struct player *thief) {
    double furthest = 0;
    for (int tick = 0; tick < 4 * SECOND; tick++) {
        place(thief, magpie->body.position.x + 10, perch.z);
        advance(1);
        furthest = fmax(furthest, vec2_distance(magpie->body.position, perch));
    }
    return furthest;
}

TEST(the_first_magpie_sleeps_alone_and_strolls_near_its_perch_in_company) {
    struct creature *magpie = open_magpie("1. Put it in the world");
    advance(7 * SECOND);
    assert_at(magpie->body.position, perch.x, perch.z);

    join_at(20, 8);
    double furthest = 0;
    for (int second = 0; second < 15; second++) {
        advance(SECOND);
        furthest = fmax(furthest, vec2_distance(magpie->body.position, perch));
    }
    ck_assert(furthest > 1 && furthest < 6.1);
}

TEST(the_second_magpie_robs_only_carriers) {
    struct creature *magpie = open_magpie("2. Make it chase");
    struct player *thief = distant_thief();
    join_at(perch.x - 2, perch.z);
    advance(SECOND);
    ck_assert(thief->carrying && magpie->attacked_tick == 0);

    place(thief, magpie->body.position.x + 19, perch.z);
    advance(SECOND);
    ck_assert(!thief->carrying && magpie->attacked_tick > 0);
}

TEST(the_second_magpie_gives_up_thirty_studs_from_its_perch) {
    struct creature *magpie = open_magpie("2. Make it chase");
    ck_assert_double_eq_tol(lure(magpie, distant_thief()), 31.5, 1.6);
}

TEST(the_third_magpie_freezes_under_a_friends_eye_and_then_chases_further) {
    struct creature *magpie = open_magpie("3. Give it a sense and a memory");
    struct player *thief = distant_thief();
    struct player *friend = join_at(perch.x - 20, perch.z);
    look(friend, 100, 0);
    advance(SECOND / 2);
    struct vec2 frozen = magpie->body.position;
    place(thief, frozen.x + 10, perch.z);
    advance(2 * SECOND);
    assert_at(magpie->body.position, frozen.x, frozen.z);
    ck_assert(thief->carrying);

    look(friend, -100, 0);
    ck_assert_double_eq_tol(lure(magpie, thief), 46.5, 1.6);
}

/* ---- The fair */

struct event_counters {
    int eggs, golden, gilded;
};

static void count_eggs(struct event_counters *meadow, struct event_counters *elsewhere) {
    for (uint32_t nest = 0; nest < world->nest_count; nest++) {
        const struct egg *egg = &room.eggs[nest];
        struct event_counters *counters = world->nests[nest].biome == 0 ? meadow : elsewhere;
        counters->eggs++;
        counters->golden += strcmp(world->pets[egg->pet].id, "golden_goose") == 0;
        counters->gilded += egg->mark != 0 && strcmp(world->marks[egg->mark - 1].id, "gilded") == 0;
    }
}

static void run_only(uint32_t special_events) {
    order(room.players, (struct command){COMMAND_SPECIAL_EVENTS, .special_events = special_events});
    advance(1);
}

TEST(the_fair_brings_geese_and_gilding_to_the_first_biome_while_it_runs) {
    open_example("A new event");
    uint32_t fair = world->special_event_count - 1;
    ck_assert_str_eq(world->special_events[fair].id, "harvest_fair");
    ck_assert_double_eq(roll_pool_weight(world, &settings, 1U << fair, 0, world->pet_count - 1),
                        settings.rarity_weights[RARITY_COMMON]);

    struct event_counters at_the_fair = {0}, otherwise = {0};
    for (int i = 0; i < 60; i++) {
        run_only(1U << fair);
        count_eggs(&at_the_fair, &otherwise);
        run_only(0);
        count_eggs(&otherwise, &otherwise);
    }
    ck_assert_int_gt(at_the_fair.golden, 0);
    ck_assert_double_eq_tol((double)at_the_fair.gilded / at_the_fair.eggs, 0.25, 0.1);
    ck_assert(otherwise.golden == 0 && otherwise.gilded == 0);
}

/* ---- The reference */

/* Expects a table's row that begins with the word and names each parameter. */
static void expect_row(const char *heading, const char *word, const struct parameter *parameter) {
    char quoted[64];
    (void)snprintf(quoted, sizeof quoted, "\n| `%s`", word);
    char *entry = strstr(read_section(heading), quoted);
    ck_assert_msg(entry, "%s lacks %s", heading, word);
    entry[1 + strcspn(entry + 1, "\n")] = '\0';
    for (; parameter && parameter->name; parameter++) {
        (void)snprintf(quoted, sizeof quoted, "`%s`", parameter->name);
        ck_assert_msg(strstr(entry, quoted), "%s lacks %s", word, quoted);
    }
}

static void expect_option(void *heading, const char *name, const char *value) {
    (void)value;
    expect_row(heading, name, NULL);
}

TEST(the_page_lists_every_word_of_the_vocabulary) {
    for (size_t i = 0; i < NODE_KIND_COUNT; i++)
        expect_row("Nodes", node_syntax[i].name, node_syntax[i].parameters);
    for (size_t i = CALL_ABSENT + 1; i < CALL_KIND_COUNT; i++)
        expect_row(call_syntax[i].is_action ? "Actions" : "Conditions", call_syntax[i].name,
                   call_syntax[i].parameters);
    for (size_t i = 0; i < TERM_SOURCE_COUNT; i++)
        if (named_terms[i].name)
            expect_row("Values", named_terms[i].name, NULL);
    watched_list(load_text(small_world, NULL)->config->world, &WATCHED_DEFAULTS, expect_option,
                 (char[]){"Watched options"});
}
