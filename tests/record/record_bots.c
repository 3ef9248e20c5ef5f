/* Records a minute of 64 bots, with an operator at work, for another compiler's build to replay. */
#include "server/record/archive.h"
#include "tests/support/bot_game.h"

enum { BOTS = 64, HALF_SECONDS = 30, SEED = 1 };

static void play(struct bot_game *game) {
    for (uint32_t i = 0; i < HALF_SECONDS * TEST_TICK_RATE; i++)
        bot_game_tick(game);
}

static void run_admin_actions(struct bot_game *game) {
    struct settings settings = *server_settings(game->fixture.server);
    settings.bat.hits_players = true;
    settings.eggs.carry_penalty = true;
    require(
        server_reconfigure(game->fixture.server, &settings, NULL, (struct escape[BIOMES_MAX]){0}),
        "out of memory");

    struct director *director = server_director(game->fixture.server);
    for (uint32_t i = 0; i < director->world->special_event_count; i++)
        director_start(director, i, NEVER_UNIX_MS);
    for (uint32_t i = 0; i < director->world->species_count; i++)
        director_patch(director, i, 0, &WATCHED_DEFAULTS);
}

int main(int argc, char **argv) {
    require(argc == 2, "give the directory in which to make recordings/");
    struct archive *archive = archive_create(argv[1]);
    require(archive, "out of memory");
    static struct bot_game game;
    struct config *config = test_config_load(NULL, OVERRIDES(NULL));
    config->settings.record.enabled = true;
    config->settings.record.keep_free_megabytes = 0;
    bot_game_open(&game, config, archive_sink(archive), SEED);
    bot_game_add_bots(&game, BOTS, config->world->biome_count, SEED);
    play(&game);
    run_admin_actions(&game);
    play(&game);
    bot_game_close(&game);
    archive_destroy(archive);
    return 0;
}
