/* Levelled logging to stderr. Once log_start has been called a thread does the writing, and a line
 * that finds the queue full or the rate exceeded is dropped and counted: the caller never waits.
 * Control characters and broken UTF-8 are escaped, so one call is always one line of text. */
#ifndef SERVER_UTIL_LOG_H
#define SERVER_UTIL_LOG_H

#include <stdbool.h>

enum log_level { LOG_LEVEL_ERROR, LOG_LEVEL_WARNING, LOG_LEVEL_INFO, LOG_LEVEL_DEBUG };

/* A longer message is cut short and ends in "...". */
enum { LOG_MESSAGE_MAX_BYTES = 1000 };

/* Lines pass freely until a burst is used up, and then at a rate that the journal accepts. */
enum { LOG_BURST_LINES = 2000, LOG_WARNING_RESERVE_LINES = 200, LOG_LINES_PER_SECOND = 250 };

/* False if the thread cannot be started. Call it once. */
bool log_start(void);

/* Writes out what is queued, but waits at most a second for a reader that is stuck. */
void log_stop(void);

/* False unless `name` is error, warning, info or debug. */
bool log_level_parse(const char *name, enum log_level *level);

/* Lines above this level are left out. It starts at LOG_LEVEL_WARNING. */
void log_set_level(enum log_level level);

/* For a program with one thread: each message goes to `reader`, unescaped, and not to stderr. */
void log_redirect(void (*reader)(enum log_level level, const char *message));

__attribute__((format(printf, 2, 3))) void log_at(enum log_level level, const char *format, ...);

/* For the few lines that scripts wait for: neither the level nor the rate holds them back. */
__attribute__((format(printf, 1, 2))) void log_announce(const char *format, ...);

#define log_error(...) log_at(LOG_LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_at(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_at(LOG_LEVEL_DEBUG, __VA_ARGS__)

#endif
