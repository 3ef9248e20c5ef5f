#include "tests/simulation/probes.h"

#include <time.h>

#include "server/core/server.h"
#include "server/mods/script.h"
#include "server/util/monotonic.h"
#include "tests/simulation/checks/effects.h"

enum { QUICK_MAX_NS = 50000, SLOW_MAX_NS = 4000000, SLOW_ONE_IN = 20 };

/* The linker's --wrap knows them by these names. */
#define PROBE(function)                                                                            \
    extern __typeof__(function) real_##function __asm__("__real_" #function),                      \
        probe_##function __asm__("__wrap_" #function)

PROBE(room_step);
PROBE(clock_gettime);
PROBE(timer_settime);
PROBE(script_call);

static struct simulation *ticking;

void probes_tick(struct simulation *simulation) {
    ticking = simulation->has_mods ? simulation : NULL;
    server_tick(simulation->server, simulation->now_ms);
    ticking = NULL;
}

void probe_room_step(struct room *room, const struct command *commands, size_t command_count,
                     struct game_events *events) {
    real_room_step(room, commands, command_count, events);
    const struct match *match;
    for (uint32_t i = 0; ticking && (match = lobby_match(server_lobby(ticking->server), i)); i++)
        if (match_info(match)->room == room)
            effects_check_step(ticking, match_info(match), commands, command_count);
}

int probe_clock_gettime(clockid_t clock, struct timespec *now) {
    if (!ticking || clock == CLOCK_REALTIME)
        return real_clock_gettime(clock, now);
    uint64_t ns = ticking->now_us * 1000 + ticking->mods_ns;
    *now = (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    return 0;
}

/* No alarm goes off, so only the count of its instructions stops a mod. */
int probe_timer_settime(timer_t timer, int flags, const struct itimerspec *value,
                        struct itimerspec *old) {
    (void)timer, (void)flags, (void)value, (void)old;
    return 0;
}

bool probe_script_call(struct script *script, struct mod_call *call, struct fault *fault) {
    if (ticking) {
        bool is_slow = one_in(&ticking->rng, SLOW_ONE_IN);
        ticking->mods_ns += rng_below(&ticking->rng, is_slow ? SLOW_MAX_NS : QUICK_MAX_NS);
    }
    return real_script_call(script, call, fault);
}
