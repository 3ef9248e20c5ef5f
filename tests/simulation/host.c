#include "tests/simulation/host.h"

#include <stdlib.h>

#include "tests/simulation/checks/ledger.h"
#include "tests/simulation/checks/profile_model.h"
#include "tests/simulation/checks/restart.h"
#include "tests/simulation/checks/room_model.h"
#include "tests/simulation/disk.h"
#include "tests/simulation/mod_set.h"
#include "tests/simulation/probes.h"
#include "tests/simulation/saves.h"
#include "tests/simulation/user.h"

enum { LINK_COUNT = 4 * SIMULATION_PLAYERS_MAX, GOODBYES_MS = 400 };
enum { DOWN_MAX_MS = 15000, START_AGAIN_MS = 1000 };

struct host {
    struct simulation *simulation;
    struct config_spec spec; /* of the file on its disk */
    uint32_t tick_rate;
    uint64_t boot_at_ms, frozen_until_ms;
    uint64_t stopping_since_ms; /* 0 for not */
    bool is_shut_down;
    struct saves saves;
    bool has_old_save;       /* the running server was offered it */
    int64_t stopped_unix_ms; /* of the last clean stop, until a server has started since */
};

struct host *host_create(struct simulation *simulation, struct config_spec spec) {
    struct host *host = allocate(sizeof *host);
    host->simulation = simulation;
    host->spec = spec;
    host->tick_rate = spec.tick_rate;
    simulation->fixture->address = (struct address){ip_from_v4(SERVER_HOST), SERVER_PORT};
    simulation->fixture->link_count = LINK_COUNT;
    return host;
}

void host_destroy(struct host *host) {
    saves_destroy(&host->saves);
    free(host);
}

uint32_t host_tick_rate(const struct host *host) {
    return host->tick_rate;
}

bool host_is_serving(const struct host *host) {
    return host->simulation->server && host->stopping_since_ms == 0 &&
           host->simulation->now_ms >= host->frozen_until_ms;
}

static void boot(struct host *host) {
    struct simulation *simulation = host->simulation;
    struct test_server *fixture = simulation->fixture;
    const struct save_file *file = &host->saves.present;
    note(simulation, "the server starts");
    test_server_configure(fixture, random_config_load(simulation, &host->spec, NULL));
    fixture->now_ms = simulation->now_ms;
    struct saved_state *saved_state = saves_validate(simulation, &host->saves);
    if (fixture->save_check.verdict == SAVE_UNDECIDED) {
        host->boot_at_ms = simulation->now_ms + START_AGAIN_MS;
        return;
    }

    host->tick_rate = fixture->config->settings.server.tick_rate;
    fixture->seed = rng_next(&simulation->rng);
    test_server_launch(fixture, NULL);
    simulation->server = fixture->server;
    mod_set_change(simulation);
    if (saved_state) {
        server_restore(simulation->server, saved_state, simulation->now_ms);
        saves_check_writes(simulation, &host->saves);
        /* Before the first tick, on which a character may already leave and deliver. */
        profile_models_check(simulation);
        room_models_check(simulation);
    }
    if (file->has_rooms && fixture->save_check.verdict == SAVE_WHOLE &&
        file->written_unix_ms == host->stopped_unix_ms)
        restart_check_rooms(simulation);
    else
        restart_cancel_checks(simulation);
    host->has_old_save = file->bytes != NULL;
    host->stopped_unix_ms = 0;
}

static void end_process(struct host *host) {
    struct simulation *simulation = host->simulation;
    trace(simulation, simulation->fixture->transport->stats.bytes_sent);
    test_server_crash(simulation->fixture);
    simulation->server = NULL;
    simulation->mods = NULL;
    host->stopping_since_ms = host->frozen_until_ms = 0;
    ledger_audit(simulation, false);
}

static void plan_boot(struct host *host) {
    struct simulation *simulation = host->simulation;
    struct rng *rng = &simulation->rng;
    host->boot_at_ms =
        simulation->now_ms + random_duration_ms(rng, one_in(rng, 3) ? DOWN_MAX_MS : 500);
    simulation->fixture->start_unix_ms += saves_tamper(simulation, &host->saves);
    if (!one_in(rng, 5))
        return;
    note(simulation, "the settings that need a restart are changed");
    count(simulation, TOTAL_NEW_SETTINGS);
    host->spec.restart_seed = rng_next(rng);
    if (simulation->options->players == 0 && one_in(rng, 5))
        host->spec.tick_rate = host->spec.tick_rate == 30 ? 20 : 30;
}

void host_crash(struct host *host) {
    struct simulation *simulation = host->simulation;
    if (!simulation->server)
        return;
    note(simulation, "the server crashes");
    count(simulation, TOTAL_CRASHES);
    end_process(host);
    ledger_note_loss(simulation, false);
    profile_models_note_loss(simulation);
    restart_cancel_checks(simulation);
    plan_boot(host);
}

void host_restart(struct host *host) {
    struct simulation *simulation = host->simulation;
    if (!host_is_serving(host))
        return;
    note(simulation, "the server is restarted");
    count(simulation, TOTAL_RESTARTS);
    restart_note_stop(simulation);
    if (saves_write(simulation, &host->saves)) {
        host->has_old_save = false;
        host->stopped_unix_ms = host->saves.present.written_unix_ms;
    }
    host->stopping_since_ms = simulation->now_ms;
}

void host_shut_down(struct host *host) {
    note(host->simulation, "the server shuts down");
    host->stopping_since_ms = host->simulation->now_ms;
    host->is_shut_down = true;
    server_stop(host->simulation->server);
}

void host_freeze(struct host *host, uint64_t until_ms) {
    if (!host_is_serving(host))
        return;
    host->frozen_until_ms = until_ms;
    for (uint32_t i = 0; i < host->simulation->user_count; i++)
        host->simulation->users[i].last_fault_ms = until_ms;
}

void host_reload(struct host *host, bool has_new_world) {
    struct simulation *simulation = host->simulation;
    if (!host_is_serving(host))
        return;
    note(simulation, "the %s reloaded", has_new_world ? "world is" : "settings are");
    *(has_new_world ? &host->spec.world_seed : &host->spec.reload_seed) =
        rng_next(&simulation->rng);
    struct config *config =
        random_config_load(simulation, &host->spec, server_settings(simulation->server));
    struct escape escapes[BIOMES_MAX] = {0};
    if (!balance_find_escapes(config->world, &config->settings, escapes) ||
        !server_reconfigure(simulation->server, &config->settings,
                            has_new_world ? config->world : NULL, escapes))
        abort();
    if (has_new_world)
        config->world = NULL;
    config_free(config);
    mod_set_change(simulation);
    count(simulation, has_new_world ? TOTAL_WORLD_RELOADS : TOTAL_SETTINGS_RELOADS);
}

static bool has_waited_enough(const struct host *host) {
    const struct simulation *simulation = host->simulation;
    double waited_ms = (double)(simulation->now_ms - host->stopping_since_ms);
    if (server_is_idle(simulation->server))
        return true;
    return waited_ms >= (store_jobs_waiting(test_store_get(simulation->fixture->store)) == 0
                             ? GOODBYES_MS
                             : 1000 * server_settings(simulation->server)->store.stop_seconds);
}

bool host_step(struct host *host) {
    struct simulation *simulation = host->simulation;
    if (host->stopping_since_ms != 0 && has_waited_enough(host)) {
        end_process(host);
        if (!host->is_shut_down)
            plan_boot(host);
    }
    if (!simulation->server && !host->is_shut_down && simulation->now_ms >= host->boot_at_ms)
        boot(host);
    if (!simulation->server || simulation->now_ms < host->frozen_until_ms)
        return false;
    test_store_stall(simulation->fixture->store,
                     simulation->now_ms < simulation->disk->stalled_until_ms);
    probes_tick(simulation);
    if (host->has_old_save && !server_has_restored_writes(simulation->server)) {
        saves_remove(&host->saves);
        host->has_old_save = false;
    }
    return true;
}
