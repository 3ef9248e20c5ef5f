/* One run of the daemon: opens the state and the sockets, runs the loop and reports totals. */
#ifndef SERVER_DAEMON_DAEMON_H
#define SERVER_DAEMON_DAEMON_H

#include "server/control/control.h"
#include "server/daemon/loop.h"
#include "server/daemon/options.h"
#include "server/daemon/save_file.h"
#include "server/store/sqlite/state_dir.h"

/* Its parts, for the operator's commands to work on. */
struct daemon {
    uint64_t started_ns;
    int64_t started_unix_ms;
    struct settings configured; /* without what nestctl set has changed */
    struct state_dir *state_dir;
    struct noise_key_pair key;
    char public_key[NOISE_KEY_TEXT_SIZE];
    struct handover handover;
    struct store *store;
    struct ban_list *bans;
    struct archive *archive;
    struct transport *transport;
    struct address public_address; /* in a fleet, unless Agones is to give it */
    struct server *server;
    struct loop *loop;
    struct control *control;
    struct reloader *reloader;
    struct http *http; /* NULL when it is off */

    struct backup_order {
        struct backup *work; /* NULL unless one is being made */
        struct event *on_news;
        struct control_request *request;
        uint64_t started_ns;
        int64_t bytes_reported;
        bool wants_progress;
    } backup;
};

/* What a start needs of its settings, beyond that they load. */
bool daemon_check_settings(const struct settings *settings, char problem[STORE_PROBLEM_SIZE]);

/* Returns after a clean stop, or false after logging why it could not go on or what it could not
 * save. `config` gains the stored overrides. `tokens` may be NULL. */
bool daemon_run(const struct options *options, const char *state_path, struct config *config,
                const struct token_checker *tokens);

void daemon_set_log_level(const struct settings *settings);

#endif
