#include "server/http/exposition.h"

#include <event2/buffer.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "server/util/monotonic.h"

static void begin(struct exposition *page, const char *name, const char *type, const char *help) {
    page->name = name;
    evbuffer_add_printf(page->out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void expose_counters(struct exposition *page, const char *name, const char *help) {
    begin(page, name, "counter", help);
}

void expose_gauges(struct exposition *page, const char *name, const char *help) {
    begin(page, name, "gauge", help);
}

static void add_escaped(struct evbuffer *out, const char *text) {
    for (;; text++) {
        size_t plain = strcspn(text, "\\\"\n");
        evbuffer_add(out, text, plain);
        text += plain;
        if (*text == '\0')
            return;
        evbuffer_add_printf(out, "\\%c", *text == '\n' ? 'n' : *text);
    }
}

void expose_sample(struct exposition *page, uint64_t value, const char *const *labels) {
    for (const char *const *label = labels; *label; label += 2) {
        bool is_first = label == labels;
        evbuffer_add_printf(page->out, "%s%s%s=\"", is_first ? page->name : "\"",
                            is_first ? "{" : ",", label[0]);
        add_escaped(page->out, label[1]);
    }
    evbuffer_add_printf(page->out, "\"} %" PRIu64 "\n", value);
}

static void add_value(struct exposition *page, const char *suffix, double value) {
    evbuffer_add_printf(page->out, "%s%s %.15g\n", page->name, suffix, value);
}

void expose_counter(struct exposition *page, const char *name, double value, const char *help) {
    expose_counters(page, name, help);
    add_value(page, "", value);
}

void expose_gauge(struct exposition *page, const char *name, double value, const char *help) {
    expose_gauges(page, name, help);
    add_value(page, "", value);
}

void expose_histogram(struct exposition *page, const char *name,
                      const struct time_histogram *histogram, const char *help) {
    begin(page, name, "histogram", help);
    uint64_t so_far = 0;
    for (int i = 0; i < HISTOGRAM_BOUNDS; i++) {
        so_far += histogram->buckets[i];
        evbuffer_add_printf(page->out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name,
                            seconds_from_ns(histogram_bound_ns(i)), so_far);
    }
    add_value(page, "_bucket{le=\"+Inf\"}", (double)histogram->count);
    add_value(page, "_sum", seconds_from_ns(histogram->total_ns));
    add_value(page, "_count", (double)histogram->count);
}
