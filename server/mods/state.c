#include "server/mods/state.h"

#include <math.h>
#include <stdlib.h>

enum { STATE_VERSION = 1 };

/* Up to here a double, and so any client, has every whole number. */
#define EXACT_MAX 0x1p53

static const char *const speed_keys[KEPT_SPEEDS] = {"speed_up", "slow_down"};

static int64_t number_of(const json_t *value) {
    json_int_t number = json_integer_value(value);
    return number > 0 && (double)number < EXACT_MAX ? number : 0;
}

bool mod_state_parse(const char *text, struct mod_state *state) {
    *state = (struct mod_state){0};
    if (!text || text[0] == '\0')
        return true;
    json_t *root = json_loads(text, 0, NULL), *mods = json_object_get(root, "mods");
    bool is_known = json_integer_value(json_object_get(root, "version")) == STATE_VERSION &&
                    (!mods || json_is_object(mods));
    if (is_known)
        state->mods = json_incref(mods);
    for (int i = 0; i < KEPT_SPEEDS && is_known; i++) {
        const json_t *pair = json_object_get(root, speed_keys[i]);
        json_int_t thousandths = json_integer_value(json_array_get(pair, 0));
        if (thousandths >= SPEED_MIN_THOUSANDTHS && thousandths <= SPEED_MAX_THOUSANDTHS)
            state->speeds[i] =
                (struct kept_speed){(uint32_t)thousandths, number_of(json_array_get(pair, 1))};
    }
    json_decref(root);
    return is_known;
}

char *mod_state_format(const struct mod_state *state) {
    json_t *root = json_pack("{s:i, s:O*}", "version", STATE_VERSION, "mods", state->mods);
    for (int i = 0; i < KEPT_SPEEDS; i++) {
        const struct kept_speed *speed = &state->speeds[i];
        if (speed->until_ms > 0)
            json_object_set_new(
                root, speed_keys[i],
                json_pack("[i, I]", (int)speed->thousandths, (json_int_t)speed->until_ms));
    }
    char *text = json_dumps(root, MOD_JSON_FLAGS);
    if (!text)
        abort();
    json_decref(root);
    return text;
}

json_t *mod_state_get(const struct mod_state *state, const char *mod, const char *part) {
    json_t *value = json_object_get(json_object_get(state->mods, mod), part);
    return json_is_object(value) ? value : NULL;
}

/* A copy of `object`, which may be NULL, with one member changed. NULL if that leaves it empty. */
static json_t *with(json_t *object, const char *key, json_t *value) {
    json_t *copy = json_is_object(object) ? json_copy(object) : json_object();
    if (!copy || (value && json_object_set_new(copy, key, value) != 0))
        abort();
    if (!value)
        json_object_del(copy, key);
    if (json_object_size(copy) > 0)
        return copy;
    json_decref(copy);
    return NULL;
}

void mod_state_put(struct mod_state *state, const char *mod, const char *part, json_t *value) {
    if (json_object_size(value) == 0) {
        json_decref(value);
        value = NULL;
    }
    json_t *before = state->mods;
    state->mods = with(before, mod, with(json_object_get(before, mod), part, value));
    json_decref(before);
}

int64_t mod_state_number(const struct mod_state *state, const char *mod, const char *part,
                         const char *id) {
    return number_of(json_object_get(mod_state_get(state, mod, part), id));
}

void mod_state_set_number(struct mod_state *state, const char *mod, const char *part,
                          const char *id, int64_t number) {
    json_t *value = number > 0 ? json_integer(number) : NULL;
    mod_state_put(state, mod, part, with(mod_state_get(state, mod, part), id, value));
}

bool mod_state_has(const struct mod_state *state, const char *part) {
    const char *mod;
    const json_t *parts;
    json_object_foreach(state->mods, mod, parts) if (json_object_get(parts, part)) return true;
    return false;
}

bool mod_attribute_value(const json_t *member, bool is_flag, int64_t *value) {
    double number = json_number_value(member);
    bool is_whole = json_is_number(member) && number == floor(number) && fabs(number) <= EXACT_MAX;
    bool is_fit = !member || (is_flag ? json_is_boolean(member) : is_whole);
    *value = !is_fit ? 0 : is_flag ? json_is_true(member) : (int64_t)number;
    return is_fit;
}
