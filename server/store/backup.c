#include "server/store/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "server/store/problem.h"
#include "server/store/sqlite_file.h"
#include "server/store/thread.h"

enum { BUSY_MS = 1000, STEPS_BETWEEN_CHECKS = 1000 };

struct backup {
    pthread_t thread;
    int done_fd;
    atomic_bool is_cancelled;
    char source[PATH_MAX], scratch[PATH_MAX];

    /* The thread's until it is joined. */
    int copy_fd;
    char error[STORE_PROBLEM_SIZE];
};

static int should_stop(void *argument) {
    struct backup *backup = argument;
    return atomic_load(&backup->is_cancelled);
}

/* VACUUM INTO reads one moment without holding up the writer, and leaves out free pages. The copy
 * is not synced: it is only passing through, and saves would queue behind it for the disk. */
static bool copy(struct backup *backup) {
    sqlite3 *handle;
    char *sql = sqlite3_mprintf("PRAGMA synchronous = OFF; VACUUM INTO %Q", backup->scratch);
    bool is_done =
        sqlite3_open_v2(backup->source, &handle, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK && sql;
    if (is_done) {
        sqlite3_busy_timeout(handle, BUSY_MS);
        sqlite3_progress_handler(handle, STEPS_BETWEEN_CHECKS, should_stop, backup);
        is_done = sqlite3_exec(handle, sql, NULL, NULL, NULL) == SQLITE_OK;
    }
    if (!is_done)
        sqlite_file_error(handle, backup->error);
    sqlite3_close(handle);
    sqlite3_free(sql);
    return is_done;
}

static void *run(void *argument) {
    struct backup *backup = argument;
    int fd = mkostemp(backup->scratch, O_CLOEXEC);
    if (fd < 0) {
        PROBLEM(backup->error, "%s", strerror(errno));
    } else {
        if (copy(backup))
            backup->copy_fd = fd;
        else
            close(fd);
        unlink(backup->scratch);
    }
    eventfd_write(backup->done_fd, 1);
    return NULL;
}

static void destroy(struct backup *backup) {
    if (backup->done_fd >= 0)
        close(backup->done_fd);
    free(backup);
}

struct backup *backup_start(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]) {
    struct backup *backup = calloc(1, sizeof *backup);
    if (!backup) {
        PROBLEM(problem, "cannot start a backup: out of memory");
        return NULL;
    }
    const char *path = state_dir_path(dir);
    snprintf(backup->source, sizeof backup->source, "%s/" STATE_DIR_DATABASE, path);
    snprintf(backup->scratch, sizeof backup->scratch, "%s/" STATE_DIR_SCRATCH "XXXXXX", path);
    backup->copy_fd = -1;
    backup->done_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    int error = backup->done_fd < 0 ? errno : thread_start(&backup->thread, "backup", run, backup);
    if (error == 0)
        return backup;
    PROBLEM(problem, "cannot start a backup: %s", strerror(error));
    destroy(backup);
    return NULL;
}

int backup_done_fd(const struct backup *backup) {
    return backup->done_fd;
}

int backup_finish(struct backup *backup, char problem[STORE_PROBLEM_SIZE]) {
    pthread_join(backup->thread, NULL);
    int fd = backup->copy_fd;
    if (fd < 0)
        PROBLEM(problem,
                "%.600s: cannot be copied: %.200s; a backup needs room for a copy beside it",
                backup->source, backup->error);
    destroy(backup);
    return fd;
}

void backup_cancel(struct backup *backup) {
    atomic_store(&backup->is_cancelled, true);
    char problem[STORE_PROBLEM_SIZE];
    int fd = backup_finish(backup, problem);
    if (fd >= 0)
        close(fd);
}
