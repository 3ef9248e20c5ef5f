/* nestplay's command line. */
#ifndef CLIENT_PLAY_OPTIONS_H
#define CLIENT_PLAY_OPTIONS_H

#include <stdbool.h>

enum { EXIT_USAGE = 2 };

struct play_options {
    const char *server, *name, *room;
    bool verbose, replaces_secret, imports_secret;
    double frame_stats_seconds; /* 0: play until the window is closed */
};

/* Exits after --help, --version or bad usage. The strings are those of `argv`. */
struct play_options play_options_parse(int argc, char **argv);

#endif
