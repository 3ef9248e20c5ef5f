#include "client/godot/src/variant.h"

struct engine engine;

struct string string_new(const char *text) {
    struct string string;
    engine.string_new_with_utf8_chars(&string, text);
    return string;
}

struct string string_name_new(const char *text) {
    struct string name;
    engine.string_name_new_with_utf8_chars(&name, text);
    return name;
}

void string_free(struct string string) {
    engine.variant_get_ptr_destructor(TYPE_STRING)(&string);
}

void string_name_free(struct string name) {
    engine.variant_get_ptr_destructor(TYPE_STRING_NAME)(&name);
}

/* ---- From C */

struct variant variant_from(enum variant_type type, const void *value) {
    struct variant result;
    engine.get_variant_from_type_constructor(type)(&result, value);
    return result;
}

struct variant from_bool(bool value) {
    return variant_from(TYPE_BOOL, &value);
}

struct variant from_int(int64_t value) {
    return variant_from(TYPE_INT, &value);
}

struct variant from_float(double value) {
    return variant_from(TYPE_FLOAT, &value);
}

struct variant from_text(const char *text) {
    struct string string = string_new(text ? text : "");
    struct variant result = variant_from(TYPE_STRING, &string);
    string_free(string);
    return result;
}

struct variant from_vector3(double x, double y, double z) {
    return variant_from(TYPE_VECTOR3, &(struct vector3){(float)x, (float)y, (float)z});
}

struct variant from_object(void *object) {
    return variant_from(TYPE_OBJECT, &object);
}

/* ---- To C */

bool is_nil(const struct variant *value) {
    return engine.variant_get_type(value) == TYPE_NIL;
}

bool to_bool(const struct variant *value) {
    bool result;
    engine.get_variant_to_type_constructor(TYPE_BOOL)(&result, value);
    return result;
}

int64_t to_int(const struct variant *value) {
    int64_t result;
    engine.get_variant_to_type_constructor(TYPE_INT)(&result, value);
    return result;
}

/* A number that does not fit must not wrap round into one that means something. */
uint32_t to_uint32(const struct variant *value) {
    int64_t number = to_int(value);
    return number < 0 || number > UINT32_MAX ? UINT32_MAX : (uint32_t)number;
}

double to_float(const struct variant *value) {
    double result;
    engine.get_variant_to_type_constructor(TYPE_FLOAT)(&result, value);
    return result;
}

struct text to_text(const struct variant *value) {
    struct text text = {{0}};
    struct string string = {0};
    engine.get_variant_to_type_constructor(TYPE_STRING)(&string, value);
    engine.string_to_utf8_chars(&string, text.bytes, sizeof text.bytes - 1);
    string_free(string);
    return text;
}

struct vector3 to_vector3(const struct variant *value) {
    struct vector3 result;
    engine.get_variant_to_type_constructor(TYPE_VECTOR3)(&result, value);
    return result;
}

/* ---- Ownership */

struct variant variant_copy(const struct variant *value) {
    struct variant result;
    engine.variant_new_copy(&result, value);
    return result;
}

void variant_free(struct variant value) {
    engine.variant_destroy(&value);
}

void variant_assign(struct variant *place, struct variant value) {
    struct variant old = *place;
    *place = value;
    variant_free(old);
}

/* ---- Calls */

struct argument_list {
    const struct variant *pointers[ARGUMENTS_MAX];
};

static struct argument_list point_at(const struct variant *arguments, size_t count) {
    struct argument_list list = {{0}};
    for (size_t i = 0; i < count; i++)
        list.pointers[i] = &arguments[i];
    return list;
}

static void free_arguments(const struct variant *arguments, size_t count) {
    for (size_t i = 0; i < count; i++)
        variant_free(arguments[i]);
}

struct variant variant_new(enum variant_type type, struct variant *arguments, size_t count) {
    struct variant result = NIL;
    struct call_error error = {0};
    engine.variant_construct(type, &result, point_at(arguments, count).pointers, (int32_t)count,
                             &error);
    if (error.error)
        report_error(__func__, "This Godot lacks a constructor that the nest add-on needs.");
    free_arguments(arguments, count);
    return result;
}

struct variant variant_call(struct variant self, const char *method, struct variant *arguments,
                            size_t count) {
    struct variant result = NIL;
    struct call_error error = {0};
    struct string name = string_name_new(method);
    engine.variant_call(&self, &name, point_at(arguments, count).pointers, (int64_t)count, &result,
                        &error);
    if (error.error)
        report_error(method, "This Godot lacks a method that the nest add-on needs.");
    string_name_free(name);
    free_arguments(arguments, count);
    variant_free(self);
    return result;
}

struct variant singleton(const char *name) {
    struct string string = string_name_new(name);
    void *object = engine.global_get_singleton(&string);
    string_name_free(string);
    return from_object(object);
}

static struct variant new_json(void) {
    return variant_call(singleton("ClassDB"), "instantiate", ARGUMENTS(from_text("JSON")));
}

struct variant from_json(const char *text) {
    struct variant json = new_json();
    struct variant error = variant_call(variant_copy(&json), "parse", ARGUMENTS(from_text(text)));
    struct variant data = variant_call(json, "get_data", NO_ARGUMENTS);
    if (to_int(&error) != OK)
        variant_assign(&data, NIL);
    return data;
}

struct text to_json(const struct variant *value) {
    struct variant json = variant_call(new_json(), "stringify", ARGUMENTS(variant_copy(value)));
    struct text text = to_text(&json);
    variant_free(json);
    return text;
}

void report_error(const char *function, const char *text) {
    engine.print_error(text, function, "addons/nest", 0, false);
}
