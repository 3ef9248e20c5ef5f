#include "server/mods/message.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "server/accounts/names.h"

/* As the mod is to see it. NULL if it is unfit. */
static json_t *clean_field(const struct message_field *field, json_t *value,
                           const struct word_list *words) {
    char text[CHAT_TEXT_SIZE];
    double number = json_number_value(value);
    switch (field->type) {
    case FIELD_BOOLEAN:
        return json_is_boolean(value) ? value : NULL;
    case FIELD_NUMBER:
        return json_is_number(value) ? json_real(number) : NULL;
    case FIELD_INTEGER:
        return json_is_number(value) && number == floor(number) && number >= (double)field->least &&
                       number <= (double)field->most
                   ? json_integer((json_int_t)number)
                   : NULL;
    case FIELD_TEXT:
        break;
    }
    if (!json_is_string(value) || json_string_length(value) == 0)
        return json_is_string(value) ? json_incref(value) : NULL;
    bool is_fit = chat_text_clean(json_string_value(value), CHAT_CHARACTERS_MAX, text) &&
                  !(words && word_list_matches(words, text));
    return is_fit ? json_string(text) : NULL;
}

static void describe_field(const struct message_field *field, char why[MOD_TEXT_SIZE]) {
    static const char *const types[] = {
        [FIELD_BOOLEAN] = "true or false",
        [FIELD_NUMBER] = "a number",
        [FIELD_TEXT] = "one line of up to 120 characters, with no word that is not allowed here"};
    if (field->type == FIELD_INTEGER)
        (void)snprintf(why, MOD_TEXT_SIZE,
                       "\"%s\" must be a whole number from %" PRId64 " to %" PRId64 ".",
                       field->name, field->least, field->most);
    else
        (void)snprintf(why, MOD_TEXT_SIZE, "\"%s\" must be %s.", field->name, types[field->type]);
}

json_t *mod_message_check(const struct declaration *message, const char *json,
                          const struct word_list *words, char why[MOD_TEXT_SIZE]) {
    json_t *fields = strlen(json) <= MOD_JSON_UP_MAX
                         ? json_loads(json, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, NULL)
                         : NULL;
    why[0] = '\0';
    if (!json_is_object(fields))
        (void)snprintf(why, MOD_TEXT_SIZE, "A message is a JSON object of up to %d bytes.",
                       MOD_JSON_UP_MAX);
    else if (json_object_size(fields) > message->field_count)
        (void)snprintf(why, MOD_TEXT_SIZE, "That has a field that the mod does not take.");
    for (uint32_t i = 0; i < message->field_count && why[0] == '\0'; i++) {
        const struct message_field *field = &message->fields[i];
        json_t *value = clean_field(field, json_object_get(fields, field->name), words);
        if (json_object_set_new(fields, field->name, value) != 0)
            describe_field(field, why);
    }
    if (why[0] == '\0')
        return fields;
    json_decref(fields);
    return NULL;
}
