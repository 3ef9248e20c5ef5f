#include "server/record/tick_code.h"

#include <string.h>

/* The fields that change most often come first, so that their mask fits in one byte. */
enum { MOVE_X, MOVE_Z, LOOK_X, LOOK_Z, THROTTLE, VIEW_TICK, LOOK_Y, INPUT_FIELDS };

enum { OP_INPUT = 1, OP_RUN = 2, OP_MAX = 4 * ROOM_SIZE_MAX + OP_RUN };

/* The ends of the ranges of the settings that these come from. */
enum { WALK_SPEED_MAX_STUDS_S = 1000, SENSE_RANGE_MAX_STUDS = 10000 };

/* A client's view moves on a tick with each input, if it gives one at all. */
static uint32_t expected_view(const struct input *latest) {
    return latest->view_tick + (latest->view_tick != 0);
}

/* ---- Commands other than inputs. One list of fields serves for writing and for reading. */

struct coder {
    struct writer *out; /* NULL when reading */
    struct reader *in;
    uint64_t special_events_max;
};

static uint64_t code_number(struct coder *coder, uint64_t number, uint64_t most) {
    if (!coder->out)
        return reader_number(coder->in, most);
    writer_number(coder->out, number);
    return number;
}

#define CODE(coder, lvalue, most) ((lvalue) = (__typeof__(lvalue))code_number(coder, lvalue, most))

static void code_double(struct coder *coder, double *value, double most) {
    uint64_t bits;
    memcpy(&bits, value, sizeof bits);
    CODE(coder, bits, UINT64_MAX);
    memcpy(value, &bits, sizeof bits);
    if (!coder->out && !(*value >= 0 && *value <= most)) /* so NaN fails too */
        reader_fail(coder->in);
}

static void code_stats(struct coder *coder, struct player_stats *stats) {
    code_double(coder, &stats->walk_speed_studs_s, WALK_SPEED_MAX_STUDS_S);
    CODE(coder, stats->pickup_refusal, OUTCOME_COUNT - 1);
}

static void code_watch(struct coder *coder, struct watched_options *options) {
    code_double(coder, &options->range, SENSE_RANGE_MAX_STUDS);
    code_double(coder, &options->field_of_view_degrees, 360);
    CODE(coder, options->requires_line_of_sight, 1);
    CODE(coder, options->targets, WATCHED_BY_EMPTY_HANDED);
    CODE(coder, options->eye, EYE_LOOK);
    for (int i = 0; i < OBSTACLE_SET_WORDS; i++)
        CODE(coder, options->ignored[i], UINT64_MAX);
    /* Every byte, because the room's hash covers them all. */
    for (int i = 0; i < PREFIX_SIZE - 1; i++)
        CODE(coder, ((uint8_t *)options->prefix)[i], UINT8_MAX);
    options->prefix[PREFIX_SIZE - 1] = '\0';
}

static void code_input(struct coder *coder, struct input *input) {
    int16_t *parts[] = {&input->move_x, &input->move_z, &input->look_x, &input->look_y,
                        &input->look_z};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        CODE(coder, *(uint16_t *)parts[i], UINT16_MAX);
    CODE(coder, input->throttle, UINT16_MAX);
    CODE(coder, input->view_tick, UINT32_MAX);
}

/* The room holds the numbers to their ranges. */
static void code_effect(struct coder *coder, struct effect *effect) {
    CODE(coder, effect->kind, EFFECT_LOSE_SIGHT);
    CODE(coder, effect->entity, UINT32_MAX);
    CODE(coder, effect->ticks, UINT32_MAX);
    CODE(coder, effect->speed_thousandths, UINT32_MAX);
    CODE(coder, *(uint32_t *)&effect->throw_x, UINT32_MAX);
    CODE(coder, *(uint32_t *)&effect->throw_z, UINT32_MAX);
}

static void code_fields(struct coder *coder, struct command *command) {
    switch (command->kind) {
    case COMMAND_JOIN:
        code_stats(coder, &command->join.stats);
        CODE(coder, command->join.penalties.stun_ticks, UINT32_MAX);
        CODE(coder, command->join.penalties.knock_ticks, UINT32_MAX);
        CODE(coder, command->join.penalties.respawn_ticks, UINT32_MAX);
        break;
    case COMMAND_STATS:
        code_stats(coder, &command->stats);
        break;
    case COMMAND_ACTION:
        CODE(coder, command->action.id, UINT32_MAX);
        CODE(coder, command->action.kind, ACTION_KIND_COUNT - 1);
        CODE(coder, command->action.egg, UINT32_MAX);
        break;
    case COMMAND_SPECIAL_EVENTS:
        CODE(coder, command->special_events, coder->special_events_max);
        break;
    case COMMAND_SENSE:
        CODE(coder, command->sense.species, SPECIES_MAX - 1);
        CODE(coder, command->sense.watch, WATCHES_MAX - 1);
        code_watch(coder, &command->sense.options);
        break;
    case COMMAND_LATE_INPUT:
        code_input(coder, &command->input);
        break;
    case COMMAND_EFFECT:
        code_effect(coder, &command->effect);
        break;
    case COMMAND_WAIT:
    case COMMAND_TRUST:
    case COMMAND_LEAVE:
    case COMMAND_KILL:
    case COMMAND_INPUT:
        break;
    }
}

/* ---- Writing */

static void put_command(struct writer *out, struct command command) {
    writer_number(out, 4 * (uint64_t)command.kind);
    writer_number(out, command.seat);
    code_fields(&(struct coder){.out = out}, &command);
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

static void end_run(struct writer *out, uint32_t *run) {
    if (*run > 0)
        writer_number(out, OP_RUN + 4 * *run);
    *run = 0;
}

void tick_encode(struct tick_code *code, const struct command *commands, size_t count,
                 struct writer *out) {
    uint32_t cursor = 0;
    uint32_t run = 0;
    for (const struct command *command = commands; command < commands + count; command++) {
        if (command->kind != COMMAND_INPUT || command->seat != cursor) {
            end_run(out, &run);
            put_command(out, *command);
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
        writer_number(out, OP_INPUT + 2 * mask);
        for (; mask != 0; mask &= mask - 1)
            writer_number(out, varint_zigzag((int32_t)differences[__builtin_ctz(mask)]));
    }
    end_run(out, &run);
}

/* ---- Reading */

static void take_input(struct reader *in, uint32_t mask, struct input *latest) {
    uint32_t differences[INPUT_FIELDS];
    for (int i = 0; i < INPUT_FIELDS; i++)
        differences[i] = mask >> i & 1 ? (uint32_t)varint_unzigzag(reader_u32(in, UINT32_MAX)) : 0;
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
    struct reader *in;
    struct command *commands;
    size_t count;
    uint32_t cursor;
};

static void take_inputs(struct decoder *decoder, uint32_t count, uint32_t mask) {
    if (decoder->cursor + count > decoder->room->seat_count ||
        decoder->count + count > COMMANDS_MAX) {
        reader_fail(decoder->in);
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
    uint32_t seat = reader_u32(decoder->in, decoder->room->seat_count - 1);
    /* Only the first may change the special events, for each change can restock every nest. */
    if (kind > COMMAND_EFFECT || decoder->count == COMMANDS_MAX ||
        (kind == COMMAND_SPECIAL_EVENTS && decoder->count > 0)) {
        reader_fail(decoder->in);
    } else if (kind == COMMAND_INPUT) {
        decoder->cursor = seat;
    } else {
        struct command *command = &decoder->commands[decoder->count++];
        *command = (struct command){.kind = (enum command_kind)kind, .seat = seat};
        uint64_t all_events = (UINT64_C(1) << decoder->room->world->special_event_count) - 1;
        code_fields(&(struct coder){.in = decoder->in, .special_events_max = all_events}, command);
    }
}

size_t tick_decode(struct tick_code *code, const struct room *room, struct reader *in,
                   struct command commands[COMMANDS_MAX]) {
    struct decoder decoder = {.code = code, .room = room, .in = in, .commands = commands};
    while (reader_left(in) > 0) {
        uint32_t op = reader_u32(in, OP_MAX);
        if (op & OP_INPUT)
            take_inputs(&decoder, 1, op / 2);
        else if (op & OP_RUN)
            take_inputs(&decoder, op / 4, 0);
        else
            take_command(&decoder, op / 4);
    }
    return decoder.count;
}
