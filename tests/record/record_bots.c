/* Records a minute of 64 bots, with an operator at work, for another compiler's build to replay. */
#include "server/record/archive.h"
#include "tests/bench/stage.h"

enum { BOTS = 64, HALF_SECONDS = 30, SEED = 1 };

static void play(struct stage *stage) {
    for (uint32_t i = 0; i < HALF_SECONDS * stage->config->settings.server.tick_rate; i++)
        stage_play_a_tick(stage);
}

static void meddle(struct stage *stage) {
    struct settings settings = *server_settings(stage->server);
    settings.bat.hits_players = true;
    settings.eggs.carry_penalty = true;
    require(server_reconfigure(stage->server, &settings, NULL, (struct escape[BIOMES_MAX]){0}),
            "out of memory");

    struct director *director = server_director(stage->server);
    for (uint32_t i = 0; i < director->world->special_event_count; i++)
        director_start(director, i, NEVER_UNIX_MS);
    for (uint32_t i = 0; i < director->world->species_count; i++)
        director_patch(director, i, 0, &WATCHED_DEFAULTS);
}

int main(int argc, char **argv) {
    require(argc == 2, "give the directory in which to make recordings/");
    struct archive *archive = archive_create(argv[1]);
    require(archive, "out of memory");
    static struct stage stage;
    struct config *config = stage_config();
    config->settings.record.enabled = true;
    config->settings.record.keep_free_megabytes = 0;
    stage_open(&stage, config, archive_sink(archive), SEED);
    stage_add_bots(&stage, BOTS, config->world->biome_count, SEED);
    play(&stage);
    meddle(&stage);
    play(&stage);
    stage_close(&stage);
    archive_destroy(archive);
    return 0;
}
