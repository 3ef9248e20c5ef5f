#include "server/routes.h"

#include <string.h>

#include "server/daemon.h"
#include "server/ops/map_site.h"

/* The loop that answers is the loop that ticks, so any answer is a sign of life. */
static void answer_health(struct daemon *daemon, struct http_request *request) {
    (void)daemon;
    http_answer_text(request, HTTP_STATUS_OK, "ok");
}

static const struct {
    const char *path;
    void (*answer)(struct daemon *daemon, struct http_request *request);
} routes[] = {
    {"/healthz", answer_health},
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
