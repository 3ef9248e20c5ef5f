/* W4 and N3: the built-in world. */
#include "server/config/config.h"
#include "tests/support/test.h"

static void refuse_any_problem(void *context, enum config_severity severity, const char *message) {
    (void)context;
    (void)severity;
    ck_abort_msg("%s", message);
}

static struct config *load_built_in(void) {
    return config_load(&(struct config_source){0}, refuse_any_problem, NULL);
}

TEST(w4_ten_biomes_have_six_nests_six_pets_and_ever_faster_guardians) {
    struct config *config = load_built_in();
    const struct world *world = config->world;
    ck_assert_uint_eq(world->biome_count, 10);
    ck_assert_uint_eq(world->guardian_count, 10);
    ck_assert_double_eq(world->guardians[0].speed_studs_s, 25);
    ck_assert_double_eq(world->guardians[9].speed_studs_s, 142);
    for (uint32_t i = 0; i < 10; i++) {
        const struct guardian_spec *guardian = &world->guardians[i];
        ck_assert_uint_eq(world->biomes[i].nest_count, 6);
        ck_assert_uint_ge(world->biomes[i].pet_count, 6);
        ck_assert(i == 0 || guardian->speed_studs_s > guardian[-1].speed_studs_s);
        ck_assert(vec2_within(guardian->home, world->nests[guardian->nest].position, 26));
    }
    config_free(config);
}

TEST(n3_the_sixth_nest_of_each_biome_is_its_guardians) {
    struct config *config = load_built_in();
    const struct world *world = config->world;
    for (uint32_t i = 0; i < world->nest_count; i++) {
        const struct nest *nest = &world->nests[i];
        ck_assert_int_eq(nest->guarded, i - world->biomes[nest->biome].first_nest == 5);
        ck_assert(!nest->guarded || world->guardians[nest->guardian].biome == nest->biome);
    }
    config_free(config);
}
