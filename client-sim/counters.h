/* What a swarm did and how well it was served. Each bot counts only its own actions, so nothing is
 * counted twice. Plain data; start from all zeros. */
#ifndef CLIENT_SIM_COUNTERS_H
#define CLIENT_SIM_COUNTERS_H

#include <stdio.h>

#include "client/nestclient.h"
#include "proto/terms.h"

/* ---- Violations of the rules. A whole room sees the same one, so each is counted and described
 * once. */

enum violation {
    VIOLATION_TWO_CARRIERS,
    VIOLATION_TWO_EGGS,
    VIOLATION_EGG_ID_REUSED,
    VIOLATION_EGG_TRANSITION,
    VIOLATION_ATTRIBUTE_REPEATED,
    VIOLATION_ATTRIBUTE_WRONG,
    VIOLATION_ROSTER,
    VIOLATION_CHASE,
    VIOLATION_CATCH,
    VIOLATION_DELIVERY,
    VIOLATION_TOO_FAST,
    VIOLATION_IN_WALL,
    VIOLATION_GUARDIAN_IN_SAFE_ZONE,
    VIOLATION_CREATURE_STRAYED,
    VIOLATION_ORDER,
    VIOLATION_BAD_MESSAGE,
    VIOLATION_CONFIRMED_TWICE,
    VIOLATION_NEVER_DELIVERED,
    VIOLATION_ITEM_LOST,
    VIOLATION_PARTY_SPLIT,
    VIOLATION_KIND_COUNT,
};

enum { VIOLATIONS_REMEMBERED = 1024, VIOLATIONS_DESCRIBED_MAX = 100, VIOLATION_TEXT_SIZE = 256 };

struct violations {
    FILE *log; /* gets the first VIOLATIONS_DESCRIBED_MAX, unless it is NULL */
    uint64_t count, by_kind[VIOLATION_KIND_COUNT];
    uint64_t recent_hashes[VIOLATIONS_REMEMBERED];
};

/* Two reports are of one violation if their texts are the same. */
void violations_add(struct violations *violations, enum violation kind, const char *text);

/* ---- Outages: when bots were out of play, to compare with the time of a fault */

enum { OUTAGES_KEPT = 32768, OUTAGE_LISTED_MS = 1000 };

#define OUTAGE_NEVER_ENDED UINT64_MAX

enum outage_cause { OUTAGE_CUT, OUTAGE_MOVE, OUTAGE_HOP };

struct outage {
    uint32_t bot;
    enum outage_cause cause;
    uint64_t from_ms, until_ms; /* the last snapshot, and the next Welcome */
};

struct outages {
    uint64_t count;                     /* of those that lasted OUTAGE_LISTED_MS or more */
    uint64_t longest_ms;                /* of all that ended */
    struct outage latest[OUTAGES_KEPT]; /* the nth is at n % OUTAGES_KEPT */
};

void outages_add(struct outages *outages, struct outage outage);

/* ---- Events and times */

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
    COUNT_SLOTS_BOUGHT,
    COUNT_LEADERBOARDS,
    COUNT_LINES_SAID, /* that the room heard */
    COUNT_LINES_REFUSED,
    COUNT_PARTIES_MET,
    COUNT_PARTIES_SPLIT,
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
    COUNT_PURCHASES,   /* in the mods' shop */
    COUNT_PURCHASES_REFUSED,
    COUNT_TOOL_USES,
    COUNT_TOOLS_REFUSED,
    COUNT_MOD_FAILURES, /* of those refusals, the ones for a fault in the mod */
    COUNT_GRANTS,       /* a client cannot tell a mod's from a studio's */
    COUNT_KINDS,
};

enum { TEXT_COUNTS_MAX = 64 };

/* How often each text came up. Any after the first TEXT_COUNTS_MAX are left out. */
struct text_counts {
    uint32_t count;
    struct text_count {
        char text[MOD_TEXT_SIZE];
        uint64_t times;
    } list[TEXT_COUNTS_MAX];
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
    uint64_t snapshots_skipped;    /* ticks of a bot's room for which none was due */
    uint64_t snapshots_missed;     /* and for which one was, but did not come */
    uint64_t down_bytes, up_bytes; /* with IP and UDP headers */
    uint64_t base_updates;         /* of other players' bases */
    uint64_t lines_heard;          /* other players', and the room's announcements */
    struct histogram round_trip, action, confirm;
};

struct sim_counters {
    uint64_t counts[COUNT_KINDS];
    struct text_counts tools, grants; /* by id, and by reason */
    struct measures measures;
    struct histogram login; /* from connecting to being first welcomed */
    struct histogram pause; /* from the last snapshot of a lost link until the room moves again */
    struct violations violations;
};

/* Its key in the JSON report. */
const char *count_name(enum count count);

/* Counts an event that the player `you` was told of, if it is their doing. */
void sim_counters_add_event(struct sim_counters *counters, const struct nest_map *map, uint32_t you,
                            const struct nest_event *event);

/* `total` for each second that one bot played; 0 if none did. */
double measures_rate(const struct measures *measures, uint64_t total);

/* Anything longer counts as HISTOGRAM_MAX_MS. */
void histogram_add(struct histogram *histogram, uint32_t ms);

/* The least time that `percent` of the samples do not exceed; 0 if there are none. */
uint32_t histogram_percentile(const struct histogram *histogram, uint32_t percent);

#endif
