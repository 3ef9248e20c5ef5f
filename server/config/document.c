#include "server/config/document.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/config/scanner.h"
#include "server/config/secret.h"

/* Turns CRLF and CR into LF and ends the text with a NUL, for which there must be room. */
static bool clean_up(char *text, size_t length, struct report *report) {
    if (length > DOCUMENT_BYTES_MAX)
        return report_line(report, 0, "is too large; the limit is %d bytes", DOCUMENT_BYTES_MAX);
    text[length] = '\0';

    unsigned line = 1;
    char *kept = text;
    for (size_t i = 0; i < length; i++) {
        if (!text[i])
            return report_line(report, line,
                               "has a NUL byte, so it is UTF-16 or not text at all; "
                               "save it as UTF-8");
        if (text[i] == '\r' && text[i + 1] == '\n')
            continue;
        *kept = text[i];
        if (*kept == '\r')
            *kept = '\n';
        line += *kept++ == '\n';
    }
    *kept = '\0';
    return true;
}

/* The scanner has checked the grammar, so what is left is nearly always a name used twice. */
static bool report_tree_error(const config_t *tree, const char *text, struct report *report) {
    enum { SHOWN_MAX = 60 };
    for (int line = 1; line < config_error_line(tree) && strchr(text, '\n'); line++)
        text = strchr(text, '\n') + 1;
    text += strspn(text, " \t");
    int shown = (int)strcspn(text, "\n");
    if (secret_may_be_in(text, (size_t)shown)) {
        text = SECRET_STAND_IN;
        shown = (int)strlen(text);
    }

    bool is_duplicate = strstr(config_error_text(tree), "duplicate");
    return report_line(report, (unsigned)config_error_line(tree), "at `%.*s`: %s; %s",
                       shown < SHOWN_MAX ? shown : SHOWN_MAX, text, config_error_text(tree),
                       is_duplicate ? "give each setting and each group once"
                                    : "write name = value;");
}

static bool parse(config_t *tree, const char *text, struct report *report) {
    char *rewritten = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&rewritten, &length);
    if (!out)
        return report_line(report, 0, "out of memory");

    bool is_good = scanner_rewrite(text, out, report);
    bool is_cut_short = ferror(out);
    if (fclose(out) != 0 || is_cut_short)
        is_good = report_line(report, 0, "out of memory");
    if (is_good && !config_read_string(tree, rewritten))
        is_good = report_tree_error(tree, text, report);
    free(rewritten);
    return is_good;
}

/* Not stdio: a reload may be left hanging here, and exit would wait for its stream's lock. */
static bool read_bytes(const char *path, char *text, size_t *length, struct report *report) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = -1;
    while (file >= 0 && (count = read(file, text + *length, DOCUMENT_BYTES_MAX + 1 - *length)) > 0)
        *length += (size_t)count;
    int cause = count < 0 ? errno : 0;
    if (file >= 0)
        close(file);
    return !cause ||
           report_line(report, 0, "cannot be read: %s; name a readable file", strerror(cause));
}

bool document_read_file(config_t *tree, const char *path, struct report *report) {
    char *text = malloc(DOCUMENT_BYTES_MAX + 1);
    if (!text)
        return report_line(report, 0, "out of memory");
    size_t length = 0;
    bool is_good = read_bytes(path, text, &length, report) && clean_up(text, length, report) &&
                   parse(tree, text, report);
    free(text);
    return is_good;
}

bool document_read_text(config_t *tree, const char *text, struct report *report) {
    char *copy = strdup(text);
    if (!copy)
        return report_line(report, 0, "out of memory");
    bool is_good = clean_up(copy, strlen(copy), report) && parse(tree, copy, report);
    free(copy);
    return is_good;
}
