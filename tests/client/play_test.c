/* Bots against the real server, on the simulated network. */
#include "client-sim/bot.h"
#include "tests/client/rig.h"
#include "tests/support/test.h"

enum { BOTS_MAX = 64, SEQUENCES_KEPT = 64 };

static const struct fake_path paths[] = {
    {0}, {.round_trip_ms = 150, .jitter_ms = 20, .loss_percent = 5}};

struct deeds {
    int deliveries, drops, escapes, catches, bat_hits, trap_triggers, hazard_deaths;
    int predictions, mispredictions;
};

struct player {
    struct nest_client *client;
    struct bot *bot;
    struct nest_self predicted[SEQUENCES_KEPT];
};

struct game {
    struct rig rig;
    struct nest_socket *socket;
    struct bot_atlas *atlas;
    struct player players[BOTS_MAX];
    uint32_t count;
    struct deeds deeds;
};

static struct game game;

static void start(struct fake_path path, const char *setting) {
    game = (struct game){.atlas = bot_atlas_create()};
    rig_start(&game.rig, RIG_SETTINGS(setting));
    game.socket = nest_socket_adopt(rig_add_transport(&game.rig, BOTS_MAX, path));
}

static void add_bot(enum bot_kind kind, uint32_t biome) {
    struct player *player = &game.players[game.count++];
    struct nest_options options = {.server = RIG_SERVER};
    ck_assert_int_eq(nest_client_connect(game.socket, &options, 0, &player->client), NEST_OK);
    player->bot =
        bot_create(game.atlas, player->client, &(struct bot_options){kind, game.count, biome});
}

static void count_deed(const struct nest_event *event) {
    struct deeds *deeds = &game.deeds;
    uint32_t kind = event->kind, change = event->change;
    deeds->deliveries += kind == NEST_EVENT_EGG && change == NEST_EGG_DELIVERED;
    deeds->drops += kind == NEST_EVENT_EGG && change == NEST_EGG_FELL;
    deeds->escapes += kind == NEST_EVENT_CHASE && change == NEST_CHASE_ESCAPED;
    deeds->catches += kind == NEST_EVENT_CATCH;
    deeds->bat_hits += kind == NEST_EVENT_HIT;
    deeds->trap_triggers += kind == NEST_EVENT_TRAP && change == NEST_TRAP_FIRED;
    deeds->hazard_deaths += kind == NEST_EVENT_PLAYER && change == NEST_PLAYER_DIED_IN_HAZARD;
}

static void judge_prediction(struct player *player) {
    struct nest_self self;
    if (!nest_client_self(player->client, &self))
        return;
    player->predicted[self.sequence % SEQUENCES_KEPT] = self;
    const struct nest_self *then = &player->predicted[self.server_sequence % SEQUENCES_KEPT];
    if (then->entity == 0 || then->sequence != self.server_sequence)
        return;
    game.deeds.predictions++;
    game.deeds.mispredictions +=
        then->position.x != self.server_position.x || then->position.z != self.server_position.z;
}

static void take_turn(struct player *player) {
    struct nest_self self = {0};
    nest_client_self(player->client, &self);
    for (struct nest_event event; nest_client_next_event(player->client, &event);) {
        if (event.kind == NEST_EVENT_CLOSED)
            ck_abort_msg("%s", event.text);
        if (event.entity == self.entity)
            count_deed(&event);
        bot_notice(player->bot, &event);
    }
    if (!bot_think(player->bot))
        ck_abort_msg("out of memory");
    judge_prediction(player);
}

static void play_until(uint32_t seconds) {
    while (game.rig.tick < seconds * RIG_TICK_RATE) {
        uint64_t now_ms = rig_tick(&game.rig);
        nest_socket_receive(game.socket, now_ms);
        for (uint32_t i = 0; i < game.count; i++)
            take_turn(&game.players[i]);
        nest_socket_flush(game.socket, now_ms);
    }
}

static void finish(void) {
    for (uint32_t i = 0; i < game.count; i++)
        bot_destroy(game.players[i].bot);
    bot_atlas_destroy(game.atlas);
    nest_socket_destroy(game.socket);
    rig_finish(&game.rig);
}

TEST_EACH(a_swarm_of_the_default_mix_shows_the_whole_game, COUNT_OF(paths)) {
    start(paths[row], NULL);
    while (game.count < BOTS_MAX)
        for (enum bot_kind kind = 0; kind < BOT_KIND_COUNT; kind++)
            for (uint32_t i = 0; i < bot_kind_default_share(kind); i++)
                add_bot(kind, 0);
    play_until(10);
    ck_assert_int_gt(game.deeds.deliveries, 0);
    play_until(60);
    finish();
    ck_assert(game.deeds.drops > 0 && game.deeds.escapes > 0 && game.deeds.catches > 0);
    ck_assert(game.deeds.bat_hits > 0 && game.deeds.trap_triggers > 0);
}

TEST_EACH(a_new_fighter_gets_home_with_bat_and_traps, COUNT_OF(paths)) {
    start(paths[row], NULL);
    add_bot(BOT_FIGHTER, 1);
    play_until(240);
    finish();
    ck_assert_int_gt(game.deeds.escapes, 4 * game.deeds.catches);
    ck_assert(game.deeds.bat_hits > 0 && game.deeds.trap_triggers > 0);
}

TEST_EACH(a_runner_at_top_speed_delivers_from_the_last_biome, COUNT_OF(paths)) {
    start(paths[row], "player.starting_speed=100000000000");
    add_bot(BOT_RUNNER, 10);
    play_until(240);
    finish();
    ck_assert_int_gt(game.deeds.deliveries, 3);
    ck_assert_int_eq(game.deeds.catches + game.deeds.hazard_deaths, 0);
}

TEST(on_a_clean_link_prediction_equals_the_servers_position) {
    start((struct fake_path){.round_trip_ms = 150}, "player.starting_speed=100000000000");
    add_bot(BOT_SCAVENGER, 9);
    play_until(60);
    finish();
    ck_assert_int_gt(game.deeds.deliveries, 0);
    ck_assert_int_gt(game.deeds.predictions, 1500);
    ck_assert_int_eq(game.deeds.mispredictions, 0);
}
