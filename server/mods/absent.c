/* In a build without Lua. */
#include "server/mods/script.h"

#include <stdlib.h>

struct script *script_open(struct script_source source, struct fault *fault) {
    (void)source;
    fault_set(fault, "this nestd was built without Lua; install liblua5.4-dev and build it again");
    return NULL;
}

void script_close(struct script *script) {
    (void)script;
}

void script_seed_random(struct script *script, uint64_t seed) {
    (void)script, (void)seed;
    abort();
}

bool script_call(struct script *script, struct mod_call *call, struct fault *fault) {
    (void)script, (void)call, (void)fault;
    abort();
}
