#include "server/http/routes.h"

#include <string.h>

#include "server/http/live_map.h"
#include "server/http/metrics.h"

/* With nothing left to retry, only a new player can show that the store works again. */
static void answer_readiness(const struct route_context *context, struct http_request *request) {
    struct store_stats store;
    store_read_stats(server_context(context->server)->store, &store);
    struct file_fault fault;
    if (state_dir_has_fault(context->state_dir, &fault))
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, fault.cause);
    else if (context->loop->is_stopping)
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, "stopping");
    else if (server_context(context->server)->is_draining)
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, "draining");
    else if (server_context(context->server)->is_overloaded)
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, "overloaded");
    else if (store.is_cut_off || (store.is_failing && store.jobs_waiting > 0))
        http_answer_text(request, HTTP_STATUS_UNAVAILABLE, "the store is failing");
    else
        http_answer_text(request, HTTP_STATUS_OK, "ready");
}

void routes_answer(void *context, struct http_request *request, const char *path) {
    const struct route_context *routes = context;
    /* The loop that answers is the loop that ticks, so any answer is a sign of life. */
    if (strcmp(path, "/healthz") == 0)
        http_answer_text(request, HTTP_STATUS_OK, "ok");
    else if (strcmp(path, "/readyz") == 0)
        answer_readiness(routes, request);
    else if (strcmp(path, "/metrics") == 0)
        metrics_answer(routes, request);
    else if (!live_map_answer(routes->server, routes->loop->tick_times.total_ns, request, path))
        http_answer_text(request, HTTP_STATUS_NOT_FOUND,
                         "no such page; try /, /metrics, /healthz or /readyz");
}
