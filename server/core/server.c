#include "server/core/server.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/core/leaderboard.h"
#include "server/core/pruning.h"
#include "server/fleet/drain.h"
#include "server/game/rules.h"
#include "server/login/login.h"
#include "server/match/chat.h"
#include "server/match/scripting.h"
#include "server/mods/mods.h"
#include "server/restart/restore.h"
#include "server/restart/save.h"
#include "server/util/log.h"

enum { SWEEP_PERIOD_MS = 500 };

struct server {
    struct context context;
    struct settings settings;
    struct word_list *reloaded_word_list; /* the first is borrowed */
    struct transport *transport;
    uint64_t swept_ms;
    struct rng mod_seeds;

    struct connections *connections;
    struct accounts *accounts;
    struct bans *bans;
    struct lobby *lobby;
    struct fleet *fleet;
    struct logins *logins;
    struct leaderboard *leaderboard;
    struct grants *grants;
    struct pruning pruning;
    struct drain drain;
};

/* ---- Queues. No module calls one above it: it queues what it has to say, and the tick dispatches
 * that as soon as the module has returned. */

static void dispatch_closed_connections(struct server *server) {
    for (struct connection *closed; (closed = connections_take_closed(server->connections));) {
        if (connection_info(closed)->member)
            member_detach(connection_info(closed)->member);
        if (connection_info(closed)->login)
            login_detach(connection_info(closed)->login);
        leaderboard_forget(server->leaderboard, closed);
    }
}

/* Characters that wait for a lost link go too. Returns how many went. */
static uint32_t enforce(struct server *server, const struct ban *ban) {
    leaderboard_drop(server->leaderboard, ban->subject.player);
    uint32_t count = 0;
    struct member *member;
    for (uint32_t at = 0; (member = lobby_next_member(server->lobby, &at));) {
        struct ip host = member_info(member)->state.address.host;
        const struct credential *player = &member_account(member)->credential;
        if (!bans_cover(server->bans, ban, host, player))
            continue;
        struct ban_notice notice;
        if (bans_check(server->bans, host, player, &notice) && member_info(member)->connection)
            connection_ban(member_info(member)->connection, notice.text, notice.seconds_left);
        member_expel(member, GOODBYE(BANNED), NULL);
        count++;
    }
    return count;
}

static void dispatch_account_events(struct server *server) {
    for (struct account_event event; accounts_take_event(server->accounts, &event);)
        member_handle_account_event(&event);
}

static void dispatch_bans(struct server *server) {
    for (const struct ban *ban; (ban = bans_take_new(server->bans));)
        enforce(server, ban);
    for (struct ban_request *request; (request = bans_take_imposed(server->bans));) {
        request->players_disconnected = enforce(server, &request->ban);
        request->done(request);
    }
}

static void empty_queues(struct server *server) {
    dispatch_account_events(server);
    dispatch_bans(server);
    dispatch_closed_connections(server);
}

/* ---- Messages from clients */

static void on_handshake(struct server *server, struct connection *from,
                         const Nest__ClientMessage *message) {
    logins_queue_handshake(server->logins, from, message->handshake);
}

static void on_join(struct server *server, struct connection *from,
                    const Nest__ClientMessage *message) {
    logins_queue_join(server->logins, from, message->join);
}

static void on_leave(struct server *server, struct connection *from,
                     const Nest__ClientMessage *message) {
    (void)server, (void)message;
    connection_close(from, GOODBYE(LEFT), NULL);
}

static void on_order(struct server *server, struct connection *from,
                     const Nest__ClientMessage *message) {
    (void)server;
    struct member *member = connection_info(from)->member;
    scripting_order(member_info(member)->match->scripting, member, message->order);
}

static void on_leaderboard(struct server *server, struct connection *from,
                           const Nest__ClientMessage *message) {
    (void)message;
    leaderboard_request(server->leaderboard, from);
}

static void on_say(struct server *server, struct connection *from,
                   const Nest__ClientMessage *message) {
    (void)server;
    chat_say(connection_info(from)->member, message->say);
}

static void on_mod_message(struct server *server, struct connection *from,
                           const Nest__ClientMessage *message) {
    (void)server;
    struct member *member = connection_info(from)->member;
    scripting_receive(member_info(member)->match->scripting, member, message->mod_message);
}

/* A row for each body of ClientMessage. A test fails if one is missing. */
static const struct handler {
    enum { AT_ANY_TIME, AFTER_WELCOME } when;
    void (*handle)(struct server *server, struct connection *from,
                   const Nest__ClientMessage *message);
} handlers[] = {
    [NEST__CLIENT_MESSAGE__BODY_HANDSHAKE] = {AT_ANY_TIME, on_handshake},
    [NEST__CLIENT_MESSAGE__BODY_JOIN] = {AT_ANY_TIME, on_join},
    [NEST__CLIENT_MESSAGE__BODY_LEAVE] = {AT_ANY_TIME, on_leave},
    [NEST__CLIENT_MESSAGE__BODY_ORDER] = {AFTER_WELCOME, on_order},
    [NEST__CLIENT_MESSAGE__BODY_LEADERBOARD] = {AFTER_WELCOME, on_leaderboard},
    [NEST__CLIENT_MESSAGE__BODY_SAY] = {AFTER_WELCOME, on_say},
    [NEST__CLIENT_MESSAGE__BODY_MOD_MESSAGE] = {AFTER_WELCOME, on_mod_message},
};

static void handle_message(struct server *server, struct connection *from,
                           const Nest__ClientMessage *message) {
    size_t body = (size_t)message->body_case;
    if (body >= sizeof handlers / sizeof handlers[0] || !handlers[body].handle)
        connection_refuse(from, BAD_MESSAGE_MALFORMED);
    else if (handlers[body].when == AFTER_WELCOME &&
             !member_is_playing(connection_info(from)->member))
        connection_refuse(from, BAD_MESSAGE_OUT_OF_TURN);
    else
        handlers[body].handle(server, from, message);
}

static void handle_inputs(struct connection *from, const Nest__Inputs *inputs) {
    const struct member *member = connection_info(from)->member;
    if (member_is_playing(member))
        session_receive_inputs(member_info(member)->session, inputs);
    else
        connection_refuse(from, BAD_MESSAGE_OUT_OF_TURN);
}

/* ---- The tick */

static void follow_mods(const struct server *server) {
    struct match *match;
    for (uint32_t index = 0; (match = lobby_match(server->lobby, index)); index++)
        match_follow_mods(match);
}

/* Each loop needs what the one before it asked for. */
static void prefetch_players(const struct server *server) {
    const struct connection *connection;
    for (uint32_t at = 0; (connection = connections_next(server->connections, &at));)
        connection_prefetch(connection);
    for (uint32_t at = 0; (connection = connections_next(server->connections, &at));)
        if (connection_info(connection)->member)
            member_prefetch(connection_info(connection)->member);
    for (uint32_t at = 0; (connection = connections_next(server->connections, &at));)
        if (connection_info(connection)->member)
            member_prefetch_session(connection_info(connection)->member);
}

static void read_network(struct server *server) {
    connections_poll(server->connections);
    prefetch_players(server);
    for (struct received got; connections_read(server->connections, &got);) {
        if (got.inputs)
            handle_inputs(got.connection, got.inputs);
        else if (got.message)
            handle_message(server, got.connection, got.message);
        dispatch_closed_connections(server);
    }
}

static void sweep(struct server *server) {
    if (server->context.now_ms - server->swept_ms < SWEEP_PERIOD_MS && !server->context.is_stopping)
        return;
    server->swept_ms = server->context.now_ms;
    struct connection *connection;
    for (uint32_t at = 0; (connection = connections_next(server->connections, &at));) {
        const struct member *member = connection_info(connection)->member;
        if (member) {
            grants_check(server->grants, member);
            session_sweep(member_info(member)->session);
        } else {
            logins_sweep(server->logins, connection);
        }
    }
    leaderboard_answer_waiting(server->leaderboard);
    empty_queues(server);
    accounts_sweep(server->accounts);
    bans_sweep(server->bans);
    pruning_step(&server->pruning, &server->context);
    empty_queues(server);
}

static void read_store(struct server *server) {
    store_poll(server->context.store, server->context.now_ms);
    for (struct store_job *job; (job = store_take_answer(server->context.store));) {
        job->done(job);
        empty_queues(server);
    }
}

void server_tick(struct server *server, uint64_t now_ms) {
    struct context *context = &server->context;
    uint64_t stall_ms = now_ms - context->now_ms;
    context->now_ms = now_ms;
    context->tick_count++;
    logins_refuse_stale(server->logins, server->connections, stall_ms);
    empty_queues(server);

    read_network(server);
    sweep(server);
    world_versions_step(lobby_info(server->lobby)->version, context_unix_ms(context));
    lobby_step(server->lobby);
    if (context->mods && mods_take_change(context->mods))
        follow_mods(server);
    empty_queues(server);
    if (accounts_have_one_to_release(server->accounts))
        accounts_sweep(server->accounts);

    /* After the step, so that a login never finds a character halfway through leaving. */
    logins_step(server->logins);
    empty_queues(server);
    drain_step(&server->drain);
    empty_queues(server);

    read_store(server);
    if (fleet_take_due_grants(server->fleet) || logins_take_due_grants(server->logins))
        grants_scan(server->grants);
    grants_step(server->grants);
    empty_queues(server);
    fleet_step(server->fleet);
    store_flush(context->store);
    server->transport->ops->flush(server->transport, now_ms);
}

bool server_is_idle(const struct server *server) {
    return accounts_counters(server->accounts)->open == 0 &&
           lobby_info(server->lobby)->match_count == 0 &&
           store_jobs_waiting(server->context.store) == 0 && grants_are_idle(server->grants) &&
           fleet_next_heartbeat_ms(server->fleet) > 0 &&
           server->transport->ops->is_idle(server->transport);
}

uint64_t server_max_sleep_ms(const struct server *server) {
    return server->context.is_in_fleet ? fleet_next_heartbeat_ms(server->fleet)
                                       : bans_max_sleep_ms(server->bans);
}

/* ---- Starting and stopping */

static bool create_modules(struct server *server, const struct server_options *options) {
    const struct context *context = &server->context;
    uint32_t link_count = options->transport->link_count;
    server->connections = connections_create(context, options->transport);
    server->accounts = accounts_create(context);
    server->bans = bans_create(context, options->bans);
    server->lobby = lobby_create(context, server->connections, options->config->world,
                                 options->recordings, options->seed);
    server->fleet =
        fleet_create(context, server->accounts, server->bans, server->lobby, link_count);
    server->logins = logins_create((struct login_services){
        context, options->tokens, server->accounts, server->bans, server->lobby, server->fleet});
    server->leaderboard = leaderboard_create(context, server->connections, link_count);
    server->grants = grants_create(context, server->accounts, server->lobby);
    server->drain = (struct drain){context, server->lobby, .fleet = server->fleet};
    return server->connections && server->accounts && server->bans && server->lobby &&
           server->fleet && server->logins && server->leaderboard && server->grants;
}

static bool learn_escapes(struct server *server, const struct escape *known) {
    struct world_version *version = lobby_info(server->lobby)->version;
    if (!known)
        return balance_find_escapes(version->world, &server->settings, version->escapes);
    memcpy(version->escapes, known, version->world->biome_count * sizeof *known);
    return true;
}

static void destroy_modules(struct server *server) {
    grants_destroy(server->grants);
    free(server->leaderboard);
    logins_destroy(server->logins);
    fleet_destroy(server->fleet);
    lobby_destroy(server->lobby);
    bans_destroy(server->bans);
    accounts_destroy(server->accounts);
    connections_destroy(server->connections);
    mods_destroy(server->context.mods);
    free(server->reloaded_word_list);
    free(server);
}

struct server *server_create(const struct server_options *options) {
    struct server *server = sodium_init() >= 0 ? calloc(1, sizeof *server) : NULL;
    if (!server)
        return NULL;
    server->settings = options->config->settings;
    server->transport = options->transport;
    server->mod_seeds.state = ~options->seed;
    server->context = (struct context){
        .settings = &server->settings,
        .word_list = options->config->word_list,
        .key = options->key,
        .store = options->store,
        .is_in_fleet = store_server_id(options->store) != 0,
    };
    if (create_modules(server, options) && learn_escapes(server, options->escapes))
        return server;
    destroy_modules(server);
    return NULL;
}

void server_destroy(struct server *server) {
    if (!server)
        return;
    dispatch_account_events(server); /* from the store's last answers */
    dispatch_bans(server);
    struct member *member;
    for (uint32_t at = 0; (member = lobby_next_member(server->lobby, &at));)
        if (member_info(member)->connection)
            member_detach(member);
    destroy_modules(server);
}

static void close_connections(struct server *server) {
    server->context.is_stopping = true;
    struct connection *connection;
    for (uint32_t at = 0; (connection = connections_next(server->connections, &at));) {
        if (connection_info(connection)->member)
            member_keep_together(connection_info(connection)->member);
        if (connection_info(connection)->member && server->context.hold_seconds > 0)
            member_await(connection_info(connection)->member);
        connection_close(connection, GOODBYE(SHUTTING_DOWN), NULL);
    }
    empty_queues(server);
}

void server_stop(struct server *server) {
    close_connections(server);
    struct member *member;
    for (uint32_t at = 0; (member = lobby_next_member(server->lobby, &at));)
        member_expel(member, GOODBYE(SHUTTING_DOWN), NULL);
}

uint8_t *server_suspend(struct server *server, size_t *size) {
    server->context.hold_seconds = server->settings.restart.keep_seconds;
    if (server->context.hold_seconds > 0) {
        close_connections(server);
    } else {
        /* The last step sees everybody off, and delivers the eggs that are in the safe zone. */
        server_stop(server);
        lobby_step(server->lobby);
    }
    uint8_t *save =
        save_pack(&server->context, server->connections, server->accounts, server->lobby, size);
    if (save && lobby_info(server->lobby)->match_count > 0)
        fleet_keep_rooms(server->fleet);
    lobby_close_all(server->lobby);
    return save;
}

void server_restore(struct server *server, struct saved_state *state, uint64_t now_ms) {
    server->context.now_ms = now_ms;
    restore(state, &server->context, server->accounts, server->bans, server->lobby);
}

bool server_has_restored_writes(const struct server *server) {
    return accounts_counters(server->accounts)->restored_writes_waiting > 0;
}

/* ---- Between ticks */

bool server_reconfigure(struct server *server, const struct settings *settings, struct world *world,
                        const struct escape escapes[BIOMES_MAX]) {
    if (world && !lobby_change_world(server->lobby, world))
        return false;
    struct world_version *version = lobby_info(server->lobby)->version;
    memcpy(version->escapes, escapes, sizeof version->escapes);
    struct settings before = server->settings;
    server->settings = *settings;
    server->context.reload_count++;
    lobby_follow_reload(server->lobby, &before);
    empty_queues(server);
    return true;
}

void server_replace_word_list(struct server *server, struct word_list *list) {
    free(server->reloaded_word_list);
    server->context.word_list = server->reloaded_word_list = list;
}

void server_replace_mods(struct server *server, struct mods *mods) {
    mods_destroy(server->context.mods);
    server->context.mods = mods;
    if (mods)
        mods_seed(mods, rng_next(&server->mod_seeds));
    const struct mod_status *mod;
    for (uint32_t i = 0; (mod = mods_status(mods, i)); i++)
        log_info("mod %s is on", mod->name);
    follow_mods(server);
    empty_queues(server);
}

const char *server_find_empty_pool(const struct server *server, const struct settings *settings) {
    for (const struct world_version *it = lobby_info(server->lobby)->version; it; it = it->older) {
        for (uint32_t biome = 0; it->room_count > 0 && biome < it->world->biome_count; biome++) {
            double total = 0;
            for (uint32_t pet = 0; pet < it->world->pet_count; pet++)
                total += roll_pool_weight(it->world, settings, 0, biome, pet);
            if (total == 0)
                return it->world->biomes[biome].name;
        }
    }
    return NULL;
}

void server_set_wall_clock(struct server *server, int64_t unix_ms, uint64_t now_ms) {
    int64_t step_ms = unix_ms - (int64_t)now_ms - server->context.unix_offset_ms;
    server->context.unix_offset_ms += step_ms;
    if (llabs(step_ms) >= SECOND_MS) /* less comes of reading two clocks in turn */
        director_follow_clock(server_director(server), step_ms);
}

void server_set_public_address(struct server *server, struct address address) {
    fleet_set_address(server->fleet, address);
}

void server_set_public_url(struct server *server, const char url[URL_SIZE]) {
    fleet_set_url(server->fleet, url);
}

const char *server_web_origins(const struct server *server) {
    const char *listed = server->settings.web.origins;
    return listed[0] != '\0' ? listed : fleet_origins(server->fleet);
}

void server_set_overloaded(struct server *server, bool is_overloaded) {
    server->context.is_overloaded = is_overloaded;
}

void server_set_draining(struct server *server, bool is_draining) {
    server->context.is_draining = is_draining;
    server->context.has_drain_deadline &= is_draining;
}

void server_drain_within(struct server *server, double seconds, uint64_t now_ms) {
    server->context.is_draining = server->context.has_drain_deadline = true;
    server->drain.has_warned = false;
    server->drain.until_ms = now_ms + (uint64_t)(seconds * SECOND_MS);
}

bool server_drain_deadline(const struct server *server, uint64_t *until_ms) {
    *until_ms = server->drain.until_ms;
    return server->context.has_drain_deadline;
}

void server_forget_player(struct server *server, uint64_t player) {
    struct account *account = account_by_player(server->accounts, player);
    if (account)
        account_abandon(account);
    bans_forget_name(server->bans, player);
    history_forget_player(lobby_info(server->lobby)->history, player);
    leaderboard_drop(server->leaderboard, player);
    empty_queues(server);
}

void server_follow_replacement(struct server *server, const struct store_job *job) {
    if (job->status != STORE_OK)
        return;
    accounts_follow_replacement(server->accounts, job);
    bans_follow_replacement(server->bans, job);
    empty_queues(server);
}

/* ---- Reading */

const struct context *server_context(const struct server *server) {
    return &server->context;
}

struct accounts *server_accounts(const struct server *server) {
    return server->accounts;
}

struct bans *server_bans(const struct server *server) {
    return server->bans;
}

struct grants *server_grants(const struct server *server) {
    return server->grants;
}

struct limits *server_limits(const struct server *server) {
    return connections_limits(server->connections);
}

struct lobby *server_lobby(const struct server *server) {
    return server->lobby;
}

void server_read_stats(const struct server *server, struct server_stats *stats) {
    *stats = (struct server_stats){
        .connections = *connections_counters(server->connections),
        .accounts = *accounts_counters(server->accounts),
        .play = *lobby_info(server->lobby)->counters,
        .rooms = lobby_info(server->lobby)->match_count,
        .ticks = server->context.tick_count,
        .handovers = fleet_handover_count(server->fleet),
    };
    for (size_t reason = 0; reason < GOODBYE_REASONS_MAX; reason++) {
        stats->joins_refused += stats->connections.joins_refused[reason];
        stats->redirects += stats->connections.redirects[reason];
    }
    for (uint32_t index = 0; index < stats->rooms; index++) {
        const struct room *room = match_info(lobby_match(server->lobby, index))->room;
        for (uint32_t i = 0; i < room->world->guardian_count; i++) {
            stats->guardians_awake += room->guardians[i].state != GUARDIAN_SLEEPING;
            stats->guardians_out_of_bounds += guardian_is_out_of_bounds(room, &room->guardians[i]);
        }
    }
}
