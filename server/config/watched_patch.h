/* Changing a Watched sense by an operator's command (B10). */
#ifndef SERVER_CONFIG_WATCHED_PATCH_H
#define SERVER_CONFIG_WATCHED_PATCH_H

#include <stddef.h>

#include "server/game/world.h"

enum { WATCHED_OPTIONS = 7 };

/* Applies one OPTION=VALUE, by the rules that a configuration file is held to. False, with
 * `options` unchanged and the cause in `why`, if it is no good. */
bool watched_patch(const struct world *world, const char *assignment,
                   struct watched_options *options, char *why, size_t why_size);

/* Gives each option's name and its value as watched_patch would take it. */
void watched_list(const struct world *world, const struct watched_options *options,
                  void (*give)(void *context, const char *name, const char *value), void *context);

#endif
