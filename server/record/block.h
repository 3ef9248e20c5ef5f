/* The frame around a recording's entries, by which a cut is told from damage. */
#ifndef SERVER_RECORD_BLOCK_H
#define SERVER_RECORD_BLOCK_H

#include <stdio.h>

#include "server/record/bytes.h"

enum { BLOCK_HEADER_BYTES = 16, BLOCK_MAX_BYTES = 8 * 1024 * 1024 };

/* Fills in the header at `block`, for the `size` bytes of entries that follow it. */
void block_seal(uint8_t *block, size_t size);

enum block_status {
    BLOCK_WHOLE,
    BLOCK_CUT,     /* the file ends before the block does, or where it would begin */
    BLOCK_SPOILT,  /* its entries are damaged, but the next block can be read */
    BLOCK_LOST,    /* it is so damaged that there is no telling where the next begins */
    BLOCK_FAILURE, /* errno says why */
};

/* Replaces the contents of `entries` with those of the next block. */
enum block_status block_read(FILE *in, struct pen *entries);

#endif
