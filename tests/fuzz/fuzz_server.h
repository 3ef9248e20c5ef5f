/* A fresh server on the small world for one input, with clients that send whatever they are told
 * to. All that the server sends them must decode. */
#ifndef TESTS_FUZZ_FUZZ_SERVER_H
#define TESTS_FUZZ_FUZZ_SERVER_H

#include "tests/support/harness.h"

enum { FUZZ_CLIENTS_MAX = 8, FUZZ_ITEMS_MAX = 8 };

/* The input is not run past this. */
enum { FUZZ_TICKS_MAX = 400 };

struct fuzz_client {
    struct client *client; /* to send with; the harness does not run it */
    bool is_welcomed, is_deaf;
    bool is_briefed; /* may be in a paused room, which repeats its snapshot */
    uint8_t ticket[TICKET_BYTES];
    uint32_t tick, sequence, action_id;
    uint32_t eggs[2]; /* by nest */
    uint32_t item_count;
    char items[FUZZ_ITEMS_MAX][ITEM_ID_TEXT_SIZE];
};

struct fuzz_server {
    struct harness *harness;
    uint32_t peer_count;
    struct fuzz_client peers[FUZZ_CLIENTS_MAX];

    /* If set, it is shown each packet that this client is sent. */
    void (*on_packet)(const struct transport_event *packet);
    const struct fuzz_client *tapped;
};

/* What every input's server has in common. */
struct fuzz_config {
    struct config *config;
    struct escape escapes[BIOMES_MAX];
};

/* A file with the small world, and settings under which a heist takes a few ticks. */
extern const char fuzz_config_text[];

/* For a target's `prepare`. The overrides end with NULL. */
struct fuzz_config *fuzz_config_load(const char *const *overrides);
void fuzz_config_free(struct fuzz_config *setup);
#define FUZZ_CONFIG(...) fuzz_config_load(OVERRIDES(__VA_ARGS__))

void fuzz_server_open(struct fuzz_server *fuzzed, const struct fuzz_config *setup);
void fuzz_server_close(struct fuzz_server *fuzzed);
void fuzz_server_run(struct fuzz_server *fuzzed, uint32_t ticks);
bool fuzz_server_has_time(const struct fuzz_server *fuzzed);

/* NULL if there are too many. The first only opens a link. */
struct fuzz_client *fuzz_server_connect(struct fuzz_server *fuzzed, struct join_options options);
struct fuzz_client *fuzz_server_join(struct fuzz_server *fuzzed, struct join_options options);

/* Seals the bytes if the link is sealed. What the transport will not take is lost. */
void fuzz_client_send(struct fuzz_client *peer, enum channel channel, const uint8_t *bytes,
                      size_t size);
void fuzz_client_send_message(struct fuzz_client *peer, enum channel channel,
                              const ProtobufCMessage *message);

/* Plays as an honest client would: the first input for `sequence` ticks, and the actions once. The
 * numbering is the client's own, an action's egg is a nest, and a view's tick is an age. */
void fuzz_client_play(struct fuzz_server *fuzzed, struct fuzz_client *peer,
                      const Nest__Inputs *move);

/* Such a move: one action, unless it is ACTION_UNKNOWN, and a walk along X. A take stands still
 * facing that way, for the near egg if `move_x` is 0 and else the guarded one. It lasts until the
 * next call. */
const Nest__Inputs *fuzz_move(enum action_kind kind, int move_x, uint32_t ticks);

/* From the spawn point these steal the near egg and bring it home. */
enum { HEIST_MOVES = 4 };
const Nest__Inputs *fuzz_heist_move(uint32_t index);
void fuzz_client_steal(struct fuzz_server *fuzzed, struct fuzz_client *peer);

#endif
