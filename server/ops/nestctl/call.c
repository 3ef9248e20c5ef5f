#include "server/ops/nestctl/call.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "server/ops/control.h"
#include "server/ops/local_socket.h"
#include "server/ops/nestctl/text.h"
#include "server/ops/places.h"

#define CLONE_STATE_DIRECTORY "./state"
#define UNIT_RUNTIME_DIRECTORY "/run/nestd"

/* Longer than the daemon takes to say that it is late. */
enum { PATIENCE_SECONDS = CONTROL_ANSWER_SECONDS + 10 };

enum { USUAL_PLACES_MAX = 3 };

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
    char paths[USUAL_PLACES_MAX][PATH_MAX];
    char state_directory[PATH_MAX];
    size_t count = 0;
    count += places_default_state_directory(state_directory) &&
             places_socket(state_directory, paths[count]);
    count += places_socket_in(CLONE_STATE_DIRECTORY, paths[count]);
    count += places_socket_in(UNIT_RUNTIME_DIRECTORY, paths[count]);

    int errors[USUAL_PLACES_MAX];
    for (size_t i = 0; i < count; i++) {
        int socket = local_socket_connect(paths[i], PATIENCE_SECONDS);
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

int call_connect(const char *path, const char *state_directory) {
    if (!path && !state_directory)
        return connect_to_usual();
    char inside[PATH_MAX];
    if (!path && !places_socket_in(state_directory, inside)) {
        explain(state_directory, ENAMETOOLONG);
        return -1;
    }
    int socket = local_socket_connect(path ? path : inside, PATIENCE_SECONDS);
    if (socket < 0)
        explain(path ? path : inside, errno);
    return socket;
}

struct reader {
    int socket, file, error;
};

static size_t read_some(void *bytes, size_t size, void *context) {
    struct reader *reader = context;
    ssize_t received = local_socket_receive(reader->socket, bytes, size, &reader->file);
    if (received < 0)
        reader->error = errno;
    return (size_t)received;
}

/* A failure here shows as a missing reply, or is explained by the reply. */
static void send_line(int socket, const json_t *request) {
    char *text = json_dumps(request, JSON_COMPACT);
    if (text && local_socket_send(socket, text, strlen(text), -1) > 0)
        local_socket_send(socket, "\n", 1, -1);
    free(text);
}

json_t *call_ask(int socket, const json_t *request, int *file) {
    send_line(socket, request);
    struct reader reader = {.socket = socket, .file = -1};
    json_t *reply = json_load_callback(read_some, &reader, JSON_DISABLE_EOF_CHECK, NULL);
    *file = reader.file;
    if (json_is_object(json_object_get(reply, "result")) ||
        json_is_string(json_object_get(reply, "error")))
        return reply;

    json_decref(reply);
    if (reader.error == EAGAIN)
        complain("nestd did not answer within %d s; see its log", PATIENCE_SECONDS);
    else
        complain("no whole answer came; nestd may have stopped, or the socket is not nestd's");
    return NULL;
}
