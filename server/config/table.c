#include "server/config/table.h"

#include <assert.h>
#include <string.h>

#include "server/config/report.h"

const struct setting *setting_find(const char *name) {
    for (size_t i = 0; i < setting_count; i++)
        if (strcmp(setting_table[i].name, name) == 0)
            return &setting_table[i];
    return NULL;
}

/* Tries whole names, then the last part alone, for a setting put in the wrong group or in none. */
const char *setting_guess(const char *key) {
    const char *dot = strrchr(key, '.');
    struct guess whole = {.typed = key};
    struct guess last_part = {.typed = dot ? dot + 1 : key};
    guess_offer(&whole, "world", "world");
    guess_offer(&whole, "additions", "additions");
    for (size_t i = 0; i < setting_count; i++) {
        const char *name = setting_table[i].name;
        guess_offer(&whole, name, name);
        guess_offer(&last_part, strchr(name, '.') + 1, name);
    }
    return whole.best ? whole.best : last_part.best;
}

bool setting_parse(const struct setting *setting, const char *text, struct settings *settings,
                   char problem[PHRASE_SIZE]) {
    return value_parse(&setting->type, text, (char *)settings + setting->offset, problem);
}

const char *setting_format(const struct setting *setting, const struct settings *settings,
                           char text[VALUE_TEXT_SIZE]) {
    return value_format(&setting->type, (const char *)settings + setting->offset, text);
}

const char *setting_show(const struct setting *setting, const struct settings *settings,
                         char text[VALUE_TEXT_SIZE]) {
    const char *value = (const char *)settings + setting->offset;
    return value_format(&setting->type, setting->type.is_secret && *value ? SECRET_STAND_IN : value,
                        text);
}

bool setting_differs(const struct setting *setting, const struct settings *a,
                     const struct settings *b) {
    return !value_equals(&setting->type, (const char *)a + setting->offset,
                         (const char *)b + setting->offset);
}

void setting_copy(const struct setting *setting, struct settings *to, const struct settings *from) {
    memcpy((char *)to + setting->offset, (const char *)from + setting->offset,
           value_size(&setting->type));
}

int setting_group_length(const struct setting *setting) {
    return (int)strcspn(setting->name, ".");
}

bool setting_opens_group(const struct setting *setting) {
    return setting == setting_table ||
           strncmp(setting[-1].name, setting->name, (size_t)setting_group_length(setting) + 1) != 0;
}

void settings_defaults(struct settings *settings) {
    memset(settings, 0, sizeof *settings);
    for (size_t i = 0; i < setting_count; i++) {
        char problem[PHRASE_SIZE];
        __attribute__((unused)) bool is_valid =
            setting_parse(&setting_table[i], setting_table[i].default_text, settings, problem);
        assert(is_valid);
    }
}
