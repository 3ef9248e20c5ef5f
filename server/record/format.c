#include "server/record/format.h"

#include <endian.h>
#include <sodium.h>
#include <string.h>

struct header {
    uint32_t size, inverse_size;
    uint8_t checksum[crypto_shorthash_siphash24_BYTES];
};

_Static_assert(sizeof(struct header) == BLOCK_HEADER_BYTES, "the header has no padding");

/* The key is no secret: this finds accidents, not forgeries. */
static struct header header_for(const uint8_t *entries, size_t size) {
    static const uint8_t key[crypto_shorthash_siphash24_KEYBYTES];
    struct header header = {htole32((uint32_t)size), htole32(~(uint32_t)size), {0}};
    crypto_shorthash_siphash24(header.checksum, entries, size, key);
    return header;
}

void block_finish(uint8_t *block, size_t size) {
    struct header header = header_for(block + sizeof header, size);
    memcpy(block, &header, sizeof header);
}

/* After a power cut, a file may have its full length with zeros for what never reached the disk. */
static enum block_status cut_or(enum block_status damage, FILE *in, uint8_t last_byte) {
    if (last_byte != 0)
        return damage;
    int byte;
    do
        byte = getc(in);
    while (byte == 0);
    if (ferror(in))
        return BLOCK_FAILURE;
    return byte == EOF ? BLOCK_CUT : BLOCK_LOST;
}

enum block_status block_read(FILE *in, struct writer *entries) {
    struct header header;
    entries->size = 0;
    if (fread(&header, sizeof header, 1, in) != 1)
        return ferror(in) ? BLOCK_FAILURE : BLOCK_CUT;
    size_t size = le32toh(header.size);
    if (header.inverse_size != ~header.size || size == 0 || size > BLOCK_MAX_BYTES)
        return cut_or(BLOCK_LOST, in, header.checksum[sizeof header.checksum - 1]);

    if (!writer_reserve(entries, size))
        return BLOCK_FAILURE;
    if (fread(entries->bytes, size, 1, in) != 1)
        return ferror(in) ? BLOCK_FAILURE : BLOCK_CUT;
    entries->size = size;
    struct header expected = header_for(entries->bytes, size);
    if (memcmp(&header, &expected, sizeof header) != 0)
        return cut_or(BLOCK_DAMAGED, in, entries->bytes[size - 1]);
    return BLOCK_WHOLE;
}
