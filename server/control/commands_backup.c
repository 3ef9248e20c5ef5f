/* nestctl backup. A caller who sends a file has it filled, and hears of the progress. Any other is
 * sent a file with the answer. */
#include <inttypes.h>
#include <unistd.h>

#include "server/control/commands.h"
#include "server/store/sqlite/backup.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

static const struct timeval PROGRESS_INTERVAL = {.tv_usec = 250000};

static json_t *describe_progress(const struct copy_progress *progress) {
    return json_pack("{s:I, s:I}", "bytes", (json_int_t)progress->bytes, "total_bytes",
                     (json_int_t)progress->total_bytes);
}

static void fail_backup(struct control_request *request, const char *problem) {
    log_error("no backup for %s: %s", control_caller(request), problem);
    control_refuse(request, "no backup was made: %s", problem);
}

/* `why_cancelled` is NULL unless it was. A copy that was finished first still counts. */
static void end_backup(struct daemon *daemon, const char *why_cancelled) {
    struct control_request *request = daemon->backup.request;
    int64_t bytes = backup_progress(daemon->backup.work)->total_bytes;
    if (daemon->backup.on_news)
        event_free(daemon->backup.on_news);
    char problem[STORE_PROBLEM_SIZE];
    int file;
    bool is_whole = backup_finish(daemon->backup.work, &file, problem);
    daemon->backup.work = NULL;
    if (!is_whole || control_is_abandoned(request)) {
        if (file >= 0)
            close(file);
        fail_backup(request, why_cancelled ? why_cancelled
                             : is_whole    ? "the caller went away"
                                           : problem);
        return;
    }
    log_announce("made a backup for %s: %" PRId64 " bytes in %.1f s, %s", control_caller(request),
                 bytes, seconds_from_ns(monotonic_ns() - daemon->backup.started_ns),
                 file < 0 ? "synced to the caller's file" : "for the caller to save");
    control_answer_with_file(request, json_pack("{s:I}", "bytes", (json_int_t)bytes), file);
}

static void on_news(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor;
    struct daemon *daemon = context;
    struct control_request *request = daemon->backup.request;
    struct copy_progress *progress = backup_progress(daemon->backup.work);
    if (control_is_abandoned(request))
        progress->is_cancelled = true;
    if (what & EV_READ) {
        end_backup(daemon, progress->is_cancelled
                               ? "the caller went away, or the disk stalled for a minute"
                               : NULL);
    } else if (progress->bytes != daemon->backup.bytes_reported) {
        daemon->backup.bytes_reported = progress->bytes;
        control_report_progress(request,
                                daemon->backup.wants_progress ? describe_progress(progress) : NULL);
    }
}

void command_backup(struct daemon *daemon, struct control_request *request,
                    const char *const *arguments) {
    (void)arguments;
    if (server_settings(daemon->server)->store.postgres[0] != '\0') {
        control_refuse(request, "backup: this game is in PostgreSQL; back it up with pg_dump");
        return;
    }
    if (daemon->backup.work) {
        control_refuse(request, "another backup is being made; try again when it is done");
        return;
    }
    char problem[STORE_PROBLEM_SIZE];
    int file = control_take_file(request);
    struct backup *work = backup_start(daemon->state_dir, file, problem);
    if (!work) {
        fail_backup(request, problem);
        return;
    }
    log_info("making a backup for %s", control_caller(request));
    daemon->backup = (struct backup_order){
        .work = work,
        .on_news = event_new(loop_base(daemon->loop), backup_done_fd(work), EV_READ | EV_PERSIST,
                             on_news, daemon),
        .request = request,
        .started_ns = monotonic_ns(),
        .wants_progress = file >= 0,
    };
    if (!daemon->backup.on_news || event_add(daemon->backup.on_news, &PROGRESS_INTERVAL) != 0)
        commands_cancel_backup(daemon, "nestd is out of memory");
    else if (file >= 0)
        control_report_progress(request, describe_progress(backup_progress(work)));
}

void commands_cancel_backup(struct daemon *daemon, const char *why) {
    if (!daemon->backup.work)
        return;
    backup_progress(daemon->backup.work)->is_cancelled = true;
    end_backup(daemon, why);
}
