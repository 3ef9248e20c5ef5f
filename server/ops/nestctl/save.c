#include "server/ops/nestctl/save.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/ops/nestctl/text.h"

#define PARTIAL_SUFFIX ".partial-XXXXXX"

enum { NAME_SIZE = PATH_MAX + sizeof PARTIAL_SUFFIX, CHUNK_BYTES = 64 * 1024 };

/* A rename would replace anything at all: a device, or the very database that is being copied. */
static bool may_replace(const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        complain("%s: is not a regular file; give the name of the file to write", path);
        return false;
    }
    char journal[NAME_SIZE];
    (void)snprintf(journal, sizeof journal, "%s-wal", path);
    if (stat(journal, &status) == 0) {
        complain("%s: is a database in use, going by the -wal file beside it; choose another name",
                 path);
        return false;
    }
    return true;
}

static bool copy(int source, int target, off_t *size) {
    static char chunk[CHUNK_BYTES];
    for (;;) {
        ssize_t got = pread(source, chunk, sizeof chunk, *size);
        if (got <= 0)
            return got == 0;
        ssize_t put = write(target, chunk, (size_t)got);
        if (put < 0)
            return false;
        *size += put;
    }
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

/* Returns 0, or the error. */
static int replace(int source, const char *path, off_t *size) {
    char partial[NAME_SIZE];
    if (snprintf(partial, sizeof partial, "%s" PARTIAL_SUFFIX, path) >= (int)sizeof partial)
        return ENAMETOOLONG;
    int target = mkostemp(partial, O_CLOEXEC);
    if (target < 0)
        return errno;
    bool is_in_place = copy(source, target, size) && fchmod(target, 0600) == 0 &&
                       fsync(target) == 0 && rename(partial, path) == 0;
    int error = is_in_place && sync_directory_of(path) ? 0 : errno;
    if (!is_in_place)
        unlink(partial);
    close(target);
    return error;
}

off_t save_copy(int source, const char *path) {
    /* A link stays a link, and the file behind it is replaced. */
    char resolved[PATH_MAX];
    const char *place = realpath(path, resolved) ? resolved : path;
    if (!may_replace(place))
        return -1;

    /* Signals wait until there is no partial file for them to leave behind. */
    (void)signal(SIGXFSZ, SIG_IGN);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    off_t size = 0;
    int error = replace(source, place, &size);
    sigprocmask(SIG_SETMASK, &before, NULL);

    if (error != 0)
        complain("%s: cannot write the backup: %s", path, strerror(error));
    return error == 0 ? size : -1;
}
