#include "tests/client/usher.h"

#include <stdio.h>
#include <string.h>

#include "proto/wire.h"

#define MESSAGE(which, field, body)                                                                \
    ((Nest__ServerMessage){.base = PROTOBUF_C_MESSAGE_INIT(&nest__server_message__descriptor),     \
                           .body_case = NEST__SERVER_MESSAGE__BODY_##which,                        \
                           .field = (body)})

static struct usher *all;
static size_t usher_count;
static Nest__Welcome *welcome;

static void send_on(struct usher *usher, uint32_t link, enum channel channel,
                    const ProtobufCMessage *message) {
    static uint8_t plain[SERVER_MESSAGE_MAX_BYTES], sealed[sizeof plain + SEAL_OVERHEAD_BYTES];
    size_t size;
    ck_assert(wire_pack(message, plain, sizeof plain, &size));
    bool is_sealed = usher->links[link].is_sealed;
    if (is_sealed)
        size = seal_wrap(&usher->links[link].seal, channel, plain, size, sealed);
    usher->transport->ops->send(usher->transport, link, channel, is_sealed ? sealed : plain, size);
}

static void say_goodbye(struct usher *usher, uint32_t link) {
    send_on(usher, link, CHANNEL_RELIABLE, &MESSAGE(GOODBYE, goodbye, &usher->goodbye).base);
    usher->transport->ops->close(usher->transport, link, usher->goodbye.reason);
    usher->links[link] = (struct usher_link){0};
}

static void shake_hands(struct usher *usher, uint32_t link, const Nest__Handshake *hello) {
    struct noise_key_pair ephemeral;
    noise_key_pair_generate(&ephemeral);
    uint8_t reply[NOISE_REPLY_BYTES];
    ck_assert(
        noise_answer(&usher->key, &ephemeral, hello->noise.data, reply, &usher->links[link].seal));
    Nest__Handshake answer = NEST__HANDSHAKE__INIT;
    answer.noise = (ProtobufCBinaryData){sizeof reply, reply};
    send_on(usher, link, CHANNEL_RELIABLE, &MESSAGE(HANDSHAKE, handshake, &answer).base);
    usher->links[link].is_sealed = true;
}

static void note_join(struct usher *usher, uint32_t link, const Nest__Join *join) {
    usher->joins++;
    usher->join.redirects = join->redirects;
    usher->join.has_ticket = join->ticket.len > 0;
    usher->join.has_secret = join->secret.len > 0;
    usher->join.has_pass = join->pass.len == PASS_BYTES;
    snprintf(usher->join.room, sizeof usher->join.room, "%s", join->room);
    snprintf(usher->join.token, sizeof usher->join.token, "%s", join->token);
    usher->links[link].answer_ms = rig.now_ms + usher->answer_after_ms;
}

static void hear(struct usher *usher, struct transport_event event) {
    struct usher_link *link = &usher->links[event.link];
    uint8_t plain[CLIENT_MESSAGE_MAX_BYTES + SEAL_OVERHEAD_BYTES];
    if (link->is_sealed) {
        ck_assert(seal_unwrap(&link->seal, event.channel, event.bytes, event.size, plain,
                              &event.size) == SEAL_GENUINE);
        event.bytes = plain;
    }
    Nest__ClientMessage *message = nest__client_message__unpack(NULL, event.size, event.bytes);
    if (message->body_case == NEST__CLIENT_MESSAGE__BODY_JOIN)
        note_join(usher, event.link, message->join);
    else if (usher->answers_before_sealing)
        say_goodbye(usher, event.link);
    else if (message->body_case == NEST__CLIENT_MESSAGE__BODY_HANDSHAKE)
        shake_hands(usher, event.link, message->handshake);
    nest__client_message__free_unpacked(message, NULL);
}

static void serve(struct usher *usher, uint32_t number) {
    struct usher_link *link = &usher->links[number];
    if (link->is_welcomed) {
        Nest__Self self = NEST__SELF__INIT;
        Nest__Snapshot snapshot = NEST__SNAPSHOT__INIT;
        snapshot.tick = rig.tick;
        snapshot.self = &self;
        send_on(usher, number, CHANNEL_SNAPSHOTS, &snapshot.base);
    }
    Nest__Waiting waiting = NEST__WAITING__INIT;
    if (link->answer_ms != 0 && usher->says_to_wait && rig.tick % 15 == 0)
        send_on(usher, number, CHANNEL_RELIABLE, &MESSAGE(WAITING, waiting, &waiting).base);
    if (link->answer_ms == 0 || rig.now_ms < link->answer_ms)
        return;
    link->answer_ms = 0;
    link->is_welcomed = !usher->goodbye.reason;
    welcome->resumed = usher == all && usher->join.has_ticket;
    if (link->is_welcomed)
        send_on(usher, number, CHANNEL_RELIABLE, &MESSAGE(WELCOME, welcome, welcome).base);
    else
        say_goodbye(usher, number);
}

static void run(struct usher *usher) {
    struct transport *transport = usher->transport;
    transport->ops->receive(transport, rig.now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        if (event.kind != LINK_RECEIVED)
            usher->links[event.link] = (struct usher_link){0};
        else if (event.channel == CHANNEL_RELIABLE)
            hear(usher, event);
    }
    for (uint32_t link = 0; link < USHER_LINKS; link++)
        serve(usher, link);
    transport->ops->flush(transport, rig.now_ms);
}

/* A frozen one opens no links either, which on this network takes its not being there. */
static void run_all(void) {
    for (struct usher *usher = all; usher < all + usher_count; usher++) {
        if (usher->is_frozen && usher->transport) {
            usher->transport->ops->destroy(usher->transport);
            usher->transport = NULL;
            memset(usher->links, 0, sizeof usher->links);
        } else if (!usher->is_frozen && !usher->transport) {
            usher->transport = fake_network_add(rig.network, usher->address, USHER_LINKS);
        }
        if (usher->transport)
            run(usher);
    }
}

static void borrow_welcome(void) {
    static _Alignas(max_align_t) uint8_t memory[8 * SERVER_MESSAGE_MAX_BYTES];
    struct device *lender = device_join((struct nest_options){.plain = true});
    const struct transport_event *packet = lender->tap->received.packets;
    while (packet->channel != CHANNEL_RELIABLE)
        packet++;
    struct arena arena = {.memory = memory, .size = sizeof memory};
    Nest__ServerMessage *message =
        wire_unpack(&nest__server_message__descriptor, &arena, packet->bytes, packet->size);
    welcome = message->welcome;
    nest_client_destroy(lender->client);
    lender->client = NULL;
}

void ushers_start(struct usher *ushers, size_t count) {
    rig_start(&rig, RIG_SETTINGS(NULL));
    borrow_welcome();
    rig_crash(&rig);
    for (size_t i = 0; i < count; i++) {
        struct usher *usher = &ushers[i];
        *usher = (struct usher){.goodbye = NEST__GOODBYE__INIT,
                                .server_record = NEST__SERVER__INIT,
                                .address = {RIG_HOST, (uint16_t)(RIG_PORT + i)},
                                .redirect = NEST__REDIRECT__INIT};
        noise_key_pair_generate(&usher->key);
        address_format(usher->address, usher->address_text);
        usher->server_record.address = usher->address_text;
        usher->server_record.public_key = (ProtobufCBinaryData){NOISE_KEY_BYTES, usher->key.public};
    }
    all = ushers;
    usher_count = count;
    rig.stand_in = run_all;
    run_all();
}

Nest__Welcome *ushers_welcome(void) {
    return welcome;
}

void usher_redirect(struct usher *usher, struct usher *to, bool resume) {
    usher->redirect.to = &to->server_record;
    usher->redirect.resume = resume;
    usher->goodbye.reason = NEST__GOODBYE__REASON__ELSEWHERE;
    usher->goodbye.redirect = &usher->redirect;
}

void usher_tell(struct usher *usher, Nest__ServerMessage message) {
    for (uint32_t link = 0; link < USHER_LINKS; link++)
        if (usher->links[link].is_welcomed)
            send_on(usher, link, CHANNEL_RELIABLE, &message.base);
}

void usher_dismiss(struct usher *usher) {
    for (uint32_t link = 0; link < USHER_LINKS; link++)
        if (usher->links[link].is_welcomed)
            say_goodbye(usher, link);
}

void usher_name_neighbours(struct usher *usher, struct usher *neighbours, size_t count) {
    Nest__Server *server_records[USHER_LINKS];
    for (size_t i = 0; i < count; i++)
        server_records[i] = &neighbours[i].server_record;
    Nest__Neighbours message = NEST__NEIGHBOURS__INIT;
    message.n_servers = count;
    message.servers = server_records;
    usher_tell(usher, MESSAGE(NEIGHBOURS, neighbours, &message));
}
