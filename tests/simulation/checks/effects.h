/* What mods do to bodies. A change of speed lasts just as long as its mod asked for, counted in the
 * player's time in play, wherever that is spent. */
#ifndef TESTS_SIMULATION_CHECKS_EFFECTS_H
#define TESTS_SIMULATION_CHECKS_EFFECTS_H

#include "server/game/room.h"
#include "tests/simulation/state.h"

struct match_info;

/* Starts as all zeros. */
struct speed_model {
    uint32_t entity; /* their character, as of the last step */
    uint64_t room_instance;
    bool is_unsure; /* of what is kept for them, until their next step with mods */
    struct change_model {
        uint32_t thousandths, most_ticks_behind;
        double seconds_left; /* below 0 once it is over */
    } changes[2];            /* up, and down */
};

void speed_model_end_changes(struct speed_model *model);

/* Straight after the room's step, with the commands that it took. */
void effects_check_step(struct simulation *simulation, const struct match_info *match,
                        const struct command *commands, size_t command_count);

#endif
