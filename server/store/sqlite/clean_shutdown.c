#include "server/store/sqlite/clean_shutdown.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MARKER_VERSION = 1, VALID_SECONDS = 60, TEXT_SIZE = 128 };

static bool find_path(const char *database_path, char path[PATH_MAX]) {
    return snprintf(path, PATH_MAX, "%s" CLEAN_SHUTDOWN_SUFFIX, database_path) < PATH_MAX;
}

static void describe(const struct stat *file, struct timespec written, char text[TEXT_SIZE]) {
    snprintf(text, TEXT_SIZE, "nestd-voucher %d\ninode %ju\nbytes %jd\nwritten %jd.%09ld\n",
             MARKER_VERSION, (uintmax_t)file->st_ino, (intmax_t)file->st_size,
             (intmax_t)written.tv_sec, written.tv_nsec);
}

void clean_shutdown_mark(const char *database_path) {
    /* The kernel dates writes by a coarse clock, so one that followed at once could leave the date
     * as it was. It cannot leave this one. A file system that rounds it voids the marker. */
    struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
    clock_gettime(CLOCK_REALTIME, &times[1]);
    char path[PATH_MAX], text[TEXT_SIZE];
    struct stat file;
    if (!find_path(database_path, path) || stat(database_path, &file) != 0 ||
        utimensat(AT_FDCWD, database_path, times, 0) != 0)
        return;

    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return;
    describe(&file, times[1], text);
    dprintf(fd, "%s", text);
    close(fd);
}

bool clean_shutdown_take(const char *database_path) {
    char path[PATH_MAX], text[TEXT_SIZE] = "", expected[TEXT_SIZE];
    int fd = find_path(database_path, path) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);

    struct stat file;
    struct timespec now;
    if (unlink(path) != 0 || size <= 0 || stat(database_path, &file) != 0)
        return false;
    clock_gettime(CLOCK_REALTIME, &now);
    describe(&file, file.st_mtim, expected);
    return strcmp(text, expected) == 0 && now.tv_sec >= file.st_mtim.tv_sec &&
           now.tv_sec - file.st_mtim.tv_sec < VALID_SECONDS;
}
