#include "tests/support/harness.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/support/test_token.h"
#include "transport/enet.h"

/* From the ranges that are kept for documentation. */
#define SERVER_ADDRESS ((struct address){ip_from_v4(0xc0000201), 27450})
#define FIRST_CLIENT_HOST 0xc6336401

/* The world is left open, for a test to add to. */
static const char configuration[] =
    "movement = { base_walk_speed = 30; };\n"
    "eggs = { big_egg_nest_index = 2; };\n"
    "auth = { require_sealing = false; };\n"
    "world = {\n"
    "  bounds = { x = [-40, 800]; z = [-60, 60]; };\n"
    "  safe_zone = {\n"
    "    edge_x = 0; spawns = ([-10, 0]);\n"
    "    bases = ({ x = [-14, -4]; z = [42, 58]; }, { x = [-14, -4]; z = [-58, -42]; });\n"
    "    treadmill = { x = [-38, -30]; z = [42, 58]; };\n"
    "  };\n"
    "  biomes = ({\n"
    "    name = \"Field\"; x = [0, 800]; nests = ([20, 0], [60, 0]);\n"
    "    guardians = ({ id = \"goose\"; name = \"Goose\"; speed = 20; pad = 0; height = 6;\n"
    "                   home = [80, 0]; });\n"
    "    pets = ({ id = \"chick\"; name = \"Chick\"; rarity = \"Common\"; weight_kg = 1; },\n"
    "            { id = \"hare\"; name = \"Hare\"; rarity = \"Rare\"; weight_kg = 2; });\n"
    "  });\n";

static uint64_t now_ms(const struct harness *harness) {
    return harness->tick * 1000 / harness->config->settings.server.tick_rate;
}

static void launch(struct harness *harness, const uint8_t *save, size_t save_size) {
    struct test_server *fixture = &harness->fixture;
    fixture->now_ms = now_ms(harness);
    test_server_launch(fixture, test_server_check_save(fixture, save, save_size));
    harness->server = fixture->server;
    harness->store = fixture->store;
}

enum save_verdict harness_replace(struct harness *harness, struct test_store *store,
                                  const uint8_t *save, size_t save_size) {
    test_server_crash(&harness->fixture);
    if (store != harness->store)
        test_store_destroy(harness->store);
    harness->fixture.store = store;
    launch(harness, save, save_size);
    return harness->fixture.save_check.verdict;
}

void harness_crash(struct harness *harness) {
    harness_replace(harness, harness->store, NULL, 0);
}

struct harness *harness_start_borrowing(uint64_t seed, struct config *config,
                                        const struct escape *escapes) {
    struct harness *harness = calloc(1, sizeof *harness);
    ck_assert_ptr_nonnull(harness);
    struct test_server *fixture = &harness->fixture;
    test_server_init(fixture, seed);
    test_server_configure(fixture, harness->config = config);
    fixture->address = SERVER_ADDRESS;
    fixture->link_count = HARNESS_CLIENTS_MAX;
    fixture->seed = seed;
    fixture->escapes = harness->escapes = escapes;
    fixture->bans = harness->bans = calloc(1, sizeof *harness->bans);
    ck_assert_ptr_nonnull(harness->bans);
    launch(harness, NULL, 0);
    return harness;
}

struct harness *harness_start_in(uint64_t seed, const char *more_world,
                                 const char *const *overrides) {
    char text[8192];
    ck_assert_int_lt(snprintf(text, sizeof text, "%s%s};\n", configuration, more_world),
                     sizeof text);
    return harness_start_borrowing(seed, test_config_load(text, overrides), NULL);
}

struct harness *harness_start(uint64_t seed, const char *const *overrides) {
    return harness_start_in(seed, "", overrides);
}

const char *harness_key_setting(const char *key) {
    static char setting[64];
    int file = memfd_create("key", MFD_CLOEXEC);
    ck_assert_int_eq(write(file, key, strlen(key)), strlen(key));
    snprintf(setting, sizeof setting, "auth.token_key_file=/proc/self/fd/%d", file);
    return setting;
}

struct harness *harness_start_without_guests(const char *key) {
    return START("auth.guests=false", "auth.token_algorithm=HS256", harness_key_setting(key));
}

const char *harness_token(const char *key, const char *audience, long seconds) {
    char claims[256];
    snprintf(claims, sizeof claims,
             "{\"sub\":\"account-7\",\"name\":\" Ada \",\"aud\":\"%s\",\"exp\":%lld}", audience,
             (long long)(START_UNIX_MS / 1000 + seconds));
    return test_token(key ? TEST_TOKEN_HS256 : "{\"alg\":\"none\"}", claims, key);
}

void harness_stop(struct harness *harness) {
    while (harness->client_count > 0)
        harness_remove(harness, harness->clients[0]);
    if (harness->escapes)
        harness->fixture.config = NULL;
    test_server_finish(&harness->fixture);
    free(harness->bans);
    free(harness);
}

void harness_move_to_loopback(struct harness *harness, uint64_t start_ms) {
    struct fake_network *network = harness->fixture.network;
    harness->fixture.network = NULL;
    harness_crash(harness);
    fake_network_destroy(network);
    harness->tick = start_ms * harness->config->settings.server.tick_rate / 1000;
    server_set_wall_clock(harness->server, START_UNIX_MS, now_ms(harness));
}

static void run_proxies(struct harness *harness) {
    for (uint32_t i = 0; !harness->fixture.network && i < harness->client_count; i++)
        udp_proxy_run(harness->clients[i]->proxy, now_ms(harness));
}

static void run_tick(struct harness *harness) {
    harness->tick++;
    if (harness->before_each_tick)
        harness->before_each_tick(harness);
    for (uint32_t i = 0; i < harness->client_count; i++) {
        struct client *client = harness->clients[i];
        client_send_tick(client);
        client->transport->ops->flush(client->transport, now_ms(harness));
    }
    run_proxies(harness);
    if (!harness->is_frozen)
        server_tick(harness->server, now_ms(harness));
    run_proxies(harness);
    for (uint32_t i = 0; i < harness->client_count; i++)
        client_receive(harness->clients[i], now_ms(harness));
}

void harness_run(struct harness *harness, uint32_t ticks) {
    for (; ticks > 0; ticks--) {
        run_tick(harness);
        for (struct harness *peer = harness->peer; peer && peer != harness; peer = peer->peer)
            run_tick(peer);
    }
}

struct server_stats harness_stats(const struct harness *harness) {
    return test_server_stats(&harness->fixture);
}

static void mark_answered(struct store_job *job) {
    job->done = NULL;
}

void harness_restart_stalled(struct harness *harness) {
    size_t size;
    uint8_t *save = server_suspend(harness->server, &size);
    harness_crash(harness);
    test_store_stall(harness->store, false);
    ck_assert_int_eq(harness_replace(harness, harness->store, save, size), SAVE_WHOLE);
    free(save);
}

void harness_ask_store(struct harness *harness, struct store_job *job) {
    job->done = mark_answered;
    store_submit(test_store_get(harness->store), job);
    RUN_UNTIL(harness, !job->done);
}

void harness_submit_grant(struct harness *harness, struct grant_request *request,
                          const uint8_t *secret) {
    static uint64_t count;
    struct grant *grant = &request->grant;
    count++;
    if (grant->key[0] == '\0')
        snprintf(grant->key, sizeof grant->key, "test-%" PRIu64, count);
    if (grant->kind != GRANT_REFUND)
        memcpy(grant->digest, &grant->asked, sizeof grant->digest);
    if (grant->asked.eggs > 0)
        grant->item = base_make_egg(server_settings(harness->server),
                                    server_world(harness->server)->pets, count);
    if (secret)
        request->credential = credential_of_secret(secret);
    grants_submit(server_grants(harness->server), request);
}

static void note_grant_result(struct grant_request *request, enum grant_result result) {
    *(int *)request->context = (int)result;
}

enum grant_result harness_grant(struct harness *harness, const struct client *to,
                                struct grant *grant) {
    int result = -1;
    struct grant_request request = {.grant = *grant, .done = note_grant_result, .context = &result};
    harness_submit_grant(harness, &request, to->secret);
    RUN_UNTIL(harness, *(int *)request.context >= 0);
    *grant = request.grant;
    return (enum grant_result)result;
}

enum grant_state harness_give(struct harness *harness, const struct client *to,
                              struct grant grant) {
    ck_assert_int_eq(harness_grant(harness, to, &grant), GRANT_STORED);
    return grant.receipt.state;
}

struct progress harness_stored_progress(struct harness *harness, const struct client *client) {
    struct store_find find = {0};
    snprintf(find.who, sizeof find.who, "%" PRIu64, client->welcome->profile->id);
    harness_ask_store(harness, &(struct store_job){STORE_FIND, .find = &find});
    ck_assert_uint_eq(find.match_count, 1);
    struct progress progress = find.profile.progress;
    profile_clear(&find.profile);
    free(find.sold);
    return progress;
}

static struct transport *add_transport(const struct harness *harness, struct address address) {
    if (harness->fixture.network)
        return fake_network_add(harness->fixture.network, address, 1);
    uint32_t buffer_bytes = harness->config->settings.limits.receive_buffer_bytes;
    struct transport *transport = transport_enet_create(
        &(struct transport_enet_options){.address = {ip_from_v4(INADDR_LOOPBACK), 0},
                                         .link_count = 1,
                                         .receive_buffer_bytes = buffer_bytes});
    ck_assert_ptr_nonnull(transport);
    return transport;
}

struct client *harness_connect(struct harness *harness, struct join_options options) {
    uint32_t index = harness->client_count++;
    ck_assert_uint_lt(index, HARNESS_CLIENTS_MAX);
    struct client *client = harness->clients[index] = calloc(1, sizeof *client);
    ck_assert_ptr_nonnull(client);

    uint32_t serial = harness->clients_ever++;
    struct address address = {
        ip_from_v4(options.host ? options.host : FIRST_CLIENT_HOST + serial % 254),
        (uint16_t)(40000 + serial)};
    struct transport *transport = client->transport = add_transport(harness, address);
    if (harness->fixture.network) {
        fake_network_set_path(transport, options.path);
    } else {
        client->proxy =
            udp_proxy_create(transport_enet_address(harness->fixture.transport), (uint16_t)serial);
        client->proxy->path = options.path;
        client->proxy->filter = options.filter;
    }
    struct address to = client->proxy ? client->proxy->address : SERVER_ADDRESS;
    ck_assert(transport->ops->connect(transport, &(struct endpoint){.address = to}, now_ms(harness),
                                      &client->link));
    RUN_UNTIL(harness, client->is_open || client->is_closed);
    if (options.is_sealed && client->is_open) {
        client_send_handshake(client);
        RUN_UNTIL(harness, client->is_sealed || client->is_closed);
    }
    return client;
}

void harness_send_join(struct client *client, struct join_options options) {
    Nest__Join join = NEST__JOIN__INIT;
    join.version = options.version ? options.version : NEST__PROTOCOL__PROTOCOL_VERSION;
    join.name = wire_text(options.name ? options.name : "");
    join.room = wire_text(options.room ? options.room : "");
    join.absolute_snapshots = options.absolute_snapshots;
    join.sparse_snapshots = options.sparse_snapshots;
    join.token = wire_text(options.token ? options.token : "");
    if (options.secret) {
        memcpy(client->secret, options.secret, SECRET_BYTES);
        join.secret = (ProtobufCBinaryData){SECRET_BYTES, client->secret};
    }
    join.redirects = options.redirects;
    join.link = options.link;
    join.party = wire_text(options.party ? options.party : "");
    join.party_size = options.party_size;
    join.private_room = options.private_room;
    join.social = options.social || options.party || options.party_size;
    client->is_social = join.social;
    join.keep = options.keep;
    if (options.pass)
        join.pass = (ProtobufCBinaryData){REDIRECT_TOKEN_BYTES, (uint8_t *)options.pass};
    if (options.ticket)
        join.ticket = (ProtobufCBinaryData){TICKET_BYTES, (uint8_t *)options.ticket};
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_JOIN, join, &join);
    client_send(client, CHANNEL_RELIABLE, &message.base);
}

static struct client *try_to_join(struct harness *harness, struct join_options options) {
    struct client *client = harness_connect(harness, options);
    if (client->is_open)
        harness_send_join(client, options);
    RUN_UNTIL(harness, client->welcome || client->is_closed);
    return client;
}

struct client *harness_join(struct harness *harness, struct join_options options) {
    struct client *client = try_to_join(harness, options);
    ck_assert_msg(client->welcome, "the join was refused: %s", client->goodbye_text);
    return client;
}

void harness_expect_refusal(struct harness *harness, struct join_options options, uint32_t reason) {
    struct client *client = try_to_join(harness, options);
    ck_assert_ptr_null(client->welcome);
    harness_expect_goodbye(harness, client, reason);
}

void harness_expect_goodbye(struct harness *harness, struct client *client, uint32_t reason) {
    RUN_UNTIL(harness, client->is_closed);
    ck_assert_uint_eq(client->goodbye_reason, reason);
    ck_assert_uint_eq(client->close_reason, reason);
    ck_assert_str_ne(client->goodbye_text, "");
}

void harness_leave(struct harness *harness, struct client *client) {
    client_send_leave(client);
    harness_expect_goodbye(harness, client, REASON(LEFT));
}

void harness_remove(struct harness *harness, struct client *client) {
    uint32_t index = 0;
    while (harness->clients[index] != client)
        index++;
    harness->clients[index] = harness->clients[--harness->client_count];
    client->transport->ops->destroy(client->transport);
    udp_proxy_destroy(client->proxy);
    client_destroy(client);
}

enum outcome harness_order(struct harness *harness, struct client *client, enum order_kind kind,
                           const char *item, uint32_t number) {
    const struct client_order *order = client_order(client, kind, item, number);
    RUN_UNTIL(harness, order->is_answered);
    return order->outcome;
}

void harness_walk_to(struct harness *harness, struct client *client, double x) {
    client_steer(client, x > client->body.position.x ? 1 : -1, 0);
    RUN_UNTIL(harness, fabs(x - client->body.position.x) < 1);
    client->intent.throttle = (uint16_t)lround(fabs(x - client->body.position.x) * THROTTLE_FULL);
    harness_run(harness, 1);
    client_steer(client, 0, 0);
    harness_run(harness, 1);
    ck_assert_double_eq_tol(client->body.position.x, x, 0.01);
}

enum outcome harness_take(struct harness *harness, struct client *client, uint32_t nest) {
    const struct client_action *take =
        client_act(client, ACTION_TAKE_EGG, client->view.eggs[nest].id);
    RUN_UNTIL(harness, take->result_count > 0 && take->outcome != OUTCOME_HOLDING);
    return take->outcome;
}

void harness_deliver(struct harness *harness, struct client *client) {
    harness_walk_to(harness, client, SMALL_NEST_X - 10);
    RUN_UNTIL(harness, client->view.eggs[SMALL_NEST].state == EGG_NEST);
    ck_assert_int_eq(harness_take(harness, client, SMALL_NEST), OUTCOME_DONE);
    harness_walk_to(harness, client, SPAWN_X);
    ck_assert(!client_self(client)->attributes[ATTRIBUTE_CARRYING]);
}

struct test_item harness_earn_egg(struct harness *harness, struct client *client) {
    uint32_t count = client->inventory.count;
    harness_deliver(harness, client);
    RUN_UNTIL(harness, client->inventory.count == count + 1);
    return client->inventory.items[count];
}

void harness_walk_to_treadmill(struct harness *harness, struct client *client) {
    client_steer(client, -24, 50);
    RUN_UNTIL(harness, box_contains(harness->config->world->treadmill, client->body.position));
    client_steer(client, 0, 0);
}
