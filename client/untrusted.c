#include "client/untrusted.h"

#include <string.h>
#include <utf8proc.h>

#include "proto/terrain.h"

bool is_text(const char *text, size_t size) {
    size_t length = strnlen(text, size);
    for (size_t done = 0; done < length;) {
        utf8proc_int32_t code;
        utf8proc_ssize_t bytes = utf8proc_iterate((const utf8proc_uint8_t *)text + done,
                                                  (utf8proc_ssize_t)(length - done), &code);
        if (bytes <= 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_CC)
            return false;
        done += (size_t)bytes;
    }
    return length < size;
}

bool copy_text(char *to, size_t size, const char *text) {
    return is_text(text, size) && copy_argument(to, size, text);
}

bool copy_argument(char *to, size_t size, const char *text) {
    if (!text)
        text = "";
    size_t length = strnlen(text, size);
    if (length < size)
        memcpy(to, text, length + 1);
    return length < size;
}

bool is_rate(double value) {
    return value >= 0 && isfinite(value);
}

bool is_measure(double value) {
    return value >= 0 && value <= 10 * MAP_EXTENT_STUDS;
}

bool is_coordinate(double value) {
    return fabs(value) <= MAP_EXTENT_STUDS;
}

bool point_from_message(const Nest__Point *message, struct nest_point *point) {
    if (!message)
        return false;
    *point = (struct nest_point){message->x, message->z};
    return is_coordinate(point->x) && is_coordinate(point->z);
}

bool box_from_message(const Nest__Box *message, struct nest_box *box) {
    if (!message)
        return false;
    *box = (struct nest_box){{message->min_x, message->min_z}, {message->max_x, message->max_z}};
    return is_coordinate(box->min.x) && is_coordinate(box->min.z) && is_coordinate(box->max.x) &&
           is_coordinate(box->max.z) && box->min.x <= box->max.x && box->min.z <= box->max.z;
}
