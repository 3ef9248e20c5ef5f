/* The part of the GDExtension interface that the add-on uses, as of Godot 4.3, with single
 * precision. Godot keeps it compatible. Members have the names that they have in Godot's
 * gdextension_interface.h, and a test compares the two. */
#ifndef CLIENT_GODOT_SRC_ENGINE_H
#define CLIENT_GODOT_SRC_ENGINE_H

#include <stdbool.h>
#include <stdint.h>

/* Godot's Variant, and its String or StringName. Each must be destroyed. All zeros is null. */
struct variant {
    uint64_t opaque[3];
};

struct string {
    void *opaque;
};

struct vector3 {
    float x, y, z;
};

enum variant_type {
    TYPE_NIL = 0,
    TYPE_BOOL = 1,
    TYPE_INT = 2,
    TYPE_FLOAT = 3,
    TYPE_STRING = 4,
    TYPE_VECTOR3 = 9,
    TYPE_AABB = 16,
    TYPE_STRING_NAME = 21,
    TYPE_OBJECT = 24,
    TYPE_CALLABLE = 25,
    TYPE_DICTIONARY = 27,
    TYPE_ARRAY = 28,
};

enum {
    OK = 0,
    ERR_UNCONFIGURED = 3,
    ERR_FILE_CANT_OPEN = 12,
    ERR_ALREADY_IN_USE = 22,
    ERR_CANT_CONNECT = 25,
    ERR_CANT_RESOLVE = 26,
    ERR_INVALID_PARAMETER = 31,

    CALL_ERROR_INVALID_ARGUMENT = 2,
    CALL_ERROR_TOO_MANY_ARGUMENTS = 3,
    CALL_ERROR_TOO_FEW_ARGUMENTS = 4,

    INITIALIZATION_SCENE = 2,
    INITIALIZATION_EDITOR = 3,

    METHOD_FLAG_NORMAL = 1,

    NOTIFICATION_ENTER_TREE = 10,
    NOTIFICATION_EXIT_TREE = 11,

    PROPERTY_HINT_ARRAY_TYPE = 31,
    PROPERTY_USAGE_DEFAULT = 6,
    PROPERTY_USAGE_CLASS_IS_BITFIELD = 512,
    PROPERTY_USAGE_CLASS_IS_ENUM = 65536,
};

struct call_error {
    uint32_t error;
    int32_t argument;
    int32_t expected;
};

struct initialization {
    uint32_t minimum_initialization_level;
    void *userdata;
    void (*initialize)(void *userdata, uint32_t level);
    void (*deinitialize)(void *userdata, uint32_t level);
};

struct property_info {
    enum variant_type type;
    struct string *name;
    struct string *class_name;
    uint32_t hint;
    struct string *hint_string;
    uint32_t usage;
};

struct class_method_info {
    struct string *name;
    void *method_userdata;
    void (*call_func)(void *userdata, void *instance, const struct variant *const *arguments,
                      int64_t count, struct variant *result, struct call_error *error);
    void (*ptrcall_func)(void *userdata, void *instance, const void *const *arguments,
                         void *result);
    uint32_t method_flags;
    bool has_return_value;
    struct property_info *return_value_info;
    uint32_t return_value_metadata;
    uint32_t argument_count;
    struct property_info *arguments_info;
    uint32_t *arguments_metadata;
    uint32_t default_argument_count;
    struct variant **default_arguments;
};

struct class_creation_info3 {
    bool is_virtual;
    bool is_abstract;
    bool is_exposed;
    bool is_runtime;
    void *unused_properties[7];
    void (*notification_func)(void *instance, int32_t what, bool is_reversed);
    void *unused_references[3];
    void *(*create_instance_func)(void *userdata);
    void (*free_instance_func)(void *userdata, void *instance);
    void *unused_virtuals[5];
    void *class_userdata;
};

typedef void (*engine_function)(void);
typedef engine_function (*engine_lookup)(const char *name);

typedef void (*from_type_constructor)(struct variant *result, const void *value);
typedef void (*to_type_constructor)(void *result, const struct variant *value);
typedef void (*type_destructor)(void *value);

/* Each row is a result, a name and parameters. */
#define ENGINE_FUNCTIONS(F)                                                                        \
    F(void, print_error, const char *text, const char *function, const char *file, int32_t line,   \
      bool notifies_editor)                                                                        \
    F(void, variant_new_copy, struct variant *result, const struct variant *value)                 \
    F(void, variant_destroy, struct variant *value)                                                \
    F(enum variant_type, variant_get_type, const struct variant *value)                            \
    F(bool, variant_booleanize, const struct variant *value)                                       \
    F(bool, variant_can_convert_strict, enum variant_type from, enum variant_type to)              \
    F(void, variant_construct, enum variant_type type, struct variant *result,                     \
      const struct variant *const *arguments, int32_t count, struct call_error *error)             \
    F(void, variant_call, struct variant *self, const struct string *method,                       \
      const struct variant *const *arguments, int64_t count, struct variant *result,               \
      struct call_error *error)                                                                    \
    F(from_type_constructor, get_variant_from_type_constructor, enum variant_type type)            \
    F(to_type_constructor, get_variant_to_type_constructor, enum variant_type type)                \
    F(type_destructor, variant_get_ptr_destructor, enum variant_type type)                         \
    F(void, string_new_with_utf8_chars, struct string *result, const char *text)                   \
    F(void, string_name_new_with_utf8_chars, struct string *result, const char *text)              \
    F(int64_t, string_to_utf8_chars, const struct string *string, char *text, int64_t size)        \
    F(void *, global_get_singleton, const struct string *name)                                     \
    F(void, object_set_instance, void *object, const struct string *class_name, void *instance)    \
    F(uint64_t, object_get_instance_id, const void *object)                                        \
    F(void *, object_get_instance_from_id, uint64_t id)                                            \
    F(void, ref_set_object, void *reference, void *object)                                         \
    F(void *, classdb_construct_object, const struct string *class_name)                           \
    F(void, classdb_register_extension_class3, void *library, const struct string *class_name,     \
      const struct string *parent, const struct class_creation_info3 *info)                        \
    F(void, classdb_register_extension_class_method, void *library,                                \
      const struct string *class_name, const struct class_method_info *info)                       \
    F(void, classdb_register_extension_class_property, void *library,                              \
      const struct string *class_name, const struct property_info *info,                           \
      const struct string *setter, const struct string *getter)                                    \
    F(void, classdb_register_extension_class_signal, void *library,                                \
      const struct string *class_name, const struct string *name,                                  \
      const struct property_info *arguments, int64_t count)                                        \
    F(void, classdb_register_extension_class_integer_constant, void *library,                      \
      const struct string *class_name, const struct string *enum_name, const struct string *name,  \
      int64_t value, bool is_bitfield)                                                             \
    F(void, classdb_unregister_extension_class, void *library, const struct string *class_name)

struct engine {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    ENGINE_FUNCTIONS(DECLARE)
#undef DECLARE
    void (*editor_help_load_xml_from_utf8_chars)(const char *xml); /* only in the editor */
    void *library;                                                 /* Godot's handle on us */
};

extern struct engine engine;

#endif
