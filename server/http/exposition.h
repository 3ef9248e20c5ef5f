/* Writes metrics in Prometheus's text format. */
#ifndef SERVER_HTTP_EXPOSITION_H
#define SERVER_HTTP_EXPOSITION_H

#include "server/util/histogram.h"

#define EXPOSITION_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

struct evbuffer;

struct exposition {
    struct evbuffer *out;
    const char *name; /* of the metric that is being written */
};

/* Each is followed by its samples. */
void expose_counters(struct exposition *page, const char *name, const char *help);
void expose_gauges(struct exposition *page, const char *name, const char *help);

/* `labels` is names and values by turns, and then NULL. A value may be any UTF-8 text. */
void expose_sample(struct exposition *page, uint64_t value, const char *const *labels);
#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Each is a whole metric, with no labels. */
void expose_counter(struct exposition *page, const char *name, double value, const char *help);
void expose_gauge(struct exposition *page, const char *name, double value, const char *help);
void expose_histogram(struct exposition *page, const char *name,
                      const struct time_histogram *histogram, const char *help);

#endif
