/* Preload this to give a program a disk that takes a second over every sync. Each one is noted on
 * stderr, so that the benchmark can tell that it took effect. */
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static int sync_slowly(long call, int descriptor) {
    dprintf(STDERR_FILENO, "slow-sync: delayed\n");
    struct timespec left = {.tv_sec = 1};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
    return (int)syscall(call, descriptor);
}

int fsync(int fd) {
    return sync_slowly(SYS_fsync, fd);
}

int fdatasync(int fildes) {
    return sync_slowly(SYS_fdatasync, fildes);
}
