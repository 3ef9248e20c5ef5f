/* A clean restart costs nobody anything: the rooms come back as they were, and each player with a
 * good link is playing again before their room takes another step. */
#ifndef TESTS_SIMULATION_CHECKS_RESTART_H
#define TESTS_SIMULATION_CHECKS_RESTART_H

#include "tests/simulation/state.h"

/* Just before the server is suspended. */
void restart_note_stop(struct simulation *simulation);

/* Once the next one has restored the rooms of that stop, and room_models_check has found each of
 * them unchanged. */
void restart_check_rooms(struct simulation *simulation);

/* Something has happened that may keep a player from coming back in time. */
void restart_cancel_checks(struct simulation *simulation);

/* After each of the server's ticks and room_models_check. */
void restart_check_players(struct simulation *simulation);

#endif
