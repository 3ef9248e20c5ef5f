/* The layout of a recording, which covers one period of one room.
 *
 *     file  = "nestrec" FORMAT block...
 *     block = size:4 ~size:4 checksum:8 entry...     little-endian; about a second of play
 *     entry = kind size field...                     varints; a text is its length and its bytes
 *
 * Files outlive releases. A kind keeps its number, and an entry only ever gains fields at its end,
 * so a reader skips what it does not know. */
#ifndef SERVER_RECORD_FORMAT_H
#define SERVER_RECORD_FORMAT_H

#include <stdio.h>

#include "server/record/bytes.h"

#define RECORD_MAGIC "nestrec"
#define RECORD_SUFFIX ".nestrec"

enum { RECORD_FORMAT = 1, RECORD_MAGIC_BYTES = sizeof RECORD_MAGIC - 1 };

enum entry_kind {
    /* These make the event log, whatever the rules. */
    ENTRY_HEAD = 1,      /* rules version, tick, Unix ms, release, room name. The first of a file */
    ENTRY_EVENT_LOG = 2, /* tick, Unix ms, line */
    ENTRY_CHECK = 3,     /* tick, Unix ms, room_hash. The last of a block, but for an end */
    ENTRY_END = 4,       /* why, as text */

    /* These rerun it, and mean something only under the head's rules version. */
    ENTRY_KEYFRAME = 5, /* ROOM_LAYOUT, config_rules_text, room_pack */
    ENTRY_SETTING = 6,  /* name, new value */
    ENTRY_TICK = 7,     /* the commands of one step; see tick_code.h */
};

/* A block's header tells a file that is cut short from one that is damaged. */
enum { BLOCK_HEADER_BYTES = 16, BLOCK_MAX_BYTES = 8 * 1024 * 1024 };

/* Fills in the header at `block`, for the `size` bytes of entries that follow it. */
void block_finish(uint8_t *block, size_t size);

enum block_status {
    BLOCK_WHOLE,
    BLOCK_CUT,     /* the file ends before the block does, or where it would begin */
    BLOCK_DAMAGED, /* its entries are damaged, but the next block can be read */
    BLOCK_LOST,    /* it is so damaged that there is no telling where the next begins */
    BLOCK_FAILURE, /* errno says why */
};

/* Replaces the contents of `entries` with those of the next block. */
enum block_status block_read(FILE *in, struct writer *entries);

#endif
