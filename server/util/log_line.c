#include "server/util/log_line.h"

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

#include "server/util/escape.h"

static const struct {
    const char *name;
    int priority;
} levels[] = {
    [LOG_LEVEL_ERROR] = {"error", LOG_ERR},
    [LOG_LEVEL_WARNING] = {"warning", LOG_WARNING},
    [LOG_LEVEL_INFO] = {"info", LOG_INFO},
    [LOG_LEVEL_DEBUG] = {"debug", LOG_DEBUG},
};

static bool to_journal;

bool log_level_parse(const char *name, enum log_level *level) {
    for (size_t i = 0; i < sizeof levels / sizeof levels[0]; i++) {
        if (strcasecmp(name, levels[i].name) == 0) {
            *level = (enum log_level)i;
            return true;
        }
    }
    return false;
}

/* The variable alone is not enough: a shell under systemd inherits it, and may redirect stderr. */
static void detect_journal(void) {
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!stream || fstat(STDERR_FILENO, &status) != 0)
        return;
    char ours[48];
    (void)snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)status.st_dev,
                   (uintmax_t)status.st_ino);
    to_journal = strcmp(stream, ours) == 0;
}

static size_t format_prefix(char *text, size_t capacity, enum log_level level) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, detect_journal);
    if (to_journal)
        return (size_t)snprintf(text, capacity, "<%d>", levels[level].priority);

    struct timespec now;
    struct tm date;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t size = strftime(text, capacity, "%FT%T", gmtime_r(&now.tv_sec, &date));
    return size + (size_t)snprintf(text + size, capacity - size,
                                   ".%03ldZ %s: ", now.tv_nsec / 1000000, levels[level].name);
}

void log_line_format(struct log_line *line, enum log_level level, const char *message) {
    char *out = line->text + format_prefix(line->text, sizeof line->text, level);
    out = escape_text(out, LOG_MESSAGE_MAX_BYTES, message);
    *out++ = '\n';
    line->size = (size_t)(out - line->text);
}
