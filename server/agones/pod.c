#include "server/agones/pod.h"

#include <signal.h>

#include "server/util/log.h"
#include "server/util/monotonic.h"

/* Other servers take a heartbeat or two to hear of a drain. Whoever they send meanwhile is sent on.
 */
#define LINGER_NS (3 * NS_PER_SECOND)

static void mask_sigterm(int how) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    pthread_sigmask(how, &signals, NULL);
}

void pod_defer_eviction(void) {
    mask_sigterm(SIG_BLOCK);
}

bool pod_open(struct pod *pod, struct event_base *base, struct server *server) {
    mask_sigterm(SIG_UNBLOCK);
    pod->server = server;
    pod->agones = agones_create(base, server_settings(server)->fleet.address[0] == '\0');
    return pod->agones != NULL;
}

void pod_close(struct pod *pod) {
    agones_destroy(pod->agones);
}

static void learn_address(struct pod *pod) {
    struct address address = agones_public_address(pod->agones);
    if (pod->has_address || address.port == 0)
        return;
    pod->has_address = true;
    server_set_public_address(pod->server, address);
    char text[ADDRESS_TEXT_SIZE];
    log_info("agones: players reach this server at %s", address_format(address, text));

    const char *listen = server_settings(pod->server)->server.listen;
    struct address own;
    if (address_parse(listen, &own) && address_is_loopback(own) && !address_is_loopback(address))
        log_warning("agones: server.listen is %s, which nobody outside the pod can reach; listen "
                    "on 0.0.0.0",
                    listen);
}

void pod_report(struct pod *pod, uint64_t now_ns) {
    const struct settings *settings = server_settings(pod->server);
    uint32_t players = server_player_count(pod->server);
    bool is_draining = server_is_draining(pod->server);
    /* With no room to spare, it gets no allocations, and the autoscaler makes up for it. */
    bool is_closed = is_draining || server_is_overloaded(pod->server);
    struct agones_report report = {
        .players = players,
        .capacity = is_closed ? players : settings->server.max_players,
        .allocation_seconds = settings->fleet.allocation_seconds,
    };
    agones_report_alive(pod->agones, report, now_ns);
    learn_address(pod);

    if (!is_draining || players > 0)
        pod->drained_since_ns = 0;
    else if (pod->drained_since_ns == 0)
        pod->drained_since_ns = now_ns;
}

uint64_t pod_rest_ns(const struct pod *pod, uint64_t now_ns) {
    uint64_t due_ns = agones_due_ns(pod->agones);
    return due_ns > now_ns && !server_is_draining(pod->server) ? due_ns - now_ns : 0;
}

void pod_evict(struct pod *pod, uint64_t now_ns) {
    if (pod->evicted_by_ns != 0)
        return;
    double seconds = server_settings(pod->server)->fleet.drain_seconds;
    log_info("draining on SIGTERM, within %.10g s", seconds);
    pod->evicted_by_ns = now_ns + (uint64_t)(seconds * (double)NS_PER_SECOND);
    uint64_t until_ms; /* of an operator's drain, which may end sooner */
    if (!server_drain_deadline(pod->server, &until_ms) || until_ms * NS_PER_MS > pod->evicted_by_ns)
        server_drain_within(pod->server, seconds, now_ns / NS_PER_MS);
}

bool pod_is_drained(const struct pod *pod, uint64_t now_ns) {
    return (pod->drained_since_ns != 0 && now_ns >= pod->drained_since_ns + LINGER_NS) ||
           (pod->evicted_by_ns != 0 && now_ns >= pod->evicted_by_ns + LINGER_NS);
}
