#include "server/store/sqlite/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/sqlite/database.h"
#include "server/store/sqlite/watch.h"
#include "server/util/thread.h"

struct backup {
    struct thread_task task;
    const struct state_dir *dir;
    struct copy_progress progress;

    /* The thread's until it is joined. */
    int fd;
    bool is_whole;
    char problem[STORE_PROBLEM_SIZE];
};

static bool make_own_file(struct backup *backup) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" STATE_DIR_SCRATCH "XXXXXX", state_dir_path(backup->dir));
    backup->fd = mkostemp(path, O_CLOEXEC);
    return (backup->fd >= 0 && unlink(path) == 0) ||
           PROBLEM(backup->problem, "%.600s: cannot write the copy there: %s",
                   state_dir_path(backup->dir), strerror(errno));
}

static bool check_given_file(struct backup *backup) {
    struct stat status;
    return (fstat(backup->fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == 0 &&
            (fcntl(backup->fd, F_GETFL) & (O_ACCMODE | O_APPEND)) == O_RDWR) ||
           PROBLEM(backup->problem, "the file that came with the request cannot take a backup; "
                                    "send an empty regular file, opened with O_RDWR");
}

/* Even closing a file may wait for its disk, so that is done here too. */
static void work(void *argument) {
    struct backup *backup = argument;
    struct sqlite_watch *watch = sqlite_database_watch(state_dir_database(backup->dir));
    bool is_own = backup->fd < 0;
    backup->is_whole = (is_own ? make_own_file(backup) : check_given_file(backup)) &&
                       sqlite_watch_copy(watch, backup->fd, &backup->progress, backup->problem);
    if (backup->fd >= 0 && !(is_own && backup->is_whole)) {
        close(backup->fd);
        backup->fd = -1;
    }
}

struct backup *backup_start(const struct state_dir *dir, int fd, char problem[STORE_PROBLEM_SIZE]) {
    struct backup *backup = malloc(sizeof *backup);
    int error = ENOMEM;
    if (backup) {
        *backup = (struct backup){.dir = dir, .fd = fd};
        error = thread_task_start(&backup->task, "backup", work, backup);
    }
    if (error == 0)
        return backup;
    PROBLEM(problem, "cannot start a backup: %s", strerror(error));
    if (fd >= 0)
        close(fd);
    free(backup);
    return NULL;
}

int backup_done_fd(const struct backup *backup) {
    return backup->task.done_fd;
}

struct copy_progress *backup_progress(struct backup *backup) {
    return &backup->progress;
}

bool backup_finish(struct backup *backup, int *own_fd, char problem[STORE_PROBLEM_SIZE]) {
    thread_task_join(&backup->task);
    bool is_whole = backup->is_whole || PROBLEM(problem, "%s", backup->problem);
    *own_fd = backup->fd;
    free(backup);
    return is_whole;
}
