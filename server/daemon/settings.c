#include "server/daemon/settings.h"

#include <inttypes.h>

#include "server/agones/agones.h"
#include "server/config/table.h"
#include "server/store/problem.h"
#include "server/util/log.h"

bool settings_public_address(const struct settings *settings, struct address listening,
                             struct address *address) {
    struct address given;
    bool is_given = address_parse(settings->fleet.address, &given);
    if (settings->store.postgres[0] == '\0' || (!is_given && agones_is_wanted()))
        return false;
    address->host = is_given ? given.host : listening.host;
    address->port = is_given && given.port != 0 ? given.port : listening.port;
    return true;
}

bool settings_check_start(const struct settings *settings, char problem[STORE_PROBLEM_SIZE]) {
    struct address listening = {0}, address;
    address_parse(settings->server.listen, &listening);
    if (settings_public_address(settings, listening, &address) && address.host == 0)
        return PROBLEM(problem,
                       "fleet.address: other servers cannot send players to 0.0.0.0; give the "
                       "address that players reach this one at, such as \"203.0.113.7:%" PRIu16
                       "\"",
                       listening.port);
    return settings->store.postgres[0] == '\0' ||
           postgres_connection_check(settings->store.postgres, problem);
}

struct postgres_options settings_postgres(const struct settings *settings) {
    return (struct postgres_options){
        .connection = settings->store.postgres,
        .lease_seconds = settings->fleet.lease_seconds,
        .timeout_seconds = settings->store.timeout_seconds,
    };
}

void settings_apply_log_level(const struct settings *settings) {
    enum log_level level;
    if (log_level_parse(settings->log.level, &level))
        log_set_level(level);
}

size_t settings_log_changes(const char *prefix, const struct settings *from,
                            const struct settings *to, const char *suffix) {
    size_t count = 0;
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++) {
        if (!setting_differs(it, from, to))
            continue;
        char old[VALUE_TEXT_SIZE], new[VALUE_TEXT_SIZE];
        log_announce("%s: %s: %s -> %s%s", prefix, it->name, setting_show(it, from, old),
                     setting_show(it, to, new), suffix);
        count++;
    }
    return count;
}
