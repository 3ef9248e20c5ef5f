#include "server/http/routes.h"

#include <string.h>

#include "server/daemon/daemon.h"
#include "server/http/exposition.h"
#include "server/http/map_site.h"
#include "server/http/metrics.h"

/* The loop that answers is the loop that ticks, so any answer is a sign of life. */
static void answer_health(struct daemon *daemon, struct http_request *request) {
    (void)daemon;
    http_answer_text(request, HTTP_STATUS_OK, "ok");
}

/* With nothing left to retry, only a new player can show that the store works again. */
static void answer_readiness(struct daemon *daemon, struct http_request *request) {
    struct store_stats store;
    store_read_stats(daemon->store, &store);
    struct file_fault fault;
    if (state_dir_has_fault(daemon->state_dir, &fault))
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, fault.cause);
    else if (loop_is_stopping(daemon->loop))
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, "stopping");
    else if (server_is_draining(daemon->server))
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, "draining");
    else if (server_is_overloaded(daemon->server))
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, "overloaded");
    else if (store.is_cut_off || (store.is_failing && store.jobs_waiting > 0))
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, "the store is failing");
    else
        http_answer_text(request, HTTP_STATUS_OK, "ready");
}

static void answer_metrics(struct daemon *daemon, struct http_request *request) {
    metrics_write(daemon, http_body(request));
    http_answer(request, HTTP_STATUS_OK, EXPOSITION_CONTENT_TYPE);
}

static const struct {
    const char *path;
    void (*answer)(struct daemon *daemon, struct http_request *request);
} routes[] = {
    {"/healthz", answer_health},
    {"/readyz", answer_readiness},
    {"/metrics", answer_metrics},
};

void routes_answer(void *context, struct http_request *request, const char *path) {
    struct daemon *daemon = context;
    for (size_t i = 0; i < sizeof routes / sizeof routes[0]; i++) {
        if (strcmp(routes[i].path, path) == 0) {
            routes[i].answer(daemon, request);
            return;
        }
    }
    if (!map_site_answer(daemon->server, loop_tick_times(daemon->loop)->total_ns, request, path))
        http_answer_text(request, HTTP_STATUS_NOT_FOUND,
                         "no such page; try /, /metrics, /healthz or /readyz");
}
