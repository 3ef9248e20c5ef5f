#include <string.h>

#include "tests/config/loading.h"

#define GOOSE_END "[110, 0]; }"
#define AND_GANDER(nest) GOOSE_END ", { id = \"gander\"; speed = 9; home = [150, 20]; " nest " }"

static const struct loading *load_edited(const char *old, const char *new, const char *override) {
    char text[TEXT_SIZE];
    return load_text(edit_text(small_world, old, new, text), override);
}

static const char *const impossible[][3] = {
    {"[140, 20]", "[70.5, 0]", ":6: world.biomes[1].nests[2]: is inside the obstacle on line 4"},
    {"[140, 20]", "[25, 25]", "is inside the hazard on line 5"},
    {"[140, 20]", "[210, 0]", "is outside Glen"},
    {"[140, 20]", "[1e6, 0]", "from -100000 to 100000"},
    {"[140, 20]", "[140]", "write [x, z]"},
    {"z = [-5, 5]", "z = [-40, 40]", "nests[1]: is out of reach"},
    {"z = [-5, 5]", "z = [5, -5]", "lesser end first"},
    {"[60, 70]", "[1, 9]", "on the edge of the safe zone"},
    {"[60, 70]", "[600, 700]", "outside the bounds"},
    {"x = [20, 30]", "x = [-1, 30]", "reaches into the safe zone"},
    {"[-10, 0.5],", "", "spawns: is empty"},
    {"[-10, 0.5]", "[10, 0]", "spawns[1]: [10, 0] is outside the safe zone"},
    {"[-40, -30]", "[-40, 3]", "bases[1]: [3, 9] is outside the safe zone"},
    {"[60, 70]", "[-35, -33]", "bases[1]: is inside the obstacle"},
    {"[-28, -20]", "[-80, -20]", "treadmill: [-80, 20] is outside"},
    {"hazards =", "spare_nests = ([65, 0]); hazards =", "spare_nests[1]: is inside the obstacle"},
    {"hazards =", "spare_nests = ([-5, 0]); hazards =", "spare_nests[1]: [-5, 0] is outside Glen"},
    {"edge_x = 0", "edge_x = 300", "no room to stand"},
    {"[200, 300]", "[199, 300]", "Fen overlaps or comes before Glen"},
    {"[200, 300]", "[200, 301]", "ends outside the bounds"},
    {"\"Epic\"", "\"Event\"", "the pool of Fen is empty"},
    {"\"Epic\"", "\"Epic\"; source = \"event\"", "the pool of Fen is empty"},
    {"\"eft\"", "\"hen\"", "the id \"hen\" is already used"},
    {"name = \"Fen\"", "id = \"biome_1\"; name = \"Fen\"", "the id \"biome_1\" is already used"},
    {"name = \"Fen\"", "id = \"\"; name = \"Fen\"", "biomes[2].id"},
    {"\"toad\"", "\"goose\"", "already used on line 7"},
    {"\"Eft\"", "\"Caf\xE9\"", "\"Caf?\" is not valid UTF-8"},
    {"[276, 0]", "[276.5, 0]", "guardian.patrol_radius"},
    {"pad = 6", "pad = 6.5", "from 0 to 6"},
    {"speed = 25", "sped = 25", "did you mean speed?"},
    {"index = 1", "index = 2", "its nest is number 2, but the biome has 1"},
    {GOOSE_END, AND_GANDER("nest = 2;"), "a biome has one guardian"},
    {GOOSE_END, AND_GANDER("nest = 1;"), "its nest belongs to the guardian on line 7"},
    {"[276, 0]; });", "[250, 20]; }); obstacles = ({ x = [199, 300]; z = [9, 11]; height = 1; });",
     "no way to its nest that stays inside Fen"},
};

TEST_EACH(an_impossible_world_is_refused, COUNT_OF(impossible)) {
    expect_refused(load_edited(impossible[row][0], impossible[row][1], NULL), impossible[row][2]);
}

/* Each edit is sound with the value that was meant, and unsound with the default. */
static const char *const mistakes[][3] = {
    {"index = 1", "index = 0", NULL},
    {"nest_index = 1", "nest_indx = 1", NULL},
    {"[276, 0]", "[280, 0]", "guardian.patrol_radius=3O"},
    {GOOSE_END, AND_GANDER("nest = 2;"), "guardian.one_per_zone=no"},
    {"speed = 32", "speed = 33", "guardian.awake_delay=0,5"},
    {"index = 1;", "index = 1; creatures.wake_radius = 900;", "creatures.sleep_radius=l000"},
    {"index = 1;", "index = 1; auth.guests = false;", "auth.token_algorithm=HS265"},
};

TEST_EACH(nothing_is_judged_by_the_default_of_a_refused_setting, COUNT_OF(mistakes)) {
    const struct loading *loading =
        load_edited(mistakes[row][0], mistakes[row][1], mistakes[row][2]);
    ck_assert_msg(loading->errors == 1 && loading->warnings == 0, "%s", loading->messages);
}

static const char *const letters[] = {"a", "я", "龍", "🐉"};

TEST_EACH(a_name_has_up_to_63_characters_in_any_script, COUNT_OF(letters)) {
    char name[DISPLAY_NAME_SIZE + 4] = "", *end = name, quoted[sizeof name + 2];
    for (int count = 1; count <= 64; count++) {
        end = stpcpy(end, letters[row]);
        snprintf(quoted, sizeof quoted, "\"%s\"", name);
        if (count == 63)
            ck_assert_str_eq(load_edited("\"Hen\"", quoted, NULL)->config->world->pets[0].name,
                             name);
    }
    expect_refused(load_edited("\"Hen\"", quoted, NULL), "use text of 1 to 63 characters");
}

TEST(an_unfair_chase_is_only_a_warning) {
    expect_clean(load_text(small_world, NULL));
    const struct loading *loading = load_edited("speed = 32", "speed = 32.5", NULL);
    expect_said(loading, "50 studs from an end of Fen");
    loading = load_text(small_world, "movement.max_walk_speed=32");
    expect_said(loading, "nobody can outrun the guardian of Fen");
    ck_assert_int_eq(loading->warnings, 1);
    ck_assert_ptr_nonnull(loading->config);
}

TEST(a_printed_configuration_loads_to_the_same) {
    const struct loading *loading =
        load_edited(GOOSE_END, AND_GANDER("nest = 2;"), "guardian.one_per_zone=false");
    expect_clean(loading);
    static struct world before;
    memcpy(&before, loading->config->world, sizeof before);
    loading = load_printed(loading->config);
    expect_clean(loading);
    const struct world *after = loading->config->world;
    ck_assert(after->nests[1].guarded);
    ck_assert_mem_eq(before.pets, after->pets, sizeof before.pets);
    ck_assert_mem_eq(before.nests, after->nests, sizeof before.nests);
    ck_assert_mem_eq(before.biomes, after->biomes, sizeof before.biomes);
    ck_assert_mem_eq(&before.terrain, &after->terrain, sizeof before.terrain);
    ck_assert_double_eq(after->guardians[0].pad_studs, 6);
}

TEST(a_spare_nest_is_of_the_biome_that_it_lies_in_and_is_printed) {
    const struct loading *loading =
        load_edited("hazards =", "spare_nests = ([220, 9], [40, 0]); hazards =", NULL);
    expect_clean(loading);
    const struct world *world = load_printed(loading->config)->config->world;
    ck_assert_uint_eq(world->nest_count, 5);
    ck_assert(!world->nests[2].is_spare && world->nests[3].is_spare && world->nests[4].is_spare);
    ck_assert(world->nests[3].biome == 1 && world->nests[4].biome == 0);
}

TEST(a_biome_has_the_id_that_it_is_given_or_else_its_number) {
    const struct loading *loading =
        load_edited("name = \"Glen\"", "id = \"glen\"; name = \"Fen\"", NULL);
    expect_clean(loading);
    const struct world *world = load_printed(loading->config)->config->world;
    ck_assert_str_eq(world->biomes[0].id, "glen");
    ck_assert_str_eq(world->biomes[1].id, "biome_2");
}

TEST(the_built_in_world_is_whole) {
    const struct loading *loading = load_source((struct config_source){0});
    expect_clean(loading);
    const struct world *world = loading->config->world;
    ck_assert_uint_eq(world->biome_count, 10);
    ck_assert_double_eq(world->guardians[0].speed_studs_s, 25);
    ck_assert_double_eq(world->guardians[9].speed_studs_s, 142);
    for (uint32_t i = 0; i < world->biome_count; i++) {
        ck_assert_uint_eq(world->biomes[i].nest_count, 6);
        ck_assert_uint_ge(world->biomes[i].pet_count, 6);
        struct vec2 nest = world->nests[world->guardians[i].nest].position;
        struct route way_home;
        nav_route(world->player_nav, world->terrain.floor, nest, (struct vec2){0, 0}, &way_home);
        ck_assert(way_home.length > nest.x && way_home.length < nest.x + 8);
    }
    unsigned rarities = 0;
    for (uint32_t i = 0; i < world->pet_count; i++)
        rarities |= 1U << world->pets[i].rarity;
    ck_assert_uint_eq(rarities, (1U << RARITY_COUNT) - 1);
}
