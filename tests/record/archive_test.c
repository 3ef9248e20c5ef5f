#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/record/archive.h"
#include "server/record/directory.h"
#include "server/util/log.h"
#include "tests/support/test.h"

#define NAME(second) "20270115T0800" #second ".000Z-den.nestrec"

static char directory[] = "record-test-XXXXXX";
static const uint8_t zeros[1000000];

static void enter_directory(void) {
    ck_assert_ptr_nonnull(mkdtemp(directory));
    ck_assert_int_eq(chdir(directory), 0);
    log_set_level(LOG_LEVEL_ERROR);
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void leave_directory(void) {
    ck_assert_int_eq(chdir(".."), 0);
    ck_assert_int_eq(nftw(directory, remove_one, 4, FTW_DEPTH | FTW_PHYS), 0);
}

/* -1 if there is no such file. */
static long size_of(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : -1;
}

static void leave_file(const char *path, off_t size, time_t written) {
    int descriptor = creat(path, 0600);
    ck_assert_int_eq(ftruncate(descriptor, size), 0);
    ck_assert_int_eq(futimens(descriptor, (struct timespec[]){{written, 0}, {written, 0}}), 0);
    close(descriptor);
}

static struct record_directory recordings;

static struct record_file new_file(void) {
    static char here[] = ".";
    return (struct record_file){.name = NAME(59), .total_max_bytes = 1000, .directory = here};
}

TEST(the_oldest_recordings_make_room_and_nothing_else_is_touched) {
    enter_directory();
    leave_file(NAME(01), 300, 30); /* begun first, but still being written after the next two */
    leave_file(NAME(02), 300, 10);
    leave_file(NAME(03), 300, 20);
    leave_file("robbery.nestrec", 5000, 1);
    leave_file("nestd.db", 5000, 1);
    struct record_file file = new_file();

    ck_assert_ptr_null(record_directory_append(&recordings, &file, zeros, 100));
    ck_assert_uint_eq(recordings.files_removed, 0);
    ck_assert_ptr_null(record_directory_append(&recordings, &file, zeros, 1));
    ck_assert_uint_eq(recordings.files_removed, 1);
    ck_assert_int_eq(size_of(NAME(02)), -1);
    ck_assert_ptr_null(record_directory_append(&recordings, &file, zeros, 400));
    ck_assert_int_eq(size_of(NAME(03)), -1);
    ck_assert_int_eq(size_of(NAME(01)) + size_of(NAME(59)), 801);
    ck_assert_int_eq(size_of("robbery.nestrec") + size_of("nestd.db"), 10000);
    leave_directory();
}

TEST(a_recording_dated_by_a_clock_that_ran_ahead_does_not_outlast_newer_ones) {
    enter_directory();
    leave_file(NAME(01), 300, time(NULL) + 365L * 24 * 3600);
    leave_file(NAME(02), 300, time(NULL));
    leave_file(NAME(03), 300, time(NULL) + 60);
    struct record_file file = new_file();
    ck_assert_ptr_null(record_directory_append(&recordings, &file, zeros, 200));
    ck_assert_int_eq(size_of(NAME(01)), -1);
    ck_assert_uint_eq(recordings.files_removed, 1);
    leave_directory();
}

TEST(room_that_an_operator_has_made_is_used_first) {
    enter_directory();
    leave_file(NAME(01), 100, 10);
    leave_file(NAME(02), 700, 20);
    struct record_file file = new_file();
    ck_assert_ptr_null(record_directory_append(&recordings, &file, zeros, 100));
    ck_assert_int_eq(unlink(NAME(02)), 0);
    ck_assert_ptr_null(record_directory_append(&recordings, &file, zeros, 500));
    ck_assert_int_eq(size_of(NAME(01)), 100);
    leave_directory();
}

TEST(a_file_is_never_overwritten_nor_resumed_without_its_beginning) {
    enter_directory();
    struct record_file file = new_file();
    struct record_file twin = new_file();
    ck_assert_ptr_null(record_directory_append(&recordings, &file, zeros, 100));
    ck_assert_str_eq(record_directory_append(&recordings, &twin, zeros, 50), "File exists");
    ck_assert_int_eq(size_of(NAME(59)), 100);

    ck_assert_int_eq(unlink(NAME(59)), 0);
    ck_assert_ptr_nonnull(
        strstr(record_directory_append(&recordings, &file, zeros, 100), "was removed"));
    ck_assert_int_eq(size_of(NAME(59)), -1);
    leave_directory();
}

TEST(what_cannot_fit_costs_no_old_recording_and_free_space_is_kept) {
    enter_directory();
    leave_file(NAME(01), 100, 10);
    struct record_file file = new_file();
    ck_assert_ptr_nonnull(
        strstr(record_directory_append(&recordings, &file, zeros, 1001), "total_megabytes"));
    file.keep_free_bytes = UINT64_C(1) << 60;
    ck_assert_ptr_nonnull(
        strstr(record_directory_append(&recordings, &file, zeros, 1), "keep_free_megabytes"));
    ck_assert_int_eq(size_of(NAME(01)), 100);
    ck_assert_int_eq(size_of(NAME(59)), -1);
    leave_directory();
}

/* ---- The thread. The linker sends its calls to the directory through here. */

static pthread_mutex_t disk = PTHREAD_MUTEX_INITIALIZER;

/* NOLINTBEGIN(*-reserved-identifier) */
__typeof__(record_directory_append) __real_record_directory_append, __wrap_record_directory_append;

const char *__wrap_record_directory_append(struct record_directory *on, struct record_file *file,
                                           const uint8_t *bytes, size_t size) {
    pthread_mutex_lock(&disk);
    pthread_mutex_unlock(&disk);
    return __real_record_directory_append(on, file, bytes, size);
}
/* NOLINTEND(*-reserved-identifier) */

static void *open_in(struct record_sink *sink, const char *name) {
    struct settings settings;
    settings_defaults(&settings);
    settings.record.keep_free_megabytes = 0;
    void *file = sink->open(sink, name, &settings);
    ck_assert_ptr_nonnull(file);
    return file;
}

static struct archive_stats once_written(struct archive *archive) {
    while (archive_read_stats(archive).queued_bytes > 0)
        usleep(1000);
    return archive_read_stats(archive);
}

TEST(a_stuck_disk_fills_the_queue_and_never_holds_up_the_caller) {
    enter_directory();
    struct archive *archive = archive_create(".");
    struct record_sink *sink = archive_sink(archive);
    void *file = open_in(sink, NAME(01));
    pthread_mutex_lock(&disk);
    size_t taken = 0;
    while (taken <= ARCHIVE_QUEUE_BYTES && sink->append(sink, file, zeros, sizeof zeros))
        taken += sizeof zeros;
    ck_assert_uint_eq(taken, ARCHIVE_QUEUE_BYTES / sizeof zeros * sizeof zeros);
    ck_assert_msg(!sink->append(sink, file, zeros, 1), "the file would have a hole in it");
    sink->close(sink, file);
    ck_assert_uint_eq(archive_read_stats(archive).cut_by_slow_disk, 1);

    pthread_mutex_unlock(&disk);
    archive_destroy(archive);
    ck_assert_int_eq(size_of("recordings/" NAME(01)), taken);
    leave_directory();
}

TEST(a_full_disk_ends_one_file_and_the_next_starts_afresh) {
    enter_directory();
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){500000, RLIM_INFINITY}), 0);
    struct archive *archive = archive_create(".");
    struct record_sink *sink = archive_sink(archive);
    void *file = open_in(sink, NAME(01));
    ck_assert(sink->append(sink, file, zeros, sizeof zeros));
    struct archive_stats stats = once_written(archive);
    ck_assert_uint_eq(stats.cut_by_failed_write, 1);
    ck_assert_uint_eq(stats.written_bytes, 500000);
    ck_assert(!sink->append(sink, file, zeros, 1));
    sink->close(sink, file);

    file = open_in(sink, NAME(02));
    ck_assert(sink->append(sink, file, zeros, 10));
    sink->close(sink, file);
    archive_destroy(archive);
    ck_assert_int_eq(size_of("recordings/" NAME(02)), 10);
    leave_directory();
}
