/* Reads the head of an HTTP/1 request, and judges it. Only what a read-only server needs. */
#ifndef SERVER_HTTP_HTTP_HEAD_H
#define SERVER_HTTP_HTTP_HEAD_H

#include <stdbool.h>

enum http_status {
    HTTP_STATUS_OK = 200,
    HTTP_STATUS_BAD_REQUEST = 400,
    HTTP_STATUS_NOT_FOUND = 404,
    HTTP_STATUS_BAD_METHOD = 405,
    HTTP_STATUS_MISDIRECTED = 421,
    HTTP_STATUS_TOO_LARGE = 431,
    HTTP_STATUS_FAILED = 500,
    HTTP_STATUS_UNAVAILABLE = 503,
};

struct http_head {
    const char *path, *query; /* as they were sent; the query may be empty */
    bool wants_body, is_last;
};

/* Cuts up `text`, which `head` then points into. `hosts` is the setting http.hosts. Returns
 * HTTP_STATUS_OK, or the status to refuse it with. */
enum http_status http_head_read(char *text, const char *hosts, struct http_head *head);

#endif
