/* Calls to Agones's sidecar: JSON over HTTP to a port on loopback. None blocks, and each is bounded
 * in time and size. */
#ifndef SERVER_AGONES_SIDECAR_H
#define SERVER_AGONES_SIDECAR_H

#include <event2/http.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { SIDECAR_ANSWER_MAX_BYTES = 256 * 1024, SIDECAR_ANSWER_SECONDS = 3 };

/* What its lines share. */
struct sidecar {
    struct event_base *base;
    uint16_t port;
    uint32_t silent_lines;
};

/* `answer` is an object, lent for the call, or NULL after a failure. The line is free again. */
typedef void sidecar_callback(void *context, const json_t *answer);

/* A line carries one call at a time and queues nothing. A run of failures is logged once. */
struct sidecar_line;

/* Borrows `sidecar`. `on_answer` may be NULL. NULL when out of memory. */
struct sidecar_line *sidecar_line_create(struct sidecar *sidecar, sidecar_callback *on_answer,
                                         void *context);
void sidecar_line_destroy(struct sidecar_line *line);

bool sidecar_is_busy(const struct sidecar_line *line);

/* The line must be free, and `path` static. `body` may be NULL. The callback always follows, from a
 * later turn of the loop. */
void sidecar_call(struct sidecar_line *line, enum evhttp_cmd_type method, const char *path,
                  const char *body);

#endif
