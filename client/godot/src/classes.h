/* Classes, described in tables. The same rows register a class with Godot, write its help, and copy
 * the library's structs. Every list ends with a row that has no name. Help is Godot's markup, as it
 * stands in XML. */
#ifndef CLIENT_GODOT_SRC_CLASSES_H
#define CLIENT_GODOT_SRC_CLASSES_H

#include "client/godot/src/variant.h"
#include "client/nestclient.h"

/* The class that has every enum. */
#define NODE_CLASS "NestClient"

/* How a field lies in its C struct. */
enum shape { IN_PLACE, POINTER, LIST };

/* A property that holds a value, a parameter, or a result. */
struct field {
    const char *name;
    const struct type *type;
    const char *help;
    enum shape shape;
    bool is_exported;

    /* If it is copied from a struct: where it is, or else how to work it out. */
    size_t offset, size, count_offset; /* a list's size is that of one element */
    struct variant (*compute)(const void *source, const struct nest_map *map);
};

#define AT(source, member)                                                                         \
    .offset = offsetof(struct source, member), .size = sizeof((struct source *)0)->member

struct method {
    const char *name;
    struct variant (*call)(void *instance, const struct variant *arguments);
    struct field result; /* with no type if there is none */
    struct field parameters[ARGUMENTS_MAX];
    const char *help;
};

struct signal {
    const char *name;
    struct field parameters[ARGUMENTS_MAX];
    const char *help;
};

struct constant {
    const char *name;
    int64_t value;
    const char *help;
};

/* A built-in type, an enum or a class. */
struct type {
    const char *name;
    enum variant_type variant_type;

    const struct constant *constants;
    bool is_bitfield;

    const char *parent, *brief, *help;
    const struct field *fields; /* an instance begins with a variant for each */
    void (*destroy)(void *userdata, void *instance);

    /* Only the node has these. Scripts cannot make the other classes, or set their fields. */
    void *(*create)(void *userdata);
    void (*notify)(void *instance, int32_t what, bool is_reversed);
    const struct method *methods;
    const struct method *getters; /* of properties that are read-only */
    const struct signal *signals;
    const struct type *const *enums; /* ends with NULL */
};

extern const struct type type_bool, type_int, type_float, type_string, type_vector3, type_aabb,
    type_dictionary, type_error;

size_t count_fields(const struct field *fields);

void class_register(const struct type *type);
void class_unregister(const struct type *type);

/* Makes an object of a registered class, whose methods will get `instance`. */
void *class_instantiate(const struct type *type, void *instance);

/* Zeroed. Like Godot itself, it ends the program if there is no memory. */
void *allocate(size_t size);

#endif
