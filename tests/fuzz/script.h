/* An input that is a series of steps. Each is a kind, a size in two bytes, and that many bytes. */
#ifndef TESTS_FUZZ_SCRIPT_H
#define TESTS_FUZZ_SCRIPT_H

#include "proto/wire.h"
#include "tests/fuzz/fuzz.h"

enum { SCRIPT_MAX_BYTES = 16 * 1024 };

struct step {
    uint8_t kind;
    const uint8_t *bytes;
    size_t size;
};

/* Takes the first step off an input; false at its end. A last step may be cut short. */
bool script_next(const uint8_t **bytes, size_t *size, struct step *step);

/* A step's first byte, or 0. */
uint8_t step_number(const struct step *step);

/* These write a seed a step at a time. The last adds it, and begins the next. */
void script_add(uint8_t kind, const void *bytes, size_t size);
void script_add_number(uint8_t kind, uint8_t number);
void script_add_message(uint8_t kind, const ProtobufCMessage *message);
void script_finish(void);

/* The seed so far. */
const uint8_t *script_seed(size_t *size);

/* For a target's `mutate`. A step of kind k holds a message of types[k % type_count], or text or a
 * number where that is NULL. */
size_t script_mutate(const ProtobufCMessageDescriptor *const *types, size_t type_count,
                     uint8_t *bytes, size_t size, size_t max_bytes);

#endif
