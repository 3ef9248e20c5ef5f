/* The next configuration of a running server, read, checked and measured on a thread of its own,
 * as that takes longer than a tick and a file may never answer. */
#ifndef SERVER_DAEMON_REVISION_H
#define SERVER_DAEMON_REVISION_H

#include "server/config/config.h"
#include "server/game/balance.h"

enum { CONFIG_MESSAGES_MAX = 20 };

struct config_messages {
    char *lines[CONFIG_MESSAGES_MAX];
    uint32_t count;
    uint32_t left_out;
};

struct revision {
    struct config *config; /* NULL if it is no good; what needs a restart has its running value */
    struct settings asked; /* as a restart would have them */
    char *world_text;      /* from config_world_text */
    bool has_word_list;    /* the one in `config`, or none, replaces the running one */
    bool has_mods;         /* likewise `mods`, which may be NULL */
    struct mods *mods;
    struct escape escapes[BIOMES_MAX];
    struct config_messages errors, warnings;
};

struct revision_job;

/* Copies the source, whose `running` must be set. NULL if no thread could be started. */
struct revision_job *revision_start(const struct config_source *source);

/* Becomes readable when the work is done. */
int revision_done_fd(const struct revision_job *job);

/* Once it is done. It lasts as long as the job; to keep a part, put NULL in its place. */
struct revision *revision_result(struct revision_job *job);

/* Never waits: a thread that is still at work clears up after itself. */
void revision_release(struct revision_job *job);

#endif
