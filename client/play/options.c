#include "client/play/options.h"

#include "config.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_SERVER "127.0.0.1:27450"

enum { NAME_MAX_BYTES = 96, ROOM_MAX_BYTES = 32, SERVER_MAX_BYTES = 200, STATS_MAX_SECONDS = 3600 };

static const char usage[] =
    "Usage: nestplay [OPTION...]\n"
    "Plays on a nestd server, in a window. The controls are shown along its bottom edge.\n"
    "\n"
    "  --connect HOST:PORT     the server (" DEFAULT_SERVER ")\n"
    "  --name NAME             what others see (the name you had, or one the server picks)\n"
    "  --room ROOM             friends who name the same room play together (any public room)\n"
    "  --replace-secret        change your secret, so that no copy of the old one works\n"
    "  --import-secret         read from stdin a secret that the server's operator gave you\n"
    "  --verbose               tell on stderr what happens to you\n"
    "  --frame-stats SECONDS   play that long, then print what drawing cost, as JSON\n"
    "  --help, --version\n"
    "\n"
    "Who you are on each server is kept in $XDG_STATE_HOME/nestplay (~/.local/state/nestplay).\n";

static const struct option long_options[] = {
    {"connect", required_argument, NULL, 'c'},     {"name", required_argument, NULL, 'n'},
    {"room", required_argument, NULL, 'r'},        {"verbose", no_argument, NULL, 'v'},
    {"frame-stats", required_argument, NULL, 'f'}, {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},           {"replace-secret", no_argument, NULL, 's'},
    {"import-secret", no_argument, NULL, 'i'},     {0},
};

static _Noreturn void refuse(void) {
    fputs("Try nestplay --help.\n", stderr);
    exit(EXIT_USAGE);
}

static const char *take_text(const char *option, size_t max_bytes) {
    if (strlen(optarg) <= max_bytes)
        return optarg;
    fprintf(stderr, "nestplay: %s is too long; give at most %zu bytes\n", option, max_bytes);
    refuse();
}

static double take_seconds(void) {
    char *end;
    double seconds = strtod(optarg, &end);
    if (*end == '\0' && seconds > 0 && seconds <= STATS_MAX_SECONDS)
        return seconds;
    fprintf(stderr, "nestplay: --frame-stats: \"%s\" is not a number above 0 and at most %d\n",
            optarg, STATS_MAX_SECONDS);
    refuse();
}

struct play_options play_options_parse(int argc, char **argv) {
    struct play_options options = {.server = DEFAULT_SERVER};
    for (int key; (key = getopt_long(argc, argv, "h", long_options, NULL)) != -1;) {
        switch (key) {
        case 'c':
            options.server = take_text("--connect", SERVER_MAX_BYTES);
            break;
        case 'n':
            options.name = take_text("--name", NAME_MAX_BYTES);
            break;
        case 'r':
            options.room = take_text("--room", ROOM_MAX_BYTES);
            break;
        case 's':
            options.replaces_secret = true;
            break;
        case 'i':
            options.imports_secret = true;
            break;
        case 'v':
            options.verbose = true;
            break;
        case 'f':
            options.frame_stats_seconds = take_seconds();
            break;
        case 'h':
        case 'V':
            fputs(key == 'h' ? usage : "nestplay (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", stdout);
            exit(EXIT_SUCCESS);
        default: /* getopt has said what is wrong */
            refuse();
        }
    }
    if (optind < argc) {
        fprintf(stderr, "nestplay: \"%s\" is not an option; a server goes after --connect\n",
                argv[optind]);
        refuse();
    }
    if (options.replaces_secret && options.imports_secret) {
        fputs("nestplay: give --import-secret first, and --replace-secret another time\n", stderr);
        refuse();
    }
    return options;
}
