/* One client's inputs, from when they arrive to when they are used.
 *
 * The queue gives out one input for each tick however they came, so sending faster or saving them
 * up gains nothing (W6). It keeps just enough in hand to ride out the link's jitter and loss. Where
 * it can, it grows and shrinks while the player stands still, since nothing then shows. A thief's
 * inputs are neither guessed nor skipped if that can be helped: the room waits for them (L1). */
#ifndef SERVER_NET_INPUT_QUEUE_H
#define SERVER_NET_INPUT_QUEUE_H

#include "proto/nest.pb-c.h"
#include "server/game/room.h"

enum { INPUT_QUEUE_SIZE = 48, ACTION_QUEUE_SIZE = 16 };

/* Starts as all zeros. */
struct input_queue {
    uint32_t newest; /* the highest sequence number that has arrived */
    uint32_t used;   /* the one that the last tick stood for */
    bool has_news;   /* `newest` has risen since the last tick */
    bool is_resting; /* `last` stands until the client says otherwise */

    uint32_t owed; /* ticks that the player is behind; their inputs are not slack */
    bool is_catching_up;

    struct input last; /* what a guess repeats */
    uint32_t guesses_in_a_row;

    /* The slack is how many inputs are left in hand after a tick has taken its own. */
    uint32_t wanted_slack; /* at the link's best moments */
    uint32_t calm_windows; /* in a row, for which less would have done */
    int32_t excess;        /* inputs to shed, or if negative, ticks to wait */
    struct {
        uint32_t ticks;
        int64_t least_lead, most_lead; /* of `newest` over `ticks` */
        bool has_gain;
    } window;

    uint32_t pace;            /* the highest `newest` that keeping time with the ticks explains */
    uint32_t gaining_windows; /* in which `newest` has passed it */

    uint32_t hold_sequence; /* the input that a hold under way has reached, by its own clock */

    uint32_t last_action_id, action_count;
    uint32_t sequences[INPUT_QUEUE_SIZE];
    struct input inputs[INPUT_QUEUE_SIZE];
    struct {
        uint32_t sequence;
        struct action action;
    } actions[ACTION_QUEUE_SIZE];
};

/* False, with nothing taken from it, if the packet breaks the protocol's limits. */
bool input_queue_receive(struct input_queue *queue, const Nest__Inputs *packet);

/* After a packet with a new input: whether the client rests from now on, if it can. */
void input_queue_rest(struct input_queue *queue, bool is_resting);

/* What the player is doing as a tick begins. */
struct input_demand {
    bool is_holding; /* a TakeEgg is under way, whose end the client has timed by counting inputs */
    bool is_thief;   /* they hold or carry, so every input counts */
    uint32_t ticks_behind;
};

/* Once a tick, before any input is taken. */
void input_queue_begin_tick(struct input_queue *queue, struct input_demand demand);

bool input_queue_is_empty(const struct input_queue *queue);

/* Whether there are enough in hand for two inputs to be taken on this tick. */
bool input_queue_can_catch_up(struct input_queue *queue);

/* The next step's input. True if it is the client's own, false if it is a guess. */
bool input_queue_take(struct input_queue *queue, struct input_demand demand, struct input *input);

/* The next action that is due with the input just taken. False if there is none. */
bool input_queue_take_action(struct input_queue *queue, struct action *action);

#endif
