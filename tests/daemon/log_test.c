/* Each test has a process of its own, and takes over its stderr. */
#include "server/util/log.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/test.h"

static void capture(void) {
    ck_assert_int_ge(dup2(memfd_create("log", 0), STDERR_FILENO), 0);
}

static const char *captured(void) {
    static char text[1 << 20];
    ssize_t size = pread(STDERR_FILENO, text, sizeof text - 1, 0);
    ck_assert_int_ge(size, 0);
    text[size] = '\0';
    return text;
}

static const char *after_time(const char *line) {
    return line + strlen("2000-01-01T00:00:00.000Z ");
}

TEST(a_line_has_its_time_and_level_unless_the_level_hides_it) {
    capture();
    log_set_level(LOG_LEVEL_INFO);
    log_debug("hidden");
    log_info("egg %d", 7);
    ck_assert(captured()[10] == 'T' && captured()[23] == 'Z');
    ck_assert_str_eq(after_time(captured()), "info: egg 7\n");
}

TEST(an_announcement_passes_any_level) {
    capture();
    log_set_level(LOG_LEVEL_ERROR);
    log_announce("here");
    ck_assert_str_eq(after_time(captured()), "info: here\n");
}

TEST(the_journal_gets_a_priority_in_place_of_the_time) {
    capture();
    struct stat status;
    ck_assert_int_eq(fstat(STDERR_FILENO, &status), 0);
    char stream[48];
    (void)snprintf(stream, sizeof stream, "%lu:%lu", (unsigned long)status.st_dev,
                   (unsigned long)status.st_ino);
    setenv("JOURNAL_STREAM", stream, 1);
    log_error("a");
    log_warning("b");
    ck_assert_str_eq(captured(), "<3>a\n<4>b\n");
}

TEST(stderr_sent_elsewhere_under_systemd_keeps_the_time) {
    capture();
    setenv("JOURNAL_STREAM", "0:0", 1);
    log_error("a");
    ck_assert_str_eq(after_time(captured()), "error: a\n");
}

TEST(a_name_cannot_forge_a_line_or_drive_the_terminal) {
    capture();
    log_error("%s", "Zoë\n\x1b[2J \xff \xc2\x9b \xe2\x80\xa8");
    ck_assert_str_eq(after_time(captured()),
                     "error: Zoë\\x0a\\x1b[2J \\xff \\xc2\\x9b \\xe2\\x80\\xa8\n");
}

TEST(a_long_message_is_cut_between_characters) {
    capture();
    log_error("%*sé%*s", LOG_MESSAGE_MAX_BYTES - 1, "x", 5000, "");
    const char *message = after_time(captured()) + strlen("error: ");
    ck_assert_str_eq(message + LOG_MESSAGE_MAX_BYTES - 2, "x...\n");
}

TEST(every_line_of_a_flood_is_written_or_counted) {
    enum { LINES = 10 * LOG_BURST_LINES };
    capture();
    ck_assert(log_start());
    for (int i = 0; i < LINES; i++)
        log_warning("flood");
    log_error("urgent");
    log_stop();

    unsigned long written = 0;
    unsigned long dropped = 0;
    const char *text = captured();
    for (const char *line = text; *line; line = strchr(line, '\n') + 1) {
        const char *message = after_time(line) + strlen("warning: ");
        written += strncmp(message, "flood", 5) == 0;
        if (strncmp(message, "dropped ", 8) == 0)
            dropped += strtoul(message + 8, NULL, 10);
    }
    ck_assert_uint_ge(written, LOG_BURST_LINES);
    ck_assert_uint_gt(dropped, 0);
    ck_assert_uint_eq(written + dropped, LINES);
    ck_assert_ptr_nonnull(strstr(text, "urgent"));
}

TEST(a_stuck_reader_holds_up_neither_logging_nor_stopping) {
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_ge(dup2(ends[1], STDERR_FILENO), 0);
    ck_assert(log_start());
    for (int i = 0; i < 1000; i++)
        log_error("%900s", "more than the pipe and the queue hold");
    log_stop();
    char first[64];
    ck_assert_int_eq(read(ends[0], first, sizeof first), sizeof first);
    ck_assert_mem_eq(after_time(first), "error: ", 7);
}
