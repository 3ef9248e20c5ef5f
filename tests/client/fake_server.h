/* A scripted server of a fleet, on the fixture's network. It shakes hands with a key of its own,
 * answers each Join as it is told to, and keeps whoever it has welcomed supplied with snapshots. */
#ifndef TESTS_CLIENT_FAKE_SERVER_H
#define TESTS_CLIENT_FAKE_SERVER_H

#include "proto/terms.h"
#include "proto/wire.h"
#include "tests/client/device.h"
#include "transport/address.h"

enum { FAKE_SERVER_LINKS = 8 };

struct fake_server {
    /* The script. */
    Nest__Goodbye goodbye; /* its answer; with no reason, a Welcome */
    uint32_t answer_after_ms;
    bool is_frozen, answers_before_sealing, says_to_wait;

    /* How others name it. */
    Nest__Server server_record;
    char address_text[ADDRESS_TEXT_SIZE];
    struct address address;
    struct noise_key_pair key;

    /* What it has heard. */
    uint32_t joins, says;
    struct {
        uint32_t redirects, party_size;
        bool has_ticket, has_secret, has_redirect_token, link, social, private_room;
        uint64_t keep;
        char room[ROOM_NAME_SIZE], token[16], party[16];
    } join;

    Nest__Redirect redirect;
    struct transport *transport;
    struct fake_server_link {
        bool is_sealed, is_welcomed;
        uint64_t answer_ms; /* 0: no Join is waiting */
        struct seal seal;
    } links[FAKE_SERVER_LINKS];
};

/* Starts the fixture, borrows a Welcome from its server, and puts fake servers in that server's
 * place. The first is at TEST_SERVER. They run with each play_tick, until devices_finish. */
void fake_servers_start(struct fake_server *servers, size_t count);

/* The Welcome that they all give, to change. */
Nest__Welcome *fake_servers_welcome(void);

/* From now on it answers a Join by sending the client there. */
void fake_server_redirect(struct fake_server *server, struct fake_server *to, bool resume);

/* To everybody whom it has welcomed. */
void fake_server_tell(struct fake_server *server, const ProtobufCMessage *message);
void fake_server_say_goodbye(struct fake_server *server);
void fake_server_name_neighbours(struct fake_server *server, struct fake_server *neighbours,
                                 size_t count);

/* For a test whose fake servers are called `servers`. */
#define TELL(which, field, body) fake_server_tell(servers, SERVER_MESSAGE(which, field, body))
#define MESSAGE(type, name, ...)                                                                   \
    (&(type){.base = PROTOBUF_C_MESSAGE_INIT(&nest__##name##__descriptor), __VA_ARGS__})

#endif
