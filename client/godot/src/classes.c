/* Registers the tables of classes.h, and answers Godot's calls of their methods. */
#include "client/godot/src/classes.h"

#include <stdio.h>
#include <stdlib.h>

const struct type type_bool = {.name = "bool", .variant_type = TYPE_BOOL};
const struct type type_int = {.name = "int", .variant_type = TYPE_INT};
const struct type type_float = {.name = "float", .variant_type = TYPE_FLOAT};
const struct type type_string = {.name = "String", .variant_type = TYPE_STRING};
const struct type type_vector3 = {.name = "Vector3", .variant_type = TYPE_VECTOR3};
const struct type type_aabb = {.name = "AABB", .variant_type = TYPE_AABB};
const struct type type_dictionary = {.name = "Dictionary", .variant_type = TYPE_DICTIONARY};
const struct type type_error = {.name = "Error", .variant_type = TYPE_INT};

enum { NAME_SIZE = 96 };

/* A registered method. With no `call`, it gets or sets the instance's field number `index`. */
struct binding {
    struct method method;
    size_t index;
    const struct type *owner;
    struct binding *next;
};

static struct binding *bindings;

void *allocate(size_t size) {
    void *memory = calloc(1, size);
    if (!memory) {
        report_error(__func__, nest_error_text(NEST_ERROR_NO_MEMORY));
        abort();
    }
    return memory;
}

size_t count_fields(const struct field *fields) {
    size_t count = 0;
    while (fields[count].name)
        count++;
    return count;
}

static enum variant_type variant_type_of(const struct field *field) {
    return !field->type ? TYPE_NIL : field->shape == LIST ? TYPE_ARRAY : field->type->variant_type;
}

/* ---- Calls */

/* Uses up the arguments. */
static struct variant invoke(const struct binding *binding, void *instance,
                             const struct variant *arguments, size_t count) {
    struct variant result = NIL, *fields = instance;
    if (binding->method.call)
        result = binding->method.call(instance, arguments);
    else if (count == 0)
        result = variant_copy(&fields[binding->index]);
    else
        variant_assign(&fields[binding->index], variant_copy(&arguments[0]));
    for (size_t i = 0; i < count; i++)
        variant_free(arguments[i]);
    return result;
}

/* From code that has not checked its arguments, such as an untyped script. */
static void call_with_variants(void *userdata, void *instance, const struct variant *const *given,
                               int64_t given_count, struct variant *result,
                               struct call_error *error) {
    const struct binding *binding = userdata;
    const struct field *parameters = binding->method.parameters;
    int32_t count = (int32_t)count_fields(parameters);
    if (given_count != count) {
        error->error =
            given_count < count ? CALL_ERROR_TOO_FEW_ARGUMENTS : CALL_ERROR_TOO_MANY_ARGUMENTS;
        error->expected = count;
        return;
    }
    for (int32_t i = 0; i < count; i++) {
        enum variant_type type = variant_type_of(&parameters[i]);
        if (!engine.variant_can_convert_strict(engine.variant_get_type(given[i]), type)) {
            *error = (struct call_error){CALL_ERROR_INVALID_ARGUMENT, i, (int32_t)type};
            return;
        }
    }
    struct variant arguments[ARGUMENTS_MAX] = {0};
    for (int32_t i = 0; i < count; i++)
        arguments[i] =
            variant_new(variant_type_of(&parameters[i]), ARGUMENTS(variant_copy(given[i])));
    *result = invoke(binding, instance, arguments, (size_t)count);
}

/* From typed code, which passes bare values. `place` already holds an empty one. */
static void call_with_pointers(void *userdata, void *instance, const void *const *given,
                               void *place) {
    const struct binding *binding = userdata;
    const struct field *parameters = binding->method.parameters;
    size_t count = count_fields(parameters);
    struct variant arguments[ARGUMENTS_MAX] = {0};
    for (size_t i = 0; i < count; i++)
        arguments[i] = variant_from(variant_type_of(&parameters[i]), given[i]);
    struct variant result = invoke(binding, instance, arguments, count);

    enum variant_type type = variant_type_of(&binding->method.result);
    if (type == TYPE_OBJECT) {
        void *object = NULL;
        engine.get_variant_to_type_constructor(type)(&object, &result);
        if (object)
            engine.ref_set_object(place, object);
    } else if (type != TYPE_NIL) {
        if (type == TYPE_STRING || type == TYPE_ARRAY)
            engine.variant_get_ptr_destructor(type)(place);
        engine.get_variant_to_type_constructor(type)(place, &result);
    }
    variant_free(result);
}

/* ---- Registration */

/* What a property_info points at. */
struct property_names {
    struct string name, class_name, hint;
};

static struct property_info describe(const struct field *field, struct property_names *names) {
    struct property_info info = {
        .type = variant_type_of(field),
        .name = &names->name,
        .class_name = &names->class_name,
        .hint = field->shape == LIST ? PROPERTY_HINT_ARRAY_TYPE : 0,
        .hint_string = &names->hint,
        .usage = field->is_exported ? PROPERTY_USAGE_DEFAULT : 0,
    };
    const struct type *type = field->type;
    bool is_enum = info.type == TYPE_INT && type != &type_int;
    if (is_enum)
        info.usage |=
            type->is_bitfield ? PROPERTY_USAGE_CLASS_IS_BITFIELD : PROPERTY_USAGE_CLASS_IS_ENUM;
    names->name = string_name_new(field->name ? field->name : "");
    names->class_name = string_name_new(is_enum || info.type == TYPE_OBJECT ? type->name : "");
    names->hint = string_new(info.type == TYPE_ARRAY ? type->name : "");
    return info;
}

static void free_names(const struct property_names *names, size_t count) {
    for (size_t i = 0; i < count; i++) {
        string_name_free(names[i].name);
        string_name_free(names[i].class_name);
        string_free(names[i].hint);
    }
}

/* Returns the method's whole name. */
static struct string register_method(const struct type *owner, const struct string *class_name,
                                     const char *prefix, const struct method *method,
                                     size_t index) {
    struct binding *binding = allocate(sizeof *binding);
    *binding = (struct binding){*method, index, owner, bindings};
    bindings = binding;

    size_t count = count_fields(method->parameters);
    struct property_names names[ARGUMENTS_MAX];
    struct property_info infos[ARGUMENTS_MAX];
    for (size_t i = 0; i <= count; i++)
        infos[i] = describe(i < count ? &method->parameters[i] : &method->result, &names[i]);

    char text[NAME_SIZE];
    snprintf(text, sizeof text, "%s%s", prefix, method->name);
    struct string name = string_name_new(text);
    struct class_method_info info = {
        .name = &name,
        .method_userdata = binding,
        .call_func = call_with_variants,
        .ptrcall_func = call_with_pointers,
        .method_flags = METHOD_FLAG_NORMAL,
        .has_return_value = method->result.type != NULL,
        .return_value_info = &infos[count],
        .argument_count = (uint32_t)count,
        .arguments_info = infos,
        .arguments_metadata = (uint32_t[ARGUMENTS_MAX]){0},
    };
    engine.classdb_register_extension_class_method(engine.library, class_name, &info);
    free_names(names, count + 1);
    return name;
}

static void register_property(const struct type *owner, const struct string *class_name,
                              const struct method *getter, size_t index) {
    struct field field = getter->result;
    field.name = getter->name;
    struct method setter = {.name = field.name, .parameters = {field}};
    struct string get = register_method(owner, class_name, "get_", getter, index);
    struct string set = owner->create && !getter->call
                            ? register_method(owner, class_name, "set_", &setter, index)
                            : string_name_new("");
    struct property_names names;
    struct property_info info = describe(&field, &names);
    engine.classdb_register_extension_class_property(engine.library, class_name, &info, &set, &get);
    free_names(&names, 1);
    string_name_free(get);
    string_name_free(set);
}

static void register_signal(const struct string *class_name, const struct signal *signal) {
    size_t count = count_fields(signal->parameters);
    struct property_names names[ARGUMENTS_MAX];
    struct property_info infos[ARGUMENTS_MAX];
    for (size_t i = 0; i < count; i++)
        infos[i] = describe(&signal->parameters[i], &names[i]);
    struct string name = string_name_new(signal->name);
    engine.classdb_register_extension_class_signal(engine.library, class_name, &name, infos,
                                                   (int64_t)count);
    string_name_free(name);
    free_names(names, count);
}

static void register_enum(const struct string *class_name, const struct type *type) {
    struct string enum_name = string_name_new(type->name + sizeof NODE_CLASS); /* after the dot */
    for (const struct constant *constant = type->constants; constant->name; constant++) {
        struct string name = string_name_new(constant->name);
        engine.classdb_register_extension_class_integer_constant(
            engine.library, class_name, &enum_name, &name, constant->value, type->is_bitfield);
        string_name_free(name);
    }
    string_name_free(enum_name);
}

void class_register(const struct type *type) {
    struct string name = string_name_new(type->name), parent = string_name_new(type->parent);
    struct class_creation_info3 info = {
        .is_abstract = !type->create,
        .is_exposed = true,
        .is_runtime = type->create != NULL, /* the editor makes a placeholder, which runs nothing */
        .notification_func = type->notify,
        .create_instance_func = type->create,
        .free_instance_func = type->destroy,
        .class_userdata = (void *)type,
    };
    engine.classdb_register_extension_class3(engine.library, &name, &parent, &info);

    for (size_t i = 0; type->fields[i].name; i++) {
        struct method getter = {.name = type->fields[i].name, .result = type->fields[i]};
        register_property(type, &name, &getter, i);
    }
    for (const struct method *getter = type->getters; getter && getter->name; getter++)
        register_property(type, &name, getter, 0);
    for (const struct method *method = type->methods; method && method->name; method++)
        string_name_free(register_method(type, &name, "", method, 0));
    for (const struct signal *signal = type->signals; signal && signal->name; signal++)
        register_signal(&name, signal);
    for (size_t i = 0; type->enums && type->enums[i]; i++)
        register_enum(&name, type->enums[i]);
    string_name_free(name);
    string_name_free(parent);
}

void class_unregister(const struct type *type) {
    struct string name = string_name_new(type->name);
    engine.classdb_unregister_extension_class(engine.library, &name);
    string_name_free(name);
    for (struct binding **link = &bindings, *binding; (binding = *link);) {
        if (binding->owner == type) {
            *link = binding->next;
            free(binding);
        } else {
            link = &binding->next;
        }
    }
}

void *class_instantiate(const struct type *type, void *instance) {
    struct string name = string_name_new(type->name), parent = string_name_new(type->parent);
    void *object = engine.classdb_construct_object(&parent);
    engine.object_set_instance(object, &name, instance);
    string_name_free(name);
    string_name_free(parent);
    return object;
}
