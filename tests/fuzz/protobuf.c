#include "tests/fuzz/protobuf.h"

#include <math.h>
#include <stdalign.h>
#include <string.h>

#include "tests/fuzz/fuzz.h"

enum { GROWTH_MAX_BYTES = 64, REPEATS_MAX = 300 };

static alignas(max_align_t) uint8_t memory[4 * 1024 * 1024];
static struct arena arena = {memory, sizeof memory, 0};

static void *take(size_t size) {
    void *piece = arena_take(&arena, size);
    ck_assert_ptr_nonnull(piece);
    return memset(piece, 0, size);
}

static void *allocate(void *context, size_t size) {
    (void)context;
    return take(size);
}

static void release(void *context, void *piece) {
    (void)context, (void)piece;
}

static uint64_t mutate_integer(uint64_t value, unsigned bits) {
    switch (fuzz_choose(5)) {
    case 0:
        return fuzz_choose(8);
    case 1:
        return value + fuzz_choose(9) - 4;
    case 2:
        return (UINT64_C(1) << fuzz_choose(bits)) - fuzz_choose(2);
    case 3:
        return fuzz_choose(2) ? -value : -UINT64_C(1) - fuzz_choose(4);
    default:
        LLVMFuzzerMutate((uint8_t *)&value, bits / 8, bits / 8);
        return value;
    }
}

static double mutate_real(double value) {
    const double others[] = {0,     -value, value + 1, value - 1, value * 16, value / 16, 1e-300,
                             65536, 1e9,    1e19,      1e308,     -1e308,     INFINITY,   NAN};
    return others[fuzz_choose(COUNT_OF(others))];
}

/* The result has a NUL after it. */
static ProtobufCBinaryData mutate_bytes(ProtobufCBinaryData old) {
    const char *word = fuzz_choose_word();
    size_t repeats = fuzz_choose(4) == 0 ? fuzz_choose(REPEATS_MAX) >> fuzz_choose(6) : 1;
    size_t max_bytes = old.len + GROWTH_MAX_BYTES;
    ProtobufCBinaryData new = {0, take(max_bytes + repeats * strlen(word) + 1)};
    if (fuzz_choose(3) == 0) {
        for (; repeats > 0; repeats--)
            new.len = (size_t)(stpcpy((char *)new.data + new.len, word) - (char *)new.data);
        return new;
    }
    if (old.len > 0)
        memcpy(new.data, old.data, old.len);
    new.len = LLVMFuzzerMutate(new.data, old.len, max_bytes);
    new.data[new.len] = '\0';
    return new;
}

static size_t value_bytes(const ProtobufCFieldDescriptor *field) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_BYTES:
        return sizeof(ProtobufCBinaryData);
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_SINT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_SFIXED64:
    case PROTOBUF_C_TYPE_FIXED64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

static void mutate_message(ProtobufCMessage *message);

/* NOLINTBEGIN(misc-no-recursion): no deeper than nest.proto */

/* A value that is all zeros is made first. */
static void mutate_value(const ProtobufCFieldDescriptor *field, void *value) {
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        const ProtobufCMessageDescriptor *type = field->descriptor;
        ProtobufCMessage **message = value;
        if (!*message)
            protobuf_c_message_init(type, *message = take(type->sizeof_message));
        mutate_message(*message);
    } else if (field->type == PROTOBUF_C_TYPE_STRING) {
        char **text = value;
        ProtobufCBinaryData old = {*text ? strlen(*text) : 0, (uint8_t *)*text};
        *text = (char *)mutate_bytes(old).data;
    } else if (field->type == PROTOBUF_C_TYPE_BYTES) {
        *(ProtobufCBinaryData *)value = mutate_bytes(*(ProtobufCBinaryData *)value);
    } else if (field->type == PROTOBUF_C_TYPE_DOUBLE) {
        *(double *)value = mutate_real(*(double *)value);
    } else if (field->type == PROTOBUF_C_TYPE_BOOL) {
        *(protobuf_c_boolean *)value = !*(protobuf_c_boolean *)value;
    } else if (field->type == PROTOBUF_C_TYPE_ENUM && fuzz_choose(4) > 0) {
        *(uint32_t *)value =
            fuzz_choose(((const ProtobufCEnumDescriptor *)field->descriptor)->n_values + 1);
    } else if (value_bytes(field) == sizeof(uint64_t)) {
        *(uint64_t *)value = mutate_integer(*(uint64_t *)value, 64);
    } else {
        *(uint32_t *)value = (uint32_t)mutate_integer(*(uint32_t *)value, 32);
    }
}

static void mutate_list(const ProtobufCFieldDescriptor *field, uint8_t **list, size_t *count) {
    size_t size = value_bytes(field);
    uint8_t *chosen = *count > 0 ? *list + fuzz_choose(*count) * size : NULL;
    uint32_t choice = fuzz_choose(8);
    if (chosen && choice > 2) {
        mutate_value(field, chosen);
        return;
    }
    if (chosen && choice == 0) {
        memmove(chosen, *list + --*count * size, size);
        return;
    }
    bool copies = chosen && choice == 1;
    size_t added = copies ? 1 + (fuzz_choose(REPEATS_MAX) >> fuzz_choose(12)) : 1;
    uint8_t *longer = take((*count + added) * size);
    if (chosen)
        memcpy(longer, *list, *count * size);
    for (*list = longer; added > 0; added--, ++*count)
        if (copies)
            memcpy(longer + *count * size, chosen, size);
        else
            mutate_value(field, longer + *count * size);
}

static void mutate_message(ProtobufCMessage *message) {
    const ProtobufCMessageDescriptor *type = message->descriptor;
    if (type->n_fields == 0)
        return;
    const ProtobufCFieldDescriptor *field = &type->fields[fuzz_choose(type->n_fields)];
    void *value = (uint8_t *)message + field->offset;
    void *quantifier = (uint8_t *)message + field->quantifier_offset;

    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) {
        uint32_t *which = quantifier;
        if (*which != 0 && fuzz_choose(8) > 0)
            field = protobuf_c_message_descriptor_get_field(type, *which);
        if (*which != field->id)
            memset(value, 0, value_bytes(field));
        *which = field->id;
        mutate_value(field, value);
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
        mutate_list(field, value, quantifier);
    } else if (field->type == PROTOBUF_C_TYPE_MESSAGE && fuzz_choose(16) == 0) {
        *(void **)value = NULL;
    } else {
        mutate_value(field, value);
    }
}

/* NOLINTEND(misc-no-recursion) */

size_t protobuf_mutate(const ProtobufCMessageDescriptor *type, uint8_t *bytes, size_t size,
                       size_t max_bytes) {
    arena.used = 0;
    ProtobufCAllocator allocator = {.alloc = allocate, .free = release};
    ProtobufCMessage *message = protobuf_c_message_unpack(type, &allocator, size, bytes);
    if (!message)
        protobuf_c_message_init(type, message = take(type->sizeof_message));
    do
        mutate_message(message);
    while (fuzz_choose(3) == 0);
    wire_pack(message, bytes, max_bytes, &size);
    return size;
}
