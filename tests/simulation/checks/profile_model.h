/* A checker's account of each player's coins and inventory. On every tick the coins must change by
 * just what the pets earned, the sales made, the upgrades and slots cost and the mods' data says,
 * and stay so while the player is away or the server restarts. */
#ifndef TESTS_SIMULATION_CHECKS_PROFILE_MODEL_H
#define TESTS_SIMULATION_CHECKS_PROFILE_MODEL_H

#include "tests/simulation/state.h"

/* After each of the server's ticks. New eggs go into the ledger. */
void profile_models_check(struct simulation *simulation);

/* P1, with so many bought or granted. */
uint32_t model_slot_count(const struct simulation *simulation, uint32_t added_slots);

void profile_models_note_gift(struct simulation *simulation, uint64_t player, int64_t coins);

/* Writes may have been lost, so each model starts again from what the database has. */
void profile_models_note_loss(struct simulation *simulation);

/* With no server, and every write stored: the database must have the same coins. */
void profile_models_audit(struct simulation *simulation);

void profile_models_destroy(struct simulation *simulation);

#endif
