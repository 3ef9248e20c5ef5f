/* Plays a fixed script on the built-in world and prints the room's hash as it goes. Every compiler
 * and every optimisation level must print the same. */
#include <inttypes.h>
#include <stdlib.h>

#include "server/config/config.h"
#include "server/game/pack.h"
#include "tests/game/support/audit.h"
#include "tests/game/support/crowd.h"

enum { TICKS = 30000, TICKS_PER_LINE = 1000 };

static void report(void *context, enum config_severity severity, const char *message) {
    (void)context;
    (void)severity;
    fprintf(stderr, "room-hash: %s\n", message);
}

/* NULL, or what went wrong. */
static const char *play(const struct config *config) {
    static struct room room;
    static struct game_events events;
    static struct audit audit;
    static struct crowd crowd;
    struct event_counters counters = {0};
    crowd.rng.state = 2;
    room_open(&room, config->world, &config->settings, 1);

    while (room.tick < TICKS) {
        crowd.has_mods = room.tick >= TICKS * 5 / 6;
        crowd_decide(&crowd, &room);
        room_step(&room, crowd.commands, crowd.command_count, &events);
        counters_add(&counters, &events);
        const char *fault = audit_step(&audit, &room, &events);
        if (fault || room.tick % TICKS_PER_LINE == 0)
            printf("tick %5u  %016" PRIx64 "\n", room.tick, room_hash(&room));
        if (fault)
            return fault;
    }
    printf("%u takes, %u drops, %u hauls, %u deliveries, %u chases, %u catches, %u bat hits, "
           "%u trap triggers\n",
           counters.takes, counters.drops, counters.hauls, counters.deliveries, counters.chases,
           counters.catches, counters.bat_hits, counters.trap_triggers);
    printf("%u catches by creatures, %u shells put on or lost, %u events begun or ended\n",
           counters.creature_catches, counters.shell_changes, counters.special_event_changes);
    return counters_have_everything(&counters) ? NULL : "the script left part of the game unplayed";
}

int main(void) {
    struct config *config = config_load(&(struct config_source){0}, report, NULL);
    if (!config)
        return EXIT_FAILURE;
    const char *fault = play(config);
    config_free(config);
    if (fault)
        fprintf(stderr, "room-hash: %s\n", fault);
    return fault ? EXIT_FAILURE : EXIT_SUCCESS;
}
