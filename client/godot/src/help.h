#ifndef CLIENT_GODOT_SRC_HELP_H
#define CLIENT_GODOT_SRC_HELP_H

#include "client/godot/src/classes.h"

/* Gives the editor a class's page of help. */
void help_load(const struct type *type);

#endif
