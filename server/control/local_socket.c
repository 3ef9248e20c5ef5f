#include "server/control/local_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 64 };

enum verb { BIND, CONNECT };

static void close_keeping_errno(int descriptor) {
    int error = errno;
    close(descriptor);
    errno = error;
}

static bool attach_directly(int socket, enum verb verb, const char *path) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(address.sun_path, path, strlen(path));
    const struct sockaddr *general = (const struct sockaddr *)&address;
    return (verb == BIND ? bind(socket, general, sizeof address)
                         : connect(socket, general, sizeof address)) == 0;
}

/* An address holds about a hundred bytes, so a longer path goes by way of its open directory. */
static bool attach(int socket, enum verb verb, const char *path) {
    if (attach_directly(socket, verb, path))
        return true;
    const char *name = strrchr(path, '/');
    if (errno != ENAMETOOLONG || !name || strlen(path) >= PATH_MAX)
        return false;

    char text[PATH_MAX];
    (void)snprintf(text, sizeof text, "%.*s/", (int)(name - path), path);
    int directory = open(text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    (void)snprintf(text, sizeof text, "/proc/self/fd/%d%s", directory, name);
    bool is_attached = attach_directly(socket, verb, text);
    close_keeping_errno(directory);
    return is_attached;
}

int local_socket_connect(const char *path, int timeout_seconds) {
    int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    struct timeval timeout = {.tv_sec = timeout_seconds};
    if (setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
        setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
        attach(descriptor, CONNECT, path))
        return descriptor;
    close_keeping_errno(descriptor);
    return -1;
}

static bool remove_stale_socket(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return errno == ENOENT;
    if (!S_ISSOCK(status.st_mode)) {
        errno = EEXIST;
        return false;
    }
    int probe = local_socket_connect(path, 1);
    if (probe < 0 && errno != EAGAIN)
        return errno == ECONNREFUSED && unlink(path) == 0;
    if (probe >= 0)
        close(probe);
    errno = EADDRINUSE;
    return false;
}

int local_socket_listen(const char *path) {
    int descriptor = remove_stale_socket(path)
                         ? socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)
                         : -1;
    if (descriptor < 0)
        return -1;
    /* Nobody can connect before listen, so the mode is in time. */
    if (attach(descriptor, BIND, path) && chmod(path, 0660) == 0 &&
        listen(descriptor, BACKLOG) == 0)
        return descriptor;
    close_keeping_errno(descriptor);
    return -1;
}

struct file_slot {
    alignas(struct cmsghdr) char bytes[CMSG_SPACE(sizeof(int))];
};

static struct msghdr message_of(struct iovec *data, struct file_slot *slot) {
    return (struct msghdr){
        .msg_iov = data,
        .msg_iovlen = 1,
        .msg_control = slot->bytes,
        .msg_controllen = sizeof slot->bytes,
    };
}

ssize_t local_socket_send(int socket, const void *bytes, size_t size, int file) {
    if (file < 0)
        return send(socket, bytes, size, MSG_NOSIGNAL);
    struct file_slot slot = {0};
    struct iovec data = {(void *)bytes, size};
    struct msghdr message = message_of(&data, &slot);
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(sizeof file);
    memcpy(CMSG_DATA(header), &file, sizeof file);
    return sendmsg(socket, &message, MSG_NOSIGNAL);
}

ssize_t local_socket_receive(int socket, void *bytes, size_t size, int *file) {
    struct file_slot slot;
    struct iovec data = {bytes, size};
    struct msghdr message = message_of(&data, &slot);
    /* With no room for a file, the kernel closes it. */
    message.msg_controllen = *file < 0 ? CMSG_LEN(sizeof *file) : 0;
    ssize_t received = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
    struct cmsghdr *header = received > 0 ? CMSG_FIRSTHDR(&message) : NULL;
    if (header && header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS)
        memcpy(file, CMSG_DATA(header), sizeof *file);
    return received;
}
