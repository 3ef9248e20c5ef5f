#include "server/game/balance.h"
#include "tests/support/harness.h"

/* Far from the spawn point, a crab puts on the shell beside it, and then never rests. */
#define CRAB                                                                                       \
    "species = ({\n"                                                                               \
    "  id = \"crab\"; name = \"Crab\"; height = 4; walk_speed = 8; run_speed = 16;\n"              \
    "  attack_range = 5; reach = 3; attack_cooldown = 2; watched = ({ Range = 0; FieldOfView = "   \
    "360; });\n"                                                                                   \
    "  tree = { node = \"priority\"; children = (\n"                                               \
    "    { node = \"while\"; when = (\"within\", \"chassis\", 10);\n"                              \
    "      child = { node = \"action\"; do = \"possess\"; }; },\n"                                 \
    "    { node = \"wander\"; walk = 2; walk_spread = 0; wait = 0.1; wait_spread = 0; radius = "   \
    "12; }); };\n"                                                                                 \
    "});\n"                                                                                        \
    "creatures = ({ species = \"crab\"; at = [500, 20]; });\n"                                     \
    "chassis = ([502, 20]);\n"

enum { CRAB_X = 500, CRAB_Z = 20 };

#define START_WITH_CRAB(...) START_IN(CRAB, "creatures.reference_speed=20", __VA_ARGS__)

static struct pose crab(const struct client *client) {
    return client_pose(client, client->welcome->slot_count - 1);
}

static uint32_t records_in_a_second(struct harness *harness, const struct client *client) {
    uint32_t before = client->record_count;
    harness_run(harness, SECOND_TICKS);
    return client->record_count - before;
}

#define CHASE "{ node = \"chase_and_attack\"; seconds = 5; }"
#define POSSESS "{ node = \"action\"; do = \"possess\"; }"

static const struct {
    const char *nodes;
    double lunge_seconds, top_speed;
} runners[] = {
    {CHASE, 0, 20},
    {CHASE, 0.3, 80},
    {POSSESS, 0.3, 26},
    {POSSESS "," CHASE, 0.3, 104},
};

TEST_EACH(a_top_speed_counts_only_the_lunge_and_the_chassis_that_a_species_uses,
          COUNT_OF(runners)) {
    char more[512];
    snprintf(more, sizeof more,
             "species = ({ id = \"imp\"; run_speed = 20; lunge_seconds = %.1f;"
             "             tree = { node = \"priority\"; children = (%s); }; });"
             "creatures = ({ species = \"imp\"; at = [500, 20]; scale = 1; });",
             runners[row].lunge_seconds, runners[row].nodes);
    struct harness *harness = START_IN(more, NULL);
    const Nest__Map *map = harness_join(harness, PLAYER(0))->welcome->map;
    ck_assert_double_eq_tol(map->creatures[0]->top_speed, runners[row].top_speed, 1e-9);
    harness_stop(harness);
}

TEST(a_long_name_is_also_sent_cut_to_what_older_clients_take) {
    struct harness *harness =
        START_IN("marks = ({ id = \"glow\"; earnings_mul = 2;"
                 "           name = \"Длинношёрстный полярный птенец-пересмешник\"; });",
                 NULL);
    const Nest__Map *map = harness_join(harness, PLAYER(0))->welcome->map;
    ck_assert_str_eq(map->marks[0]->name, "Длинношёрстный полярный птенец-…");
    ck_assert_str_eq(map->marks[0]->full_name, "Длинношёрстный полярный птенец-пересмешник");
    ck_assert_str_eq(map->pets[0]->full_name, "");
    harness_stop(harness);
}

TEST(a_creature_is_sent_once_and_then_costs_nothing_unless_somebody_is_near) {
    struct harness *harness = START_WITH_CRAB(NULL);
    struct client *client = harness_join(harness, PLAYER(0));
    harness_run(harness, 5);
    const Nest__Map__Creature *described = client->welcome->map->creatures[0];
    ck_assert_str_eq(described->species, "crab");
    ck_assert_uint_eq(crab(client).entity, described->entity);
    ck_assert_int_eq(crab(client).x, pose_from_studs(CRAB_X));
    ck_assert_uint_eq(records_in_a_second(harness, client), 0);

    harness_walk_to(harness, client, CRAB_X);
    ck_assert_uint_gt(records_in_a_second(harness, client), 0);

    harness_walk_to(harness, client, SPAWN_X);
    ck_assert_uint_eq(records_in_a_second(harness, client), 0);
    struct vec2 resting = newest_room(harness->server)->creatures[0].body.position;
    ck_assert_int_eq(crab(client).x, pose_from_studs(resting.x));
    ck_assert_int_eq(crab(client).z, pose_from_studs(resting.z));
    ck_assert_int_eq(crab(client).state, STATE_POSSESSING);
    harness_stop(harness);
}

TEST(those_present_and_those_who_come_later_know_who_wears_a_chassis) {
    struct harness *harness = START_WITH_CRAB(NULL);
    struct client *early = harness_join(harness, PLAYER(0));
    ck_assert_uint_eq(early->welcome->map->chassis_count, 1);
    ck_assert(vec2_equal(early->view.chassis[0].position, (struct vec2){CRAB_X + 2, CRAB_Z}));

    harness_walk_to(harness, early, CRAB_X);
    ck_assert_uint_eq(early->view.chassis[0].wearer, early->welcome->map->creatures[0]->entity);
    struct client *late = harness_join(harness, PLAYER(0));
    ck_assert(view_equal(&late->view, &early->view));
    RUN_UNTIL(harness, crab(late).state & STATE_POSSESSING);
    harness_stop(harness);
}

TEST(a_patched_sense_holds_in_rooms_that_are_open_and_in_those_to_come) {
    struct harness *harness = START_WITH_CRAB(NULL);
    struct client *before = harness_join(harness, PLAYER(.room = "before"));
    harness_walk_to(harness, before, CRAB_X);
    ck_assert(!(crab(before).state & STATE_WATCHED));

    struct director *director = server_director(harness->server);
    struct watched_options options = director->watches[0][0];
    options.range = 100;
    director_patch(director, 0, 0, &options);
    RUN_UNTIL(harness, crab(before).state & STATE_WATCHED);

    struct client *after = harness_join(harness, PLAYER(.room = "after"));
    harness_walk_to(harness, after, CRAB_X);
    ck_assert(crab(after).state & STATE_WATCHED);
    harness_stop(harness);
}

TEST(with_creatures_turned_off_clients_hear_of_none) {
    struct harness *harness = START_WITH_CRAB("creatures.enabled=false");
    const Nest__Welcome *welcome = harness_join(harness, PLAYER(0))->welcome;
    ck_assert_uint_eq(welcome->map->n_creatures + welcome->map->chassis_count, 0);
    ck_assert_uint_eq(welcome->slot_count, welcome->rules->room_size + welcome->map->n_guardians);
    harness_stop(harness);
}

TEST(the_welcome_has_the_escape_speed_that_the_balance_report_finds) {
    struct harness *harness = START("movement.base_walk_speed=4");
    struct escape escapes[BIOMES_MAX];
    ck_assert(balance_find_escapes(harness->config->world, &harness->config->settings, escapes));

    const Nest__Map__Biome *field = harness_join(harness, PLAYER(0))->welcome->map->biomes[0];
    ck_assert_int_gt(field->escape_speed, 0);
    ck_assert_int_eq(field->escape_speed, escapes[0].speed);
    ck_assert_double_eq(field->escape_walk_speed, escapes[0].walk_speed_studs_s);
    harness_stop(harness);
}
