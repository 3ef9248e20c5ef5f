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
    uint32_t idle_ticks; /* first, or every theft would meet the creatures' senses alike */
    bool is_over, has_escaped, has_hit;
    struct nest_self self;                    /* after its last input */
    struct nest_point predicted[INPUTS_KEPT]; /* as each input was sent */
    uint32_t guardian;
    struct nest_point drawn[INPUTS_KEPT]; /* that guardian, after each input */
};

struct trial *trial_create(struct fake_path path, const char *setting) {
    struct trial *trial = calloc(1, sizeof *trial);
    ck_assert_ptr_nonnull(trial);
    test_server_start(&trial->fixture,
                      OVERRIDES("server.room_size=2", "server.grace_seconds=0", setting));
    trial->socket = nest_socket_adopt(test_server_add_transport(&trial->fixture, LINKS, path));
    trial->nav_cache = nav_cache_create();
    const struct config *config = trial->fixture.config;
    ck_assert(trial->socket && trial->nav_cache &&
              balance_find_escapes(config->world, &config->settings, trial->escapes) &&
              balance_measure(config->world, &config->settings,
                              balance_perfect_run(&config->settings), trial->perfect));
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

static uint32_t hundredths_between(struct nest_point a, struct nest_point b) {
    return (uint32_t)ceil(studs_between(a, b) * HUNDREDTHS);
}

static void judge_prediction(struct prediction_stats *predictions, const struct chase *chase) {
    struct nest_self now;
    if (!nest_client_self(chase->client, &now) || now.server_tick == chase->self.server_tick ||
        now.server_sequence == 0 || now.stunned_until > now.server_tick || now.dead)
        return;
    uint32_t place = now.server_sequence % INPUTS_KEPT;
    predictions->snapshots++;
    predictions->mispredicted += studs_between(now.server_position, chase->predicted[place]) > 0;
    if (studs_between(now.position, chase->self.position) > 0)
        histogram_add(&predictions->corrections,
                      hundredths_between(now.position, chase->self.position));

    struct nest_body real;
    if (nest_client_find_body(chase->client, chase->guardian, &real) &&
        real.activity == NEST_CHASING && real.tick == now.server_tick)
        histogram_add(&predictions->chaser_errors,
                      hundredths_between(real.position, chase->drawn[place]));
}

/* The last frame before the next input, which shows all of the newest one's step. */
static void draw(struct chase *chase, uint32_t biome, uint64_t now_ms) {
    const struct nest_view *view = nest_client_view(chase->client, now_ms);
    if (!view)
        return;
    chase->guardian = nest_client_map(chase->client)->guardians[biome - 1].entity;
    for (uint32_t i = 0; i < view->figure_count; i++)
        if (view->figures[i].entity == chase->guardian)
            chase->drawn[chase->self.sequence % INPUTS_KEPT] = view->figures[i].position;
}

static void play_tick(struct chase *chase, uint64_t now_ms) {
    for (struct nest_event event; nest_client_next_event(chase->client, &event);) {
        bot_handle_event(chase->bot, &event);
        if (event.kind == NEST_EVENT_CLOSED)
            ck_abort_msg("the bot was disconnected: %s", event.text);
        chase->has_hit |= event.kind == NEST_EVENT_HIT && event.entity == chase->self.entity;
        chase->has_escaped |= event.kind == NEST_EVENT_EGG && event.change == NEST_EGG_DELIVERED;
        chase->is_over |= chase->has_escaped || event.kind == NEST_EVENT_CATCH;
    }
    if (chase->idle_ticks > 0 && nest_client_self(chase->client, &chase->self)) {
        chase->idle_ticks--;
        nest_client_send_input(chase->client, &(struct nest_input){0});
    } else if (!bot_think(chase->bot, now_ms)) {
        ck_abort_msg("out of memory");
    }
    if (nest_client_self(chase->client, &chase->self))
        chase->predicted[chase->self.sequence % INPUTS_KEPT] = chase->self.position;
    chase->is_over |= chase->self.dead;
}

static void join(struct trial *trial, struct chase *chase, const struct bot_options *options) {
    *chase = (struct chase){.idle_ticks = (uint32_t)(options->seed % TEST_TICK_RATE)};
    struct nest_options guest = {.server = TEST_SERVER, .plain = true};
    ck_assert_int_eq(
        nest_client_connect(trial->socket, &guest, trial->fixture.now_ms, &chase->client), NEST_OK);
    chase->bot = bot_create(trial->nav_cache, chase->client, options);
    ck_assert_ptr_nonnull(chase->bot);
}

static void leave(struct trial *trial, struct chase *chase) {
    nest_client_leave(chase->client);
    struct nest_status status;
    do {
        uint64_t now_ms = test_server_tick(&trial->fixture);
        nest_socket_receive(trial->socket, now_ms);
        nest_socket_flush(trial->socket, now_ms);
        nest_client_status(chase->client, &status);
    } while (status.state != NEST_CLOSED);
    bot_destroy(chase->bot);
    nest_client_destroy(chase->client);
}

static bool escapes(struct trial *trial, struct cell cell) {
    struct chase thief, friend;
    join(trial, &thief, &cell.bot);
    if (cell.has_friend)
        join(trial, &friend,
             &(struct bot_options){BOT_ANTICIPATING, cell.bot.seed,
                                   .target = TARGET_PASSING_GUARDIAN});

    for (uint32_t tick = 0; !thief.is_over; tick++) {
        if (tick == GIVE_UP_TICKS)
            ck_abort_msg("a %s is stuck in biome %u", bot_kind_name(cell.bot.kind), cell.bot.biome);
        uint64_t now_ms = test_server_tick(&trial->fixture);
        nest_socket_receive(trial->socket, now_ms);
        draw(&thief, cell.bot.biome, now_ms);
        judge_prediction(&trial->predictions, &thief);
        play_tick(&thief, now_ms);
        if (cell.has_friend)
            play_tick(&friend, now_ms);
        nest_socket_flush(trial->socket, now_ms);
    }
    leave(trial, &thief);
    if (cell.has_friend) {
        trial->friend_hits += friend.has_hit;
        leave(trial, &friend);
    }
    while (test_server_stats(&trial->fixture).rooms > 0)
        test_server_tick(&trial->fixture);
    return thief.has_escaped;
}

double trial_escape_percent(struct trial *trial, struct cell cell, uint32_t chases) {
    const struct escape *unit = cell.is_of_speed_shown ? trial->escapes : trial->perfect;
    uint32_t escaped = 0;
    for (uint32_t seed = 1; seed <= chases; seed++) {
        /* Each chase is a new guest's, so this setting gives it its Speed. */
        struct rng rng = {seed};
        trial->fixture.config->settings.player.starting_speed =
            llround((double)unit[cell.bot.biome - 1].speed *
                    rng_between(&rng, cell.shares.least, cell.shares.most));
        server_reconfigure(trial->fixture.server, &trial->fixture.config->settings, NULL,
                           trial->escapes);
        cell.bot.seed = rng_below(&rng, UINT32_MAX);
        escaped += escapes(trial, cell);
    }
    return 100.0 * escaped / chases;
}

double percentile_studs(const struct histogram *hundredths, uint32_t percentile) {
    return (double)histogram_percentile(hundredths, percentile) / HUNDREDTHS;
}
