#include "server/daemon.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>

#include "proto/transport_enet.h"
#include "server/loop.h"
#include "server/ops/log.h"
#include "server/ops/supervisor.h"

/* For those who have yet to join, and so that a full server can say that it is full. */
enum { SPARE_LINKS = 64 };

static const char *explain_listen_error(int error) {
    switch (error) {
    case EADDRINUSE:
        return "the port is in use; stop the program that has it, or choose another with --listen";
    case EADDRNOTAVAIL:
        return "this machine has no such address; use one of its own, or 0.0.0.0 for all";
    case EACCES:
        return "permission denied; choose a port above 1023";
    default:
        return strerror(error);
    }
}

static struct transport *open_transport(const struct settings *settings) {
    uint32_t wanted_bytes = settings->limits.receive_buffer_bytes;
    struct transport_enet_options options = {
        .is_server = true,
        .link_count = settings->server.max_players + SPARE_LINKS,
        .receive_buffer_bytes = wanted_bytes,
    };
    errno = EINVAL;
    struct transport *transport = address_parse(settings->server.listen, &options.address)
                                      ? transport_enet_create(&options)
                                      : NULL;
    if (!transport) {
        log_error("cannot listen on %s: %s", settings->server.listen, explain_listen_error(errno));
        return NULL;
    }
    uint32_t granted_bytes = transport_enet_receive_buffer_bytes(transport);
    if (granted_bytes < wanted_bytes)
        log_warning("the receive buffer is %" PRIu32
                    " bytes, less than limits.receive_buffer_bytes,"
                    " so inputs may be lost with hundreds of players;"
                    " raise it with sysctl net.core.rmem_max=%" PRIu32,
                    granted_bytes, wanted_bytes);
    return transport;
}

static void log_totals(const struct server *server, const struct transport *transport,
                       uint64_t ticks_skipped) {
    struct server_stats stats;
    server_read_stats(server, &stats);
    char share[16] = "none";
    if (stats.player_ticks > 0)
        (void)snprintf(share, sizeof share, "%.1f%%",
                       100.0 * (double)stats.inputs_applied / (double)stats.player_ticks);
    const uint64_t *bad = stats.bad_messages;
    log_announce("stopped: ticks=%" PRIu64 " ticks_skipped=%" PRIu64 " joins=%" PRIu64
                 " joins_refused=%" PRIu64 " deliveries=%" PRIu64 " inputs_applied=%s"
                 " malformed=%" PRIu64 " oversized=%" PRIu64 " too_frequent=%" PRIu64
                 " out_of_turn=%" PRIu64 " transport_refused=%" PRIu64,
                 stats.ticks, ticks_skipped, stats.joins, stats.joins_refused, stats.deliveries,
                 share, bad[BAD_MESSAGE_MALFORMED], bad[BAD_MESSAGE_OVERSIZED],
                 bad[BAD_MESSAGE_TOO_FREQUENT], bad[BAD_MESSAGE_OUT_OF_TURN],
                 transport->stats.refused);
}

static bool run_loop(struct server *server, const struct transport *transport,
                     const struct settings *settings) {
    struct loop *loop = loop_create(server, transport_enet_descriptor(transport), settings);
    if (!loop) {
        log_error("cannot create the event loop: %s", strerror(errno));
        return false;
    }
    char address[ADDRESS_TEXT_SIZE];
    log_announce("listening on %s", address_format(transport_enet_address(transport), address));
    supervisor_report_ready(address);

    bool is_clean = loop_run(loop);
    if (!is_clean)
        log_error("the event loop failed");
    log_totals(server, transport, loop_ticks_skipped(loop));
    loop_destroy(loop);
    return is_clean;
}

static bool serve(const struct options *options, const struct config *config,
                  struct transport *transport) {
    uint64_t seed = options->seed;
    if (!options->has_seed && getrandom(&seed, sizeof seed, 0) != sizeof seed) {
        log_error("cannot draw a seed: %s; give one with --seed", strerror(errno));
        return false;
    }
    log_info("starting with seed %" PRIu64 ", %" PRIu32 " ticks a second, up to %" PRIu32
             " players",
             seed, config->settings.server.tick_rate, config->settings.server.max_players);
    struct server *server = server_create(
        &(struct server_options){.config = config, .transport = transport, .seed = seed});
    if (!server) {
        log_error("cannot create the server: out of memory; lower server.max_players");
        return false;
    }
    bool is_clean = run_loop(server, transport, &config->settings);
    server_destroy(server);
    return is_clean;
}

bool daemon_run(const struct options *options, const struct config *config) {
    (void)signal(SIGPIPE, SIG_IGN);
    enum log_level level;
    if (log_level_parse(config->settings.log.level, &level))
        log_set_level(level);
    if (!log_start()) {
        log_error("cannot start the log's thread; raise the limit on processes");
        return false;
    }
    struct transport *transport = open_transport(&config->settings);
    bool is_clean = transport && serve(options, config, transport);
    if (transport)
        transport->ops->destroy(transport);
    log_stop();
    return is_clean;
}
