#include "server/net/input_queue.h"

#include <string.h>

#include "proto/wire.h"

enum {
    GUESSES_MAX = 6,       /* then the player stands */
    GUESSES_AHEAD_MAX = 4, /* how far `used` may run past `newest` */
    WANTED_SLACK_MAX = 4,
    GROWTH_A_WINDOW_MAX = 2, /* one hiccup does not earn all of it */
    SLACK_MAX = 12,          /* beyond this the backlog is thrown away at once */
    EXCESS_TO_HURRY = 3,     /* this much is shed without waiting for the player to stand */
    SPARE_TO_CATCH_UP = 4,   /* less is left as slack, since others see catching up as a jerk */
    WINDOW_TICKS = 30,       /* the link is judged over this long */
    CALM_WINDOWS_TO_EASE = 5,
    GAINS_TO_BE_HASTY = 4, /* windows; the first, and a link that gets better, explain a few */
};

/* ---- Arriving */

static bool fits_direction(int32_t part) {
    return part >= -DIRECTION_MAX && part <= DIRECTION_MAX;
}

static bool is_valid(const Nest__Inputs *packet) {
    if (packet->n_inputs > INPUTS_PER_PACKET_MAX || packet->n_actions > ACTIONS_PER_PACKET_MAX ||
        packet->sequence < packet->n_inputs || packet->sequence > INT32_MAX)
        return false;
    for (size_t i = 0; i < packet->n_inputs; i++) {
        const Nest__Input *input = packet->inputs[i];
        if (!fits_direction(input->move_x) || !fits_direction(input->move_z) ||
            !fits_direction(input->look_x) || !fits_direction(input->look_y) ||
            !fits_direction(input->look_z) || input->throttle > THROTTLE_FULL)
            return false;
    }
    return true;
}

static void store_input(struct input_queue *queue, uint32_t sequence, const Nest__Input *input) {
    queue->sequences[sequence % INPUT_QUEUE_SIZE] = sequence;
    queue->inputs[sequence % INPUT_QUEUE_SIZE] = (struct input){
        .move_x = (int16_t)input->move_x,
        .move_z = (int16_t)input->move_z,
        .throttle = (uint16_t)input->throttle,
        .look_x = (int16_t)input->look_x,
        .look_y = (int16_t)input->look_y,
        .look_z = (int16_t)input->look_z,
        .view_tick = input->view_tick,
    };
    queue->newest = sequence;
    queue->has_news = true;
}

/* One that finds the queue full is not seen yet; the client sends it until it is answered. */
static void store_action(struct input_queue *queue, uint32_t newest, const Nest__Action *action) {
    if (action->id <= queue->last_action_id || queue->action_count == ACTION_QUEUE_SIZE)
        return;
    uint32_t kind = (uint32_t)action->kind;
    queue->last_action_id = action->id;
    queue->actions[queue->action_count].sequence =
        action->sequence < newest ? action->sequence : newest;
    queue->actions[queue->action_count++].action = (struct action){
        .id = action->id,
        .kind = kind < ACTION_KIND_COUNT ? (enum action_kind)kind : ACTION_UNKNOWN,
        .egg = kind == ACTION_MOD_TOOL ? action->tool : action->egg, /* they share the place */
    };
}

bool input_queue_receive(struct input_queue *queue, const Nest__Inputs *packet) {
    if (!is_valid(packet))
        return false;

    uint32_t sequence = packet->sequence - (uint32_t)packet->n_inputs;
    if (queue->newest == 0 && packet->n_inputs > 0)
        queue->used = sequence;
    for (size_t i = 0; i < packet->n_inputs; i++)
        if (++sequence > queue->newest)
            store_input(queue, sequence, packet->inputs[i]);
    for (size_t i = 0; i < packet->n_actions; i++)
        store_action(queue, queue->newest, packet->actions[i]);
    return true;
}

/* ---- Keeping the right number in hand */

/* After the next has been taken. */
static int32_t in_hand(const struct input_queue *queue) {
    return (int32_t)((int64_t)queue->newest - queue->used - 1);
}

static int32_t slack(const struct input_queue *queue) {
    return in_hand(queue) - (int32_t)queue->owed;
}

static const struct input *stored(const struct input_queue *queue, uint32_t sequence) {
    uint32_t place = sequence % INPUT_QUEUE_SIZE;
    return queue->sequences[place] == sequence ? &queue->inputs[place] : NULL;
}

static void shed_all(struct input_queue *queue) {
    queue->used = queue->newest - 1 - queue->owed - queue->wanted_slack;
    queue->excess = 0;
}

/* The slack has to cover the gap between the link's best moment and its worst. */
static void choose_slack(struct input_queue *queue, int64_t spread) {
    /* No slack would ride out a long silence, so it is no reason to keep more. */
    if (spread > GUESSES_MAX)
        return;
    uint32_t needed = spread < WANTED_SLACK_MAX ? (uint32_t)spread : WANTED_SLACK_MAX;
    if (needed >= queue->wanted_slack) {
        uint32_t most = queue->wanted_slack + GROWTH_A_WINDOW_MAX;
        queue->wanted_slack = needed < most ? needed : most;
        queue->calm_windows = 0;
    } else if (++queue->calm_windows == CALM_WINDOWS_TO_EASE) {
        queue->wanted_slack--;
        queue->calm_windows = 0;
    }
}

/* A client that keeps gaining on the ticks would fill the queue faster than a window can judge it,
 * and have its gains taken for jitter. Each of them is shed as it comes. */
static void shed_haste(struct input_queue *queue, bool is_thief) {
    queue->pace += queue->pace < queue->newest + SLACK_MAX + queue->owed;
    if (queue->newest <= queue->pace)
        return;
    uint32_t gain = queue->newest - queue->pace;
    queue->pace = queue->newest;
    if (queue->gaining_windows < GAINS_TO_BE_HASTY) {
        queue->gaining_windows += !queue->window.has_gain;
        queue->window.has_gain = true;
    }
    if (queue->gaining_windows < GAINS_TO_BE_HASTY || is_thief)
        return;

    queue->window.least_lead += gain;
    queue->window.most_lead += gain;
    if (slack(queue) > (int32_t)queue->wanted_slack)
        shed_all(queue);
}

/* Arrivals are measured in ticks, so that our own waits and skips do not look like jitter. */
static void watch_arrivals(struct input_queue *queue) {
    int64_t lead = (int64_t)queue->newest - queue->window.ticks;
    if (queue->window.ticks == 0 || lead < queue->window.least_lead)
        queue->window.least_lead = lead;
    if (queue->window.ticks == 0 || lead > queue->window.most_lead)
        queue->window.most_lead = lead;
    if (++queue->window.ticks < WINDOW_TICKS)
        return;
    queue->window.ticks = 0;
    queue->window.has_gain = false;

    int64_t spread = queue->window.most_lead - queue->window.least_lead;
    choose_slack(queue, spread);
    int64_t best_slack = slack(queue) + queue->window.most_lead - lead;
    queue->excess = spread > GUESSES_MAX ? 0 : (int32_t)(best_slack - queue->wanted_slack);
}

static bool next_is_idle(const struct input_queue *queue) {
    const struct input *next = stored(queue, queue->used + 1);
    return !input_is_moving(next ? next : &queue->last);
}

/* A skipped input loses its movement. Its actions stay in their own queue. */
static void shed_excess(struct input_queue *queue, bool is_thief) {
    if (is_thief ? in_hand(queue) >= INPUT_QUEUE_SIZE : slack(queue) > SLACK_MAX)
        shed_all(queue);
    while (queue->excess > 0 && slack(queue) > 0 && !is_thief &&
           (queue->excess >= EXCESS_TO_HURRY || next_is_idle(queue))) {
        queue->used++;
        queue->excess--;
    }
}

/* The inputs that were not sent are skipped, all but the slack that the link needs. */
static void catch_up_after_rest(struct input_queue *queue) {
    if (slack(queue) > SLACK_MAX)
        shed_all(queue);
    while (slack(queue) > (int32_t)queue->wanted_slack && next_is_idle(queue))
        queue->used++;
    queue->window.ticks = queue->guesses_in_a_row = 0;
    queue->pace = queue->newest;
    queue->excess = 0;
}

/* Only with nothing else in the queue, so that no rest can be used to save inputs up. */
static bool can_rest(const struct input_queue *queue) {
    if (queue->action_count > 0 || input_is_moving(&queue->last) || slack(queue) > SLACK_MAX)
        return false;
    for (uint32_t sequence = queue->used + 1; sequence < queue->newest; sequence++)
        if (stored(queue, sequence) && input_is_moving(stored(queue, sequence)))
            return false;
    return !input_is_moving(stored(queue, queue->newest));
}

void input_queue_rest(struct input_queue *queue, bool is_resting) {
    if (queue->is_resting)
        catch_up_after_rest(queue);
    queue->is_resting = is_resting && can_rest(queue);
    if (queue->is_resting)
        queue->last = *stored(queue, queue->newest);
}

/* Whether to spend this tick standing, without using up an input. */
static bool should_stand(const struct input_queue *queue, struct input_demand demand) {
    /* A hold that begins late ends late, and one that inputs were skipped in ends no sooner. Those
     * behind it must wait for it, or the thief would run before the egg was theirs. */
    if (demand.is_holding)
        return queue->used >= queue->hold_sequence && !input_is_moving(&queue->last);

    /* Only ahead of an input that stands too. That includes the one that begins a hold, so a thief
     * who has run all the way to the nest still has the slack in hand for the run home. */
    return !demand.is_thief && queue->excess < 0 && next_is_idle(queue);
}

/* ---- Leaving */

static void guess(struct input_queue *queue, bool is_holding) {
    /* News that is all late means the client has fallen behind. The tick follows its latest wish,
     * and the count waits for it to catch up. */
    const struct input *latest = stored(queue, queue->newest);
    if (queue->has_news && in_hand(queue) < 0 && latest) {
        queue->last = *latest;
        queue->guesses_in_a_row = 0;
        return;
    }
    if (in_hand(queue) < 0 && ++queue->guesses_in_a_row > GUESSES_MAX)
        queue->last.throttle = 0;

    /* Otherwise the input is taken as lost and the guess stands for it, unless waiting is free. A
     * player who never stands gets the slack they lack here: the guess is then a step of its own.
     */
    bool keeps_count = is_holding || (input_is_moving(&queue->last) && queue->excess >= 0);
    if (in_hand(queue) >= 0 || (keeps_count && -in_hand(queue) <= GUESSES_AHEAD_MAX))
        queue->used++;
}

/* True if the next input was there. */
static bool advance(struct input_queue *queue, struct input_demand demand) {
    if (should_stand(queue, demand)) {
        queue->last.throttle = 0;
        return false;
    }
    const struct input *next = stored(queue, queue->used + 1);
    if (!next) {
        guess(queue, demand.is_holding);
        return false;
    }
    queue->last = *next;
    queue->used++;
    queue->guesses_in_a_row = 0;
    return true;
}

void input_queue_begin_tick(struct input_queue *queue, struct input_demand demand) {
    queue->owed = demand.ticks_behind;
    if (queue->is_resting || queue->newest == 0)
        return;
    shed_haste(queue, demand.is_thief);
    watch_arrivals(queue);
    shed_excess(queue, demand.is_thief);
}

bool input_queue_is_empty(const struct input_queue *queue) {
    return !queue->is_resting && in_hand(queue) < 0;
}

bool input_queue_can_catch_up(struct input_queue *queue) {
    int32_t spare = in_hand(queue) - (int32_t)queue->wanted_slack;
    queue->is_catching_up =
        queue->owed > 0 && spare >= (queue->is_catching_up ? 1 : SPARE_TO_CATCH_UP);
    return queue->is_catching_up;
}

bool input_queue_take(struct input_queue *queue, struct input_demand demand, struct input *input) {
    bool is_own = queue->is_resting;
    if (queue->is_resting) {
        queue->last.view_tick += queue->last.view_tick != 0 && !queue->has_news;
    } else if (queue->newest != 0) {
        uint32_t used_before = queue->used;
        queue->hold_sequence += demand.is_holding;
        is_own = advance(queue, demand);
        queue->excess += queue->excess < 0 && queue->used == used_before;
    }
    queue->has_news = false;
    *input = queue->last;
    return is_own;
}

bool input_queue_take_action(struct input_queue *queue, struct action *action) {
    if (queue->action_count == 0 || queue->actions[0].sequence > queue->used)
        return false;
    *action = queue->actions[0].action;
    if (action->kind == ACTION_TAKE_EGG)
        queue->hold_sequence = queue->actions[0].sequence;
    memmove(queue->actions, queue->actions + 1, --queue->action_count * sizeof *queue->actions);
    return true;
}
