/* How long the built-in world takes, from a new profile to the last biome's big egg, for each way
 * of playing it. Creatures are off, so that this measures the map and the economy. `./dev climb`
 * runs it, and its arguments override settings. */
#include <inttypes.h>

#include "client-sim/sim_player.h"
#include "client/socket_transport.h"
#include "tests/bench/climber.h"
#include "tests/support/require.h"
#include "tests/support/test_server.h"

enum { GAMES = 9, BIOMES = 10, ROUND_TRIP_MS = 60, NAME_COLUMNS = 30 };

struct games {
    double minutes[GAMES][BIOMES_MAX];
};

/* ---- A runner bot on the real server, which checks the script's figures from outside */

/* A bot that has outgrown a biome before winning it skips it, and that counts as winning it. */
static uint32_t biomes_won(const struct sim_player *sim_player, uint32_t so_far) {
    const struct nest_map *map = nest_client_map(sim_player_client(sim_player));
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(sim_player_client(sim_player), &count);
    for (uint32_t i = 0; map && i < count; i++)
        if (map->nests[i].guardian != 0 && eggs[i].state == NEST_EGG_GONE &&
            map->nests[i].biome >= so_far)
            so_far = map->nests[i].biome + 1;
    return so_far;
}

static void play_bot(const char *const *overrides, uint32_t game, double minutes[BIOMES]) {
    static struct sim_counters counters;
    struct test_server fixture;
    test_server_start(&fixture, overrides);
    test_server_crash(&fixture);
    fixture.seed = game;
    test_server_boot(&fixture, overrides);

    struct fake_path path = {.round_trip_ms = ROUND_TRIP_MS};
    struct sim_player_options options = {
        .socket = nest_socket_adopt(test_server_add_transport(&fixture, 1, path)),
        .client = {.server = TEST_SERVER, .name = "climber", .plain = true},
        .nav_cache = nav_cache_create(),
        .bot = {.kind = BOT_RUNNER, .seed = game},
        .counters = &counters,
    };
    struct sim_player *sim_player;
    require(sim_player_create(&options, 0, &sim_player) == NEST_OK, "the bot could not connect");

    for (uint32_t won = 0; won < BIOMES;) {
        uint64_t now_ms = test_server_tick(&fixture);
        double now_minutes = (double)now_ms / 60000;
        nest_socket_receive(options.socket, now_ms);
        require(sim_player_step(sim_player, now_ms) && !sim_player_is_closed(sim_player),
                "the bot lost its connection");
        nest_socket_flush(options.socket, now_ms);
        uint32_t reached = now_minutes < GIVE_UP_MINUTES ? biomes_won(sim_player, won) : BIOMES;
        while (won < reached)
            minutes[won++] = now_minutes;
    }
    sim_player_destroy(sim_player);
    nav_cache_destroy(options.nav_cache);
    nest_socket_destroy(options.socket);
    test_server_finish(&fixture);
}

/* ---- The scripted strategies */

/* Returns the sum of the games' lengths. */
static double play_script(struct climber *climber, const struct strategy *strategy,
                          struct games *games) {
    double total = 0;
    for (uint32_t game = 0; game < GAMES; game++) {
        climber_play(climber, strategy, game, games->minutes[game]);
        total += games->minutes[game][BIOMES - 1];
    }
    return total;
}

/* Turns each knob for as long as that shortens the games: in large steps, and then in small. */
static struct games tune(struct climber *climber, struct strategy *strategy) {
    static const double factors[] = {2, 1 / 2.0, 1.3, 1 / 1.3};
    struct games best, games;
    double least = play_script(climber, strategy, &best);
    for (size_t i = 0; i < sizeof factors / sizeof *factors; i++) {
        for (enum knob knob = 0; knob < KNOB_COUNT;) {
            struct strategy turned = *strategy;
            turned.knobs[knob] *= factors[i];
            double total = play_script(climber, &turned, &games);
            if (total >= least) {
                knob++;
                continue;
            }
            least = total;
            best = games;
            *strategy = turned;
        }
    }
    return best;
}

/* ---- The report */

static void print_heading(const char *title, int columns) {
    printf("%-*s", NAME_COLUMNS, title);
    for (uint32_t biome = 0; biome < BIOMES; biome++)
        printf(" %*u", columns, biome + 1);
}

static void print_speeds(const struct climber *climber) {
    static const char *const plans[PLAN_COUNT] = {"no tools", "bat", "bat and traps", "ambush"};
    print_heading("Least Speed, by biome", 9);
    for (int is_perfect = 0; is_perfect < 2; is_perfect++) {
        for (enum tool_plan plan = 0; plan < PLAN_COUNT; plan++) {
            printf("\n%-9s%-*s", is_perfect ? "Perfect," : "Plain,", NAME_COLUMNS - 9, plans[plan]);
            for (uint32_t biome = 0; biome < BIOMES; biome++)
                printf(" %9" PRId64, climber_escapes(climber, is_perfect, plan)[biome].speed);
        }
    }
    puts("\n");
}

static int ascending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

struct spread {
    double least, median, most;
};

static struct spread spread_of(const struct games *games, uint32_t biome) {
    double minutes[GAMES];
    for (uint32_t game = 0; game < GAMES; game++)
        minutes[game] = games->minutes[game][biome];
    qsort(minutes, GAMES, sizeof *minutes, ascending);
    return (struct spread){minutes[0], minutes[GAMES / 2], minutes[GAMES - 1]};
}

static struct spread print_row(const char *name, const struct games *games) {
    struct spread last = spread_of(games, BIOMES - 1);
    printf("%-*s", NAME_COLUMNS, name);
    for (uint32_t biome = 0; biome < BIOMES; biome++)
        printf(" %5.1f", spread_of(games, biome).median);
    printf("  %7.1f  %7.1f\n", last.least, last.most);
    (void)fflush(stdout);
    return last;
}

static bool has_missed;

static void expect(bool is_met, const char *name, const char *target) {
    if (!is_met)
        printf("MISSED: \"%s\" should take %s\n", name, target);
    has_missed |= !is_met;
}

static void judge_plain(const char *name, const struct games *games) {
    struct spread last = print_row(name, games);
    expect(spread_of(games, 0).most <= 5, name, "five minutes at most to the first big egg");
    expect(last.least >= 2 * 60 && last.most <= 6 * 60, name, "two to six hours in every game");
}

int main(int argc, char **argv) {
    (void)argc;
    const char **overrides = (const char **)argv;
    overrides[0] = "creatures.enabled=false";
    struct config *config = test_config_load(NULL, overrides);
    struct climber *climber = climber_create(config);
    print_speeds(climber);
    print_heading("Median minutes to each big egg", 5);
    puts("  Fastest  Slowest");

    struct strategy plain = {"Plain running", .knobs = {300, 6000, 600, 3600, 0.5}};
    struct games games = tune(climber, &plain);
    judge_plain(plain.name, &games);
    for (uint32_t game = 0; game < GAMES; game++)
        play_bot(overrides, game, games.minutes[game]);
    judge_plain("A runner bot on the server", &games);

    struct strategy speedruns[] = {
        {"Perfect, any egg", true, .picks_eggs = true, .knobs = {200, 6000, 300, 3000, 0.25}},
        {"Perfect, tools", true, .uses_tools = true, .knobs = {150, 4000, 300, 1500, 0.25}},
        {"Perfect, tools, any egg", true, true, true, .knobs = {270, 11000, 250, 1400, 0.25}},
    };
    for (size_t i = 0; i < sizeof speedruns / sizeof *speedruns; i++) {
        games = tune(climber, &speedruns[i]);
        expect(print_row(speedruns[i].name, &games).least >= 60, speedruns[i].name,
               "at least an hour in every game");
    }

    /* These have no targets. */
    struct strategy variations[] = {
        {"Plain, tools", .uses_tools = true},
        {"Plain, given 1 last big egg", .gifts = 1},
        {"Plain, given 8", .gifts = 8},
        {"Plain, 8 h idle after biome 2", .idles_after_biome = 2},
        {"Plain, 8 h idle after biome 3", .idles_after_biome = 3},
    };
    for (size_t i = 0; i < sizeof variations / sizeof *variations; i++) {
        for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
            variations[i].knobs[knob] = plain.knobs[knob];
        play_script(climber, &variations[i], &games);
        print_row(variations[i].name, &games);
    }
    climber_destroy(climber);
    config_free(config);
    return has_missed ? EXIT_FAILURE : EXIT_SUCCESS;
}
