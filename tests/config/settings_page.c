/* Copies the settings page from stdin to stdout, with its reference made afresh from the table. */
#include <stdio.h>
#include <string.h>

#include "server/config/table.h"

/* A plain range is shorter here than in a message. */
static const char *describe(const struct value_type *type, char phrase[PHRASE_SIZE]) {
    if (type->wanted || (type->kind != VALUE_NUMBER && type->kind != VALUE_COUNT))
        return value_describe(type, phrase);
    (void)snprintf(phrase, PHRASE_SIZE, "%.15g to %.15g%s", type->least, type->most,
                   type->kind == VALUE_COUNT ? ", whole" : "");
    return phrase;
}

static void print_row(const struct setting *setting, const struct settings *defaults) {
    int group_length = setting_group_length(setting);
    if (setting_opens_group(setting))
        printf("\n### %.*s\n\n| Setting | Default | Allowed | Meaning |\n|---|---|---|---|\n",
               group_length, setting->name);
    char text[VALUE_TEXT_SIZE];
    char allowed[PHRASE_SIZE];
    printf("| `%s` | `%s` | %s | %s%s%s |\n", setting->name,
           setting_format(setting, defaults, text), describe(&setting->type, allowed),
           setting->help, setting->change == NEEDS_RESTART ? " *Needs a restart.*" : "",
           setting->type.is_secret ? " *Secret.*" : "");
}

int main(void) {
    char line[PHRASE_SIZE] = "";
    while (!strstr(line, "<!-- The rest is made by") && fgets(line, sizeof line, stdin))
        printf("%s", line);

    struct settings defaults;
    settings_defaults(&defaults);
    for (size_t i = 0; i < setting_count; i++)
        print_row(&setting_table[i], &defaults);
    return fflush(stdout) != 0;
}
