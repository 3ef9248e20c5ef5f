#include "server/agones/sidecar.h"

#include <assert.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

#include "server/util/log.h"

#define LOOPBACK "127.0.0.1"

enum trouble { TROUBLE_NONE, TROUBLE_SILENCE, TROUBLE_BAD_ANSWER };

struct sidecar_line {
    struct sidecar *sidecar;
    sidecar_callback *on_answer;
    void *context;
    struct event *on_end; /* the deadline, or sooner */
    enum trouble trouble; /* of the last call */

    const char *path; /* NULL while the line is free */
    struct evhttp_connection *connection;
    size_t bytes_read;
    bool is_garbled;
    int status; /* 0 until there is an answer */
    json_t *answer;
};

/* libevent cannot free a connection from inside its callbacks. */
static void end_soon(struct sidecar_line *line) {
    event_active(line->on_end, EV_TIMEOUT, 0);
}

/* libevent's own limits leave out some of an answer, such as the line that opens a chunk. */
static void count_bytes(struct evbuffer *input, const struct evbuffer_cb_info *change,
                        void *context) {
    (void)input;
    struct sidecar_line *line = context;
    line->bytes_read += change->n_added;
    if (change->n_added > 0 && line->bytes_read > SIDECAR_ANSWER_MAX_BYTES)
        end_soon(line);
}

static void on_response(struct evhttp_request *request, void *context) {
    struct sidecar_line *line = context;
    line->status = request ? evhttp_request_get_response_code(request) : 0;
    line->is_garbled = line->status == 0 && line->bytes_read > 0;
    if (line->status != 0) {
        struct evbuffer *body = evhttp_request_get_input_buffer(request);
        line->answer =
            json_loadb((const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body), 0, NULL);
    }
    end_soon(line);
}

static enum trouble find_trouble(const struct sidecar_line *line) {
    if (line->bytes_read > SIDECAR_ANSWER_MAX_BYTES || line->is_garbled)
        return TROUBLE_BAD_ANSWER;
    if (line->status == 0)
        return TROUBLE_SILENCE;
    return line->status == HTTP_OK && json_is_object(line->answer) ? TROUBLE_NONE
                                                                   : TROUBLE_BAD_ANSWER;
}

static void complain_of_answer(const struct sidecar_line *line) {
    const char *message = json_string_value(json_object_get(line->answer, "message"));
    if (line->bytes_read > SIDECAR_ANSWER_MAX_BYTES)
        log_warning("agones: %s: the answer is over %d bytes; give the GameServer less metadata",
                    line->path, SIDECAR_ANSWER_MAX_BYTES);
    else if (line->status == 0 || line->status == HTTP_OK)
        log_warning(
            "agones: %s: the answer is not %s; check that port %u is the sidecar's for HTTP",
            line->path, line->status == 0 ? "HTTP" : "a JSON object", line->sidecar->port);
    else
        log_warning("agones: %s: refused with status %d (%.200s); will keep trying", line->path,
                    line->status, message ? message : "no reason given");
}

static void note_trouble(struct sidecar_line *line, enum trouble trouble) {
    struct sidecar *sidecar = line->sidecar;
    if (trouble == line->trouble)
        return;
    if (trouble == TROUBLE_SILENCE && sidecar->silent_lines++ == 0)
        log_warning("agones: no answer from the sidecar at " LOOPBACK ":%u; will keep trying",
                    sidecar->port);
    if (line->trouble == TROUBLE_SILENCE && --sidecar->silent_lines == 0)
        log_info("agones: the sidecar answers");
    if (trouble == TROUBLE_BAD_ANSWER)
        complain_of_answer(line);
    if (trouble == TROUBLE_NONE && line->trouble == TROUBLE_BAD_ANSWER)
        log_info("agones: %s works again", line->path);
    line->trouble = trouble;
}

static void hang_up(struct sidecar_line *line) {
    if (line->connection) {
        struct bufferevent *socket = evhttp_connection_get_bufferevent(line->connection);
        evbuffer_remove_cb(bufferevent_get_input(socket), count_bytes, line);
        evhttp_connection_free(line->connection);
    }
    event_del(line->on_end);
    line->connection = NULL;
    line->path = NULL;
}

static void on_end(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    struct sidecar_line *line = context;
    note_trouble(line, find_trouble(line));
    hang_up(line);
    json_t *answer = line->answer;
    line->answer = NULL;
    if (line->on_answer)
        line->on_answer(line->context, line->trouble == TROUBLE_NONE ? answer : NULL);
    json_decref(answer);
}

static struct evhttp_request *create_request(struct sidecar_line *line, const char *body) {
    struct evhttp_request *request = evhttp_request_new(on_response, line);
    if (!request)
        return NULL;
    /* libevent counts the body only of a POST or a PUT. */
    char length[sizeof "18446744073709551615"];
    (void)snprintf(length, sizeof length, "%zu", strlen(body));
    struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
    if (evhttp_add_header(headers, "Host", "localhost") == 0 &&
        evhttp_add_header(headers, "Connection", "close") == 0 &&
        evhttp_add_header(headers, "Content-Type", "application/json") == 0 &&
        evhttp_add_header(headers, "Content-Length", length) == 0 &&
        evbuffer_add(evhttp_request_get_output_buffer(request), body, strlen(body)) == 0)
        return request;
    evhttp_request_free(request);
    return NULL;
}

/* A connection for each call, so that a sidecar that has restarted is no special case. */
static bool dial(struct sidecar_line *line) {
    line->connection =
        evhttp_connection_base_new(line->sidecar->base, NULL, LOOPBACK, line->sidecar->port);
    if (!line->connection)
        return false;
    struct bufferevent *socket = evhttp_connection_get_bufferevent(line->connection);
    return evbuffer_add_cb(bufferevent_get_input(socket), count_bytes, line) != NULL;
}

void sidecar_call(struct sidecar_line *line, enum evhttp_cmd_type method, const char *path,
                  const char *body) {
    assert(!sidecar_is_busy(line));
    line->path = path;
    line->bytes_read = 0;
    line->is_garbled = false;
    line->status = 0;
    bool is_timed = event_add(line->on_end, &(struct timeval){SIDECAR_ANSWER_SECONDS, 0}) == 0;
    struct evhttp_request *request =
        is_timed && dial(line) ? create_request(line, body ? body : "") : NULL;
    if (!request || evhttp_make_request(line->connection, request, method, path) != 0)
        end_soon(line);
}

bool sidecar_is_busy(const struct sidecar_line *line) {
    return line->path != NULL;
}

struct sidecar_line *sidecar_line_create(struct sidecar *sidecar, sidecar_callback *on_answer,
                                         void *context) {
    struct sidecar_line *line = malloc(sizeof *line);
    if (!line)
        return NULL;
    *line = (struct sidecar_line){.sidecar = sidecar, .on_answer = on_answer, .context = context};
    line->on_end = evtimer_new(sidecar->base, on_end, line);
    if (line->on_end)
        return line;
    free(line);
    return NULL;
}

void sidecar_line_destroy(struct sidecar_line *line) {
    if (!line)
        return;
    hang_up(line);
    json_decref(line->answer);
    event_free(line->on_end);
    free(line);
}
