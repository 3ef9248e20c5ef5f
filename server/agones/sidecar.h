/* Calls to Agones's sidecar: JSON over HTTP to a port on loopback. None blocks, and each is bounded
 * in time and size. */
#ifndef SERVER_AGONES_SIDECAR_H
#define SERVER_AGONES_SIDECAR_H

#include <event2/http.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { SIDECAR_ANSWER_MAX_BYTES = 256 * 1024, SIDECAR_ANSWER_SECONDS = 3 };

/* What its channels share. */
struct sidecar {
    struct event_base *base;
    uint16_t port;
    uint32_t silent_channels;
};

/* `answer` is an object, lent for the call, or NULL after a failure. The channel is free again. */
typedef void sidecar_callback(void *context, const json_t *answer);

/* A channel carries one call at a time and queues nothing. A run of failures is logged once. */
struct sidecar_channel;

/* Borrows `sidecar`. `on_answer` may be NULL. NULL when out of memory. */
struct sidecar_channel *sidecar_channel_create(struct sidecar *sidecar, sidecar_callback *on_answer,
                                               void *context);
void sidecar_channel_destroy(struct sidecar_channel *channel);

/* False, with nothing done, while the channel is busy. Otherwise the callback always follows, from
 * a later turn of the loop. `path` must be static. */
bool sidecar_call(struct sidecar_channel *channel, enum evhttp_cmd_type method, const char *path,
                  const char *body);

#endif
