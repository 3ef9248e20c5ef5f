/* What creatures cost the server, which is too little to tell from the noise of real sockets. Two
 * real servers that differ in one thing are played by bots on the simulated network. They take
 * turns tick by tick, so that the machine's other load falls on both, and only server_tick is
 * timed. */
#include <string.h>

#include "tests/support/bot_game.h"

enum { WARM_UP_SECONDS = 20, SLEEPER_FACTOR = 10 };

enum population { NO_CREATURES, USUAL_CREATURES, MANY_SLEEPERS };

/* Copies of the last creature, which is in the last biome. */
static void add_sleepers(struct world *world) {
    uint32_t wanted = world->creature_count * SLEEPER_FACTOR;
    require(wanted > 0 && wanted <= CREATURES_MAX, "the world cannot have ten times its creatures");
    struct creature_spec last = world->creatures[world->creature_count - 1];
    require(last.biome == world->biome_count - 1, "the last biome has no creature to copy");
    world->biomes[last.biome].creature_count += wanted - world->creature_count;
    while (world->creature_count < wanted)
        world->creatures[world->creature_count++] = last;
}

int main(int argc, char **argv) {
    bool of_sleepers = argc == 5 && strcmp(argv[1], "sleepers") == 0;
    bool is_known = of_sleepers || (argc == 5 && strcmp(argv[1], "creatures") == 0);
    uint32_t bots = is_known ? number_from(argv[2], BOTS_MAX) : 0;
    uint32_t seconds = is_known ? number_from(argv[3], SECONDS_MAX) : 0;
    uint32_t seed = is_known ? number_from(argv[4], SEED_MAX) : 0;
    if (!bots || !seconds || !seed) {
        fprintf(stderr,
                "usage: creature-cost creatures|sleepers BOTS SECONDS SEED\n"
                "The numbers run from 1 to %d, %d and %d.\n",
                BOTS_MAX, SECONDS_MAX, SEED_MAX);
        return 2;
    }

    /* The sleepers lie in the last biome, so for them the bots keep out of it. */
    static struct bot_game games[2];
    for (uint32_t i = 0; i < 2; i++) {
        enum population population = (enum population)(of_sleepers + i);
        struct config *config = test_config_load(NULL, OVERRIDES(NULL));
        config->settings.creatures.enabled = population != NO_CREATURES;
        if (population == MANY_SLEEPERS)
            add_sleepers(config->world);
        bot_game_open(&games[i], config, NULL, seed);
        bot_game_add_bots(&games[i], bots, config->world->biome_count - of_sleepers, seed);
    }
    double spent_us[2];
    bot_games_compare(games, WARM_UP_SECONDS, spent_us);
    bot_games_compare(games, seconds, spent_us);
    bot_game_close(&games[0]);
    bot_game_close(&games[1]);
    printf("{\"without_us\": %.4f, \"with_us\": %.4f}\n", spent_us[0], spent_us[1]);
    return 0;
}
