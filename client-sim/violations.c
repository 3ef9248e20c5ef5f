#include "client-sim/violations.h"

/* FNV-1a. */
static uint64_t hash_text(const char *text) {
    uint64_t hash = UINT64_C(14695981039346656037);
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * UINT64_C(1099511628211);
    return hash;
}

void violations_add(struct violations *violations, enum violation kind, const char *text) {
    uint64_t hash = hash_text(text);
    for (size_t i = 0; i < VIOLATIONS_REMEMBERED; i++)
        if (violations->recent_hashes[i] == hash)
            return;
    violations->recent_hashes[violations->count % VIOLATIONS_REMEMBERED] = hash;
    violations->count++;
    violations->by_kind[kind]++;

    if (!violations->log || violations->count > VIOLATIONS_DESCRIBED_MAX)
        return;
    fprintf(violations->log, "violation: %s\n", text);
    if (violations->count == VIOLATIONS_DESCRIBED_MAX)
        fputs("further violations are only counted\n", violations->log);
}
