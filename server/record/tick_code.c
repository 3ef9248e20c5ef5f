#include "server/record/tick_code.h"

/* The fields that change most often come first, so that their mask fits in one byte. */
enum { MOVE_X, MOVE_Z, LOOK_X, LOOK_Z, THROTTLE, VIEW_TICK, LOOK_Y, INPUT_FIELDS };

enum { OP_INPUT = 1, OP_RUN = 2, OP_MAX = 4 * ROOM_SIZE_MAX + OP_RUN };

/* The ends of the ranges of the settings that these come from. */
enum { WALK_SPEED_MAX_STUDS_S = 1000, SENSE_RANGE_MAX_STUDS = 10000 };

/* A client's view moves on a tick with each input, if it gives one at all. */
static uint32_t expected_view(const struct input *latest) {
    return latest->view_tick + (latest->view_tick != 0);
}

static void put_stats(struct pen *out, const struct player_stats *stats) {
    pen_double(out, stats->walk_speed_studs_s);
    pen_number(out, stats->pickup_refusal);
}

static void put_watch(struct pen *out, const struct watched_options *options) {
    pen_double(out, options->range);
    pen_double(out, options->field_of_view_degrees);
    pen_number(out, options->requires_line_of_sight);
    pen_number(out, options->targets);
    pen_number(out, options->eye);
    for (int i = 0; i < OBSTACLE_SET_WORDS; i++)
        pen_number(out, options->ignored[i]);
    /* To the last byte, as the room's hash goes. */
    for (int i = 0; i < PREFIX_SIZE - 1; i++)
        pen_number(out, (uint8_t)options->prefix[i]);
}

static void put_command(struct pen *out, const struct command *command) {
    pen_number(out, 4 * (uint64_t)command->kind);
    pen_number(out, command->seat);
    switch (command->kind) {
    case COMMAND_JOIN:
        put_stats(out, &command->join.stats);
        pen_number(out, command->join.penalties.stun_ticks);
        pen_number(out, command->join.penalties.knock_ticks);
        pen_number(out, command->join.penalties.respawn_ticks);
        break;
    case COMMAND_STATS:
        put_stats(out, &command->stats);
        break;
    case COMMAND_ACTION:
        pen_number(out, command->action.id);
        pen_number(out, command->action.kind);
        pen_number(out, command->action.egg);
        break;
    case COMMAND_SPECIAL_EVENTS:
        pen_number(out, command->special_events);
        break;
    case COMMAND_SENSE:
        pen_number(out, command->sense.species);
        pen_number(out, command->sense.watch);
        put_watch(out, &command->sense.options);
        break;
    case COMMAND_LEAVE:
    case COMMAND_KILL:
    case COMMAND_INPUT:
        break;
    }
}

/* Small either way is small. */
static uint32_t zigzag(uint32_t difference) {
    return difference << 1 ^ (0 - (difference >> 31));
}

static uint32_t unzigzag(uint32_t code) {
    return code >> 1 ^ (0 - (code & 1));
}

/* Returns the mask of the fields that differ from what was expected. */
static uint32_t compare(const struct input *input, const struct input *latest,
                        uint32_t differences[INPUT_FIELDS]) {
    differences[MOVE_X] = (uint32_t)(input->move_x - latest->move_x);
    differences[MOVE_Z] = (uint32_t)(input->move_z - latest->move_z);
    differences[LOOK_X] = (uint32_t)(input->look_x - latest->look_x);
    differences[LOOK_Y] = (uint32_t)(input->look_y - latest->look_y);
    differences[LOOK_Z] = (uint32_t)(input->look_z - latest->look_z);
    differences[THROTTLE] = (uint32_t)(input->throttle - latest->throttle);
    differences[VIEW_TICK] = input->view_tick - expected_view(latest);
    uint32_t mask = 0;
    for (int i = 0; i < INPUT_FIELDS; i++)
        mask |= (uint32_t)(differences[i] != 0) << i;
    return mask;
}

static void end_run(struct pen *out, uint32_t *run) {
    if (*run > 0)
        pen_number(out, OP_RUN + 4 * *run);
    *run = 0;
}

void tick_encode(struct tick_code *code, const struct command *commands, size_t count,
                 struct pen *out) {
    uint32_t cursor = 0;
    uint32_t run = 0;
    for (const struct command *command = commands; command < commands + count; command++) {
        if (command->kind != COMMAND_INPUT || command->seat != cursor) {
            end_run(out, &run);
            put_command(out, command);
        }
        if (command->kind != COMMAND_INPUT)
            continue;

        uint32_t differences[INPUT_FIELDS];
        uint32_t mask = compare(&command->input, &code->latest[command->seat], differences);
        code->latest[command->seat] = command->input;
        cursor = command->seat + 1;
        if (mask == 0) {
            run++;
            continue;
        }
        end_run(out, &run);
        pen_number(out, OP_INPUT + 2 * mask);
        for (; mask != 0; mask &= mask - 1)
            pen_number(out, zigzag(differences[__builtin_ctz(mask)]));
    }
    end_run(out, &run);
}

/* ---- Reading. Each field has a statement to itself, since an initialiser's order is not fixed. */

static void take_stats(struct scan *in, struct player_stats *stats) {
    stats->walk_speed_studs_s = scan_double(in, WALK_SPEED_MAX_STUDS_S);
    stats->pickup_refusal = (enum outcome)scan_u32(in, OUTCOME_COUNT - 1);
}

static void take_watch(struct scan *in, struct watched_options *options) {
    options->range = scan_double(in, SENSE_RANGE_MAX_STUDS);
    options->field_of_view_degrees = scan_double(in, 360);
    options->requires_line_of_sight = scan_u32(in, 1);
    options->targets = (enum watched_targets)scan_u32(in, WATCHED_BY_EMPTY_HANDED);
    options->eye = (enum watched_eye)scan_u32(in, EYE_LOOK);
    for (int i = 0; i < OBSTACLE_SET_WORDS; i++)
        options->ignored[i] = scan_number(in, UINT64_MAX);
    for (int i = 0; i < PREFIX_SIZE - 1; i++)
        options->prefix[i] = (char)scan_u32(in, UINT8_MAX);
    options->prefix[PREFIX_SIZE - 1] = '\0';
}

static void take_fields(struct scan *in, const struct world *world, struct command *command) {
    switch (command->kind) {
    case COMMAND_JOIN:
        take_stats(in, &command->join.stats);
        command->join.penalties.stun_ticks = scan_u32(in, UINT32_MAX);
        command->join.penalties.knock_ticks = scan_u32(in, UINT32_MAX);
        command->join.penalties.respawn_ticks = scan_u32(in, UINT32_MAX);
        break;
    case COMMAND_STATS:
        take_stats(in, &command->stats);
        break;
    case COMMAND_ACTION:
        command->action.id = scan_u32(in, UINT32_MAX);
        command->action.kind = (enum action_kind)scan_u32(in, ACTION_KIND_COUNT - 1);
        command->action.egg = scan_u32(in, UINT32_MAX);
        break;
    case COMMAND_SPECIAL_EVENTS:
        command->special_events =
            scan_u32(in, (uint32_t)((UINT64_C(1) << world->special_event_count) - 1));
        break;
    case COMMAND_SENSE:
        command->sense.species = scan_u32(in, SPECIES_MAX - 1);
        command->sense.watch = scan_u32(in, WATCHES_MAX - 1);
        take_watch(in, &command->sense.options);
        break;
    case COMMAND_LEAVE:
    case COMMAND_KILL:
    case COMMAND_INPUT:
        break;
    }
}

static void take_input(struct scan *in, uint32_t mask, struct input *latest) {
    uint32_t differences[INPUT_FIELDS];
    for (int i = 0; i < INPUT_FIELDS; i++)
        differences[i] = mask >> i & 1 ? unzigzag(scan_u32(in, UINT32_MAX)) : 0;
    latest->move_x = (int16_t)((uint32_t)latest->move_x + differences[MOVE_X]);
    latest->move_z = (int16_t)((uint32_t)latest->move_z + differences[MOVE_Z]);
    latest->look_x = (int16_t)((uint32_t)latest->look_x + differences[LOOK_X]);
    latest->look_y = (int16_t)((uint32_t)latest->look_y + differences[LOOK_Y]);
    latest->look_z = (int16_t)((uint32_t)latest->look_z + differences[LOOK_Z]);
    latest->throttle = (uint16_t)(latest->throttle + differences[THROTTLE]);
    latest->view_tick = expected_view(latest) + differences[VIEW_TICK];
}

struct decoder {
    struct tick_code *code;
    const struct room *room;
    struct scan *in;
    struct command *commands;
    size_t count;
    uint32_t cursor;
};

static void take_inputs(struct decoder *decoder, uint32_t count, uint32_t mask) {
    if (decoder->cursor + count > decoder->room->seat_count ||
        decoder->count + count > COMMANDS_MAX) {
        scan_fail(decoder->in);
        return;
    }
    for (; count > 0; count--) {
        struct input *latest = &decoder->code->latest[decoder->cursor];
        take_input(decoder->in, mask, latest);
        decoder->commands[decoder->count++] =
            (struct command){COMMAND_INPUT, decoder->cursor++, .input = *latest};
    }
}

static void take_command(struct decoder *decoder, uint32_t kind) {
    uint32_t seat = scan_u32(decoder->in, decoder->room->seat_count - 1);
    /* Only the first may change the special events, for each change can restock every nest. */
    if (kind > COMMAND_SENSE || decoder->count == COMMANDS_MAX ||
        (kind == COMMAND_SPECIAL_EVENTS && decoder->count > 0)) {
        scan_fail(decoder->in);
    } else if (kind == COMMAND_INPUT) {
        decoder->cursor = seat;
    } else {
        struct command *command = &decoder->commands[decoder->count++];
        *command = (struct command){.kind = (enum command_kind)kind, .seat = seat};
        take_fields(decoder->in, decoder->room->world, command);
    }
}

size_t tick_decode(struct tick_code *code, const struct room *room, struct scan *in,
                   struct command commands[COMMANDS_MAX]) {
    struct decoder decoder = {.code = code, .room = room, .in = in, .commands = commands};
    while (scan_left(in) > 0) {
        uint32_t op = scan_u32(in, OP_MAX);
        if (op & OP_INPUT)
            take_inputs(&decoder, 1, op / 2);
        else if (op & OP_RUN)
            take_inputs(&decoder, op / 4, 0);
        else
            take_command(&decoder, op / 4);
    }
    return decoder.count;
}
