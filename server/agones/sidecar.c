#include "server/agones/sidecar.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

#include "server/util/log.h"

#define LOOPBACK "127.0.0.1"

enum failure { FAILURE_NONE, FAILURE_NO_ANSWER, FAILURE_BAD_ANSWER };

struct sidecar_channel {
    struct sidecar *sidecar;
    sidecar_callback *on_answer;
    void *context;
    struct event *on_end; /* the deadline, or sooner */
    enum failure failure; /* of the last call */

    const char *path; /* NULL while the channel is free */
    struct evhttp_connection *connection;
    size_t bytes_read;
    bool is_garbled;
    int status; /* 0 until there is an answer */
    json_t *answer;
};

/* libevent cannot free a connection from inside its callbacks. */
static void end_soon(struct sidecar_channel *channel) {
    event_active(channel->on_end, EV_TIMEOUT, 0);
}

/* libevent's own limits leave out some of an answer, such as the line that opens a chunk. */
static void count_bytes(struct evbuffer *input, const struct evbuffer_cb_info *change,
                        void *context) {
    (void)input;
    struct sidecar_channel *channel = context;
    channel->bytes_read += change->n_added;
    if (change->n_added > 0 && channel->bytes_read > SIDECAR_ANSWER_MAX_BYTES)
        end_soon(channel);
}

static void on_response(struct evhttp_request *request, void *context) {
    struct sidecar_channel *channel = context;
    channel->status = request ? evhttp_request_get_response_code(request) : 0;
    channel->is_garbled = channel->status == 0 && channel->bytes_read > 0;
    if (channel->status != 0) {
        struct evbuffer *body = evhttp_request_get_input_buffer(request);
        channel->answer =
            json_loadb((const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body), 0, NULL);
    }
    end_soon(channel);
}

static enum failure find_failure(const struct sidecar_channel *channel) {
    if (channel->bytes_read > SIDECAR_ANSWER_MAX_BYTES || channel->is_garbled)
        return FAILURE_BAD_ANSWER;
    if (channel->status == 0)
        return FAILURE_NO_ANSWER;
    return channel->status == HTTP_OK && json_is_object(channel->answer) ? FAILURE_NONE
                                                                         : FAILURE_BAD_ANSWER;
}

static void warn_of_answer(const struct sidecar_channel *channel) {
    const char *message = json_string_value(json_object_get(channel->answer, "message"));
    if (channel->bytes_read > SIDECAR_ANSWER_MAX_BYTES)
        log_warning("agones: %s: the answer is over %d bytes; give the GameServer less metadata",
                    channel->path, SIDECAR_ANSWER_MAX_BYTES);
    else if (channel->status == 0 || channel->status == HTTP_OK)
        log_warning(
            "agones: %s: the answer is not %s; check that port %u is the sidecar's for HTTP",
            channel->path, channel->status == 0 ? "HTTP" : "a JSON object", channel->sidecar->port);
    else
        log_warning("agones: %s: refused with status %d (%.200s); will keep trying", channel->path,
                    channel->status, message ? message : "no reason given");
}

static void log_failure_once(struct sidecar_channel *channel, enum failure failure) {
    struct sidecar *sidecar = channel->sidecar;
    if (failure == channel->failure)
        return;
    if (failure == FAILURE_NO_ANSWER && sidecar->silent_channels++ == 0)
        log_warning("agones: no answer from the sidecar at " LOOPBACK ":%u; will keep trying",
                    sidecar->port);
    if (channel->failure == FAILURE_NO_ANSWER && --sidecar->silent_channels == 0)
        log_info("agones: the sidecar answers");
    if (failure == FAILURE_BAD_ANSWER)
        warn_of_answer(channel);
    if (failure == FAILURE_NONE && channel->failure == FAILURE_BAD_ANSWER)
        log_info("agones: %s works again", channel->path);
    channel->failure = failure;
}

static void hang_up(struct sidecar_channel *channel) {
    if (channel->connection) {
        struct bufferevent *socket = evhttp_connection_get_bufferevent(channel->connection);
        evbuffer_remove_cb(bufferevent_get_input(socket), count_bytes, channel);
        evhttp_connection_free(channel->connection);
    }
    event_del(channel->on_end);
    channel->connection = NULL;
    channel->path = NULL;
}

static void on_end(evutil_socket_t descriptor, short what, void *context) {
    (void)descriptor, (void)what;
    struct sidecar_channel *channel = context;
    log_failure_once(channel, find_failure(channel));
    hang_up(channel);
    json_t *answer = channel->answer;
    channel->answer = NULL;
    if (channel->on_answer)
        channel->on_answer(channel->context, channel->failure == FAILURE_NONE ? answer : NULL);
    json_decref(answer);
}

static struct evhttp_request *create_request(struct sidecar_channel *channel, const char *body) {
    struct evhttp_request *request = evhttp_request_new(on_response, channel);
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
static bool open_connection(struct sidecar_channel *channel) {
    channel->connection =
        evhttp_connection_base_new(channel->sidecar->base, NULL, LOOPBACK, channel->sidecar->port);
    if (!channel->connection)
        return false;
    struct bufferevent *socket = evhttp_connection_get_bufferevent(channel->connection);
    return evbuffer_add_cb(bufferevent_get_input(socket), count_bytes, channel) != NULL;
}

bool sidecar_call(struct sidecar_channel *channel, enum evhttp_cmd_type method, const char *path,
                  const char *body) {
    if (channel->path)
        return false;
    channel->path = path;
    channel->bytes_read = 0;
    channel->is_garbled = false;
    channel->status = 0;
    bool is_timed = event_add(channel->on_end, &(struct timeval){SIDECAR_ANSWER_SECONDS, 0}) == 0;
    struct evhttp_request *request =
        is_timed && open_connection(channel) ? create_request(channel, body) : NULL;
    if (!request || evhttp_make_request(channel->connection, request, method, path) != 0)
        end_soon(channel);
    return true;
}

struct sidecar_channel *sidecar_channel_create(struct sidecar *sidecar, sidecar_callback *on_answer,
                                               void *context) {
    struct sidecar_channel *channel = malloc(sizeof *channel);
    if (!channel)
        return NULL;
    *channel =
        (struct sidecar_channel){.sidecar = sidecar, .on_answer = on_answer, .context = context};
    channel->on_end = evtimer_new(sidecar->base, on_end, channel);
    if (channel->on_end)
        return channel;
    free(channel);
    return NULL;
}

void sidecar_channel_destroy(struct sidecar_channel *channel) {
    if (!channel)
        return;
    hang_up(channel);
    json_decref(channel->answer);
    event_free(channel->on_end);
    free(channel);
}
