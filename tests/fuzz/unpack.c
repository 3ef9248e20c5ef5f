/* ASan sees no overrun inside an arena. With $(UNPACK_ON_HEAP) the arena still decides whether a
 * message fits, but its reader is given a copy on the heap, which lasts until the next. */
#include <stdlib.h>

#include "proto/wire.h"

static void *copy_to_heap(const ProtobufCMessage *message) {
    static ProtobufCMessage *copy;
    protobuf_c_message_free_unpacked(copy, NULL);
    copy = NULL;
    if (!message)
        return NULL;
    uint8_t *bytes = malloc(protobuf_c_message_get_packed_size(message) + 1);
    size_t size = protobuf_c_message_pack(message, bytes);
    copy = protobuf_c_message_unpack(message->descriptor, NULL, size, bytes);
    free(bytes);
    return copy;
}

#define WRAP(name)                                                                                 \
    __typeof__(name) __real_##name, __wrap_##name;                                                 \
    void *__wrap_##name(const ProtobufCMessageDescriptor *type, struct arena *arena,               \
                        const uint8_t *bytes, size_t size) {                                       \
        return copy_to_heap(__real_##name(type, arena, bytes, size));                              \
    }

/* NOLINTBEGIN(*-reserved-identifier) */
WRAP(wire_unpack)
WRAP(wire_unpack_whole_text)
/* NOLINTEND(*-reserved-identifier) */
