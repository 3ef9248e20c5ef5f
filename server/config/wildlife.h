/* The parts of a world that a file may also add to one: species and their trees, creatures,
 * chassis, marks, event pets and events. */
#ifndef SERVER_CONFIG_WILDLIFE_H
#define SERVER_CONFIG_WILDLIFE_H

#include "server/config/printer.h"
#include "server/config/world_file.h"

#define WILDLIFE_KEYS "species", "creatures", "chassis", "marks", "pets", "events"

/* Each reads its lists from a group, after the map has been read and, unless it has holes,
 * prepared. */
void creatures_read(struct world_draft *draft, const config_setting_t *group);
void special_events_read(struct world_draft *draft, const config_setting_t *group);

void creatures_print(struct printer *printer, const struct world *world);
void special_events_print(struct printer *printer, const struct world *world);

/* Whether a tree that used this word could only mean a key of the blackboard. */
bool tree_key_is_free(const char *word);

/* Compiles a species' tree. Its senses and its blackboard must have been read. */
void tree_read(struct report *report, const config_setting_t *root, struct species *species);
void tree_print(struct printer *printer, const struct species *species);

void watched_read(const struct world_draft *draft, const config_setting_t *node,
                  struct watched_options *options);
void watched_print(struct printer *printer, const struct world *world,
                   const struct watched_options *options);

#endif
