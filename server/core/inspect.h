/* Guardians and creatures, for an operator to read. Of a brain: every node of its tree with its
 * status and a line about it, and its blackboard (B1). Looking changes nothing. */
#ifndef SERVER_CORE_INSPECT_H
#define SERVER_CORE_INSPECT_H

#include <jansson.h>

#include "server/replicate/update.h"

const char *inspect_guardian_state(enum guardian_state state);

/* A name is a species and a number, such as "statue-2". False if the world has no such creature. */
bool inspect_find_creature(const struct world *world, const char *wanted, uint32_t *index);

/* These return a new reference, or NULL when out of memory. */

/* {creature, species, biome, x, z, awake, activity, stunned} */
json_t *inspect_creature(const struct room *room, uint32_t index);

/* The same, with `tree`, a list of {depth, node, label, status, description} parents first, and
 * `blackboard`, in which a number that is infinite is null. */
json_t *inspect_brain(const struct roster *roster, uint32_t index);

#endif
