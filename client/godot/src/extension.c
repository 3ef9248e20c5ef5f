/* Where Godot enters the library. */
#include "client/godot/src/help.h"
#include "client/godot/src/node.h"
#include "client/godot/src/records.h"

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif

EXPORT bool nest_godot_init(engine_lookup lookup, void *library, struct initialization *result);

static engine_lookup look_up;

static void for_each_class(void (*function)(const struct type *)) {
    for (size_t i = 0; record_types[i]; i++)
        function(record_types[i]);
    function(&type_node);
}

#define LOAD(result, name, ...) engine.name = (result(*)(__VA_ARGS__))look_up(#name);

static void initialize(void *userdata, uint32_t level) {
    (void)userdata;
    if (level == INITIALIZATION_SCENE) {
        for_each_class(class_register);
    } else if (level == INITIALIZATION_EDITOR) {
        LOAD(void, editor_help_load_xml_from_utf8_chars, const char *)
        if (engine.editor_help_load_xml_from_utf8_chars)
            for_each_class(help_load);
    }
}

static void deinitialize(void *userdata, uint32_t level) {
    (void)userdata;
    if (level == INITIALIZATION_SCENE)
        for_each_class(class_unregister);
}

/* False, which Godot reports, if it was built without a function that we need. */
bool nest_godot_init(engine_lookup lookup, void *library, struct initialization *result) {
    look_up = lookup;
    engine.library = library;
    bool is_complete = true;
#define REQUIRE(result, name, ...)                                                                 \
    LOAD(result, name, __VA_ARGS__) is_complete &= engine.name != NULL;
    ENGINE_FUNCTIONS(REQUIRE)
    *result = (struct initialization){INITIALIZATION_SCENE, NULL, initialize, deinitialize};
    return is_complete;
}
