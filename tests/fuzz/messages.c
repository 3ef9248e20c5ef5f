/* Client messages past the join. Two puppets, one of them sealed, share a room with an honest
 * player, who must stay connected and be told nothing that does not add up. */
#include <ctype.h>
#include <string.h>

#include "tests/fuzz/script.h"
#include "tests/fuzz/stage.h"

/* A step's kind is one of these, plus VERB_COUNT for the second puppet. */
enum verb {
    PLAY,          /* see puppet_play */
    ORDER,         /* an item that is one digit stands for one that the puppet has earned */
    SEND_RELIABLE, /* these three go as they are */
    SEND_INPUTS,
    SEND_SNAPSHOTS,
    WAIT,
    COME_BACK, /* on a new link; an odd number brings the ticket */
    VERB_COUNT,
};

static const ProtobufCMessageDescriptor *const types[VERB_COUNT] = {
    [PLAY] = &nest__inputs__descriptor,
    [ORDER] = &nest__order__descriptor,
    [SEND_RELIABLE] = &nest__client_message__descriptor,
    [SEND_INPUTS] = &nest__inputs__descriptor,
};

static struct scenery *scenery;

static void play(struct stage *stage, struct puppet *puppet, const struct step *step) {
    Nest__Inputs *wish = nest__inputs__unpack(NULL, step->size, step->bytes);
    if (wish)
        puppet_play(stage, puppet, wish);
    nest__inputs__free_unpacked(wish, NULL);
}

static void order(struct puppet *puppet, const struct step *step) {
    Nest__Order *wish = nest__order__unpack(NULL, step->size, step->bytes);
    if (!wish)
        return;
    Nest__Order order = *wish;
    if (strlen(order.item) == 1 && isdigit((unsigned char)order.item[0]))
        order.item = puppet->items[(order.item[0] - '0') % PUPPET_ITEMS_MAX];
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_ORDER, order, &order);
    puppet_send_message(puppet, CHANNEL_RELIABLE, &message.base);
    nest__order__free_unpacked(wish, NULL);
}

static struct puppet *come_back(struct stage *stage, struct puppet *old, bool has_ticket) {
    struct puppet *new =
        stage_join(stage, AGAIN(old->client, .ticket = has_ticket ? old->ticket : NULL));
    if (!new)
        return old;
    memcpy(new->items, old->items, sizeof new->items);
    new->item_count = old->item_count;
    return new;
}

static void take_step(struct stage *stage, struct puppet **puppet, const struct step *step) {
    switch ((enum verb)(step->kind % VERB_COUNT)) {
    case PLAY:
        play(stage, *puppet, step);
        break;
    case ORDER:
        order(*puppet, step);
        break;
    case SEND_RELIABLE:
        puppet_send(*puppet, CHANNEL_RELIABLE, step->bytes, step->size);
        break;
    case SEND_INPUTS:
        puppet_send(*puppet, CHANNEL_INPUTS, step->bytes, step->size);
        break;
    case SEND_SNAPSHOTS:
        puppet_send(*puppet, CHANNEL_SNAPSHOTS, step->bytes, step->size);
        break;
    case WAIT:
        stage_run(stage, step_number(step) % 64);
        break;
    default:
        *puppet = come_back(stage, *puppet, step_number(step) % 2);
    }
}

static void run(const uint8_t *bytes, size_t size) {
    struct stage stage;
    stage_open(&stage, scenery);
    struct client *bystander = harness_join(stage.harness, VISITOR(0));
    struct puppet *puppets[2] = {0};
    for (struct step step; stage_has_time(&stage) && script_next(&bytes, &size, &step);) {
        uint32_t who = step.kind / VERB_COUNT % 2;
        if (!puppets[who])
            puppets[who] = stage_join(&stage, VISITOR(.is_sealed = who, .absolute_snapshots = who));
        if (puppets[who])
            take_step(&stage, &puppets[who], &step);
    }
    stage_run(&stage, 3);
    ck_assert(bystander->is_open && bystander->goodbye_reason == 0);
    ck_assert_uint_eq(harness_stats(stage.harness).guardians_out_of_bounds, 0);
    stage_close(&stage);
}

static size_t mutate(uint8_t *bytes, size_t size, size_t max_bytes) {
    return script_mutate(types, VERB_COUNT, bytes, size, max_bytes);
}

/* ---- Seeds */

static void add_wish(uint8_t kind, enum action_kind action, int move_x, uint32_t ticks) {
    script_add_message(kind, &stage_wish(action, move_x, ticks)->base);
}

static void add_heist(uint8_t kind, uint32_t wishes) {
    for (uint32_t i = 0; i < wishes; i++)
        script_add_message(kind, &stage_heist_wish(i)->base);
}

static void add_order(uint8_t kind, enum order_kind what, uint32_t number) {
    Nest__Order order = NEST__ORDER__INIT;
    order.id = what;
    order.kind = (Nest__Order__Kind)what;
    order.item = wire_text("0");
    order.slot = order.level = number;
    script_add_message(kind, &order.base);
    script_add_number(WAIT, 2);
}

static void add_messages(uint8_t kind) {
    Nest__LeaderboardRequest request = NEST__LEADERBOARD_REQUEST__INIT;
    Nest__Leave leave = NEST__LEAVE__INIT;
    Nest__ClientMessage message = NEST__CLIENT_MESSAGE__INIT;
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_LEADERBOARD, leaderboard, &request);
    script_add_message(kind, &message.base);
    script_add_number(WAIT, 16);
    WIRE_SET_BODY(&message, NEST__CLIENT_MESSAGE__BODY_LEAVE, leave, &leave);
    script_add_message(kind, &message.base);
}

static void add_seeds(uint8_t first) {
    add_heist(first + PLAY, HEIST_WISHES);
    add_order(first + ORDER, ORDER_PLACE, 0);
    add_order(first + ORDER, ORDER_HATCH, 0);
    add_order(first + ORDER, ORDER_STOW, 0);
    add_order(first + ORDER, ORDER_SELL, 0);
    add_order(first + ORDER, ORDER_UPGRADE, 1);
    add_wish(first + PLAY, ACTION_UNKNOWN, -1, 10);
    script_finish();

    for (enum action_kind action = ACTION_TAKE_EGG; action < ACTION_KIND_COUNT; action++) {
        add_wish(first + PLAY, ACTION_UNKNOWN, 1, 12);
        add_wish(first + PLAY, ACTION_TAKE_EGG, 1, 6);
        add_wish(first + PLAY, action, first > 0, 3);
        add_wish(first + PLAY, action, 0, 24);
        script_finish();
    }

    for (uint32_t sequence = 1; sequence < 8; sequence++) {
        add_wish(first + SEND_INPUTS, ACTION_BAT, 1, sequence);
        script_add_number(WAIT, 1);
    }
    script_add_number(first + COME_BACK, 1);
    add_messages(first + SEND_RELIABLE);
    script_add_number(first + COME_BACK, 0);
    script_add_number(first + SEND_SNAPSHOTS, 0);
    script_finish();
}

static void prepare(void) {
    scenery = STAGE_LOAD(NULL);
    add_seeds(0);
    add_seeds(VERB_COUNT);
    add_heist(PLAY, HEIST_WISHES / 2);
    add_wish(VERB_COUNT + PLAY, ACTION_UNKNOWN, 1, 3);
    add_wish(VERB_COUNT + PLAY, ACTION_BAT, 1, 8);
    script_finish();

    struct stage stage;
    stage_open(&stage, scenery);
    struct puppet *thief = stage_join(&stage, VISITOR(0));
    puppet_steal(&stage, thief);
    fuzz_add_word(thief->items[0]);
    fuzz_add_word("0");
    fuzz_add_word("1");
    stage_close(&stage);
}

const struct fuzz_target fuzz_target = {
    .max_bytes = SCRIPT_MAX_BYTES / 4,
    .brief_runs = 300,
    .prepare = prepare,
    .run = run,
    .mutate = mutate,
};
