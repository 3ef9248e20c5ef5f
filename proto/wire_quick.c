#include "proto/wire_quick.h"

#include <string.h>

#include "proto/varint.h"

enum { VARINT = 0, DELIMITED = 2, WIRE_TYPE_BITS = 3 };
enum { HEAD_MAX_BYTES = 1 + VARINT32_MAX_BYTES };

static void *member_of(const void *message, unsigned offset) {
    return (char *)message + offset;
}

static bool is_list(const ProtobufCFieldDescriptor *field) {
    return field->label == PROTOBUF_C_LABEL_REPEATED;
}

static bool is_message(const ProtobufCFieldDescriptor *field) {
    return field->type == PROTOBUF_C_TYPE_MESSAGE;
}

static bool is_number(const ProtobufCFieldDescriptor *field) {
    return field->type == PROTOBUF_C_TYPE_UINT32 || field->type == PROTOBUF_C_TYPE_SINT32 ||
           field->type == PROTOBUF_C_TYPE_ENUM || field->type == PROTOBUF_C_TYPE_BOOL;
}

/* 0 for a field of a kind that is not known here. */
static inline uint8_t key_of(const ProtobufCFieldDescriptor *field) {
    if (field->id >= VARINT_MORE >> WIRE_TYPE_BITS || field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF ||
        !(is_number(field) || is_message(field)))
        return 0;
    return (uint8_t)(field->id << WIRE_TYPE_BITS |
                     (is_list(field) || is_message(field) ? DELIMITED : VARINT));
}

/* ---- Unpacking */

struct reader {
    const uint8_t *next, *end;
};

static inline bool read_number(struct reader *reader, bool is_signed, uint32_t *number) {
    const uint8_t *first = reader->next;
    uint64_t bits;
    if (!varint_take(&reader->next, reader->end, &bits) ||
        reader->next - first > VARINT32_MAX_BYTES)
        return false;
    *number = is_signed ? (uint32_t)varint_unzigzag((uint32_t)bits) : (uint32_t)bits;
    return true;
}

static bool read_numbers(struct reader reader, const ProtobufCFieldDescriptor *field, void *message,
                         struct arena *arena) {
    uint32_t **list = member_of(message, field->offset);
    if (*list || reader.next == reader.end)
        return false;
    uint32_t *numbers = *list =
        arena_take(arena, (size_t)(reader.end - reader.next) * sizeof **list);
    size_t count = 0;
    while (numbers && reader.next < reader.end)
        if (!read_number(&reader, field->type == PROTOBUF_C_TYPE_SINT32, &numbers[count++]))
            return false;
    *(size_t *)member_of(message, field->quantifier_offset) = count;
    return numbers != NULL;
}

/* Where the field's next message belongs; NULL if it has all that an honest sender would give. */
static void **place_for_message(const ProtobufCFieldDescriptor *field, void *message,
                                struct arena *arena) {
    enum { LIST_MAX = INPUTS_PER_PACKET_MAX };
    void **single = member_of(message, field->offset);
    if (!is_list(field))
        return *single ? NULL : single;
    void ***list = (void ***)single;
    size_t *count = member_of(message, field->quantifier_offset);
    if (!*list)
        *list = arena_take(arena, LIST_MAX * sizeof **list);
    return *list && *count < LIST_MAX ? &(*list)[(*count)++] : NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): no message holds one of its own type */
void *wire_quick_unpack(const ProtobufCMessageDescriptor *type, struct arena *arena,
                        const uint8_t *bytes, size_t size) {
    ProtobufCMessage *message = bytes ? arena_take(arena, type->sizeof_message) : NULL;
    if (!message)
        return NULL;
    protobuf_c_message_init(type, message);

    for (struct reader reader = {bytes, bytes + size}; reader.next < reader.end;) {
        uint8_t key = *reader.next++;
        unsigned index = (unsigned)(key >> WIRE_TYPE_BITS) - 1;
        if (index >= type->n_fields || key != key_of(&type->fields[index]))
            return NULL;
        const ProtobufCFieldDescriptor *field = &type->fields[index];
        if (!is_list(field) && !is_message(field)) {
            uint32_t *number = member_of(message, field->offset);
            if (!read_number(&reader, field->type == PROTOBUF_C_TYPE_SINT32, number) ||
                (field->type == PROTOBUF_C_TYPE_BOOL && *number > 1))
                return NULL;
            continue;
        }

        uint32_t length;
        const uint8_t *length_at = reader.next;
        if (!read_number(&reader, false, &length) || reader.next - length_at > 2 ||
            length > reader.end - reader.next)
            return NULL;
        struct reader inner = {reader.next, reader.next + length};
        reader.next = inner.end;
        if (is_message(field)) {
            void **place = place_for_message(field, message, arena);
            if (place)
                *place = wire_quick_unpack(field->descriptor, arena, inner.next, length);
            if (!place || !*place)
                return NULL;
        } else if (!read_numbers(inner, field, message, arena)) {
            return NULL;
        }
    }
    return message;
}

/* ---- Packing */

static inline uint8_t *write_number(uint8_t *out, bool is_signed, uint32_t number) {
    return varint_put(out, is_signed ? varint_zigzag((int32_t)number) : number);
}

/* A body was written two bytes after `head`, on the guess that its length takes one. */
static uint8_t *write_head(uint8_t *head, uint8_t key, uint8_t *end, const uint8_t *limit) {
    if (!end || limit - end < VARINT32_MAX_BYTES)
        return NULL;
    size_t length = (size_t)(end - head - 2);
    head[0] = key;
    head[1] = (uint8_t)length;
    if (length < VARINT_MORE)
        return end;
    memmove(head + 1 + varint_size(length), head + 2, length);
    return varint_put(head + 1, length) + length;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static inline uint8_t *write_field(const ProtobufCFieldDescriptor *field, const void *message,
                                   uint8_t *out, const uint8_t *limit) {
    uint8_t key = key_of(field);
    bool is_signed = field->type == PROTOBUF_C_TYPE_SINT32;
    const void *values = member_of(message, field->offset);
    if (key == 0 || limit - out < HEAD_MAX_BYTES)
        return NULL;
    if (!is_list(field) && !is_message(field)) {
        uint32_t number = *(const uint32_t *)values;
        if (field->type == PROTOBUF_C_TYPE_ENUM && number > INT32_MAX)
            return NULL;
        *out = key;
        return number ? write_number(out + 1, is_signed, number) : out;
    }

    size_t count = *(void *const *)values != NULL;
    if (is_list(field)) {
        count = *(size_t *)member_of(message, field->quantifier_offset);
        values = *(void *const *)values;
    }
    if (is_message(field)) {
        for (size_t i = 0; out && i < count; i++) {
            const ProtobufCMessage *inner = ((const ProtobufCMessage *const *)values)[i];
            if (!inner || limit - out < HEAD_MAX_BYTES)
                return NULL;
            out = write_head(out, key, wire_quick_pack(inner, out + 2, limit), limit);
        }
        return out;
    }
    if (count == 0)
        return out;
    if (field->type == PROTOBUF_C_TYPE_ENUM ||
        count > (size_t)(limit - out - 2) / VARINT32_MAX_BYTES)
        return NULL;
    uint8_t *end = out + 2;
    for (size_t i = 0; i < count; i++)
        end = write_number(end, is_signed, ((const uint32_t *)values)[i]);
    return write_head(out, key, end, limit);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
uint8_t *wire_quick_pack(const ProtobufCMessage *message, uint8_t *out, const uint8_t *limit) {
    const ProtobufCMessageDescriptor *type = message->descriptor;
    for (unsigned i = 0; out && i < type->n_fields; i++)
        out = write_field(&type->fields[i], message, out, limit);
    return message->n_unknown_fields == 0 ? out : NULL;
}
