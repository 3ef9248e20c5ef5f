/* What a swarm did and how well it was served. Each bot counts only its own deeds, so nothing is
 * counted twice. Plain data; start from all zeros. */
#ifndef CLIENT_SIM_TALLY_H
#define CLIENT_SIM_TALLY_H

#include "client-sim/violations.h"
#include "client/nestclient.h"

enum count {
    COUNT_JOINED,
    COUNT_JOIN_FAILURES,
    COUNT_PICKUPS,
    COUNT_DELIVERIES, /* confirmed */
    COUNT_DROPS,
    COUNT_CHASES,
    COUNT_ESCAPES,
    COUNT_CATCHES, /* by guardians */
    COUNT_CREATURE_CATCHES,
    COUNT_BAT_HITS,
    COUNT_TRAP_TRIGGERS,
    COUNT_DEATHS,
    COUNT_HATCHES,
    COUNT_SALES,
    COUNT_UPGRADES,
    COUNT_LEADERBOARDS,
    COUNT_RESUMES,          /* lost links after which the bot had its character back */
    COUNT_DISCONNECTS,      /* all other lost links */
    COUNT_REJOINS,          /* the disconnects after which it came back as a new character */
    COUNT_CARRIERS_CUT_OFF, /* lost links with an egg in hand */
    COUNT_CARRIERS_RESUMED, /* of those, the ones that came back to it */
    COUNT_CARRIERS_LOST,    /* and the ones whose egg was neither in hand after, nor confirmed */
    COUNT_REDIRECTS,
    COUNT_MOVES,       /* redirects in the middle of play that ended in a new character */
    COUNT_HOPS,        /* finished */
    COUNT_HANDOVERS,   /* the hops that were a second login, with no leave before it */
    COUNT_OTHER_TRIES, /* logins that nestsim gave up, to try the next server */
    COUNT_KINDS,
};

enum { HISTOGRAM_MAX_MS = 10000 };

struct histogram {
    uint64_t count;
    uint64_t by_ms[HISTOGRAM_MAX_MS + 1];
};

/* These can be zeroed in the middle of a run, to leave out its start. */
struct measures {
    uint64_t playing_ms; /* summed over the bots */
    uint64_t snapshots;
    uint64_t snapshots_missed;     /* ticks of a bot's room for which it got none */
    uint64_t down_bytes, up_bytes; /* with IP and UDP headers */
    struct histogram round_trip, action, confirm;
};

struct tally {
    uint64_t counts[COUNT_KINDS];
    struct measures measures;
    struct histogram login; /* from connecting to being first welcomed */
    struct histogram pause; /* from the last snapshot of a lost link until the room moves again */
    struct violations violations;
};

/* Its key in the JSON report. */
const char *count_name(enum count count);

/* Counts an event that the player `you` was told of, if it is their doing. */
void tally_notice(struct tally *tally, const struct nest_map *map, uint32_t you,
                  const struct nest_event *event);

/* `total` for each second that one bot played; 0 if none did. */
double measures_rate(const struct measures *measures, uint64_t total);

/* Anything longer counts as HISTOGRAM_MAX_MS. */
void histogram_add(struct histogram *histogram, uint32_t ms);

/* The least time that `percent` of the samples do not exceed; 0 if there are none. */
uint32_t histogram_percentile(const struct histogram *histogram, uint32_t percent);

#endif
