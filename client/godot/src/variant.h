/* Godot's values, to and from C's, and calls into the engine. A variant that is returned belongs to
 * the caller. One that is passed by value is used up; one that is passed by pointer is only read.
 */
#ifndef CLIENT_GODOT_SRC_VARIANT_H
#define CLIENT_GODOT_SRC_VARIANT_H

#include <stddef.h>

#include "client/godot/src/engine.h"

#define NIL ((struct variant){{0}})
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* The last two parameters of variant_new and variant_call. */
#define ARGUMENTS(...) (struct variant[]){__VA_ARGS__}, COUNT_OF(((struct variant[]){__VA_ARGS__}))
#define NO_ARGUMENTS NULL, 0

enum { ARGUMENTS_MAX = 4 }; /* so a method or a signal has three parameters at most */

/* UTF-8. What is too long is cut, and is then still too long for any use. */
struct text {
    char bytes[4096 + 8]; /* more than the longest token, even if it is cut within a letter */
};

struct string string_new(const char *text);
struct string string_name_new(const char *text);
void string_free(struct string string);
void string_name_free(struct string name);

struct variant variant_from(enum variant_type type, const void *value);
struct variant from_bool(bool value);
struct variant from_int(int64_t value);
struct variant from_float(double value);
struct variant from_text(const char *text); /* NULL is empty */
struct variant from_vector3(double x, double y, double z);
struct variant from_object(void *object);

bool is_nil(const struct variant *value);
bool to_bool(const struct variant *value);
int64_t to_int(const struct variant *value);
uint32_t to_uint32(const struct variant *value); /* UINT32_MAX if it does not fit */
double to_float(const struct variant *value);
struct text to_text(const struct variant *value);
struct vector3 to_vector3(const struct variant *value);

struct variant variant_copy(const struct variant *value);
void variant_free(struct variant value);
void variant_assign(struct variant *place, struct variant value);

/* Calls a constructor or a method by its name, as a script would. */
struct variant variant_new(enum variant_type type, struct variant *arguments, size_t count);
struct variant variant_call(struct variant self, const char *method, struct variant *arguments,
                            size_t count);

struct variant singleton(const char *name);

/* `text` gives null if it is no JSON. Every number in it becomes a float. */
struct variant from_json(const char *text);
struct text to_json(const struct variant *value);

/* As push_error does. */
void report_error(const char *function, const char *text);

#endif
