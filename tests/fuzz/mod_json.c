/* JSON as a client's message to a mod, and as the state that is stored for mods. */
#include <stdlib.h>

#include "server/accounts/names.h"
#include "server/mods/message.h"
#include "server/mods/state.h"
#include "tests/fuzz/words.h"

static const struct declaration vote = {
    .field_count = 4,
    .fields = {{"b", FIELD_BOOLEAN, 0, 0},
               {"x", FIELD_NUMBER, 0, 0},
               {"t", FIELD_TEXT, 0, 0},
               {"n", FIELD_INTEGER, -1, 3}},
};

static void try_message(const char *text) {
    char why[MOD_TEXT_SIZE];
    json_t *fields = mod_message_check(&vote, text, NULL, why);
    if (!fields) {
        ck_assert(sentence_is_valid(why));
        return;
    }
    const char *line = "";
    json_int_t n = 0;
    ck_assert_int_eq(json_unpack(fields, "{s:b, s:f, s:s, s:I !}", "b", &(int){0}, "x",
                                 &(double){0}, "t", &line, "n", &n),
                     0);
    ck_assert(n >= -1 && n <= 3 && (line[0] == '\0' || line_is_valid(line, CHAT_TEXT_SIZE - 1)));
    json_decref(fields);
}

static void try_state(const char *text) {
    struct mod_state state, again;
    if (!mod_state_parse(text, &state))
        return;
    mod_attribute_value(json_object_get(mod_state_get(&state, "a", "data"), "n"), false,
                        &(int64_t){0});
    mod_state_set_number(&state, "a", "timers", "t",
                         mod_state_number(&state, "a", "tools", "t") + 1);
    ck_assert(mod_state_has(&state, "timers"));
    char *written = mod_state_format(&state);
    ck_assert(mod_state_parse(written, &again) && json_equal(state.mods, again.mods));
    free(written);
    json_decref(state.mods);
    json_decref(again.mods);
}

static void run(const uint8_t *bytes, size_t size) {
    char *text = fuzz_text(bytes, size);
    try_message(text);
    try_state(text);
    free(text);
}

static void prepare(void) {
    static const char *const seeds[] = {
        "{\"b\": true, \"x\": -1e300, \"t\": \"a \\u00e9\\ud83d\\ude80\", \"n\": 3.0}",
        "{\"version\": 1, \"speed_up\": [1500, 9007199254740991], \"slow_down\": [100, 1], "
        "\"mods\": {\"a\": {\"data\": {\"n\": 2, \"l\": [null]}, \"tools\": {\"t\": 7}}}}"};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        fuzz_add_seed(seeds[i], strlen(seeds[i]));
        words_learn(seeds[i]);
    }
}

const struct fuzz_target fuzz_target = {
    .max_bytes = 1024, .brief_runs = 2000, .prepare = prepare, .run = run, .mutate = words_mutate};
