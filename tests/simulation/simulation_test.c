#include <stdlib.h>
#include <string.h>

#include "tests/simulation/soak.h"
#include "tests/support/test.h"

TEST(the_fixed_seeds_meet_every_fault_and_break_no_rule) {
    ck_assert(soak_run(&(struct soak_options){
        .first = {.seed = 1, .minutes = 4},
        .seed_count = 18,
        .jobs = 1,
        .program = "build/simulate",
        .report = stderr,
    }));
}

static struct simulation_result run_for_a_minute(uint64_t seed) {
    struct simulation_result result;
    simulation_run(&(struct simulation_options){.seed = seed, .minutes = 1}, &result);
    return result;
}

/* The run in between leaves the heap and libsodium in another state. Even seeds have mods. */
TEST(a_seed_decides_all_that_happens) {
    struct simulation_result first = run_for_a_minute(2);
    struct simulation_result other = run_for_a_minute(1);
    struct simulation_result again = run_for_a_minute(2);
    ck_assert_mem_eq(&first, &again, sizeof first);
    ck_assert_uint_ne(first.trace, other.trace);
}

TEST(seeds_that_leave_a_fault_untried_do_not_pass) {
    char *text;
    size_t size;
    FILE *report = open_memstream(&text, &size);
    ck_assert(!soak_run(&(struct soak_options){
        .first = {.seed = 1, .minutes = 1, .players = 1},
        .seed_count = 1,
        .jobs = 1,
        .report = report,
    }));
    fclose(report);
    ck_assert_ptr_nonnull(strstr(text, "never tried"));
    free(text);
}

LONG_TEST_EACH(ten_thousand_grants_and_debits_each_happen_once, 4) {
    struct simulation_result result;
    simulation_run(&(struct simulation_options){(uint64_t)row + 1, .minutes = 20, .grants = 10000},
                   &result);
    ck_assert_uint_ge(result.totals[TOTAL_GRANTS_REPEATED], 10000);
    ck_assert_uint_eq(result.totals[TOTAL_FEEDS_REPLAYED], 1);
}
