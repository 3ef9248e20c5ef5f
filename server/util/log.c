#include "server/util/log.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

#include "server/util/escape.h"
#include "server/util/monotonic.h"
#include "server/util/thread.h"

/* ---- A line: a time and level, or the journal's priority, then the escaped message */

struct log_line {
    char text[LOG_MESSAGE_MAX_BYTES + 64]; /* ends in a newline, not a NUL */
    size_t size;
};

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

static void log_line_format(struct log_line *line, enum log_level level, const char *message) {
    char *out = line->text + format_prefix(line->text, sizeof line->text, level);
    out = escape_text(out, LOG_MESSAGE_MAX_BYTES, message);
    *out++ = '\n';
    line->size = (size_t)(out - line->text);
}

/* ---- The queue, and the thread that writes it out */

enum { BATCH_BYTES = 128 * 1024, URGENT_RESERVE_BYTES = 4096 };

struct batch {
    char text[BATCH_BYTES];
    size_t size;
};

static _Atomic enum log_level threshold = LOG_LEVEL_WARNING;
static void (*redirection)(enum log_level level, const char *message);

/* Callers fill one batch while the thread writes the other, with the lock released. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct {
    pthread_t writer;
    atomic_bool is_running;
    bool is_stopping;
    struct batch batches[2];
    unsigned filling;
    uint64_t dropped;
    uint64_t paid_until_ns; /* each line moves this on; a burst lets it run ahead of the clock */
} queue;

static void write_all(const char *text, size_t size) {
    while (size > 0) {
        ssize_t written = write(STDERR_FILENO, text, size);
        if (written > 0) {
            text += written;
            size -= (size_t)written;
        } else if (written < 0 && errno == EAGAIN) {
            poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1);
        } else if (written == 0 || errno != EINTR) {
            return;
        }
    }
}

/* A line to a call, so that another process on the same pipe cannot cut into one. */
static void write_batch(struct batch *batch) {
    for (const char *line = batch->text, *end = line + batch->size; line < end;) {
        const char *next = (const char *)rawmemchr(line, '\n') + 1;
        write_all(line, (size_t)(next - line));
        line = next;
    }
    batch->size = 0;
}

static void write_dropped(uint64_t count) {
    char message[128];
    (void)snprintf(message, sizeof message,
                   "dropped %" PRIu64 " log lines, which came too fast or were not being read",
                   count);
    struct log_line line;
    log_line_format(&line, LOG_LEVEL_WARNING, message);
    write_all(line.text, line.size);
}

static void *run_writer(void *unused) {
    uint64_t report_ns = 0; /* drops are reported once a second at most */
    pthread_mutex_lock(&lock);
    for (;;) {
        struct batch *batch = &queue.batches[queue.filling];
        uint64_t dropped = queue.dropped;
        if (batch->size > 0) {
            queue.filling ^= 1;
            pthread_mutex_unlock(&lock);
            write_batch(batch);
            pthread_mutex_lock(&lock);
        } else if (dropped == 0 && queue.is_stopping) {
            break;
        } else if (dropped == 0) {
            pthread_cond_wait(&changed, &lock);
        } else if (!queue.is_stopping && monotonic_ns() < report_ns) {
            thread_wait_until(&changed, &lock, report_ns);
        }
        if (dropped > 0 && (queue.is_stopping || monotonic_ns() >= report_ns)) {
            queue.dropped -= dropped;
            report_ns = monotonic_ns() + NS_PER_SECOND;
            pthread_mutex_unlock(&lock);
            write_dropped(dropped);
            pthread_mutex_lock(&lock);
        }
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

bool log_start(void) {
    queue.is_stopping = false;
    queue.is_running = thread_start(&queue.writer, "log", run_writer, NULL) == 0;
    return queue.is_running;
}

void log_stop(void) {
    if (!queue.is_running)
        return;
    pthread_mutex_lock(&lock);
    queue.is_stopping = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);

    /* A stuck writer is left to die with the process, and later lines still only queue. */
    if (thread_join_until(queue.writer, monotonic_ns() + NS_PER_SECOND))
        queue.is_running = false;
}

/* A rush of joins leaves room for the warnings that come with it. */
static bool rate_allows_line(enum log_level level) {
    uint64_t burst_lines =
        LOG_BURST_LINES + (level <= LOG_LEVEL_WARNING ? LOG_WARNING_RESERVE_LINES : 0);
    const uint64_t line_ns = NS_PER_SECOND / LOG_LINES_PER_SECOND;
    uint64_t now_ns = monotonic_ns();
    if (queue.paid_until_ns >= now_ns + burst_lines * line_ns)
        return false;
    queue.paid_until_ns = (queue.paid_until_ns > now_ns ? queue.paid_until_ns : now_ns) + line_ns;
    return true;
}

/* A flood of ordinary lines cannot keep an urgent one out. */
static void enqueue(const struct log_line *line, enum log_level level, bool is_urgent) {
    pthread_mutex_lock(&lock);
    struct batch *batch = &queue.batches[queue.filling];
    size_t needed = line->size + (is_urgent ? 0 : URGENT_RESERVE_BYTES);
    if (batch->size + needed <= BATCH_BYTES && (is_urgent || rate_allows_line(level))) {
        memcpy(batch->text + batch->size, line->text, line->size);
        batch->size += line->size;
        pthread_cond_broadcast(&changed);
    } else if (queue.dropped++ == 0) {
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
}

__attribute__((format(printf, 3, 0))) static void emit(enum log_level level, bool is_urgent,
                                                       const char *format, va_list arguments) {
    /* A whole character longer than the limit, so that the cut is seen and falls cleanly. */
    char message[LOG_MESSAGE_MAX_BYTES + 8];
    (void)vsnprintf(message, sizeof message, format, arguments);
    if (redirection) {
        redirection(level, message);
        return;
    }
    struct log_line line;
    log_line_format(&line, level, message);
    if (queue.is_running)
        enqueue(&line, level, is_urgent);
    else
        write_all(line.text, line.size);
}

void log_set_level(enum log_level level) {
    threshold = level;
}

void log_redirect(void (*reader)(enum log_level level, const char *message)) {
    redirection = reader;
}

void log_at(enum log_level level, const char *format, ...) {
    if (level > threshold)
        return;
    va_list arguments;
    va_start(arguments, format);
    emit(level, level == LOG_LEVEL_ERROR, format, arguments);
    va_end(arguments);
}

void log_announce(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    emit(LOG_LEVEL_INFO, true, format, arguments);
    va_end(arguments);
}
