/* A small read-only HTTP server on the daemon's loop. It takes GET and HEAD, checks the Host
 * header, and cuts off any client that is slow, idle or oversized, so none can delay a tick. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include "server/game/settings.h"
#include "transport/address.h"

struct event_base;
struct evbuffer;
struct http;
struct http_request;

#define HTTP_STATUSES(X)                                                                           \
    X(OK, 200, "OK")                                                                               \
    X(BAD_REQUEST, 400, "Bad Request")                                                             \
    X(NOT_FOUND, 404, "Not Found")                                                                 \
    X(BAD_METHOD, 405, "Method Not Allowed")                                                       \
    X(MISDIRECTED, 421, "Misdirected Request")                                                     \
    X(TOO_LARGE, 431, "Request Header Fields Too Large")                                           \
    X(UNAVAILABLE, 503, "Service Unavailable")

#define HTTP_STATUS_CONSTANT(name, code, phrase) HTTP_STATUS_##name = (code),
enum http_status { HTTP_STATUSES(HTTP_STATUS_CONSTANT) };

/* Totals since the start. */
struct http_stats {
    uint64_t requests, refused;
    uint64_t cut_off; /* at the deadline, or to make room */
    uint64_t work_ns;
};

/* Must answer before it returns. */
typedef void http_handler(void *context, struct http_request *request, const char *path);

/* Listens on settings->http.listen, and borrows the settings. NULL with errno set on failure. */
struct http *http_create(struct event_base *base, const struct settings *settings,
                         http_handler *handler, void *context);
void http_destroy(struct http *http);

/* With the port that was really bound. */
struct address http_address(const struct http *http);

const struct http_stats *http_stats(const struct http_request *request);

/* A parameter of the query, decoded; empty if there is none. */
const char *http_parameter(struct http_request *request, const char *name);

/* Write the body here, and then answer. */
struct evbuffer *http_body(struct http_request *request);
void http_answer(struct http_request *request, enum http_status status, const char *content_type);

/* Answers with one line of plain text. */
void http_answer_text(struct http_request *request, enum http_status status, const char *line);

#endif
