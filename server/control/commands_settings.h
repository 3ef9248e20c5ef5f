/* What the settings' commands share with the daemon, which carries out a reload or a `set`. */
#ifndef SERVER_CONTROL_COMMANDS_SETTINGS_H
#define SERVER_CONTROL_COMMANDS_SETTINGS_H

#include <sys/queue.h>

#include "server/control/control.h"
#include "server/game/settings.h"

/* Whoever takes it from the queue ends its request, and frees it. */
struct config_change {
    STAILQ_ENTRY(config_change) in_queue;
    struct control_request *request; /* NULL for SIGHUP */
    bool is_reload;
    const char *const *assignments; /* for a `set`: each KEY=VALUE, and then NULL */
};

struct live_config {
    struct settings configured; /* without what `set` has changed */
    STAILQ_HEAD(, config_change) changes;
    struct event *on_queued;
};

/* Queues a copy for the loop to pick up. False when out of memory. */
bool live_config_queue(struct live_config *config, struct config_change change);

/* A list of {key, from, to}, for each setting that differs. */
json_t *settings_changes_to_json(const struct settings *from, const struct settings *to);

#endif
