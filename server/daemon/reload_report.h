/* Says how a reload or a `set` went, to the log and to whoever asked. */
#ifndef SERVER_DAEMON_RELOAD_REPORT_H
#define SERVER_DAEMON_RELOAD_REPORT_H

#include "server/config/revision.h"
#include "server/config/table.h"
#include "server/control/control.h"

struct reload_caller {
    struct control_request *request; /* NULL for SIGHUP */
    bool is_reload;
};

/* The revision is in force, in place of `before`. Returns the result for reload_report_stored. */
json_t *reload_log_changes(const struct reload_caller *caller, const struct settings *before,
                           const struct revision *revision, bool is_new_world);

/* These three end the request. `error` is 0, or why the overrides could not be stored. */
void reload_report_stored(const struct reload_caller *caller, json_t *result, int error);

void reload_report_errors(const struct reload_caller *caller, const struct remarks *errors);

__attribute__((format(printf, 2, 3))) void reload_refuse(const struct reload_caller *caller,
                                                         const char *format, ...);

/* As a JSON boolean, number or string. */
json_t *setting_to_json(const struct setting *setting, const struct settings *settings);
json_t *setting_change_to_json(const struct setting *setting, const struct settings *from,
                               const struct settings *to);

#endif
