#include "server/daemon/save_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "server/restart/validate.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

#define SAVE_FILE STATE_DIR_ROOMS
#define SET_ASIDE_FILE "rooms.save.aside"

struct save_file {
    const struct state_dir *dir;
    struct saved_state *saved_state; /* until a server has it */
    bool has_old_save, was_old_save_whole;
    bool was_written, has_rooms; /* of the new one */
};

static bool load(struct save_file *save, const struct config *config,
                 const struct noise_key_pair *key) {
    const struct state_dir *dir = save->dir;
    struct save_check check = {
        .config = config,
        .key = key,
        .database = state_dir_database(dir),
        .now_unix_ms = wall_clock_unix_ms(),
    };
    uint8_t *bytes = state_dir_read(dir, SAVE_FILE, SAVE_MAX_BYTES, &check.size);
    if (!bytes && errno == ENOENT)
        return true;
    if (bytes) {
        check.bytes = bytes;
        save->saved_state = save_validate(&check);
        free(bytes);
    } else {
        check.verdict = errno == EACCES || errno == ENOMEM ? SAVE_UNDECIDED : SAVE_USELESS;
        snprintf(check.why, sizeof check.why, "cannot read it: %s", strerror(errno));
    }

    if (check.verdict == SAVE_UNDECIDED) {
        log_error("%s/" SAVE_FILE ": %s; put that right, or remove the file to start without "
                  "the rooms and the unconfirmed saves in it",
                  state_dir_path(dir), check.why);
        return false;
    }
    save->has_old_save = true;
    save->was_old_save_whole = check.verdict == SAVE_WHOLE;
    if (check.verdict != SAVE_WHOLE)
        log_warning("%s/" SAVE_FILE ": %s; it is set aside as " SET_ASIDE_FILE
                    ", and players will join fresh rooms",
                    state_dir_path(dir), check.why);
    return true;
}

struct save_file *save_file_open(const struct state_dir *dir, const struct config *config,
                                 const struct noise_key_pair *key) {
    struct save_file *save = calloc(1, sizeof *save);
    if (!save) {
        log_error("cannot read " SAVE_FILE ": out of memory");
        return NULL;
    }
    save->dir = dir;
    if (load(save, config, key))
        return save;
    save_file_close(save);
    return NULL;
}

void save_file_close(struct save_file *save) {
    if (save)
        saved_state_free(save->saved_state);
    free(save);
}

void save_file_restore(struct save_file *save, struct server *server) {
    uint64_t now_ms = monotonic_ms();
    server_set_wall_clock(server, wall_clock_unix_ms(), now_ms);
    if (save->saved_state)
        server_restore(server, save->saved_state, now_ms);
    save->saved_state = NULL;
    save_file_retire_old(save, server);
}

void save_file_retire_old(struct save_file *save, const struct server *server) {
    if (!save->has_old_save || server_has_restored_writes(server))
        return;
    save->has_old_save = false;
    if (!state_dir_retire(save->dir, SAVE_FILE, save->was_old_save_whole ? NULL : SET_ASIDE_FILE))
        log_warning("%s/" SAVE_FILE ": cannot %s it: %s", state_dir_path(save->dir),
                    save->was_old_save_whole ? "remove" : "rename", strerror(errno));
}

void save_file_write(struct save_file *save, struct server *server) {
    save->has_rooms =
        server_player_count(server) > 0 && server_settings(server)->restart.keep_seconds > 0;
    size_t size = 0;
    uint8_t *bytes = server_suspend(server, &size);
    if (!bytes)
        return;
    save->was_written = state_dir_write(save->dir, SAVE_FILE, bytes, size);
    if (save->was_written) {
        save->has_old_save = false; /* the new one has all that was left of it */
        log_info("left %zu bytes in " SAVE_FILE " for the next start", size);
    } else {
        log_error("%s/" SAVE_FILE ": cannot write it, so the rooms are lost: %s",
                  state_dir_path(save->dir), strerror(errno));
    }
    free(bytes);
}

bool save_file_finish(struct save_file *save, const struct server *server) {
    uint32_t waiting = accounts_counters(server_accounts(server))->writes_waiting;
    if (waiting > 0) {
        if (save->was_written)
            log_warning("gave up waiting for the store; the next start will finish its saves");
        else
            log_error("gave up waiting for the store; saves lost: %" PRIu32
                      " (none was confirmed to a player)",
                      waiting);
        return save->was_written;
    }
    /* In a fleet its players may be anywhere by the next start, which would think their saves lost.
     */
    if (save->was_written && !save->has_rooms && state_dir_retire(save->dir, SAVE_FILE, NULL))
        log_info("removed " SAVE_FILE ", as all that it had is stored");
    return true;
}
