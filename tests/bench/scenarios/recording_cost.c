/* What recording costs the server, which is too little to tell from the noise of real sockets. Two
 * servers play the same game on the simulated network, and one records it to a real disk. */
#include "server/record/archive.h"
#include "server/util/monotonic.h"
#include "tests/support/bot_game.h"

enum { WARM_UP_SECONDS = 20 };

static uint64_t other_threads_cpu_ns(void) {
    uint64_t own_ns = thread_cpu_ns();
    return clock_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
}

static struct archive_stats once_written(struct archive *archive) {
    while (archive_read_stats(archive).queued_bytes > 0)
        nanosleep(&(struct timespec){.tv_nsec = 10 * NS_PER_MS}, NULL);
    return archive_read_stats(archive);
}

int main(int argc, char **argv) {
    uint32_t bots = argc == 5 ? number_from(argv[2], BOTS_MAX) : 0;
    uint32_t seconds = argc == 5 ? number_from(argv[3], SECONDS_MAX) : 0;
    uint32_t seed = argc == 5 ? number_from(argv[4], SEED_MAX) : 0;
    if (!bots || !seconds || !seed) {
        fprintf(stderr,
                "usage: recording-cost DIRECTORY BOTS SECONDS SEED\n"
                "The numbers run from 1 to %d, %d and %d.\n",
                BOTS_MAX, SECONDS_MAX, SEED_MAX);
        return 2;
    }
    struct archive *archive = archive_create(argv[1]);
    require(archive, "out of memory");
    static struct bot_game games[2];
    for (uint32_t i = 0; i < 2; i++) {
        struct config *config = test_config_load(NULL, OVERRIDES(NULL));
        config->settings.record.enabled = i == 1;
        bot_game_open(&games[i], config, archive_sink(archive), seed);
        bot_game_add_bots(&games[i], bots, config->world->biome_count, seed);
    }

    double spent_us[2];
    bot_games_compare(games, WARM_UP_SECONDS, spent_us);
    struct archive_stats before = once_written(archive);
    uint64_t writer_began_ns = other_threads_cpu_ns();
    bot_games_compare(games, seconds, spent_us);
    struct archive_stats after = once_written(archive);
    double writer_us = (double)(other_threads_cpu_ns() - writer_began_ns) / 1e3;
    double player_ticks = (double)bots * seconds * TEST_TICK_RATE;

    bot_game_close(&games[0]);
    bot_game_close(&games[1]);
    archive_destroy(archive);
    require(after.written_bytes > before.written_bytes &&
                after.cut_by_slow_disk + after.cut_by_failed_write == 0,
            "the game was not all recorded");
    printf("{\"without_us\": %.4f, \"with_us\": %.4f, \"writer_us\": %.4f, \"bytes_s\": %.1f}\n",
           spent_us[0], spent_us[1], writer_us / player_ticks,
           (double)(after.written_bytes - before.written_bytes) / bots / seconds);
    return 0;
}
