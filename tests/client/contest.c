#include "tests/client/contest.h"

#include <check.h>

#include "client-sim/sim_player.h"

enum { CONTESTANT, WITNESS, SIM_PLAYERS_MAX };

struct game {
    struct test_server fixture;
    struct nest_socket *socket;
    struct nav_cache *nav_cache;
    struct sim_player *sim_players[SIM_PLAYERS_MAX];
    struct sim_counters counters[SIM_PLAYERS_MAX];
    uint32_t sim_player_count;
};

static void add_sim_player(struct game *game, struct bot_options bot) {
    uint32_t index = game->sim_player_count++;
    game->counters[index].violations.log = stderr;
    struct sim_player_options options = {
        .socket = game->socket,
        .client = {.server = TEST_SERVER, .plain = true},
        .nav_cache = game->nav_cache,
        .bot = bot,
        .counters = &game->counters[index],
    };
    ck_assert_int_eq(sim_player_create(&options, game->fixture.now_ms, &game->sim_players[index]),
                     NEST_OK);
}

static void step(struct game *game) {
    uint64_t now_ms = test_server_tick(&game->fixture);
    nest_socket_receive(game->socket, now_ms);
    for (uint32_t i = 0; i < game->sim_player_count; i++)
        if (!sim_player_step(game->sim_players[i], now_ms))
            ck_abort_msg("out of memory");
    nest_socket_flush(game->socket, now_ms);
}

static void note_view(const struct game *game, struct score *score) {
    const struct room *room = newest_room(game->fixture.server);
    uint32_t viewed = room->players[CONTESTANT].input.view_tick;
    uint32_t tick = room->tick - room->players[CONTESTANT].ticks_behind;
    if (viewed != 0 && viewed < tick && tick - viewed > score->oldest_view_ticks)
        score->oldest_view_ticks = tick - viewed;
}

static void add_up(const struct game *game, struct contest contest, struct score *score) {
    score->eggs_per_minute += (double)game->counters[CONTESTANT].counts[COUNT_DELIVERIES] * 60 /
                              contest.seconds / contest.games;
    for (uint32_t i = 0; i < game->sim_player_count; i++) {
        const struct sim_counters *counters = &game->counters[i];
        score->violations += counters->violations.count;
        score->disconnects += counters->counts[COUNT_DISCONNECTS] + counters->counts[COUNT_RESUMES];
    }
    for (enum trick trick = 0; trick < TRICK_COUNT; trick++) {
        struct trick_record record =
            cheater_record(sim_player_bot(game->sim_players[CONTESTANT]), trick);
        score->tricks[trick].tried += record.tried;
        score->tricks[trick].refused += record.refused;
        score->tricks[trick].worked += record.worked;
    }
}

static void play_game(struct contest contest, uint32_t seed, struct score *score) {
    static struct game game;
    game = (struct game){.nav_cache = nav_cache_create()};
    test_server_start(&game.fixture, contest.settings);
    game.socket =
        nest_socket_adopt(test_server_add_transport(&game.fixture, SIM_PLAYERS_MAX, contest.path));

    struct bot_options bot = {
        .kind = contest.kind, .seed = seed, .biome = contest.biome, .is_careful = true};
    add_sim_player(&game, bot);
    while (!sim_player_has_joined(game.sim_players[CONTESTANT])) {
        ck_assert(!sim_player_is_closed(game.sim_players[CONTESTANT]));
        step(&game);
    }
    if (contest.has_witness)
        add_sim_player(&game, (struct bot_options){.kind = BOT_LOOTER, .biome = contest.biome});
    for (uint32_t tick = 0; tick < contest.seconds * TEST_TICK_RATE; tick++) {
        step(&game);
        note_view(&game, score);
    }
    add_up(&game, contest, score);

    for (uint32_t i = 0; i < game.sim_player_count; i++)
        sim_player_destroy(game.sim_players[i]);
    nav_cache_destroy(game.nav_cache);
    nest_socket_destroy(game.socket);
    test_server_finish(&game.fixture);
}

struct score contest_play(struct contest contest) {
    struct score score = {0};
    for (uint32_t seed = 1; seed <= contest.games; seed++)
        play_game(contest, seed, &score);
    return score;
}
