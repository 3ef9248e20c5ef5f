/* An HTTP server, on libmicrohttpd. A thread of its own has the sockets, TLS and the disk, and cuts
 * off any client that is slow, idle or oversized. Only the handler runs on the daemon's loop, and
 * within a small share of its time, so no client can delay a tick. */
#ifndef SERVER_HTTP_HTTP_H
#define SERVER_HTTP_HTTP_H

#include <microhttpd.h>
#include <stdatomic.h>

#include "transport/websocket.h"

struct event_base;
struct evbuffer;
struct certificate;
struct http;
struct http_request;

/* Totals since the start. */
struct http_stats {
    _Atomic uint64_t requests, refused;
    _Atomic uint64_t cut_off; /* at a deadline, or to make room */
    uint64_t work_ns;         /* of the loop */
};

struct http_header {
    const char *name, *value;
};

/* Gets each GET or HEAD, and must answer before it returns. */
typedef void http_handler(void *context, struct http_request *request, const char *path);

/* All borrowed. */
struct http_options {
    const char *name; /* of the thread */
    struct address address;
    uint32_t clients_max;
    uint32_t request_seconds; /* from the connection, or from the answer before */
    uint32_t answer_seconds;
    const struct http_header *headers; /* for every answer; they end with a NULL name */
    struct certificate *certificate;   /* NULL for no TLS */
    const char *directory; /* if set, its files answer all but requests for a WebSocket */
    http_handler *handler;
    void *context;
};

/* NULL with errno set on failure. Release every upgraded socket before it is destroyed. */
struct http *http_create(struct event_base *base, const struct http_options *options);
void http_destroy(struct http *http);

/* With the port that was really bound. */
struct address http_address(const struct http *http);

const struct http_stats *http_stats(const struct http *http);

/* ---- In a handler */

struct address http_peer(const struct http_request *request);

/* The last of that name; NULL if there is none. */
const char *http_header(const struct http_request *request, const char *name);
bool http_has_header(const struct http_request *request, const char *name, const char *value);

/* A parameter of the query, decoded; empty if there is none. */
const char *http_parameter(const struct http_request *request, const char *name);

/* Write the body here, and then answer. */
struct evbuffer *http_body(struct http_request *request);
void http_answer(struct http_request *request, unsigned status, const char *content_type);

/* Answers with one line of plain text. To refuse is also to count it, and to hang up. */
void http_answer_text(struct http_request *request, unsigned status, const char *line);
void http_refuse(struct http_request *request, unsigned status, const char *line);

/* After answering. */
void http_add_header(struct http_request *request, const char *name, const char *value);

/* In place of an answer: lends out the connection, until the socket is released. */
struct websocket_socket http_take_over(struct http_request *request);

#endif
