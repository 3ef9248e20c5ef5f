/* Checks on single values from the server. Each is false, for NaN too, if the value is invalid. */
#ifndef CLIENT_UNTRUSTED_H
#define CLIENT_UNTRUSTED_H

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "client/nestclient.h"
#include "proto/nest.pb-c.h"
#include "proto/terms.h"
#include "proto/terrain.h"

/* Bytes in a sentence for the player, with the closing NUL. */
enum { SENTENCE_SIZE = 512 };

/* More than any base has, and few enough for a caller to loop over. */
enum { BASE_SLOTS_MAX = 1024 };

/* Unicode's category Cc, which can never change. Asking utf8proc would put its tables, 300 kB of
 * them, into the WebAssembly. */
static inline bool is_control_character(int32_t code) {
    return code < 0x20 || (code >= 0x7f && code <= 0x9f);
}

/* UTF-8 which fits `size` bytes with its NUL. */
static inline bool is_utf8(const char *text, size_t size, bool may_have_controls) {
    size_t length = strnlen(text, size);
    for (size_t done = 0; done < length;) {
        utf8proc_int32_t code;
        utf8proc_ssize_t bytes = utf8proc_iterate((const utf8proc_uint8_t *)text + done,
                                                  (utf8proc_ssize_t)(length - done), &code);
        if (bytes <= 0 || (!may_have_controls && is_control_character(code)))
            return false;
        done += (size_t)bytes;
    }
    return length < size;
}

static inline bool is_text(const char *text, size_t size) {
    return is_utf8(text, size, false);
}

/* For the caller's text, which the server will check: copies it if it fits. NULL is empty. */
static inline bool copy_argument(char *to, size_t size, const char *text) {
    size_t length = text ? strnlen(text, size) : 0;
    if (length < size)
        memcpy(to, text ? text : "", length + 1);
    return length < size;
}

static inline bool copy_text(char *to, size_t size, const char *text) {
    return is_text(text, size) && copy_argument(to, size, text);
}

/* A name of the world: the full one, if the server had to cut it short. False if it is invalid. */
static inline bool take_name(const char **to, const char *name, const char *full_name) {
    *to = full_name[0] ? full_name : name;
    return is_text(name, WORLD_NAME_SIZE) && is_text(full_name, DISPLAY_NAME_SIZE);
}

static inline bool is_count(int64_t value) {
    return value >= 0;
}

/* Finite, and not negative. */
static inline bool is_rate(double value) {
    return value >= 0 && isfinite(value);
}

/* A length or a speed: not negative, and small enough for the movement step's grid. */
static inline bool is_measure(double value) {
    return value >= 0 && value <= 10 * MAP_EXTENT_STUDS;
}

static inline bool is_coordinate(double value) {
    return fabs(value) <= MAP_EXTENT_STUDS;
}

static inline bool point_from_message(const Nest__Point *message, struct nest_point *point) {
    if (!message)
        return false;
    *point = (struct nest_point){message->x, message->z};
    return is_coordinate(point->x) && is_coordinate(point->z);
}

/* For a chain of &&, in a function that fills `to` from the message `from`. */
#define TAKE(field, check) (to->field = from->field, check(to->field))
#define TAKE_ANY(field) (to->field = from->field, true)
#define TAKE_NAME() take_name(&to->name, from->name, from->full_name)
#define TAKE_TEXT(field) copy_text(to->field, sizeof to->field, from->field)

/* The list, with room for one more than `count`; it doubles at each power of two. NULL when out of
 * memory, with the list as it was. The caller bounds `count`. */
static inline void *grow_list(void *list, uint32_t count, size_t item_size) {
    return count & (count - 1) ? list : realloc(list, (count ? 2 * (size_t)count : 1) * item_size);
}

#endif
