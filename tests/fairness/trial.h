/* Chases between one bot and one guardian, each in a fresh room of the real server, on simulated
 * time. Creatures are off, as they are for the escape speeds. */
#ifndef TESTS_FAIRNESS_TRIAL_H
#define TESTS_FAIRNESS_TRIAL_H

#include "client-sim/bot.h"
#include "client-sim/counters.h"
#include "client/socket_transport.h"
#include "server/game/balance.h"
#include "tests/support/test_server.h"

#define CLEAN_PATH ((struct fake_path){0})
/* A trip is early or late by up to 20 ms, as with nestsim --jitter 20. */
#define POOR_PATH ((struct fake_path){.round_trip_ms = 150, .jitter_ms = 40, .loss_percent = 5})

enum pace { PACE_QUARTER, PACE_NEAR, PACE_TWICE, PACE_COUNT };

struct cell {
    enum bot_kind kind;
    uint32_t biome; /* counted from 1 */
    enum pace pace;
};

/* How well the client predicted its own position, until a catch, a trap or a death moved it. */
struct prediction_stats {
    uint64_t mispredicted; /* snapshots that differ from the first prediction for their input */
    uint64_t corrected;    /* snapshots that moved the predicted position */
    struct histogram corrections; /* of every snapshot, in hundredths of a stud, rounded up */
};

struct trial {
    struct test_server fixture;
    struct nest_socket *socket;
    struct nav_cache *nav_cache;
    struct escape escapes[BIOMES_MAX];
    struct prediction_stats predictions;
};

/* With no compensation, lag.max_rewind_seconds is 0. */
struct trial *trial_create(struct fake_path path, bool is_compensated);
void trial_destroy(struct trial *trial);

/* The percentage of thefts that end in a delivery, with the seeds from 1 to `chases`. */
double trial_escape_percent(struct trial *trial, struct cell cell, uint32_t chases);

double prediction_stats_correction_studs(const struct prediction_stats *predictions,
                                         uint32_t percentile);

#endif
