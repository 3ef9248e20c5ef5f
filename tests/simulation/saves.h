/* The save on the host's disk, what befalls it between two processes, and what the next one must
 * make of it. */
#ifndef TESTS_SIMULATION_SAVES_H
#define TESTS_SIMULATION_SAVES_H

#include "tests/simulation/state.h"
#include "tests/support/test_server.h"

enum { SAVE_STATES_MAX = 512 };

struct save_file {
    uint8_t *bytes; /* NULL if there is no file */
    size_t size;
    int64_t written_unix_ms;
    uint32_t tick_rate;
    bool has_rooms, is_damaged, is_used;

    /* Hashes of each state of a profile that one of its writes follows from. */
    uint32_t state_count;
    uint64_t states[SAVE_STATES_MAX];
};

/* Starts as all zeros. */
struct saves {
    struct save_file present;
    struct save_file earlier; /* an intact copy of one that is gone, as from a backup */
};

/* Suspends the server, and keeps what it leaves. False if that is nothing. */
bool saves_write(struct simulation *simulation, struct saves *saves);

/* Between two processes. Returns how far the wall clock is to jump. */
int64_t saves_tamper(struct simulation *simulation, struct saves *saves);

/* Offers the fixture the present file, if there is one, and judges its verdict. */
struct saved_state *saves_validate(struct simulation *simulation, struct saves *saves);

/* Just after server_restore. */
void saves_check_writes(struct simulation *simulation, const struct saves *saves);

void saves_remove(struct saves *saves);
void saves_destroy(struct saves *saves);

#endif
