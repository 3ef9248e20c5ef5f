#include "server/fleet/redirect.h"

#include "server/fleet/fleet.h"
#include "server/fleet/redirect_token.h"
#include "server/net/connection.h"
#include "server/replicate/build.h"
#include "transport/address.h"

static Nest__Server *describe(struct arena *arena, const struct server_record *server_record) {
    Nest__Server *out = BUILD(arena, server);
    out->address =
        wire_text(address_format(server_record->address, build_take(arena, ADDRESS_TEXT_SIZE)));
    out->public_key = (ProtobufCBinaryData){NOISE_KEY_BYTES, (uint8_t *)server_record->public_key};
    return out;
}

void redirect_send(struct server *server, struct connection *connection,
                   struct redirection redirection) {
    uint8_t pass[PASS_BYTES];
    Nest__Redirect redirect = NEST__REDIRECT__INIT;
    redirect.to = describe(server_fresh_arena(server), redirection.to);
    redirect.resume = redirection.may_resume;
    if (redirection.player) {
        pass_issue(server->key, redirection.player, server_unix_ms(server), pass);
        redirect.pass = (ProtobufCBinaryData){sizeof pass, pass};
    }
    server->tally.redirects[redirection.reason]++;
    server->stats.redirects++;
    connection_end_redirecting(server, connection, redirection.reason, &redirect);
}

static size_t pack_neighbours(struct server *server) {
    const struct fleet *fleet = server->fleet;
    struct arena *arena = server_fresh_arena(server);
    Nest__Neighbours *neighbours = BUILD(arena, neighbours);
    BUILD_LIST(arena, neighbours, servers, fleet->neighbour_count);
    for (uint32_t i = 0; i < fleet->neighbour_count; i++)
        neighbours->servers[i] = describe(arena, &fleet->neighbours[i]);
    Nest__ServerMessage message = NEST__SERVER_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__SERVER_MESSAGE__BODY_NEIGHBOURS, neighbours, neighbours);
    return server_pack(server, &message.base);
}

void redirect_introduce(struct server *server, struct connection *connection) {
    if (server->fleet && server->fleet->neighbour_count > 0)
        connection_send_packed(server, connection, CHANNEL_RELIABLE, pack_neighbours(server));
}

void redirect_introduce_to_all(struct server *server) {
    size_t size = pack_neighbours(server);
    for (uint32_t link = 0; link < server->transport->link_count; link++)
        if (server->hosts[link] != 0 && server->connections[link].is_welcomed)
            connection_send_packed(server, &server->connections[link], CHANNEL_RELIABLE, size);
}
