#include "tests/simulation/stranger.h"

#include <string.h>

#include "server/core/server.h"
#include "tests/support/test_server.h"

enum { HOST = 0x0a420001, LINKS = 12, GUESTS = 8 };

enum trick { TAKE_SEATS, LOG_IN_AGAIN, HOLD_LINKS, CLAIM_ROOMS, TRICK_COUNT };

#define OWN_ROOM "lair"
#define CLAIMED_ROOM "claimed"

struct stranger {
    struct transport *transport;
    enum trick trick;
    uint64_t until_ms;
    uint8_t secrets[GUESTS][SECRET_BYTES];
    uint32_t guest_count, tries;

    /* Since the trick began, or the server last started. */
    uint64_t since_ms;
    uint32_t welcomes;
};

struct stranger *stranger_create(struct simulation *simulation) {
    struct stranger *stranger = allocate(sizeof *stranger);
    stranger->transport =
        fake_network_add(simulation->network, (struct address){ip_from_v4(HOST), 1}, LINKS);
    return stranger;
}

static void count_afresh(struct simulation *simulation) {
    simulation->stranger->since_ms = simulation->now_ms;
    simulation->stranger->welcomes = 0;
}

void stranger_begin(struct simulation *simulation, uint64_t until_ms) {
    struct stranger *stranger = simulation->stranger;
    stranger->trick = rng_below(&simulation->rng, TRICK_COUNT);
    stranger->until_ms = until_ms;
    fake_network_set_path(stranger->transport,
                          (struct fake_path){.acks_stalled = stranger->trick == HOLD_LINKS});
    count_afresh(simulation);
}

static void join(struct stranger *stranger, uint32_t link) {
    uint8_t wrong[SECRET_BYTES] = {1}, bytes[128];
    uint32_t guest = stranger->trick == LOG_IN_AGAIN ? 0 : stranger->tries++ % GUESTS;
    Nest__Join join = NEST__JOIN__INIT;
    join.version = NEST__PROTOCOL__PROTOCOL_VERSION;
    join.room = wire_text(stranger->trick == CLAIM_ROOMS ? CLAIMED_ROOM : OWN_ROOM);
    if (stranger->trick == CLAIM_ROOMS || guest < stranger->guest_count)
        join.secret = (ProtobufCBinaryData){
            SECRET_BYTES, stranger->trick == CLAIM_ROOMS ? wrong : stranger->secrets[guest]};
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_JOIN, join, &join);
    stranger->transport->ops->send(stranger->transport, link, CHANNEL_RELIABLE, bytes,
                                   nest__client_message__pack(&message, bytes));
}

static void read_answer(struct simulation *simulation, const struct transport_event *event) {
    struct stranger *stranger = simulation->stranger;
    Nest__ServerMessage *message = nest__server_message__unpack(NULL, event->size, event->bytes);
    if (message->body_case == NEST__SERVER_MESSAGE__BODY_WELCOME) {
        stranger->welcomes++;
        count(simulation, TOTAL_STRANGER_WELCOMES);
        if (message->welcome->secret.len == SECRET_BYTES && stranger->guest_count < GUESTS)
            memcpy(stranger->secrets[stranger->guest_count++], message->welcome->secret.data,
                   SECRET_BYTES);
    } else if (message->body_case == NEST__SERVER_MESSAGE__BODY_GOODBYE &&
               message->goodbye->reason == NEST__GOODBYE__REASON__TOO_MANY_CONNECTIONS) {
        count(simulation, TOTAL_STRANGER_REFUSALS);
    }
    nest__server_message__free_unpacked(message, NULL);
}

static void check_share(struct simulation *simulation) {
    const struct stranger *stranger = simulation->stranger;
    const struct lobby *lobby = server_lobby(simulation->server);
    uint32_t seats = 0;
    const struct member *member;
    for (uint32_t at = 0; (member = lobby_next_member(lobby, &at));)
        seats += ip_to_v4(member_info(member)->state.address.host) == HOST;
    double minutes = (double)(simulation->now_ms - stranger->since_ms) / MINUTE_MS;
    REQUIRE(simulation, seats <= STRANGER_SEATS_MAX, "the stranger has %u seats", seats);
    REQUIRE(simulation, stranger->welcomes <= LINKS + STRANGER_LOGINS_PER_MINUTE * (1 + minutes),
            "the stranger has logged in %u times in %.2f minutes", stranger->welcomes, minutes);
    REQUIRE(simulation, !lobby_find(lobby, CLAIMED_ROOM), "a wrong secret has opened a room");
}

void stranger_step(struct simulation *simulation) {
    struct stranger *stranger = simulation->stranger;
    struct transport *transport = stranger->transport;
    bool is_at_it = simulation->now_ms < stranger->until_ms;
    if (!is_at_it && transport->ops->is_idle(transport))
        return;
    transport->ops->receive(transport, simulation->now_ms);
    for (struct transport_event event; transport->ops->next_event(transport, &event);) {
        bool is_answer = event.kind == LINK_RECEIVED && event.channel == CHANNEL_RELIABLE;
        if (event.kind == LINK_OPENED && stranger->trick != HOLD_LINKS)
            join(stranger, event.link);
        if (is_answer)
            read_answer(simulation, &event);
        if (is_answer && stranger->trick != HOLD_LINKS)
            transport->ops->drop(transport, event.link, 0);
    }
    for (uint32_t link;
         is_at_it && transport->ops->connect(
                         transport, &(struct endpoint){.address = simulation->fixture->address},
                         simulation->now_ms, &link);)
        continue;
    transport->ops->flush(transport, simulation->now_ms);
    if (simulation->server)
        check_share(simulation);
    else
        count_afresh(simulation);
}
