/* Which rules these are, so that a recording made under others is not rerun. */
#ifndef SERVER_GAME_VERSION_H
#define SERVER_GAME_VERSION_H

/* Raised whenever the same world, settings and commands would lead to a different room_hash.
 * tests/record/format_test.c fails until it is. */
enum { RULES_VERSION = 1 };

#endif
