#include "client-sim/options.h"

#include "client-sim/gap.h"
#include "config.h"
#include "proto/terms.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SECONDS_MAX = 1000000, DELAY_MAX_MS = 5000 };
enum { BIOME_MAX = 1000, SHARE_MAX = 1000000, JOIN_RATE_MAX = 1000000 };

static const char usage[] =
    "Usage: nestsim [OPTION]...\n"
    "Plays on a nestd server with a swarm of bots, checks the rules, and reports.\n"
    "\n"
    "  --connect ADDR:PORT   the server (127.0.0.1:27450), or ws://ADDR:PORT for its web\n"
    "                        port; for a fleet, repeat it or list up to 64 with commas, and\n"
    "                        the bots spread over them\n"
    "  --bots N              how many, up to 10000 (16)\n"
    "  --join-rate N         how many start to join each second, up to 1000000 (400)\n"
    "  --seconds S           how long to play once all have joined; 0: until interrupted (60)\n"
    "  --warm-up S           play this long first, and leave it out of rates and times (0)\n"
    "  --seed N              for the bots' choices and the network's faults (1)\n"
    "  --mix KIND=SHARE,...  the kinds of bot and their proportions\n"
    "  --biome N             send all to this biome, counted from 1, and let none train\n"
    "                        (each picks by its speed)\n"
    "  --room NAME           join this room (any public rooms)\n"
    "  --party N             play in parties of N, from 2 to 16: one bot starts each, and the\n"
    "                        others join by its code, one by one\n"
    "  --chat S              each bot says something every S seconds or so; 0: never (30)\n"
    "  --unsocial            ask for no bases and no chat, and say nothing\n"
    "  --mods                the server has mods: buy from their shop, use their tools, and\n"
    "                        allow for their throws and changes of speed\n"
    "  --churn S             every S seconds or so, each bot quits, vanishes or drops its link;\n"
    "                        new and returning guests fill the places, some in named rooms\n"
    "  --hop S               every S seconds or so, each bot logs in at another of the servers,\n"
    "                        one time in three without leaving first\n"
    "  --identity-dir DIR    keep each bot's secret and the server's key here, between runs\n"
    "  --server-key HEX      talk only to the server with this public key (the first one met)\n"
    "  --plain               do not seal the connections, so secrets go in the clear\n"
    "  --ledger FILE         append \"PLAYER_ID ITEM_ID\" for each egg, as it is confirmed\n"
    "  --latency MS          add this to the round trip, up to 5000\n"
    "  --jitter MS           make each datagram early or late by up to this\n"
    "  --loss PERCENT        lose this share of datagrams, each way\n"
    "  --gaps S              once in every S seconds, lose all datagrams for 200 to 500 ms\n"
    "  --json                report as one JSON object\n"
    "  --quiet               print no progress\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 done, 1 a rule was broken or a bot could not join, 2 bad usage.\n"
    "The default mix is ";

static void print_default_mix(FILE *out) {
    struct mix mix = mix_default();
    for (enum bot_kind kind = 0; kind < BOT_KIND_COUNT; kind++)
        if (mix.shares[kind] > 0)
            fprintf(out, "%s%s=%.0f", kind ? "," : "", bot_kind_name(kind), mix.shares[kind]);
    fputs(".\nOther kinds:", out);
    for (enum bot_kind kind = 0; kind < BOT_KIND_COUNT; kind++)
        if (mix.shares[kind] == 0)
            fprintf(out, " %s", bot_kind_name(kind));
    fputc('\n', out);
}

static bool parse_real(const char *option, const char *text, double most, double *value) {
    char *end;
    *value = strtod(text, &end);
    if (end != text && *end == '\0' && *value >= 0 && *value <= most)
        return true;
    fprintf(stderr, "nestsim: --%s: \"%s\" is not a number from 0 to %.0f\n", option, text, most);
    return false;
}

static bool parse_count(const char *option, const char *text, uint32_t least, uint32_t most,
                        uint32_t *count) {
    char *end;
    double value = strtod(text, &end);
    if (*end == '\0' && value >= least && value <= most && value == floor(value)) {
        *count = (uint32_t)value;
        return true;
    }
    fprintf(stderr, "nestsim: --%s: \"%s\" is not a whole number from %u to %u\n", option, text,
            least, most);
    return false;
}

static bool parse_seed(const char *text, struct sim_options *options) {
    char *end;
    errno = 0;
    options->seed = strtoull(text, &end, 10);
    if (text[0] >= '0' && text[0] <= '9' && *end == '\0' && errno == 0)
        return true;
    fprintf(stderr, "nestsim: --seed: \"%s\" is not a whole number from 0 to 2^64 - 1\n", text);
    return false;
}

static bool parse_room(const char *text, struct sim_options *options) {
    options->room = text;
    if (strlen(text) < ROOM_NAME_SIZE)
        return true;
    fprintf(stderr, "nestsim: --room: the name is too long; use at most %d bytes\n",
            ROOM_NAME_SIZE - 1);
    return false;
}

static bool parse_party(const char *text, struct sim_options *options) {
    return parse_count("party", text, 2, PARTY_SIZE_MAX, &options->party_size);
}

static bool add_server(const char *text, size_t length, struct sim_options *options) {
    if (length == 0 || length >= SIM_SERVER_NAME_SIZE) {
        fprintf(stderr, "nestsim: --connect: an address is %s; write ADDR:PORT,ADDR:PORT\n",
                length ? "too long" : "empty");
        return false;
    }
    if (options->server_count == SIM_SERVERS_MAX) {
        fprintf(stderr, "nestsim: --connect: too many servers; give at most %d\n", SIM_SERVERS_MAX);
        return false;
    }
    memcpy(options->servers[options->server_count++], text, length);
    return true;
}

static bool parse_servers(const char *text, struct sim_options *options) {
    for (;; text++) {
        text += strspn(text, " ");
        size_t length = strcspn(text, ",");
        if (!add_server(text, length, options))
            return false;
        text += length;
        if (*text == '\0')
            return true;
    }
}

static bool parse_server_key(const char *text, struct sim_options *options) {
    options->has_server_key = identity_parse_hex(text, options->server_key);
    if (!options->has_server_key)
        fprintf(stderr,
                "nestsim: --server-key: \"%s\" is not 64 hex digits; nestd prints its key as it "
                "starts\n",
                text);
    return options->has_server_key;
}

/* A kind with no share has a share of 1. */
static bool parse_share(char *entry, struct mix *mix) {
    const char *name = strsep(&entry, "=");
    for (enum bot_kind kind = 0; kind < BOT_KIND_COUNT; kind++)
        if (strcmp(name, bot_kind_name(kind)) == 0)
            return parse_real("mix", entry ? entry : "1", SHARE_MAX, &mix->shares[kind]);
    fprintf(stderr, "nestsim: --mix: \"%s\" is no kind of bot; write it like ", name);
    print_default_mix(stderr);
    return false;
}

static bool parse_mix(const char *text, struct sim_options *options) {
    char copy[512];
    if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy) {
        fprintf(stderr, "nestsim: --mix: too long; use at most %zu bytes\n", sizeof copy - 1);
        return false;
    }
    options->mix = (struct mix){0};
    for (char *rest, *entry = strtok_r(copy, ", ", &rest); entry;
         entry = strtok_r(NULL, ", ", &rest))
        if (!parse_share(entry, &options->mix))
            return false;
    for (enum bot_kind kind = 0; kind < BOT_KIND_COUNT; kind++)
        if (options->mix.shares[kind] > 0)
            return true;
    fputs("nestsim: --mix: there are no bots in it; give some kind a share above 0\n", stderr);
    return false;
}

/* An option, and one of five ways to take it. Only a flag has no argument. */
struct option_row {
    const char *name;
    bool *flag;
    const char **text;
    uint32_t *count;
    double *real;
    bool (*parse)(const char *text, struct sim_options *options);
    uint32_t most; /* for a count or a real */
};

static bool parse_option(const struct option_row *row, const char *text,
                         struct sim_options *options) {
    if (row->count)
        return parse_count(row->name, text, 1, row->most, row->count);
    if (row->real)
        return parse_real(row->name, text, row->most, row->real);
    if (row->text)
        *row->text = text;
    if (row->flag)
        *row->flag = true;
    return !row->parse || row->parse(text, options);
}

bool sim_server_is_url(const char *server) {
    return strstr(server, "://") != NULL;
}

bool sim_options_impair(const struct sim_options *options) {
    struct impairment faults = options->impairment;
    return faults.round_trip_ms > 0 || faults.jitter_ms > 0 || faults.loss_percent > 0 ||
           faults.gap_period_seconds > 0;
}

static bool are_compatible(const struct sim_options *options) {
    bool churns = options->churn_seconds > 0, hops = options->hop_seconds > 0;
    double gap_ms = options->impairment.gap_period_seconds * 1000;
    uint32_t urls = 0;
    for (uint32_t i = 0; i < options->server_count; i++)
        urls += sim_server_is_url(options->servers[i]);
    const struct {
        bool applies;
        const char *text;
    } conflicts[] = {
        {options->plain && options->has_server_key,
         "a --plain connection cannot check --server-key; drop one of them"},
        {churns && (options->identity_directory || options->room),
         "--churn chooses the guests and their rooms; drop --identity-dir and --room"},
        {churns && hops, "--churn replaces the bots that --hop would move; drop one of them"},
        {options->party_size > 0 && (options->room || churns || hops || options->unsocial),
         "a --party stays in a room of its own choosing, and needs its code; drop --room, --churn, "
         "--hop and --unsocial"},
        {options->party_size > options->bots, "--party is larger than --bots; give more bots"},
        {hops && options->server_count < 2,
         "--hop needs somewhere to go; give --connect two servers or more"},
        {sim_options_impair(options) && options->server_count > 1,
         "--latency, --jitter, --loss and --gaps work with one server only; give --connect just "
         "one"},
        {urls > 0 && urls < options->server_count,
         "--connect mixes ws:// with ENet addresses; run a nestsim for each kind"},
        {urls > 0 && sim_options_impair(options),
         "--latency, --jitter, --loss and --gaps act on datagrams; for ws://, use tc netem"},
        {gap_ms > 0 && gap_ms < GAP_PERIOD_LEAST_MS,
         "--gaps need 1 s or more from one to the next"},
    };
    bool good = true;
    for (size_t i = 0; i < sizeof conflicts / sizeof *conflicts; i++) {
        if (conflicts[i].applies)
            fprintf(stderr, "nestsim: %s\n", conflicts[i].text);
        good &= !conflicts[i].applies;
    }
    return good;
}

/* `stray` is the first word that is left over, or NULL. */
static bool finish_options(struct sim_options *options, const char *stray) {
    if (options->server_count == 0)
        parse_servers("127.0.0.1:27450", options);
    if (options->unsocial)
        options->chat_seconds = 0;
    if (stray)
        fprintf(stderr, "nestsim: \"%s\" belongs to no option\n", stray);
    return are_compatible(options) && !stray;
}

enum options_verdict sim_options_parse(struct sim_options *options, int argc, char **argv) {
    *options = (struct sim_options){
        .bots = 16,
        .joins_a_second = 400,
        .seconds = 60,
        .chat_seconds = 30,
        .seed = 1,
        .mix = mix_default(),
    };
    bool wants_help = false, wants_version = false, good = true;
    const struct option_row rows[] = {
        {"connect", .parse = parse_servers},
        {"bots", .count = &options->bots, .most = SIM_BOTS_MAX},
        {"seconds", .real = &options->seconds, .most = SECONDS_MAX},
        {"warm-up", .real = &options->warm_up_seconds, .most = SECONDS_MAX},
        {"seed", .parse = parse_seed},
        {"mix", .parse = parse_mix},
        {"biome", .count = &options->biome, .most = BIOME_MAX},
        {"room", .parse = parse_room},
        {"latency", .real = &options->impairment.round_trip_ms, .most = DELAY_MAX_MS},
        {"jitter", .real = &options->impairment.jitter_ms, .most = DELAY_MAX_MS},
        {"loss", .real = &options->impairment.loss_percent, .most = 100},
        {"gaps", .real = &options->impairment.gap_period_seconds, .most = SECONDS_MAX},
        {"json", .flag = &options->json},
        {"quiet", .flag = &options->quiet},
        {"help", .flag = &wants_help},
        {"version", .flag = &wants_version},
        {"plain", .flag = &options->plain},
        {"server-key", .parse = parse_server_key},
        {"identity-dir", .text = &options->identity_directory},
        {"ledger", .text = &options->ledger},
        {"churn", .real = &options->churn_seconds, .most = SECONDS_MAX},
        {"hop", .real = &options->hop_seconds, .most = SECONDS_MAX},
        {"join-rate", .count = &options->joins_a_second, .most = JOIN_RATE_MAX},
        {"party", .parse = parse_party},
        {"chat", .real = &options->chat_seconds, .most = SECONDS_MAX},
        {"unsocial", .flag = &options->unsocial},
        {"mods", .flag = &options->mods},
    };
    enum { ROW_COUNT = sizeof rows / sizeof *rows };
    _Static_assert(ROW_COUNT <= '?', "a row's index is its key, which must not be one of getopt's");
    struct option long_options[ROW_COUNT + 1] = {0};
    for (int i = 0; i < ROW_COUNT; i++)
        long_options[i] =
            (struct option){rows[i].name, rows[i].flag ? no_argument : required_argument, NULL, i};

    optind = 0;
    for (int key; (key = getopt_long(argc, argv, "h", long_options, NULL)) != -1;) {
        /* For any other key, getopt has said what is wrong. */
        good = key < ROW_COUNT && parse_option(&rows[key], optarg, options) && good;
        if (wants_help || key == 'h') {
            fputs(usage, stdout);
            print_default_mix(stdout);
            return OPTIONS_ANSWERED;
        }
        if (wants_version) {
            puts("nestsim " PACKAGE_VERSION);
            return OPTIONS_ANSWERED;
        }
    }
    if (finish_options(options, argv[optind]) && good)
        return OPTIONS_RUN;
    fputs("Try nestsim --help.\n", stderr);
    return OPTIONS_BAD;
}
