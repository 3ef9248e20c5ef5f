#include "server/store/postgres/string.h"

#include <ctype.h>
#include <string.h>

#include "server/store/problem.h"

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_secret(const PQconninfoOption *option) {
    return option->dispchar[0] == '*';
}

/* libpq's own words quote the string. */
static const char *name_slip(const char *error) {
    static const struct {
        const char *start, *slip;
    } slips[] = {
        {"missing \"=\"", "a word has no \"=\" after it"},
        {"unterminated quoted", "a quotation mark is not closed"},
        {"invalid connection option", "it has a keyword that libpq does not know"},
        {"invalid URI query parameter", "it has a parameter that libpq does not know"},
        {"invalid percent-encoded", "a \"%\" does not have two hexadecimal digits after it"},
    };
    for (size_t i = 0; error && i < sizeof slips / sizeof slips[0]; i++)
        if (begins_with(error, slips[i].start))
            return slips[i].slip;
    return "libpq cannot read it";
}

static bool mentions_password(const char *value) {
    const char *word = strcasestr(value, "password");
    const char *after = word ? word + strlen("password") : "";
    return after[strspn(after, " ")] == '=' || strcasestr(value, "pwd=") || strstr(value, "://");
}

/* A bare "/" or "@" in a URI's password makes the rest of it a port, a host or a database, and a
 * missing value or separator makes "password=..." part of the value before. */
static const char *find_stray_password(const PQconninfoOption *option, bool is_uri) {
    const char *keyword = option->keyword, *value = option->val;
    if (!value || value[0] == '\0' || is_secret(option))
        return NULL;
    if (mentions_password(value))
        return "one value has run into the next";
    if (strcmp(keyword, "port") == 0 && value[strspn(value, "0123456789, ")] != '\0')
        return "the port is not a number";
    if ((strcmp(keyword, "host") == 0 && strchr(value + 1, '@')) ||
        (is_uri && strcmp(keyword, "host") == 0 && value[0] == '@') ||
        (is_uri && strcmp(keyword, "dbname") == 0 && strchr(value, '@')))
        return "there is an \"@\" in the name of the host or the database";
    return NULL;
}

PQconninfoOption *postgres_string_parse(const char *text, char problem[STORE_PROBLEM_SIZE]) {
    char *error = NULL;
    PQconninfoOption *options = PQconninfoParse(text, &error);
    const char *slip = options ? NULL : name_slip(error);
    PQfreemem(error);
    bool is_uri = begins_with(text, "postgresql://") || begins_with(text, "postgres://");
    for (const PQconninfoOption *option = options; !slip && option && option->keyword; option++)
        slip = find_stray_password(option, is_uri);
    if (!slip)
        return options;
    PQconninfoFree(options);
    PROBLEM(problem,
            "the connection string is malformed: %s; write host=HOST dbname=NAME user=USER with "
            "'quotes' round a value that has spaces, or postgresql://USER@HOST/NAME with any "
            "punctuation in a password percent-encoded",
            slip);
    return NULL;
}

static size_t secret_length_at(const PQconninfoOption *option, const char *text) {
    size_t longest = 0;
    for (; option->keyword; option++)
        if (is_secret(option) && option->val && begins_with(text, option->val) &&
            strlen(option->val) > longest)
            longest = strlen(option->val);
    return longest;
}

void postgres_string_censor(const PQconninfoOption *options, const char *message, char *line,
                            size_t size) {
    size_t length = 0;
    while (*message && length + 1 < size) {
        size_t secret_length = secret_length_at(options, message);
        if (secret_length > 0)
            line[length++] = '*';
        else if (!isspace((unsigned char)*message))
            line[length++] = *message;
        else if (length > 0 && line[length - 1] != ' ')
            line[length++] = ' ';
        message += secret_length > 0 ? secret_length : 1;
    }
    while (length > 0 && line[length - 1] == ' ')
        length--;
    line[length] = '\0';
}
