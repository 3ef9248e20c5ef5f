#include "server/config/secret.h"

#include <ctype.h>
#include <string.h>

#include "server/config/report.h"
#include "server/config/table.h"

static bool is_telling(const char *word) {
    struct guess guess = {.typed = word};
    guess_offer(&guess, "password", "");
    guess_offer(&guess, "sslpassword", "");
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        if (it->type.is_secret)
            guess_offer(&guess, strchr(it->name, '.') + 1, "");
    return guess.best && guess.edits <= 2;
}

bool secret_may_be_in(const char *text, size_t length) {
    for (size_t at = 0; at < length;) {
        char word[KEY_SIZE];
        size_t used = 0;
        for (; at < length && isalpha((unsigned char)text[at]); at++)
            if (used + 1 < sizeof word)
                word[used++] = text[at];
        word[used] = '\0';
        if (used > 0 && is_telling(word))
            return true;
        if (length - at >= strlen("://") && strncmp(text + at, "://", strlen("://")) == 0)
            return true;
        at++;
    }
    return false;
}

const char *secret_hide(const char *text) {
    return secret_may_be_in(text, strlen(text)) ? SECRET_STAND_IN : text;
}
