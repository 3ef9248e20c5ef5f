#include "server/control/command_list.h"

#include <stdio.h>
#include <string.h>

bool usage_saves_file(const char *usage) {
    return strcmp(usage, USAGE_SAVES_FILE) == 0;
}

bool usage_allows(const char *usage, const char *const *arguments,
                  char problem[USAGE_PROBLEM_SIZE]) {
    size_t least = 0;
    size_t most = 0;
    for (const char *at = usage; *at; at++) {
        bool begins_word = at == usage || at[-1] == ' ';
        most += begins_word;
        least += begins_word && *at != '[';
    }
    bool repeats = strstr(usage, "...") != NULL;

    size_t count = 0;
    bool has_empty = false;
    for (; arguments[count]; count++)
        has_empty |= arguments[count][0] == '\0';

    if (most == 0 && count > 0)
        (void)snprintf(problem, USAGE_PROBLEM_SIZE, "takes no argument");
    else if (count > most && !repeats)
        (void)snprintf(problem, USAGE_PROBLEM_SIZE,
                       "takes only %s; quote an argument that has spaces", usage);
    else if (count > COMMAND_ARGUMENTS_MAX)
        (void)snprintf(problem, USAGE_PROBLEM_SIZE, "takes at most %d arguments",
                       COMMAND_ARGUMENTS_MAX);
    else if (count < least || has_empty)
        (void)snprintf(problem, USAGE_PROBLEM_SIZE, "needs %s%s", usage,
                       has_empty ? ", and no argument may be empty" : "");
    else
        return true;
    return false;
}
