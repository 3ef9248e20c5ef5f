/* One try at the server: opening a link, sealing it, checking whom we have reached, and only then
 * saying who we are. */
#include <sodium.h>
#include <string.h>

#include "client/client.h"
#include "client/socket_transport.h"
#include "client/untrusted.h"

enum nest_error identity_from_options(struct identity *identity,
                                      const struct nest_options *options) {
    *identity = (struct identity){
        .is_plain = options->plain,
        .has_secret = options->secret != NULL,
    };
    if (!copy_argument(identity->name, sizeof identity->name, options->name) ||
        !copy_argument(identity->room, sizeof identity->room, options->room) ||
        !copy_argument(identity->token, sizeof identity->token, options->token) ||
        (options->secret && identity->token[0]) || (options->server_key && options->plain))
        return NEST_ERROR_BAD_ARGUMENT;
    if (options->secret)
        memcpy(identity->secret, options->secret, SECRET_BYTES);
    return options->server.host && options->server.port ? NEST_OK : NEST_ERROR_BAD_ADDRESS;
}

const uint8_t *nest_client_secret(const struct nest_client *client) {
    return client->identity.has_secret ? client->identity.secret : NULL;
}

enum nest_error nest_make_secret(uint8_t *secret) {
    if (sodium_init() < 0)
        return NEST_ERROR_NO_MEMORY;
    randombytes_buf(secret, SECRET_BYTES);
    return NEST_OK;
}

enum nest_error nest_client_replace_secret(struct nest_client *client, const uint8_t *next) {
    struct identity *identity = &client->identity;
    if (!next || !identity->has_secret || identity->is_plain || client->state != NEST_CONNECTING ||
        !client_is_unanswered(client))
        return NEST_ERROR_BAD_ARGUMENT;
    memcpy(identity->next_secret, next, SECRET_BYTES);
    identity->has_next_secret = true;
    return NEST_OK;
}

enum nest_error nest_client_renew_token(struct nest_client *client, const char *token) {
    struct identity *identity = &client->identity;
    if (!identity->token[0] || !token || !token[0] || strlen(token) >= sizeof identity->token)
        return NEST_ERROR_BAD_ARGUMENT;
    memcpy(identity->token, token, strlen(token) + 1);
    return NEST_OK;
}

const uint8_t *nest_client_server_key(const struct nest_client *client) {
    return client->course.is_first_key_proven ? client->course.first.key : NULL;
}

struct nest_address nest_client_server(const struct nest_client *client) {
    struct address address = client->course.target.address;
    return (struct nest_address){address.host, address.port};
}

uint32_t nest_client_redirects(const struct nest_client *client) {
    return client->course.redirects;
}

bool client_is_unanswered(const struct nest_client *client) {
    return client->attempt.phase == PHASE_OPENING && client->course.redirects == 0;
}

bool attempt_begin(struct nest_client *client, uint64_t now_ms) {
    struct transport *transport = client->socket->transport;
    if (!transport->ops->connect(transport, client->course.target.address, now_ms,
                                 &client->attempt.link))
        return false;
    client->attempt.phase = PHASE_OPENING;
    client->socket->by_link[client->attempt.link] = client;
    return true;
}

void attempt_forget(struct nest_client *client) {
    client->socket->by_link[client->attempt.link] = NULL;
    sodium_memzero(&client->attempt, sizeof client->attempt);
}

bool client_send(struct nest_client *client, enum channel channel,
                 const ProtobufCMessage *message) {
    struct transport *transport = client->socket->transport;
    struct attempt *attempt = &client->attempt;
    uint8_t plain[CLIENT_MESSAGE_MAX_BYTES], sealed[sizeof plain + SEAL_OVERHEAD_BYTES];
    size_t size;
    if (!wire_pack(message, plain, sizeof plain, &size))
        return false;
    if (!attempt->is_sealed)
        return transport->ops->send(transport, attempt->link, channel, plain, size);

    size_t sealed_size = seal_wrap(&attempt->seal, channel, plain, size, sealed);
    sodium_memzero(plain, size);
    return transport->ops->send(transport, attempt->link, channel, sealed, sealed_size);
}

bool client_tell(struct nest_client *client, Nest__ClientMessage message) {
    return client_send(client, CHANNEL_RELIABLE, &message.base);
}

bool attempt_unseal(struct nest_client *client, struct transport_event *packet) {
    uint8_t *out = client->socket->unsealed;
    if (packet->size > SERVER_MESSAGE_MAX_BYTES + SEAL_OVERHEAD_BYTES ||
        seal_unwrap(&client->attempt.seal, packet->channel, packet->bytes, packet->size, out,
                    &packet->size) != SEAL_GENUINE)
        return false;
    packet->bytes = out;
    return true;
}

static void send_join(struct nest_client *client) {
    struct identity *identity = &client->identity;
    Nest__Join join = NEST__JOIN__INIT;
    join.version = NEST__PROTOCOL__PROTOCOL_VERSION;
    join.name = identity->name;
    join.room = identity->room;
    join.token = identity->token;
    join.redirects = client->course.redirects_in_a_row;
    if (identity->has_secret)
        join.secret = (ProtobufCBinaryData){SECRET_BYTES, identity->secret};
    if (identity->has_next_secret)
        join.next_secret = (ProtobufCBinaryData){SECRET_BYTES, identity->next_secret};
    if (identity->has_ticket)
        join.ticket = (ProtobufCBinaryData){TICKET_BYTES, identity->ticket};
    if (identity->has_pass)
        join.pass = (ProtobufCBinaryData){PASS_BYTES, identity->pass};
    client->attempt.phase = PHASE_JOINING;
    CLIENT_TELL(client, JOIN, join, &join);
}

void attempt_greet(struct nest_client *client) {
    struct attempt *attempt = &client->attempt;
    if (client->identity.is_plain) {
        send_join(client);
        return;
    }
    noise_key_pair_generate(&attempt->ephemeral);
    Nest__Handshake hello = NEST__HANDSHAKE__INIT;
    hello.noise = (ProtobufCBinaryData){NOISE_HELLO_BYTES, attempt->ephemeral.public};
    attempt->phase = PHASE_SHAKING_HANDS;
    CLIENT_TELL(client, HANDSHAKE, handshake, &hello);
}

enum nest_error attempt_read_handshake(struct nest_client *client, const Nest__Handshake *answer) {
    struct attempt *attempt = &client->attempt;
    uint8_t key[NOISE_KEY_BYTES];
    if (answer->noise.len != NOISE_REPLY_BYTES ||
        !noise_finish(&attempt->ephemeral, answer->noise.data, key, &attempt->seal))
        return NEST_ERROR_BAD_SEAL;
    sodium_memzero(&attempt->ephemeral, sizeof attempt->ephemeral);

    enum nest_error error = course_check_key(&client->course, key);
    if (error)
        return error;

    attempt->is_sealed = true;
    send_join(client);
    return NEST_OK;
}
