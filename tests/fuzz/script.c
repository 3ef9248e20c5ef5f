#include "tests/fuzz/script.h"

#include <string.h>

#include "tests/fuzz/protobuf.h"
#include "tests/fuzz/words.h"

enum { HEAD_BYTES = 3, STEPS_MAX = SCRIPT_MAX_BYTES / HEAD_BYTES + 1 };

struct draft {
    uint8_t bytes[SCRIPT_MAX_BYTES];
    size_t size;
};

static struct draft seed;

bool script_next(const uint8_t **bytes, size_t *size, struct step *step) {
    if (*size < HEAD_BYTES)
        return false;
    const uint8_t *head = *bytes;
    size_t claimed = head[1] | (size_t)head[2] << 8;
    size_t left = *size - HEAD_BYTES;
    *step = (struct step){head[0], head + HEAD_BYTES, claimed < left ? claimed : left};
    *bytes = step->bytes + step->size;
    *size = left - step->size;
    return true;
}

uint8_t step_number(const struct step *step) {
    return step->size > 0 ? step->bytes[0] : 0;
}

static bool append(struct draft *draft, struct step step, size_t max_bytes) {
    if (draft->size + HEAD_BYTES + step.size > max_bytes)
        return false;
    uint8_t *head = draft->bytes + draft->size;
    head[0] = step.kind;
    head[1] = (uint8_t)step.size;
    head[2] = (uint8_t)(step.size >> 8);
    memcpy(head + HEAD_BYTES, step.bytes, step.size);
    draft->size += HEAD_BYTES + step.size;
    return true;
}

void script_add(uint8_t kind, const void *bytes, size_t size) {
    ck_assert(append(&seed, (struct step){kind, bytes, size}, SCRIPT_MAX_BYTES));
}

void script_add_number(uint8_t kind, uint8_t number) {
    script_add(kind, &number, 1);
}

void script_add_message(uint8_t kind, const ProtobufCMessage *message) {
    uint8_t bytes[SCRIPT_MAX_BYTES];
    size_t size;
    ck_assert(wire_pack(message, bytes, sizeof bytes, &size));
    script_add(kind, bytes, size);
}

const uint8_t *script_seed(size_t *size) {
    *size = seed.size;
    return seed.bytes;
}

void script_finish(void) {
    fuzz_add_seed(seed.bytes, seed.size);
    seed.size = 0;
}

/* The step then points into a buffer that lasts until the next call. */
static void mutate_step(const ProtobufCMessageDescriptor *type, struct step *step) {
    static uint8_t bytes[SCRIPT_MAX_BYTES];
    size_t max_bytes = step->size + 64 < sizeof bytes ? step->size + 64 : sizeof bytes;
    step->bytes = memmove(bytes, step->bytes, step->size);
    if (type && fuzz_choose(8) > 0)
        step->size = protobuf_mutate(type, bytes, step->size, sizeof bytes);
    else if (!type && step->size > 8 && fuzz_choose(2))
        step->size = words_mutate(bytes, step->size, max_bytes);
    else
        step->size = LLVMFuzzerMutate(bytes, step->size, max_bytes);
}

/* By size, since a long message has more fields to try. */
static size_t choose_step(const struct step *steps, size_t count, const uint8_t *byte) {
    size_t index = 0;
    while (index + 1 < count && steps[index].bytes + steps[index].size <= byte)
        index++;
    return fuzz_choose(2) ? index : fuzz_choose(count);
}

size_t script_mutate(const ProtobufCMessageDescriptor *const *types, size_t type_count,
                     uint8_t *bytes, size_t size, size_t max_bytes) {
    static struct step steps[STEPS_MAX];
    size_t count = 0, left = size;
    for (const uint8_t *rest = bytes; script_next(&rest, &left, &steps[count]);)
        count++;
    if (count == 0)
        return LLVMFuzzerMutate(bytes, size, max_bytes);

    size_t at = choose_step(steps, count, bytes + fuzz_choose(size));
    struct step step = steps[at];
    size_t removed = 0, added = 1;
    switch (fuzz_choose(10)) {
    case 0:
        removed = 1 + fuzz_choose(1 + fuzz_choose(count - at));
        added = 0;
        break;
    case 1:
        at = fuzz_choose(count + 1);
        added = fuzz_choose(8) > 0 ? 1 : fuzz_choose(256);
        break;
    case 2:
        step = (struct step){(uint8_t)fuzz_choose(256), bytes, 0};
        mutate_step(types[step.kind % type_count], &step);
        at++;
        break;
    case 3:
        mutate_step(types[step.kind % type_count], &step);
        at++;
        break;
    default:
        mutate_step(types[step.kind % type_count], &step);
        removed = 1;
    }

    static struct draft draft;
    draft.size = 0;
    for (size_t i = 0; i < count - removed + added; i++)
        append(&draft,
               i < at           ? steps[i]
               : i < at + added ? step
                                : steps[i - added + removed],
               max_bytes);
    memcpy(bytes, draft.bytes, draft.size);
    return draft.size;
}
