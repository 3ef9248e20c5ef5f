/* Writes the tables of classes.h in the XML of Godot's class reference. */
#include "client/godot/src/help.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* With no `xml`, it only counts. */
struct page {
    char *xml;
    size_t size, length;
};

__attribute__((format(printf, 2, 3))) static void put(struct page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *end = page->xml ? page->xml + page->length : NULL;
    page->length += (size_t)vsnprintf(end, end ? page->size - page->length : 0, format, arguments);
    va_end(arguments);
}

static void put_type(struct page *page, const struct field *field) {
    const struct type *type = field->type;
    if (!type)
        put(page, " type=\"void\"");
    else if (type->variant_type == TYPE_INT && type != &type_int)
        put(page, " type=\"int\" enum=\"%s\" is_bitfield=\"%s\"", type->name,
            type->is_bitfield ? "true" : "false");
    else
        put(page, " type=\"%s%s\"", type->name, field->shape == LIST ? "[]" : "");
}

static void put_member(struct page *page, const char *name, const struct field *field,
                       const char *help) {
    put(page, "<member name=\"%s\" setter=\"\" getter=\"get_%s\"", name, name);
    put_type(page, field);
    put(page, ">%s</member>", help);
}

static void put_parameters(struct page *page, const struct field *parameters, const char *help) {
    for (int i = 0; parameters[i].name; i++) {
        put(page, "<param index=\"%d\" name=\"%s\"", i, parameters[i].name);
        put_type(page, &parameters[i]);
        put(page, "/>");
    }
    put(page, "<description>%s</description>", help);
}

static void put_method(struct page *page, const struct method *method) {
    put(page, "<method name=\"%s\"><return", method->name);
    put_type(page, &method->result);
    put(page, "/>");
    put_parameters(page, method->parameters, method->help);
    put(page, "</method>");
}

static void put_enum(struct page *page, const struct type *type) {
    for (const struct constant *constant = type->constants; constant->name; constant++)
        put(page, "<constant name=\"%s\" value=\"%d\" enum=\"%s\" is_bitfield=\"%s\">%s</constant>",
            constant->name, (int)constant->value, type->name + sizeof NODE_CLASS,
            type->is_bitfield ? "true" : "false", constant->help);
}

static void put_class(struct page *page, const struct type *type) {
    put(page, "<class name=\"%s\" inherits=\"%s\">", type->name, type->parent);
    put(page, "<brief_description>%s</brief_description>", type->brief);
    put(page, "<description>%s</description><members>", type->help);
    for (const struct field *field = type->fields; field->name; field++)
        put_member(page, field->name, field, field->help);
    for (const struct method *getter = type->getters; getter && getter->name; getter++)
        put_member(page, getter->name, &getter->result, getter->help);
    put(page, "</members><methods>");
    for (const struct method *method = type->methods; method && method->name; method++)
        if (method->help)
            put_method(page, method);
    put(page, "</methods><signals>");
    for (const struct signal *signal = type->signals; signal && signal->name; signal++) {
        put(page, "<signal name=\"%s\">", signal->name);
        put_parameters(page, signal->parameters, signal->help);
        put(page, "</signal>");
    }
    put(page, "</signals><constants>");
    for (size_t i = 0; type->enums && type->enums[i]; i++)
        put_enum(page, type->enums[i]);
    put(page, "</constants></class>");
}

void help_load(const struct type *type) {
    struct page counted = {0};
    put_class(&counted, type);
    struct page page = {.xml = allocate(counted.length + 1), .size = counted.length + 1};
    put_class(&page, type);
    engine.editor_help_load_xml_from_utf8_chars(page.xml);
    free(page.xml);
}
