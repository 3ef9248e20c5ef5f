/* The layout of a recording, which is one stretch of one room's life.
 *
 *     file  = "nestrec" FORMAT block...
 *     block = size:4 ~size:4 checksum:8 entry...     little-endian; about a second of play
 *     entry = kind size field...                     varints; a text is its length and its bytes
 *
 * Files outlive releases. A kind keeps its number, and an entry only ever gains fields at its end,
 * so a reader skips what it does not know. */
#ifndef SERVER_RECORD_FORMAT_H
#define SERVER_RECORD_FORMAT_H

#define RECORD_MAGIC "nestrec"
#define RECORD_SUFFIX ".nestrec"

enum { RECORD_FORMAT = 1, RECORD_MAGIC_BYTES = sizeof RECORD_MAGIC - 1 };

enum entry_kind {
    /* These tell the story, whatever the rules. */
    ENTRY_HEAD = 1,  /* rules version, tick, Unix ms, release, room name. The first of a file */
    ENTRY_STORY = 2, /* tick, Unix ms, line */
    ENTRY_CHECK = 3, /* tick, Unix ms, room_hash. The last of a block, but for an end */
    ENTRY_END = 4,   /* why, as text */

    /* These rerun it, and mean something only under the head's rules version. */
    ENTRY_KEYFRAME = 5, /* ROOM_LAYOUT, config_rules_text, room_pack */
    ENTRY_SETTING = 6,  /* name, new value */
    ENTRY_TICK = 7,     /* the commands of one step; see tick_code.h */
};

#endif
