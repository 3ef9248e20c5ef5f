/* A checker's account of what mods keep for each player. From how the data changes it works out
 * what must have been granted and paid, and the profile must agree: in memory on every tick, and on
 * the disk at every write. So nothing is paid twice, charged without its goods or left half done.
 */
#ifndef TESTS_SIMULATION_CHECKS_MOD_MODEL_H
#define TESTS_SIMULATION_CHECKS_MOD_MODEL_H

#include "client/nestclient.h"
#include "server/game/profile.h"
#include "tests/simulation/checks/effects.h"

/* Each one's mod, and its key in the data. The attributes come first. */
#define MOD_NUMBERS(X)                                                                             \
    X(STREAK, "daily_reward", "streak")                                                            \
    X(POTIONS, "potion_shop", "potions")                                                           \
    X(TASKS_DONE, "quest", "tasks_done")                                                           \
    X(MOOD, "erratic", "mood")                                                                     \
    X(IS_LUCKY, "erratic", "is_lucky")                                                             \
    X(DAY, "daily_reward", "day")                                                                  \
    X(COINS, "erratic", "coins")                                                                   \
    X(EGGS, "erratic", "eggs")                                                                     \
    X(RESETS, "erratic", "resets")                                                                 \
    X(SLOTS, "erratic", "slots")                                                                   \
    X(TRINKETS, "erratic", "purchases")

#define MOD_NUMBER_ENUMERATOR(name, mod, key) KEPT_##name,
enum kept { MOD_NUMBERS(MOD_NUMBER_ENUMERATOR) KEPT_COUNT, KEPT_ATTRIBUTES = KEPT_DAY };

struct mod_books {
    int64_t kept[KEPT_COUNT];
    int64_t drunk_unix_ms;
    int64_t eggs_waiting;
    uint32_t purchases, extra_slots;
};

enum { DRINKS_KEPT = 16 };

struct mod_model {
    struct mod_model *next;
    uint64_t player;
    char *text; /* that `live` was read from */
    struct mod_books live, stored;
    uint64_t stored_sequence;
    uint64_t loss_ms;                       /* when writes were last lost */
    uint32_t purchases_in_doubt;            /* refused when repeated after a loss */
    int64_t drinks_unix_ms[DRINKS_KEPT];    /* the latest first */
    uint32_t steady_ticks[KEPT_ATTRIBUTES]; /* of their room, since it or the mods changed */
    struct speed_model speeds;
};

/* What has been given to a player and taken from them. */
struct mod_dealings {
    int64_t coins_granted, coins_paid, eggs;
};

/* It is made when first asked for. */
struct mod_model *mod_model_of(struct simulation *simulation, uint64_t player);

/* Since the last look at this profile in memory. */
struct mod_dealings mod_model_look(struct simulation *simulation, const struct profile *profile);

/* In place of that, after a loss. With no write waiting it must be as it was stored. */
void mod_model_reload(struct simulation *simulation, const struct profile *profile,
                      bool has_writes_waiting);

/* The write has been committed, perhaps not for the first time. */
void mod_model_store(struct simulation *simulation, const struct profile_write *write);

void mod_model_count_step(struct simulation *simulation, uint64_t player);

/* After each of the server's ticks. */
void mod_models_follow_mods(struct simulation *simulation);
void mod_models_note_loss(struct simulation *simulation);
void mod_models_destroy(struct simulation *simulation);

/* ---- Clients */

struct user;

void mod_model_notice(struct simulation *simulation, struct user *user,
                      const struct nest_event *event);

/* One attribute of one player, at random: once it has been steady a while, the client must have it,
 * or if its mod is not on, know of no such attribute. */
void mod_model_check_client(struct simulation *simulation, const struct user *user);

#endif
