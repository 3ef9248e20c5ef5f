#include "tests/net/harness.h"

#include <stdlib.h>

/* From the ranges that are kept for documentation. */
#define SERVER_ADDRESS ((struct address){0xc0000201, 27450})
#define FIRST_CLIENT_HOST 0xc6336401

static const char configuration[] =
    "movement = { base_walk_speed = 30; };\n"
    "eggs = { big_egg_nest_index = 2; };\n"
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
    "  });\n"
    "};\n";

static void report(void *context, enum config_severity severity, const char *message) {
    (void)context;
    ck_assert_msg(severity != CONFIG_ERROR, "%s", message);
}

static void start_server(struct harness *harness) {
    harness->transport = fake_network_add(harness->network, SERVER_ADDRESS, HARNESS_CLIENTS_MAX);
    harness->server = server_create(&(struct server_options){
        .config = harness->config, .transport = harness->transport, .seed = harness->seed});
    ck_assert_ptr_nonnull(harness->server);
}

struct harness *harness_start(uint64_t seed, const char *const *overrides) {
    struct config_source source = {.text = configuration, .overrides = overrides};
    while (overrides[source.override_count])
        source.override_count++;

    struct harness *harness = calloc(1, sizeof *harness);
    ck_assert_ptr_nonnull(harness);
    harness->seed = seed;
    harness->config = config_load(&source, report, NULL);
    harness->network = fake_network_create(seed);
    start_server(harness);
    return harness;
}

void harness_stop(struct harness *harness) {
    for (uint32_t i = 0; i < harness->client_count; i++)
        client_destroy(harness->clients[i]);
    server_destroy(harness->server);
    fake_network_destroy(harness->network);
    config_free(harness->config);
    free(harness);
}

static uint64_t now_ms(const struct harness *harness) {
    return harness->tick * 1000 / harness->config->settings.server.tick_rate;
}

void harness_run(struct harness *harness, uint32_t ticks) {
    for (; ticks > 0; ticks--) {
        harness->tick++;
        for (uint32_t i = 0; i < harness->client_count; i++) {
            struct client *client = harness->clients[i];
            client_send_tick(client);
            client->transport->ops->flush(client->transport, now_ms(harness));
        }
        server_tick(harness->server, now_ms(harness));
        for (uint32_t i = 0; i < harness->client_count; i++)
            client_receive(harness->clients[i], now_ms(harness));
    }
}

struct server_stats harness_stats(const struct harness *harness) {
    struct server_stats stats;
    server_read_stats(harness->server, &stats);
    return stats;
}

struct client *harness_connect(struct harness *harness, struct visitor visitor) {
    uint32_t index = harness->client_count++;
    ck_assert_uint_lt(index, HARNESS_CLIENTS_MAX);
    struct client *client = harness->clients[index] = calloc(1, sizeof *client);
    ck_assert_ptr_nonnull(client);

    struct address address = {visitor.host ? visitor.host : FIRST_CLIENT_HOST + index,
                              (uint16_t)(40000 + index)};
    struct transport *transport = fake_network_add(harness->network, address, 1);
    client->transport = transport;
    fake_network_set_path(transport, visitor.path);
    ck_assert(transport->ops->connect(transport, SERVER_ADDRESS, now_ms(harness), &client->link));
    RUN_UNTIL(harness, client->is_open || client->is_closed);
    return client;
}

void harness_send_join(struct client *client, struct visitor visitor) {
    Nest__Join join = NEST__JOIN__INIT;
    join.version = visitor.version ? visitor.version : NEST__PROTOCOL__PROTOCOL_VERSION;
    join.name = wire_text(visitor.name ? visitor.name : "");
    join.room = wire_text(visitor.room ? visitor.room : "");
    join.absolute_snapshots = visitor.absolute_snapshots;
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_JOIN, join, &join);
    client_send(client, CHANNEL_RELIABLE, &message.base);
}

static struct client *try_to_join(struct harness *harness, struct visitor visitor) {
    struct client *client = harness_connect(harness, visitor);
    if (client->is_open)
        harness_send_join(client, visitor);
    RUN_UNTIL(harness, client->welcome || client->is_closed);
    return client;
}

struct client *harness_join(struct harness *harness, struct visitor visitor) {
    struct client *client = try_to_join(harness, visitor);
    ck_assert_msg(client->welcome, "the join was refused: %s", client->goodbye_text);
    return client;
}

void harness_expect_refusal(struct harness *harness, struct visitor visitor, uint32_t reason) {
    struct client *client = try_to_join(harness, visitor);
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
