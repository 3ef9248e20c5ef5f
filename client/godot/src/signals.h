#ifndef CLIENT_GODOT_SRC_SIGNALS_H
#define CLIENT_GODOT_SRC_SIGNALS_H

#include "client/godot/src/classes.h"

/* One for each nest_event_kind. */
extern const struct signal node_signals[];

/* Runs scripts, which may do anything to the node, even free it. */
void signal_emit(void *object, const struct nest_event *event, const struct nest_map *map);

#endif
