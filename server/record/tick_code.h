/* One step's commands as bytes, in their order. Nearly all are inputs, seat after seat, and each
 * much like the one before it from that seat. So there is a cursor, which starts at seat 0:
 *
 *     1 + 2 * mask, difference...    an input for the cursor's seat, which then moves on
 *     2 + 4 * count                  that many inputs, each just as expected
 *     4 * kind, seat, field...       any other command; for COMMAND_INPUT, only moves the cursor
 */
#ifndef SERVER_RECORD_TICK_CODE_H
#define SERVER_RECORD_TICK_CODE_H

#include "server/game/room.h"
#include "server/record/bytes.h"

/* What both ends remember. All zeros at the start of a file. */
struct tick_code {
    struct input latest[ROOM_SIZE_MAX];
};

void tick_encode(struct tick_code *code, const struct command *commands, size_t count,
                 struct writer *out);

/* Reads `in` to its end and returns the count. Fails `in` if they are not commands that a server
 * could give to this room. */
size_t tick_decode(struct tick_code *code, const struct room *room, struct reader *in,
                   struct command commands[COMMANDS_MAX]);

#endif
