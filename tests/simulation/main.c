/* The `simulate` program: one seed with its log, or many with their totals. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#include "tests/simulation/soak.h"

enum { EXIT_USAGE = 2, MINUTES_MAX = 24 * 60, HOURS_MAX = 1000000 };

enum { GRANTS_MAX = 1000000 };

static const char usage[] =
    "Usage: simulate [OPTION...]\n"
    "Runs the whole server on simulated time, with faults, and checks every tick.\n\n"
    "  --seed N      the seed to run, or the first of many (default 1)\n"
    "  --hours N     run as many seeds as make so many simulated hours, and print totals\n"
    "  --jobs N      so many seeds at once (default 1)\n"
    "  --keep-going  run the rest of the seeds after one has failed\n"
    "  --minutes N   of faults in each seed (default 10)\n"
    "  --players N   so many in one room at 30 ticks a second (default: the seed decides)\n"
    "  --grants N    so many grants and debits in each seed (default 12 a minute)\n"
    "  --mods        every seed has mods (default: the even ones)\n"
    "  --verbose     print each configuration, and the server's debug log\n";

static uint64_t read_number(const char *option, uint64_t least, uint64_t most) {
    char *end;
    errno = 0;
    uint64_t number = strtoull(optarg, &end, 10);
    if (optarg[0] >= '0' && optarg[0] <= '9' && *end == '\0' && errno == 0 && number >= least &&
        number <= most)
        return number;
    fprintf(stderr, "simulate: --%s %s: use a whole number from %" PRIu64 " to %" PRIu64 "\n",
            option, optarg, least, most);
    exit(EXIT_USAGE);
}

static struct soak_options read_options(int argc, char **argv) {
    static const struct option known[] = {
        {"seed", required_argument, NULL, 's'},
        {"hours", required_argument, NULL, 'H'},
        {"jobs", required_argument, NULL, 'j'},
        {"minutes", required_argument, NULL, 'm'},
        {"players", required_argument, NULL, 'p'},
        {"grants", required_argument, NULL, 'g'},
        {"verbose", no_argument, NULL, 'v'},
        {"keep-going", no_argument, NULL, 'k'},
        {"mods", no_argument, NULL, 'M'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct soak_options options = {
        {1, .minutes = SIMULATION_USUAL_MINUTES}, .jobs = 1, .program = argv[0], .report = stdout};
    uint64_t hours = 0;
    int letter;
    while ((letter = getopt_long(argc, argv, "", known, NULL)) != -1 && letter != '?') {
        if (letter == 's')
            options.first.seed = read_number("seed", 0, INT64_MAX);
        else if (letter == 'H')
            hours = read_number("hours", 1, HOURS_MAX);
        else if (letter == 'j')
            options.jobs = (uint32_t)read_number("jobs", 1, SOAK_JOBS_MAX);
        else if (letter == 'm')
            options.first.minutes = (uint32_t)read_number("minutes", 1, MINUTES_MAX);
        else if (letter == 'p')
            options.first.players = (uint32_t)read_number("players", 1, SIMULATION_PLAYERS_MAX);
        else if (letter == 'g')
            options.first.grants = (uint32_t)read_number("grants", 1, GRANTS_MAX);
        else if (letter == 'M')
            options.first.has_mods = true;
        else if (letter == 'k')
            options.keeps_going = true;
        else if (letter == 'v')
            options.first.is_verbose = true;
        else
            break;
    }
    if (letter != -1 || optind < argc) {
        fputs(usage, letter == 'h' ? stdout : stderr);
        exit(letter == 'h' ? EXIT_SUCCESS : EXIT_USAGE);
    }
    options.seed_count = (hours * 60 + options.first.minutes - 1) / options.first.minutes;
    return options;
}

int main(int argc, char **argv) {
    struct soak_options options = read_options(argc, argv);
    if (options.seed_count > 0)
        return soak_run(&options) ? EXIT_SUCCESS : EXIT_FAILURE;

    /* In this very process, for a debugger's sake. */
    struct simulation_result result;
    simulation_run(&options.first, &result);
    printf("seed %" PRIu64 " passed, with trace %016" PRIx64 "\n", options.first.seed,
           result.trace);
    return EXIT_SUCCESS;
}
