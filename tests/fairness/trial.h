/* Thefts by one bot, each in a fresh room of the real server, on simulated time. */
#ifndef TESTS_FAIRNESS_TRIAL_H
#define TESTS_FAIRNESS_TRIAL_H

#include "client-sim/bot.h"
#include "client-sim/counters.h"
#include "client/socket_transport.h"
#include "server/game/balance.h"
#include "tests/support/test_server.h"

/* A trip is early or late by up to 20 ms, as with nestsim --jitter 20. */
#define CLEAN_PATH ((struct fake_path){0})
#define POOR_PATH ((struct fake_path){.round_trip_ms = 150, .jitter_ms = 40, .loss_percent = 5})
#define BAD_PATH ((struct fake_path){.round_trip_ms = 250, .jitter_ms = 40, .loss_percent = 10})
#define TCP_PATH ((struct fake_path){.round_trip_ms = 150, .loss_percent = 1, .is_stream = true})
#define GAPPY_PATH ((struct fake_path){.round_trip_ms = 60, .gap_period_ms = 5000})

struct cell {
    struct bot_options bot; /* but for the seed */
    struct span shares;     /* of the least Speed for a perfect run; each theft has one between */
    bool is_of_speed_shown; /* the shares are of the escape speed instead */
    bool has_friend;        /* who anticipates, and bats the guardian as it goes by */
};

/* Until a catch, a trap or a death moves the thief. Distances are in hundredths of a stud. */
struct prediction_stats {
    uint64_t snapshots;
    uint64_t mispredicted;          /* they differ from the first prediction for their input */
    struct histogram corrections;   /* of those that moved the predicted position */
    struct histogram chaser_errors; /* from where it was drawn after an input to where it was */
};

struct trial {
    struct test_server fixture;
    struct nest_socket *socket;
    struct nav_cache *nav_cache;
    struct escape escapes[BIOMES_MAX], perfect[BIOMES_MAX];
    struct prediction_stats predictions;
    uint32_t friend_hits; /* thefts in which the friend's bat struck */
};

/* `setting` is one more override, or NULL. */
struct trial *trial_create(struct fake_path path, const char *setting);
void trial_destroy(struct trial *trial);

/* The percentage of thefts that end in a delivery, with the seeds from 1 to `chases`. */
double trial_escape_percent(struct trial *trial, struct cell cell, uint32_t chases);

double percentile_studs(const struct histogram *hundredths, uint32_t percentile);

#endif
