/* Says how a reload or a `set` went, to the log and to whoever asked. Each call ends the request.
 */
#ifndef SERVER_RELOAD_REPORT_H
#define SERVER_RELOAD_REPORT_H

#include "server/config/revision.h"
#include "server/config/table.h"
#include "server/ops/control.h"

struct reload_caller {
    struct control_request *request; /* NULL for SIGHUP */
    bool is_reload;
};

/* The revision is in force, in place of `before`. */
void reload_report_success(const struct reload_caller *caller, const struct settings *before,
                           const struct revision *revision, bool is_new_world);

void reload_report_errors(const struct reload_caller *caller, const struct remarks *errors);

__attribute__((format(printf, 2, 3))) void reload_refuse(const struct reload_caller *caller,
                                                         const char *format, ...);

/* As a JSON boolean, number or string. */
json_t *setting_to_json(const struct setting *setting, const struct settings *settings);

#endif
