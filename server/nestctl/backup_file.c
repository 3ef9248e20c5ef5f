#include "server/nestctl/backup_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/nestctl/output.h"

#define PARTIAL_SUFFIX ".partial-XXXXXX"

enum { NAME_SIZE = PATH_MAX + sizeof PARTIAL_SUFFIX, CHUNK_BYTES = 1 << 24 };

/* Static, for the signal handler. */
static char destination[PATH_MAX], partial[NAME_SIZE];
static int target = -1;

/* One of the files that nestd keeps, in a directory where it has kept a game. */
static bool is_state_file(const char *path) {
    static const char *const names[] = {"nestd.db-wal",    "nestd.db-shm",     "nestd.db-voucher",
                                        "nestd.db.moved",  "nestd.db.rescued", "nestd.game",
                                        "nestd.overrides", "nestd.pid",        "rooms.save"};
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    char marker[NAME_SIZE];
    (void)snprintf(marker, sizeof marker, "%.*snestd.game", (int)(name - path), path);
    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++)
        if (strcmp(name, names[i]) == 0)
            return access(marker, F_OK) == 0;
    return false;
}

/* A rename would replace anything at all: a device, or the very database that is being copied. */
static bool may_replace(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return complain("%s: is not a regular file; give the name of the file to write", path);
    if (is_state_file(path))
        return complain("%s: is one of nestd's own files; choose another name", path);
    char journal[NAME_SIZE];
    (void)snprintf(journal, sizeof journal, "%s-wal", path);
    if (stat(journal, &status) == 0)
        return complain(
            "%s: is a database in use, going by the -wal file beside it; choose another name",
            path);
    return true;
}

static bool copy(int source) {
    ssize_t size;
    for (off_t offset = 0; (size = sendfile(target, source, &offset, CHUNK_BYTES)) > 0;)
        continue;
    return size == 0;
}

/* A directory that may be written but not read cannot be synced; the file itself has been. */
static bool sync_directory_of(const char *path) {
    char name[NAME_SIZE];
    (void)snprintf(name, sizeof name, "%s", path);
    int directory = open(dirname(name), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return errno == EACCES;
    bool is_synced = fsync(directory) == 0 || errno == EINVAL;
    close(directory);
    return is_synced;
}

static int fail(const char *path) {
    complain("%s: cannot write the backup: %s", path, strerror(errno));
    return -1;
}

static void on_signal(int number) {
    if (target >= 0)
        unlink(partial);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void catch_signals(void) {
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ};
    for (size_t i = 0; i < sizeof signals / sizeof signals[0]; i++)
        if (signal(signals[i], on_signal) == SIG_IGN) /* as under nohup */
            (void)signal(signals[i], SIG_IGN);
}

int backup_file_begin(const char *path) {
    /* A link stays a link, and the file behind it is replaced. */
    if (!realpath(path, destination) &&
        snprintf(destination, sizeof destination, "%s", path) >= (int)sizeof destination)
        return fail(path);
    if (!may_replace(destination))
        return -1;
    catch_signals();
    (void)snprintf(partial, sizeof partial, "%s" PARTIAL_SUFFIX, destination);
    target = mkostemp(partial, O_CLOEXEC);
    return target >= 0 && fchmod(target, 0600) == 0 ? target : fail(path);
}

off_t backup_file_commit(int sent) {
    struct stat status;
    if ((sent >= 0 && !copy(sent)) || fsync(target) != 0 || fstat(target, &status) != 0)
        return fail(destination);
    if (status.st_size == 0) {
        complain("%s: no backup came; the socket may not be nestd's", destination);
        return -1;
    }
    return rename(partial, destination) == 0 && sync_directory_of(destination) ? status.st_size
                                                                               : fail(destination);
}

void backup_file_end(void) {
    if (target < 0)
        return;
    unlink(partial);
    close(target);
    target = -1;
}
