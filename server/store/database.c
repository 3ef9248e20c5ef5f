#include "server/store/database.h"

#include <inttypes.h>

#include "server/util/log.h"

void database_log_refusal(const struct store_job *write, const char *why) {
    if (write->status != STORE_REJECTED)
        log_warning("store: write %" PRIu64 " of player %" PRIu64 " cannot apply: %s",
                    write->write.change.sequence, write->write.change.player, why);
}
