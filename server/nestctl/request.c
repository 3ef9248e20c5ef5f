#include "server/nestctl/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/control/command_list.h"
#include "server/control/local_socket.h"
#include "server/control/paths.h"
#include "server/nestctl/output.h"

#define CLONE_STATE_DIRECTORY "./state"
#define UNIT_RUNTIME_DIRECTORY "/run/nestd"

/* Longer than the daemon takes to say that it is late. */
enum { TIMEOUT_SECONDS = CONTROL_ANSWER_SECONDS + 10 };

enum { USUAL_PATHS_MAX = 3 };

static bool means_not_running(int error) {
    return error == ENOENT || error == ENOTDIR || error == ECONNREFUSED;
}

static void explain(const char *path, int error) {
    if (means_not_running(error))
        complain("nestd is not running at %s; start it, or give its socket with --socket", path);
    else if (error == EACCES)
        complain("%s: permission denied; run nestctl as root or as nestd's user", path);
    else if (error == EAGAIN)
        complain("%s: nestd does not answer; it may be suspended", path);
    else
        complain("%s: cannot connect: %s", path, strerror(error));
}

static int connect_to_usual(void) {
    char paths[USUAL_PATHS_MAX][PATH_MAX];
    char state_directory[PATH_MAX];
    size_t count = 0;
    count += paths_default_state_directory(state_directory) &&
             paths_socket(state_directory, paths[count]);
    count += paths_socket_in(CLONE_STATE_DIRECTORY, paths[count]);
    count += paths_socket_in(UNIT_RUNTIME_DIRECTORY, paths[count]);

    int errors[USUAL_PATHS_MAX];
    for (size_t i = 0; i < count; i++) {
        int socket = local_socket_connect(paths[i], TIMEOUT_SECONDS);
        if (socket >= 0)
            return socket;
        errors[i] = errno;
    }
    bool is_explained = false;
    for (size_t i = 0; i < count; i++) {
        if (!means_not_running(errors[i])) {
            explain(paths[i], errors[i]);
            is_explained = true;
        }
    }
    if (!is_explained) {
        complain("nestd is not running; start it, or say where it is with --state-dir or --socket");
        for (size_t i = 0; i < count; i++)
            complain("tried %s", paths[i]);
    }
    return -1;
}

int request_connect(const char *path, const char *state_directory) {
    if (!path && !state_directory)
        return connect_to_usual();
    char inside[PATH_MAX];
    if (!path && !paths_socket_in(state_directory, inside)) {
        explain(state_directory, ENAMETOOLONG);
        return -1;
    }
    int socket = local_socket_connect(path ? path : inside, TIMEOUT_SECONDS);
    if (socket < 0)
        explain(path ? path : inside, errno);
    return socket;
}

struct reader {
    int socket, file, error;
};

static ssize_t read_some(void *context, char *bytes, size_t size) {
    struct reader *reader = context;
    ssize_t received;
    do /* a shell's ^Z interrupts a wait that has a time-out */
        received = local_socket_receive(reader->socket, bytes, size, &reader->file);
    while (received < 0 && errno == EINTR);
    if (received < 0)
        reader->error = errno;
    return received;
}

/* A failure here shows as a missing reply, or is explained by the reply. */
static void send_line(int socket, const json_t *request, int file) {
    char *text = json_dumps(request, JSON_COMPACT);
    if (text && local_socket_send(socket, text, strlen(text), file) > 0)
        local_socket_send(socket, "\n", 1, -1);
    free(text);
}

/* Each report is written over the last, and the line is blank again in the end. */
static json_t *read_reply(FILE *in) {
    bool is_shown = false;
    json_t *reply;
    for (;; json_decref(reply)) {
        reply = json_loadf(in, JSON_DISABLE_EOF_CHECK, NULL);
        const json_t *progress = json_object_get(reply, "progress");
        if (!progress)
            break;
        is_shown = isatty(STDERR_FILENO);
        if (is_shown)
            (void)fprintf(stderr, "\rCopied %lld of %lld MB", count(progress, "bytes") / 1000000,
                          count(progress, "total_bytes") / 1000000);
    }
    if (is_shown)
        (void)fputs("\r\033[K", stderr);
    return reply;
}

json_t *request_send(int socket, const json_t *request, int given, int *file) {
    send_line(socket, request, given);
    struct reader reader = {.socket = socket, .file = -1};
    FILE *in = fopencookie(&reader, "r", (cookie_io_functions_t){.read = read_some});
    json_t *reply = in ? read_reply(in) : NULL;
    if (in)
        (void)fclose(in);
    *file = reader.file;
    if (json_is_object(json_object_get(reply, "result")) ||
        json_is_string(json_object_get(reply, "error")))
        return reply;

    json_decref(reply);
    if (reader.error == EAGAIN)
        complain("nestd did not answer within %d s; see its log", TIMEOUT_SECONDS);
    else
        complain("no whole answer came; nestd may have stopped, or the socket is not nestd's");
    return NULL;
}
