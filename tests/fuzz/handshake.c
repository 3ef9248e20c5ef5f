/* All that comes before a Welcome: the handshake, sealed packets, the Join, names and tokens. The
 * first step's kind also chooses whom the server lets in. */
#include <openssl/pem.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/fuzz_server.h"
#include "tests/fuzz/script.h"
#include "tests/fuzz/words.h"

/* Each is done on the newest link. */
enum verb {
    CALL,          /* opens another link; the number is which of a few addresses */
    SHAKE_HANDS,   /* honestly */
    SEND,          /* sealed if the link is */
    SEND_UNSEALED, /* on the channel that the rest of the kind gives */
    REPLAY,        /* sends a sealed packet twice, with the number for its counter */
    SEND_TOKEN,    /* joins with the lines "header" and "claims", signed with the server's key */
    COME_BACK,     /* joins with the first link's secret or ticket, if the Join has one at all */
    HANG_UP,
    WAIT,
    VERB_COUNT,
};

static const ProtobufCMessageDescriptor *const types[VERB_COUNT] = {
    [SEND] = &nest__client_message__descriptor,
    [SEND_UNSEALED] = &nest__sealed__descriptor,
    [COME_BACK] = &nest__join__descriptor,
};

enum { TOKEN_SIZE = 2 * CLIENT_MESSAGE_MAX_BYTES, FIRST_HOST = 0x0a000001 };

static const char secret[] = "a secret that is long enough to sign with";
static struct fuzz_config *setups[3];
static struct token_checker *es256;

/* ---- Tokens */

static void append_part(char token[TOKEN_SIZE], const char *dot, const void *bytes, size_t size) {
    char *end = stpcpy(strchr(token, '\0'), dot);
    sodium_bin2base64(end, TOKEN_SIZE - (size_t)(end - token), bytes, size,
                      sodium_base64_VARIANT_URLSAFE_NO_PADDING);
}

static void append_signature(char token[TOKEN_SIZE], size_t secret_bytes) {
    uint8_t signature[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, (const uint8_t *)secret, secret_bytes);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)token, strlen(token));
    crypto_auth_hmacsha256_final(&state, signature);
    append_part(token, ".", signature, sizeof signature);
}

/* Leaves the rest of the step, after its second line, in `step`. */
static void write_unsigned(char token[TOKEN_SIZE], struct step *step) {
    token[0] = '\0';
    for (int part = 0; part < 2; part++) {
        const uint8_t *end = memchr(step->bytes, '\n', step->size);
        size_t size = end ? (size_t)(end - step->bytes) : step->size;
        append_part(token, part ? "." : "", step->bytes, size);
        step->bytes += size + (end != NULL);
        step->size -= size + (end != NULL);
    }
}

static void expect_refused(const struct token_checker *checker, const char *token) {
    struct token_claims claims;
    ck_assert_msg(token_check(checker, token, START_UNIX_MS, &claims) != TOKEN_GOOD, "%s", token);
}

static void send_join(struct fuzz_client *peer, Nest__Join join) {
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_JOIN, join, &join);
    fuzz_client_send_message(peer, CHANNEL_RELIABLE, &message.base);
}

/* Signed with any other key, or with the step's third line for a signature, it must be refused. */
static void send_token(struct fuzz_server *fuzzed, struct fuzz_client *peer, struct step step) {
    if (step.size > CLIENT_MESSAGE_MAX_BYTES)
        return;
    char token[TOKEN_SIZE];
    write_unsigned(token, &step);
    char *end = strchr(token, '\0');

    append_part(token, ".", step.bytes, step.size);
    expect_refused(es256, token);
    *end = '\0';
    append_signature(token, strlen(secret) - 1);
    if (fuzzed->harness->fixture.tokens)
        expect_refused(fuzzed->harness->fixture.tokens, token);
    *end = '\0';
    append_signature(token, strlen(secret));

    Nest__Join join = NEST__JOIN__INIT;
    join.version = NEST__PROTOCOL__PROTOCOL_VERSION;
    join.token = token;
    send_join(peer, join);
}

/* ---- Steps */

static void come_back(struct fuzz_server *fuzzed, struct fuzz_client *peer,
                      const struct step *step) {
    Nest__Join *move = nest__join__unpack(NULL, step->size, step->bytes);
    if (!move)
        return;
    Nest__Join join = *move;
    if (join.secret.len > 0)
        join.secret = (ProtobufCBinaryData){SECRET_BYTES, fuzzed->peers[0].client->secret};
    if (join.ticket.len > 0)
        join.ticket = (ProtobufCBinaryData){TICKET_BYTES, fuzzed->peers[0].ticket};
    send_join(peer, join);
    nest__join__free_unpacked(move, NULL);
}

static void send_unsealed(struct fuzz_client *peer, const struct step *step) {
    struct client *client = peer->client;
    client->transport->ops->send(client->transport, client->link,
                                 step->kind / VERB_COUNT % CHANNEL_COUNT, step->bytes, step->size);
}

static void replay(struct fuzz_client *peer, const struct step *step) {
    enum channel channel = step->kind / VERB_COUNT % CHANNEL_COUNT;
    uint64_t *counter = &peer->client->seal.channels[channel].next_to_send;
    *counter = step_number(step);
    fuzz_client_send(peer, channel, step->bytes, 0);
    --*counter;
    fuzz_client_send(peer, channel, step->bytes, 0);
}

static void take_step(struct fuzz_server *fuzzed, const struct step *step) {
    struct fuzz_client *peer = &fuzzed->peers[fuzzed->peer_count - 1];
    struct client *client = peer->client;
    enum verb verb = step->kind % VERB_COUNT;
    if (verb == CALL)
        fuzz_server_connect(fuzzed, PLAYER(.host = FIRST_HOST + step_number(step) % 4));
    else if (verb == WAIT)
        fuzz_server_run(fuzzed, step_number(step) % 64);
    else if (!client->is_open)
        return;
    else if (verb == SHAKE_HANDS)
        client_send_handshake(client);
    else if (verb == SEND)
        fuzz_client_send(peer, CHANNEL_RELIABLE, step->bytes, step->size);
    else if (verb == SEND_UNSEALED)
        send_unsealed(peer, step);
    else if (verb == REPLAY)
        replay(peer, step);
    else if (verb == SEND_TOKEN)
        send_token(fuzzed, peer, *step);
    else if (verb == COME_BACK)
        come_back(fuzzed, peer, step);
    else
        client->transport->ops->close(client->transport, client->link, step_number(step));
    client->is_open &= verb != HANG_UP;
}

static void run(const uint8_t *bytes, size_t size) {
    if (size == 0)
        return;
    const struct fuzz_config *setup = setups[bytes[0] / VERB_COUNT % COUNT_OF(setups)];
    struct fuzz_server fuzzed;
    fuzz_server_open(&fuzzed, setup);
    fuzz_server_connect(&fuzzed, PLAYER(.host = FIRST_HOST));
    for (struct step step; fuzz_server_has_time(&fuzzed) && script_next(&bytes, &size, &step);)
        take_step(&fuzzed, &step);
    fuzz_server_run(&fuzzed, 3);

    for (const struct fuzz_client *it = fuzzed.peers; it < fuzzed.peers + fuzzed.peer_count; it++)
        ck_assert(!it->is_welcomed || it->client->is_sealed ||
                  setup->config->settings.auth.require_sealing == SWITCH_OFF);
    fuzz_server_close(&fuzzed);
}

static size_t mutate(uint8_t *bytes, size_t size, size_t max_bytes) {
    return script_mutate(types, VERB_COUNT, bytes, size, max_bytes);
}

/* ---- Seeds */

static void begin_seed(uint8_t setup, bool is_sealed) {
    script_add_number(setup * VERB_COUNT + WAIT, 0);
    if (!is_sealed)
        return;
    script_add_number(SHAKE_HANDS, 0);
    script_add_number(WAIT, 1);
}

static void add_guest_seed(uint8_t setup, bool is_sealed, const char *name, const char *room) {
    Nest__Join join = NEST__JOIN__INIT;
    join.version = NEST__PROTOCOL__PROTOCOL_VERSION;
    join.name = wire_text(name);
    join.room = wire_text(room);
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_JOIN, join, &join);
    begin_seed(setup, is_sealed);
    script_add_message(SEND, &message.base);
    script_add_number(WAIT, 3);
    script_add_number(VERB_COUNT * CHANNEL_INPUTS + REPLAY, 2);
    script_add_number(HANG_UP, is_sealed);

    join.secret = (ProtobufCBinaryData){SECRET_BYTES, (uint8_t *)secret};
    join.ticket = (ProtobufCBinaryData){is_sealed ? TICKET_BYTES : 0, (uint8_t *)secret};
    script_add_number(CALL, 1);
    script_add_message(COME_BACK, &join.base);
    script_finish();
}

static void add_token_seed(uint8_t setup, const char *text) {
    begin_seed(setup, setup == 1);
    script_add(SEND_TOKEN, text, strlen(text));
    script_finish();
    words_learn(text);
}

static void add_hello_seed(void) {
    struct noise_key_pair pair;
    noise_key_pair_generate(&pair);
    Nest__Handshake hello = NEST__HANDSHAKE__INIT;
    hello.noise = (ProtobufCBinaryData){NOISE_HELLO_BYTES, pair.public};
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_HANDSHAKE, handshake, &hello);
    Nest__Sealed sealed = NEST__SEALED__INIT;
    sealed.counter = 1;
    sealed.box = hello.noise;
    begin_seed(0, false);
    script_add_message(SEND, &message.base);
    script_add_number(WAIT, 1);
    script_add_message(VERB_COUNT * CHANNEL_INPUTS + SEND_UNSEALED, &sealed.base);
    script_add_message(SEND_UNSEALED, &sealed.base);
    script_finish();
}

/* Nobody has the other half of its key. */
static struct token_checker *create_es256_checker(void) {
    EVP_PKEY *key = EVP_EC_gen("P-256");
    BIO *pem = BIO_new(BIO_s_mem());
    char *text, why[512];
    ck_assert(key && PEM_write_bio_PUBKEY(pem, key));
    long size = BIO_get_mem_data(pem, &text);
    struct settings settings = {.auth = {.token_algorithm = "ES256", .token_audience = "nestd"}};
    snprintf(settings.auth.token_key_file, sizeof settings.auth.token_key_file, "%s",
             fuzz_file(text, (size_t)size));
    BIO_free(pem);
    EVP_PKEY_free(key);
    struct token_checker *checker = token_checker_create(&settings, why, sizeof why);
    ck_assert_msg(checker, "%s", why);
    return checker;
}

static void prepare(void) {
    es256 = create_es256_checker();
    char key[64];
    snprintf(key, sizeof key, "auth.token_key_file=%s", fuzz_file(secret, strlen(secret)));
    setups[0] = FUZZ_CONFIG("auth.token_algorithm=HS256", key);
    setups[1] = FUZZ_CONFIG("auth.token_algorithm=HS256", key, "auth.require_sealing=true",
                            "auth.guests=false");
    setups[2] = FUZZ_CONFIG("server.room_size=1", "server.max_players=2",
                            "limits.connections_per_address=2", "limits.new_guests_per_minute=2",
                            "limits.named_rooms_per_minute=1", "limits.logins_per_second=20");

    add_hello_seed();
    for (size_t setup = 0; setup < COUNT_OF(setups); setup++) {
        add_guest_seed(setup, false, "Ada", "");
        add_guest_seed(setup, true, " Zoe\u0308 \u5375 \U0001F95A", "Our-room_1");
        add_token_seed(setup, "{\"alg\":\"HS256\",\"typ\":\"JWT\"}\n"
                              "{\"sub\":\"ada\",\"exp\":1900000000,\"aud\":\"nestd\"}");
    }
    add_token_seed(0, "{\"alg\":\"HS256\"}\n{\"sub\":\"b\\u00e9a\",\"name\":\"Bea\",\"nbf\":1,"
                      "\"exp\":2e9,\"aud\":[\"other\",\"nestd\"]}");
    add_token_seed(0, "{\"alg\":\"ES256\"}\n{\"sub\":\"ada\",\"exp\":2e9,\"aud\":\"nestd\"}\n"
                      "sixty-four bytes, which is the length of a signature under ES256");

    static const char *const words[] = {
        "crit",         "none",   "null",   "\\u0000",         "\u0301", "\u200d",
        "\u202e\u202c", "\u00a0", "\ufe0f", "\ufdfa",          "\u1100", "\u1161",
        "\u3164",       " ",      ".",      "\xf4\x8f\xbf\xbf"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        fuzz_add_word(words[i]);
}

const struct fuzz_target fuzz_target = {
    .max_bytes = SCRIPT_MAX_BYTES / 4,
    .brief_runs = 300,
    .prepare = prepare,
    .run = run,
    .mutate = mutate,
};
