/* The results of reload, get and set. */
#include "server/nestctl/print.h"
#include "server/nestctl/text.h"

void print_settings(const json_t *result) {
    json_t *values = json_deep_copy(result); /* jansson cannot walk a const one */
    char value[LINE_MAX_BYTES];
    for (void *at = json_object_iter(values); at; at = json_object_iter_next(values, at))
        line(stdout, "%s = %s", json_object_iter_key(at), spell(json_object_iter_value(at), value));
    json_decref(values);
}

static void print_change_list(const json_t *list, const char *remark) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *change = json_array_get(list, i);
        char from[LINE_MAX_BYTES];
        char to[LINE_MAX_BYTES];
        line(stdout, "%s: %s -> %s%s", text(change, "key"),
             spell(json_object_get(change, "from"), from), spell(json_object_get(change, "to"), to),
             remark);
    }
}

void print_changes(const json_t *result) {
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        complain("warning: %s", json_string_value(json_array_get(warnings, i)));

    const json_t *changed = json_object_get(result, "changed");
    print_change_list(changed, "");
    if (json_array_size(changed) == 0)
        puts("No setting changed.");
    print_change_list(json_object_get(result, "needs_restart"), " needs a restart");
}

void print_reload(const json_t *result) {
    print_changes(result);
    puts(flag(result, "world_changed") ? "The world changed: new rooms get the new one."
                                       : "The world is the same.");
}
