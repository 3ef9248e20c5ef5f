/* Building outgoing messages in an arena, which is sized for the largest that the limits allow. */
#ifndef SERVER_REPLICATE_BUILD_H
#define SERVER_REPLICATE_BUILD_H

#include <stdlib.h>
#include <string.h>

#include "proto/geometry.h"
#include "proto/terms.h"
#include "proto/wire.h"

static inline void *build_take(struct arena *arena, size_t size) {
    void *memory = arena_take(arena, size);
    if (!memory)
        abort();
    return memory;
}

static inline void *build_message(struct arena *arena, const ProtobufCMessageDescriptor *type) {
    void *message = build_take(arena, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

/* BUILD(arena, map__nest) is an empty Nest__Map__Nest. */
#define BUILD(arena, type) build_message(arena, &nest__##type##__descriptor)

/* Gives a repeated message field `count` places, for the caller to fill. */
#define BUILD_LIST(arena, message, field, count)                                                   \
    ((message)->n_##field = (count), (message)->field = build_take(arena, (count) * sizeof(void *)))

static inline Nest__Point *build_point(struct arena *arena, struct vec2 position) {
    Nest__Point *point = BUILD(arena, point);
    point->x = position.x;
    point->z = position.z;
    return point;
}

/* Clients of 0.1.0 refuse a name of WORLD_NAME_SIZE bytes or more, so they are given its start. */
static inline char *build_short_name(struct arena *arena, const char *name, char **full_name) {
    static const char ellipsis[] = "\u2026";
    if (strlen(name) < WORLD_NAME_SIZE)
        return wire_text(name);
    *full_name = wire_text(name);

    size_t size = WORLD_NAME_SIZE - sizeof ellipsis;
    while ((name[size] & 0xc0) == 0x80)
        size--;
    char *start = memcpy(build_take(arena, WORLD_NAME_SIZE), name, size);
    memcpy(start + size, ellipsis, sizeof ellipsis);
    return start;
}

#define BUILD_NAME(arena, message, text)                                                           \
    ((message)->name = build_short_name(arena, text, &(message)->full_name))

#endif
