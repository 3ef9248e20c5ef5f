#include "tests/fairness/trial.h"

#include <check.h>
#include <stdlib.h>

#include "client/map_terrain.h"
#include "client/prediction.h"
#include "server/game/rng.h"

enum { LINKS = 8, GIVE_UP_TICKS = 300 * TEST_TICK_RATE, HUNDREDTHS = 100 };

struct chase {
    struct nest_client *client;
    struct bot *bot;
    bool is_over, has_escaped;
    struct nest_self self;                    /* after its last input */
    struct nest_point predicted[INPUTS_KEPT]; /* as each input was sent */
};

struct trial *trial_create(struct fake_path path, bool is_compensated) {
    struct trial *trial = calloc(1, sizeof *trial);
    ck_assert_ptr_nonnull(trial);
    test_server_start(&trial->fixture,
                      OVERRIDES("creatures.enabled=false", "server.room_size=1",
                                "server.grace_seconds=0",
                                is_compensated ? NULL : "lag.max_rewind_seconds=0"));
    trial->socket = nest_socket_adopt(test_server_add_transport(&trial->fixture, LINKS, path));
    trial->nav_cache = nav_cache_create();
    const struct config *config = trial->fixture.config;
    ck_assert(trial->socket && trial->nav_cache &&
              balance_find_escapes(config->world, &config->settings, trial->escapes));
    return trial;
}

void trial_destroy(struct trial *trial) {
    nav_cache_destroy(trial->nav_cache);
    nest_socket_destroy(trial->socket);
    test_server_finish(&trial->fixture);
    free(trial);
}

static double studs_between(struct nest_point a, struct nest_point b) {
    return vec2_distance(vec2_from_point(a), vec2_from_point(b));
}

static void judge_prediction(struct prediction_stats *predictions, const struct chase *chase) {
    struct nest_self now;
    if (!nest_client_self(chase->client, &now) || now.server_tick == chase->self.server_tick ||
        now.server_sequence == 0 || now.stunned_until > now.server_tick || now.dead)
        return;
    double studs = studs_between(now.position, chase->self.position);
    histogram_add(&predictions->corrections, (uint32_t)ceil(studs * HUNDREDTHS));
    predictions->corrected += studs > 0;
    predictions->mispredicted +=
        studs_between(now.server_position, chase->predicted[now.server_sequence % INPUTS_KEPT]) > 0;
}

static void play_tick(struct chase *chase) {
    for (struct nest_event event; nest_client_next_event(chase->client, &event);) {
        bot_handle_event(chase->bot, &event);
        if (event.kind == NEST_EVENT_CLOSED)
            ck_abort_msg("the bot was disconnected: %s", event.text);
        chase->has_escaped |= event.kind == NEST_EVENT_EGG && event.change == NEST_EGG_DELIVERED;
        chase->is_over |= chase->has_escaped || event.kind == NEST_EVENT_CATCH;
    }
    if (!bot_think(chase->bot))
        ck_abort_msg("out of memory");
    if (nest_client_self(chase->client, &chase->self))
        chase->predicted[chase->self.sequence % INPUTS_KEPT] = chase->self.position;
    chase->is_over |= chase->self.dead;
}

static void leave(struct trial *trial, struct nest_client *client) {
    nest_client_leave(client);
    struct nest_status status;
    do {
        uint64_t now_ms = test_server_tick(&trial->fixture);
        nest_socket_receive(trial->socket, now_ms);
        nest_socket_flush(trial->socket, now_ms);
        nest_client_status(client, &status);
    } while (status.state != NEST_CLOSED || test_server_stats(&trial->fixture).rooms > 0);
    nest_client_destroy(client);
}

static bool escapes(struct trial *trial, const struct bot_options *options) {
    struct chase chase = {0};
    struct nest_options guest = {.server = TEST_SERVER, .plain = true};
    ck_assert_int_eq(
        nest_client_connect(trial->socket, &guest, trial->fixture.now_ms, &chase.client), NEST_OK);
    chase.bot = bot_create(trial->nav_cache, chase.client, options);
    ck_assert_ptr_nonnull(chase.bot);

    for (uint32_t tick = 0; !chase.is_over; tick++) {
        if (tick == GIVE_UP_TICKS)
            ck_abort_msg("a %s is stuck in biome %u", bot_kind_name(options->kind), options->biome);
        uint64_t now_ms = test_server_tick(&trial->fixture);
        nest_socket_receive(trial->socket, now_ms);
        judge_prediction(&trial->predictions, &chase);
        play_tick(&chase);
        nest_socket_flush(trial->socket, now_ms);
    }
    bot_destroy(chase.bot);
    leave(trial, chase.client);
    return chase.has_escaped;
}

static double share_of_escape_speed(enum pace pace, struct rng *rng) {
    if (pace == PACE_NEAR)
        return rng_between(rng, 0.7, 1.4);
    return pace == PACE_QUARTER ? 0.25 : 2;
}

double trial_escape_percent(struct trial *trial, struct cell cell, uint32_t chases) {
    uint32_t escaped = 0;
    for (uint32_t seed = 1; seed <= chases; seed++) {
        /* Each chase is a new guest's, so this setting gives it its Speed. */
        struct rng rng = {seed};
        trial->fixture.config->settings.player.starting_speed = llround(
            (double)trial->escapes[cell.biome - 1].speed * share_of_escape_speed(cell.pace, &rng));
        server_reconfigure(trial->fixture.server, &trial->fixture.config->settings, NULL,
                           trial->escapes);
        escaped += escapes(trial, &(struct bot_options){.kind = cell.kind,
                                                        .seed = rng_below(&rng, UINT32_MAX),
                                                        .biome = cell.biome});
    }
    return 100.0 * escaped / chases;
}

double prediction_stats_correction_studs(const struct prediction_stats *predictions,
                                         uint32_t percentile) {
    return (double)histogram_percentile(&predictions->corrections, percentile) / HUNDREDTHS;
}
