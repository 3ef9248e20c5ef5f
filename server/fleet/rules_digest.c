#include "server/fleet/rules_digest.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "server/config/table.h"

static uint32_t mix(uint32_t hash, const char *text) {
    uint8_t key[crypto_shorthash_KEYBYTES] = {0}, out[crypto_shorthash_BYTES];
    for (int i = 0; i < 4; i++)
        key[i] = (uint8_t)(hash >> 8 * i);
    crypto_shorthash(out, (const uint8_t *)text, strlen(text), key);
    return (uint32_t)out[0] << 24 | (uint32_t)out[1] << 16 | (uint32_t)out[2] << 8 | out[3];
}

bool rules_digest(const struct settings *settings, const struct world *world,
                  char digest[RULES_DIGEST_SIZE]) {
    char *world_text = config_world_text(world);
    if (!world_text)
        return false;
    snprintf(digest, RULES_DIGEST_SIZE, "world=%08" PRIx32, mix(0, world_text));
    free(world_text);

    struct settings defaults;
    settings_defaults(&defaults);
    const struct setting *end = setting_table + setting_count;
    uint32_t hash = 0;
    for (const struct setting *it = setting_table; it < end; it++) {
        char value[VALUE_TEXT_SIZE];
        if (it->scope != FOR_SERVER && setting_differs(it, settings, &defaults))
            hash = mix(mix(hash, it->name), setting_format(it, settings, value));
        if (hash != 0 && (it + 1 == end || setting_opens_group(it + 1))) {
            size_t used = strlen(digest);
            snprintf(digest + used, RULES_DIGEST_SIZE - used, " %.*s=%08" PRIx32,
                     setting_group_length(it), it->name, hash);
            hash = 0;
        }
    }
    return true;
}
