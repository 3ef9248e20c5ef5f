/* A fresh server on the yard for one input, with puppets: clients that send whatever they are told
 * to. All that the server sends them must decode. */
#ifndef TESTS_FUZZ_STAGE_H
#define TESTS_FUZZ_STAGE_H

#include "tests/support/harness.h"

enum { PUPPETS_MAX = 8, PUPPET_ITEMS_MAX = 8 };

/* The input is not run past this. */
enum { STAGE_TICKS_MAX = 400 };

struct puppet {
    struct client *client; /* to send with; the harness does not run it */
    bool is_welcomed, is_deaf;
    bool is_briefed; /* may be in a paused room, which repeats its snapshot */
    uint8_t ticket[TICKET_BYTES];
    uint32_t tick, sequence, action_id;
    uint32_t eggs[2]; /* by nest */
    uint32_t item_count;
    char items[PUPPET_ITEMS_MAX][ITEM_ID_TEXT_SIZE];
};

struct stage {
    struct harness *harness;
    uint32_t puppet_count;
    struct puppet puppets[PUPPETS_MAX];

    /* If set, it is shown each packet that this puppet is sent. */
    void (*overhear)(const struct transport_event *packet);
    const struct puppet *overheard;
};

/* What every input's server has in common. */
struct scenery {
    struct config *config;
    struct escape escapes[BIOMES_MAX];
};

/* A file with the yard, and settings under which a heist takes a few ticks. */
extern const char stage_file[];

/* For a target's `prepare`. The overrides end with NULL. */
struct scenery *stage_load(const char *const *overrides);
void stage_unload(struct scenery *scenery);
#define STAGE_LOAD(...) stage_load(OVERRIDES(__VA_ARGS__))

void stage_open(struct stage *stage, const struct scenery *scenery);
void stage_close(struct stage *stage);
void stage_run(struct stage *stage, uint32_t ticks);
bool stage_has_time(const struct stage *stage);

/* NULL if there are too many. The first only opens a link. */
struct puppet *stage_connect(struct stage *stage, struct join_options options);
struct puppet *stage_join(struct stage *stage, struct join_options options);

/* Seals the bytes if the link is sealed. What the transport will not take is lost. */
void puppet_send(struct puppet *puppet, enum channel channel, const uint8_t *bytes, size_t size);
void puppet_send_message(struct puppet *puppet, enum channel channel,
                         const ProtobufCMessage *message);

/* Plays as an honest client would: the first input for `sequence` ticks, and the actions once. The
 * numbering is the puppet's own, an action's egg is a nest, and a view's tick is an age. */
void puppet_play(struct stage *stage, struct puppet *puppet, const Nest__Inputs *wish);

/* Such a wish: one action, unless it is ACTION_UNKNOWN, and a walk along X. A take stands still
 * facing that way, for the near egg if `move_x` is 0 and else the guarded one. It lasts until the
 * next call. */
const Nest__Inputs *stage_wish(enum action_kind kind, int move_x, uint32_t ticks);

/* From the spawn point these steal the near egg and bring it home. */
enum { HEIST_WISHES = 4 };
const Nest__Inputs *stage_heist_wish(uint32_t index);
void puppet_steal(struct stage *stage, struct puppet *puppet);

#endif
