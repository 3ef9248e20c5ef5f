#include "server/daemon/save_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/util/log.h"
#include "server/util/monotonic.h"

static void put_away(struct handover *handover) {
    handover->has_old_save = false;
    if (!state_dir_retire(handover->dir, HANDOVER_FILE,
                          handover->was_old_save_whole ? NULL : HANDOVER_ASIDE_FILE))
        log_warning("%s/" HANDOVER_FILE ": cannot put it away: %s", state_dir_path(handover->dir),
                    strerror(errno));
}

bool handover_claim(struct handover *handover, const struct state_dir *dir,
                    const struct config *config, const struct noise_key_pair *key) {
    handover->dir = dir;
    struct save_check claim = {
        .config = config,
        .key = key,
        .database = state_dir_database(dir),
        .now_unix_ms = wall_clock_unix_ms(),
    };
    uint8_t *bytes = state_dir_read(dir, HANDOVER_FILE, SAVE_MAX_BYTES, &claim.size);
    if (!bytes && errno == ENOENT)
        return true;
    if (bytes) {
        claim.bytes = bytes;
        handover->saved_state = save_check(&claim);
        free(bytes);
    } else {
        claim.verdict = errno == EACCES || errno == ENOMEM ? SAVE_UNDECIDED : SAVE_USELESS;
        snprintf(claim.why, sizeof claim.why, "cannot read it: %s", strerror(errno));
    }

    if (claim.verdict == SAVE_UNDECIDED) {
        log_error("%s/" HANDOVER_FILE ": %s; put that right, or remove the file to start without "
                  "the rooms and the unconfirmed saves in it",
                  state_dir_path(dir), claim.why);
        return false;
    }
    handover->has_old_save = true;
    handover->was_old_save_whole = claim.verdict == SAVE_WHOLE;
    if (claim.verdict != SAVE_WHOLE)
        log_warning("%s/" HANDOVER_FILE ": %s; it is set aside as " HANDOVER_ASIDE_FILE
                    ", and players will join fresh rooms",
                    state_dir_path(dir), claim.why);
    return true;
}

void handover_give(struct handover *handover, struct server *server) {
    uint64_t now_ms = monotonic_ns() / NS_PER_MS;
    server_set_wall_clock(server, wall_clock_unix_ms(), now_ms);
    if (handover->saved_state)
        server_restore(server, handover->saved_state, now_ms);
    handover->saved_state = NULL;
    handover_tidy(handover, server);
}

void handover_tidy(struct handover *handover, const struct server *server) {
    if (handover->has_old_save && !server_needs_save(server))
        put_away(handover);
}

void handover_leave(struct handover *handover, struct server *server) {
    handover->has_left_rooms =
        server_player_count(server) > 0 && server_settings(server)->restart.keep_seconds > 0;
    size_t size = 0;
    uint8_t *bytes = server_suspend(server, &size);
    if (!bytes)
        return;
    handover->has_left_save = state_dir_write(handover->dir, HANDOVER_FILE, bytes, size);
    if (handover->has_left_save) {
        handover->has_old_save = false; /* the new one has all that was left of it */
        log_info("left %zu bytes in " HANDOVER_FILE " for the next start", size);
    } else {
        log_error("%s/" HANDOVER_FILE ": cannot write it, so the rooms are lost: %s",
                  state_dir_path(handover->dir), strerror(errno));
    }
    free(bytes);
}

/* In a fleet its players may be anywhere by the next start, which would think their saves lost. */
void handover_finish(struct handover *handover, const struct server *server) {
    if (handover->has_left_save && !handover->has_left_rooms && server_saves_waiting(server) == 0 &&
        state_dir_retire(handover->dir, HANDOVER_FILE, NULL))
        log_info("removed " HANDOVER_FILE ", as all that it had is stored");
}
