/* The save file through which one run of the daemon hands its rooms and writes to the next. */
#ifndef SERVER_DAEMON_SAVE_FILE_H
#define SERVER_DAEMON_SAVE_FILE_H

#include "server/restart/save.h"
#include "server/store/sqlite/state_dir.h"

#define HANDOVER_FILE STATE_DIR_ROOMS
#define HANDOVER_ASIDE_FILE "rooms.save.aside"

/* Starts as all zeros. */
struct handover {
    const struct state_dir *dir;
    struct saved_state *saved_state; /* until a server has it */
    bool has_old_save, was_old_save_whole, has_left_save, has_left_rooms;
};

/* Claims the last run's save, if there is one. Before the store's thread starts. False, after
 * logging why, if the daemon must not start. */
bool handover_claim(struct handover *handover, const struct state_dir *dir,
                    const struct config *config, const struct noise_key_pair *key);

void handover_give(struct handover *handover, struct server *server);

/* Puts the old save away once the server has no more need of it. Cheap enough for every tick. */
void handover_tidy(struct handover *handover, const struct server *server);

/* Suspends the server, and writes its save. */
void handover_leave(struct handover *handover, struct server *server);

/* Last: removes that save if it has only writes, and the store has since taken them all. */
void handover_finish(struct handover *handover, const struct server *server);

#endif
