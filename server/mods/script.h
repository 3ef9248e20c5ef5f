/* A mod's file, running in Lua. This is all that the rest of the server sees of Lua, and absent.c
 * stands in for it in a build with none. */
#ifndef SERVER_MODS_SCRIPT_H
#define SERVER_MODS_SCRIPT_H

#include <stdio.h>

#include "server/mods/call.h"

struct fault {
    char message[512];    /* it begins with the file and the line, if there are any */
    char traceback[2048]; /* a line for each function, innermost first */
    bool is_over_limit;
};

/* Returns false, for the caller to pass on. */
static inline bool fault_set(struct fault *fault, const char *message) {
    *fault = (struct fault){0};
    (void)snprintf(fault->message, sizeof fault->message, "%s", message);
    return false;
}

struct script_source {
    const char *name; /* of the mod */
    const char *text;

    /* Is told of each declaration, and returns the lasting copy by which its handler is known. NULL
     * refuses it, with the reason in `why`. */
    const struct declaration *(*declare)(void *context, const struct declaration *declaration,
                                         const char **why);
    void *context;
};

struct script;

/* Runs the file. NULL on any fault. */
struct script *script_open(struct script_source source, struct fault *fault);
void script_close(struct script *script);

/* Seeds math.random before its next call. */
void script_seed_random(struct script *script, uint64_t seed);

/* False on any fault, after which the script can only be closed. */
bool script_call(struct script *script, struct mod_call *call, struct fault *fault);

#endif
