#include "tests/config/loading.h"

#include <stdlib.h>
#include <string.h>

const char small_world[] =
    "world = { bounds = { x = [-50, 300]; z = [-40, 40]; };\n"
    "safe_zone = { edge_x = 0; spawns = ([-10, 0.5],); bases = ({ x = [-40, -30]; z = [0, 9]; });\n"
    "  treadmill = { x = [-28, -20]; z = [20, 30]; }; };\n"
    "obstacles = ({ x = [60, 70]; z = [-5, 5]; height = 4; tag = \"a \\\"rock\\\"\"; });\n"
    "hazards = ({ x = [20, 30]; z = [20, 30]; });\n"
    "biomes = ({ name = \"Glen\"; x = [0, 200]; nests = ([100, 0], [140, 20]);\n"
    "  guardians = ({ id = \"goose\"; speed = 25; pad = 6; home = [110, 0]; });\n"
    "  pets = ({ id = \"hen\"; name = \"Hen\"; rarity = \"rare\"; weight_kg = 0.1; }); },\n"
    "{ name = \"Fen\"; x = [200, 300]; nests = ([250, 0]);\n"
    "  guardians = ({ id = \"toad\"; speed = 32; home = [276, 0]; });\n"
    "  pets = ({ id = \"eft\"; name = \"Eft\"; rarity = \"Epic\"; weight_kg = 2; }); }); };\n"
    "eggs.big_egg_nest_index = 1;\n";

const char *edit_text(const char *text, const char *old, const char *new, char edited[TEXT_SIZE]) {
    const char *at = strstr(text, old);
    ck_assert_msg(at, "no %s to edit", old);
    (void)snprintf(edited, TEXT_SIZE, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
    return edited;
}

static void keep(void *context, enum config_severity severity, const char *message) {
    struct loading *loading = context;
    loading->errors += severity == CONFIG_ERROR;
    loading->warnings += severity == CONFIG_WARNING;
    size_t length = strlen(loading->messages);
    (void)snprintf(loading->messages + length, sizeof loading->messages - length, "%s\n", message);
}

const struct loading *load_source(struct config_source source) {
    static struct loading loading;
    config_free(loading.config);
    loading = (struct loading){0};
    loading.config = config_load(&source, keep, &loading);
    return &loading;
}

const struct loading *load_text(const char *text, const char *override) {
    return load_source((struct config_source){.path = "test.conf",
                                              .text = text,
                                              .overrides = &override,
                                              .override_count = override ? 1 : 0});
}

const struct loading *load_printed(const struct config *config) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    config_print(config, out);
    ck_assert_int_eq(fclose(out), 0);
    const struct loading *loading = load_text(text, NULL);
    free(text);
    return loading;
}

void expect_clean(const struct loading *loading) {
    ck_assert_str_eq(loading->messages, "");
    ck_assert_ptr_nonnull(loading->config);
}

void expect_said(const struct loading *loading, const char *words) {
    ck_assert_msg(strstr(loading->messages, words), "no \"%s\" in: %.900s", words,
                  loading->messages);
}

void expect_refused(const struct loading *loading, const char *words) {
    expect_said(loading, words);
    ck_assert_ptr_null(loading->config);
}
