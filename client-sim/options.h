/* nestsim's command line. */
#ifndef CLIENT_SIM_OPTIONS_H
#define CLIENT_SIM_OPTIONS_H

#include "client-sim/bot.h"
#include "client-sim/identity.h"
#include "client-sim/relay.h"

enum { SIM_BOTS_MAX = 10000, SIM_SERVERS_MAX = 64, SIM_SERVER_NAME_SIZE = 264 };

struct sim_options {
    uint32_t server_count;
    char servers[SIM_SERVERS_MAX][SIM_SERVER_NAME_SIZE];
    const char *room, *identity_directory,
        *ledger; /* these point into argv, unless they are NULL */
    uint32_t bots, joins_a_second, biome;
    double seconds, warm_up_seconds;
    double churn_seconds, hop_seconds; /* 0: the bots stay */
    double chat_seconds;               /* 0: they are silent */
    uint32_t party_size;               /* 0: each plays alone */
    uint64_t seed;
    struct mix mix;
    struct impairment impairment;
    bool plain, unsocial, mods, has_server_key;
    uint8_t server_key[IDENTITY_BYTES];
    bool json, quiet;
};

enum options_verdict {
    OPTIONS_RUN,
    OPTIONS_ANSWERED, /* the help or the version has been printed */
    OPTIONS_BAD,      /* every mistake has been named on stderr */
};

/* Bots then play over WebSocket. */
bool sim_server_is_url(const char *server);

bool sim_options_impair(const struct sim_options *options);

enum options_verdict sim_options_parse(struct sim_options *options, int argc, char **argv);

#endif
