#include "tests/simulation/simulation.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "server/core/server.h"
#include "server/util/log.h"
#include "tests/simulation/checks/ledger.h"
#include "tests/simulation/checks/mod_model.h"
#include "tests/simulation/checks/profile_model.h"
#include "tests/simulation/checks/recordings.h"
#include "tests/simulation/checks/restart.h"
#include "tests/simulation/checks/room_model.h"
#include "tests/simulation/disk.h"
#include "tests/simulation/faults.h"
#include "tests/simulation/host.h"
#include "tests/simulation/mod_set.h"
#include "tests/simulation/shop.h"
#include "tests/simulation/stranger.h"
#include "tests/simulation/user.h"
#include "tests/support/test_server.h"

enum { START_MS = 1000, USUAL_TICK_RATE = 30, DAY_MS = 24 * 60 * MINUTE_MS };
enum { RECORDED_ONE_IN = 8 }; /* seeds, as a replay runs the rooms twice */

/* The longest that the server may be down, a character hold a seat and a rate limit bite. */
enum { RECOVERY_MAX_MS = 2 * MINUTE_MS };

/* ---- What the parts share */

__attribute__((format(printf, 3, 0))) static void
say(const struct simulation *simulation, const char *prefix, const char *format, va_list values) {
    fprintf(stderr, "%4" PRIu64 ".%03" PRIu64 " s: %s", simulation->now_ms / 1000,
            simulation->now_ms % 1000, prefix);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
}

void note(const struct simulation *simulation, const char *format, ...) {
    va_list values;
    va_start(values, format);
    say(simulation, "", format, values);
    va_end(values);
}

void violation(const struct simulation *simulation, const char *format, ...) {
    va_list values;
    va_start(values, format);
    say(simulation, "violation: ", format, values);
    va_end(values);
    _exit(EXIT_FAILURE); /* with no report of the leaks that this leaves */
}

void *allocate(uint64_t size) {
    void *memory = calloc(1, size);
    if (!memory)
        abort();
    return memory;
}

/* ---- Keys, secrets and room instances come from the seed too */

static struct rng sodium_rng;

static const char *seeded_name(void) {
    return "seeded";
}

static uint32_t seeded_word(void) {
    return (uint32_t)rng_next(&sodium_rng);
}

static void seeded_bytes(void *const bytes, const size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)seeded_word();
}

static void seed_sodium(uint64_t seed) {
    static randombytes_implementation seeded = {
        .implementation_name = seeded_name, .random = seeded_word, .buf = seeded_bytes};
    if (randombytes_set_implementation(&seeded) != 0 || sodium_init() < 0)
        abort();
    sodium_rng.state = seed; /* only now, as the first sodium_init draws and the rest do not */
}

/* ---- A run */

/* Most bugs need few players, and a small crowd covers more ground in the same time. */
static uint32_t draw_user_count(struct rng *rng) {
    return one_in(rng, 10) ? random_between(rng, 7, SIMULATION_PLAYERS_MAX)
                           : random_between(rng, 2, 6);
}

static struct config_spec draw_config_spec(struct simulation *simulation) {
    static const uint32_t tick_rates[] = {10, 20, 30, 30, 30, 30, 30, 60};
    struct rng *rng = &simulation->rng;
    struct config_spec spec = {.room_size = simulation->user_count, .tick_rate = USUAL_TICK_RATE};
    spec.restart_seed = rng_next(rng);
    spec.reload_seed = rng_next(rng);
    spec.world_seed = rng_next(rng);
    if (simulation->options->players == 0) {
        spec.tick_rate = tick_rates[rng_below(rng, COUNT_OF(tick_rates))];
        spec.room_size =
            random_between(rng, one_in(rng, 4) ? 1 : (int)spec.room_size, SIMULATION_PLAYERS_MAX);
    }
    return spec;
}

/* Their runs go through midnight, for the daily reward. */
static void choose_mods(struct simulation *simulation) {
    const struct simulation_options *options = simulation->options;
    simulation->has_mods = mod_set_is_built() && (options->has_mods || options->seed % 2 == 0);
    if (simulation->has_mods)
        simulation->fixture->start_unix_ms +=
            DAY_MS - START_UNIX_MS % DAY_MS -
            rng_below(&simulation->rng, options->minutes * MINUTE_MS);
}

static void set_up(struct simulation *simulation) {
    struct rng *rng = &simulation->rng;
    uint32_t players = simulation->options->players;
    log_set_level(simulation->options->is_verbose ? LOG_LEVEL_DEBUG : LOG_LEVEL_ERROR);
    seed_sodium(rng_next(rng));
    test_server_init(simulation->fixture, rng_next(rng));
    simulation->network = simulation->fixture->network;
    simulation->fixture->recordings = recordings_create(simulation);
    simulation->is_recorded = simulation->options->seed % RECORDED_ONE_IN == 0;
    choose_mods(simulation);
    simulation->ledger = ledger_create();
    simulation->disk = disk_create(simulation);
    users_create(simulation, players != 0 ? players : draw_user_count(rng));
    struct config_spec spec = draw_config_spec(simulation);
    simulation->host = host_create(simulation, spec);
    simulation->stranger = stranger_create(simulation);
    simulation->shop = shop_create(simulation);
    simulation->has_feed = simulation->options->grants != 0 || one_in(rng, 2);

    /* Friends stay together through a change of world, where strangers are split up. */
    bool are_friends = players != 0 || one_in(rng, 3);
    for (uint32_t i = 0; are_friends && i < simulation->user_count && i < spec.room_size; i++)
        simulation->users[i].room = "den";
    note(simulation, "seed %" PRIu64 ": %u players, rooms of %u, %u ticks a second%s",
         simulation->options->seed, simulation->user_count, spec.room_size, spec.tick_rate,
         simulation->has_mods ? ", with mods" : "");
}

static void tick(struct simulation *simulation) {
    simulation->now_us += 1000000 / host_tick_rate(simulation->host);
    simulation->now_ms = simulation->now_us / 1000;
    shop_step(simulation->shop);
    if (host_step(simulation->host)) {
        shop_watch(simulation->shop);
        if (simulation->has_mods)
            mod_models_follow_mods(simulation);
        profile_models_check(simulation);
        room_models_check(simulation);
        restart_check_players(simulation);
        disk_report(simulation->disk);
        collections_check(simulation);
        ledger_close_tick(simulation);
        simulation->result->player_ticks += server_player_count(simulation->server);
    }
    for (uint32_t i = 0; i < simulation->user_count; i++)
        user_step(simulation, &simulation->users[i]);
    stranger_step(simulation);
    simulation->result->ticks++;
}

/* Until an input that they send from now on has moved through the room and come back. */
static void await_play(struct simulation *simulation, const struct user *user,
                       uint64_t deadline_ms) {
    uint32_t awaited = 0;
    for (struct nest_self self;; tick(simulation)) {
        REQUIRE(simulation, simulation->now_ms < deadline_ms,
                "the faults are long over, and user %u cannot play", user->number);
        if (!user->is_playing || !nest_client_self(user->client, &self))
            awaited = 0;
        else if (awaited == 0)
            awaited = self.sequence + 1;
        else if (self.server_sequence >= awaited && host_is_serving(simulation->host))
            return;
    }
}

static void recover(struct simulation *simulation) {
    uint64_t deadline_ms = simulation->now_ms + RECOVERY_MAX_MS;
    faults_end(simulation);
    for (uint32_t i = 0; i < simulation->user_count; i++)
        await_play(simulation, &simulation->users[i], deadline_ms);
    for (; !shop_is_done(simulation->shop); tick(simulation))
        REQUIRE(simulation, simulation->now_ms < deadline_ms,
                "the faults are long over, and a grant is still due");

    host_shut_down(simulation->host);
    while (simulation->server)
        tick(simulation);
    ledger_audit(simulation, true);
    profile_models_audit(simulation);
    shop_audit(simulation->shop);
}

static void tear_down(struct simulation *simulation) {
    struct fake_faults faults = fake_network_faults(simulation->network);
    simulation->result->totals[TOTAL_LOSSES] = faults.lost;
    simulation->result->totals[TOTAL_DUPLICATES] = faults.duplicated;
    simulation->result->totals[TOTAL_REORDERINGS] = faults.reordered;
    simulation->result->simulated_ms = simulation->now_ms - START_MS;

    users_destroy(simulation);
    free(simulation->stranger);
    host_destroy(simulation->host);
    test_server_finish(simulation->fixture);
    free(simulation->fixture->recordings);
    shop_destroy(simulation->shop);
    mod_models_destroy(simulation);
    disk_destroy(simulation->disk);
    room_models_destroy(simulation);
    profile_models_destroy(simulation);
    ledger_destroy(simulation->ledger);
}

void simulation_run(const struct simulation_options *options, struct simulation_result *result) {
    *result = (struct simulation_result){0};
    struct test_server fixture;
    struct simulation simulation = {options,
                                    result,
                                    {hash_pair(options->seed, 1)},
                                    .now_ms = START_MS,
                                    .now_us = START_MS * UINT64_C(1000),
                                    .fixture = &fixture};
    struct faults faults;
    set_up(&simulation);
    faults_plan(&simulation, &faults);
    while (simulation.now_ms < START_MS + (uint64_t)options->minutes * MINUTE_MS) {
        faults_inject(&simulation, &faults);
        tick(&simulation);
    }
    recover(&simulation);
    tear_down(&simulation);
}
