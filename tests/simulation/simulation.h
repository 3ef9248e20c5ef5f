/* The real server, clients and bots on a simulated clock, network and disk, judged on every tick.
 * One seed decides all that happens. docs/testing.md says what is drawn and what is checked. */
#ifndef TESTS_SIMULATION_SIMULATION_H
#define TESTS_SIMULATION_SIMULATION_H

#include <stdbool.h>
#include <stdint.h>

enum { SIMULATION_PLAYERS_MAX = 16, SIMULATION_USUAL_MINUTES = 10 };

struct simulation_options {
    uint64_t seed;
    uint32_t minutes; /* of faults; a calm in which to recover follows */
    uint32_t players; /* 0: the seed decides. Otherwise so many in one room, at 30 ticks a second */
    bool is_verbose;  /* log each configuration, and all that the server has to say */
    uint32_t grants;  /* 0: a few a minute. Otherwise so many, and the feed is on */
    bool has_mods;    /* otherwise only even seeds have them */
};

/* What a run counts, so that nobody takes a run in which nothing happened for a pass. Those from
 * PURCHASES on need a build with Lua. */
#define TOTALS(X)                                                                                  \
    X(DELIVERIES, "deliveries")                                                                    \
    X(CONFIRMATIONS, "confirmations")                                                              \
    X(CHASES, "chases")                                                                            \
    X(CATCHES, "catches by guardians")                                                             \
    X(CREATURE_CATCHES, "catches by creatures")                                                    \
    X(HAULS, "eggs hauled")                                                                        \
    X(BAT_HITS, "bat hits")                                                                        \
    X(TRAPS_SPRUNG, "traps sprung")                                                                \
    X(HAZARD_DEATHS, "deaths in hazards")                                                          \
    X(SALES, "sales")                                                                              \
    X(UPGRADES, "upgrades")                                                                        \
    X(SLOTS_BOUGHT, "slots bought")                                                                \
    X(BOOSTED_TICKS, "ticks of earnings that an event multiplied")                                 \
    X(PETS_COLLECTED, "pets added to a collection")                                                \
    X(BASES_COMPARED, "bases compared")                                                            \
    X(LOOKS_COMPARED, "of those, with a look")                                                     \
    X(FRIENDS_COMPARED, "rooms of two friends compared")                                           \
    X(ANNOUNCEMENTS, "announcements heard")                                                        \
    X(PHRASES_HEARD, "phrases heard")                                                              \
    X(TEXTS_HEARD, "lines of free text heard")                                                     \
    X(LINES_REFUSED, "lines refused")                                                              \
    X(LINES_WITHHELD, "lines kept from one who blocks")                                            \
    X(GRANTS, "grants applied")                                                                    \
    X(GRANTS_REPEATED, "grants sent again")                                                        \
    X(GRANTS_WAITING, "grants that waited for room")                                               \
    X(DEBITS_REFUSED, "debits refused")                                                            \
    X(FEEDS_REPLAYED, "feeds replayed")                                                            \
    X(LOSSES, "messages lost")                                                                     \
    X(DUPLICATES, "messages duplicated")                                                           \
    X(REORDERINGS, "messages reordered")                                                           \
    X(CUTS, "links cut")                                                                           \
    X(CLOGS, "links clogged")                                                                      \
    X(QUITS, "players who quit")                                                                   \
    X(CLIENT_CRASHES, "clients killed")                                                            \
    X(RESUMES, "characters resumed")                                                               \
    X(STRANGER_WELCOMES, "logins of the stranger")                                                 \
    X(STRANGER_REFUSALS, "refusals of the stranger")                                               \
    X(ADMIN_ACTIONS, "operator's commands")                                                        \
    X(SETTINGS_RELOADS, "reloads of the settings")                                                 \
    X(WORLD_RELOADS, "reloads of the world")                                                       \
    X(FREEZES, "freezes of the server")                                                            \
    X(DISK_STALLS, "stalls of the disk")                                                           \
    X(FAILED_COMMITS, "commits failed")                                                            \
    X(LOST_ANSWERS, "commits that only seemed to fail")                                            \
    X(FAILED_READS, "reads failed")                                                                \
    X(CRASHES, "crashes")                                                                          \
    X(EGGS_LOST, "unconfirmed eggs lost")                                                          \
    X(RESTARTS, "clean restarts")                                                                  \
    X(NEW_SETTINGS, "restarts with other settings")                                                \
    X(EGGS_KEPT, "eggs carried through a restart")                                                 \
    X(CHASES_KEPT, "chases through a restart")                                                     \
    X(BACK_IN_TIME, "players back before their room went on")                                      \
    X(WRITES_KEPT, "restarts with writes waiting")                                                 \
    X(STALE_SAVES, "stale saves offered")                                                          \
    X(USED_SAVES, "used saves offered")                                                            \
    X(DAMAGED_SAVES, "damaged saves offered")                                                      \
    X(HASHES_REPLAYED, "state hashes replayed")                                                    \
    X(PURCHASES, "purchases from mods")                                                            \
    X(POTIONS_DRUNK, "potions drunk")                                                              \
    X(SMOKE_SEEN, "smoke bombs seen")                                                              \
    X(STREAKS, "daily rewards on a second day")                                                    \
    X(TASKS_DONE, "quest tasks done")                                                              \
    X(MOD_EGGS, "eggs granted by mods")                                                            \
    X(MOD_THROWS, "throws by mods")                                                                \
    X(SPEED_CHANGES, "changes of a player's speed")                                                \
    X(SPEEDS_KEPT, "of those, taken to another room")                                              \
    X(MOD_MESSAGES, "messages from mods")                                                          \
    X(MESSAGES_REFUSED, "messages to mods refused")                                                \
    X(MOD_REFUSALS, "tools and purchases that a mod refused")                                      \
    X(MOD_FAILURES, "tools and purchases in which a mod failed")                                   \
    X(ATTRIBUTES_COMPARED, "mods' attributes compared")                                            \
    X(ATTRIBUTES_GONE, "and found gone with their mod")                                            \
    X(ERRATIC_TICKS, "ticks with the erratic mod on")                                              \
    X(ERRATIC_OFF_TICKS, "ticks with it left out or switched off")

#define TOTAL_ENUMERATOR(name, text) TOTAL_##name,
enum total { TOTALS(TOTAL_ENUMERATOR) TOTAL_COUNT };

struct simulation_result {
    uint64_t trace; /* a hash of all that happened */
    uint64_t simulated_ms, ticks, player_ticks;
    uint64_t totals[TOTAL_COUNT];
};

/* Tells its log on stderr. At the first violation it says what was wrong and ends the process.
 * From the first call on, libsodium's random numbers are not random. */
void simulation_run(const struct simulation_options *options, struct simulation_result *result);

#endif
