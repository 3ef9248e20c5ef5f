/* Offsets in the log and its index are those of https://sqlite.org/walformat.html. */
#include "server/store/sqlite/watch.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/sqlite/file.h"
#include "server/store/sqlite/state_dir.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

/* The wait lets the rm or cp finish, and another program's checkpoint too. */
#define RESCUE_AFTER_NS (900 * NS_PER_MS)
#define RESCUE_AGAIN_NS (5 * NS_PER_SECOND)

#define RESCUE_DRAFT STATE_DIR_SCRATCH "rescued"

enum { DATABASE, LOG, INDEX, FILE_COUNT, BUSY_MS = 1000 };

/* The start of the index, which every connection shares. */
struct log_index {
    uint32_t version, unused, transactions;
    uint8_t is_set_up, is_big_endian;
    uint16_t page_bytes; /* 1 for 65,536 */
    uint32_t frames, pages, last_checksum[2], salt[2], checksum[2];
    uint8_t second_copy[48];
    uint32_t frames_checkpointed;
};

struct sqlite_watch {
    sqlite3 *handle, *reader; /* the reader is opened early, while the names are still right */
    char directory[PATH_MAX];
    int directory_fd;
    struct watched_file {
        char path[PATH_MAX + sizeof "-shm"];
        int fd;
    } files[FILE_COUNT];

    /* Held from a check, through whatever writes, to the next check. */
    pthread_mutex_t use_lock;
    struct stat database; /* when it was last known to be good, with the index as it was then */
    struct log_index index;
    enum file_state state;
    int file_at_fault;
    uint64_t rescue_due_ns;
    bool needs_rescue, has_tried_rescue, is_backed_up;
    int rescue_fd; /* -1 until there is one */

    pthread_mutex_t fault_lock;
    struct file_fault fault;
};

/* ---- Checking */

/* Whether `name`, from `directory_fd`, leads to the open file. */
static bool is_at(int fd, int directory_fd, const char *name) {
    struct stat open, named;
    return fstat(fd, &open) == 0 && fstatat(directory_fd, name, &named, 0) == 0 &&
           open.st_dev == named.st_dev && open.st_ino == named.st_ino;
}

static bool is_unlinked(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink == 0;
}

static bool read_index(const struct sqlite_watch *watch, struct log_index *index) {
    return pread(watch->files[INDEX].fd, index, sizeof *index, 0) == sizeof *index &&
           index->is_set_up;
}

/* The log must still end in the frame that the index says it does. */
static bool is_log_whole(const struct sqlite_watch *watch, const struct log_index *index) {
    enum { LOG_HEADER_BYTES = 32 };
    struct {
        uint32_t page, pages, salt[2], checksum[2];
    } last;
    int fd = watch->files[LOG].fd;
    off_t frame_bytes = (off_t)sizeof last + (index->page_bytes == 1 ? 65536 : index->page_bytes);
    off_t end = LOG_HEADER_BYTES + index->frames * frame_bytes;
    return index->frames == 0 || (lseek(fd, 0, SEEK_END) >= end &&
                                  pread(fd, &last, sizeof last, end - frame_bytes) == sizeof last &&
                                  memcmp(last.salt, index->salt, sizeof last.salt) == 0 &&
                                  ntohl(last.checksum[0]) == index->last_checksum[0]);
}

/* Only a checkpoint writes to the database, and whoever makes one records it in the index. An
 * index whose count has gone back was overwritten along with it. */
static bool is_database_whole(struct sqlite_watch *watch, const struct log_index *index,
                              bool has_checkpointed) {
    int fd = watch->files[DATABASE].fd;
    struct stat now;
    uint8_t format;
    if (fstat(fd, &now) != 0 || pread(fd, &format, 1, SQLITE_FILE_FORMAT_OFFSET) != 1 ||
        format != SQLITE_FILE_WITH_LOG ||
        index->transactions - watch->index.transactions > INT32_MAX)
        return false;
    const struct stat *then = &watch->database;
    bool is_same = now.st_size == then->st_size && now.st_mtim.tv_sec == then->st_mtim.tv_sec &&
                   now.st_mtim.tv_nsec == then->st_mtim.tv_nsec;
    if (!is_same && !has_checkpointed &&
        index->frames_checkpointed == watch->index.frames_checkpointed &&
        memcmp(index->salt, watch->index.salt, sizeof index->salt) == 0)
        return false;
    watch->database = now;
    watch->index = *index;
    return true;
}

/* Each of these two returns the file at fault, or FILE_COUNT. */
static int find_damaged(struct sqlite_watch *watch, bool has_checkpointed) {
    struct log_index index;
    if (!read_index(watch, &index))
        return INDEX;
    if (!is_database_whole(watch, &index, has_checkpointed))
        return DATABASE;
    return is_log_whole(watch, &index) ? FILE_COUNT : LOG;
}

static int find_displaced(const struct sqlite_watch *watch) {
    int which = 0;
    while (which < FILE_COUNT && is_at(watch->files[which].fd, AT_FDCWD, watch->files[which].path))
        which++;
    return which;
}

/* Then a start in the directory, under whatever name it has, will find the whole game. */
static bool are_together(const struct sqlite_watch *watch) {
    return is_at(watch->files[DATABASE].fd, watch->directory_fd, STATE_DIR_DATABASE) &&
           is_at(watch->files[LOG].fd, watch->directory_fd, STATE_DIR_LOG);
}

static void describe(const struct sqlite_watch *watch, int which, char *cause) {
    const struct watched_file *file = &watch->files[which];
    if (watch->state == FILES_DAMAGED)
        PROBLEM(cause, "%.600s was overwritten or truncated", file->path);
    else if (which != INDEX && are_together(watch))
        PROBLEM(cause, "%.600s was moved away", watch->directory);
    else if (access(file->path, F_OK) == 0)
        PROBLEM(cause, "%.600s was replaced", file->path);
    else
        PROBLEM(cause, "%.600s was %s", file->path,
                is_unlinked(file->fd) ? "removed" : "moved away");
}

static const char *cure_for(const struct sqlite_watch *watch, int which) {
    if (which == INDEX)
        return "restart nestd";
    if (!watch->needs_rescue)
        return "move it back, or stop nestd and start it in the new place";
    if (watch->state == FILES_DISPLACED && !is_unlinked(watch->files[which].fd))
        return "move it back";
    return "nestd will try to rescue the game";
}

static bool is_rescued(const struct sqlite_watch *watch) {
    return watch->rescue_fd >= 0 && !is_unlinked(watch->rescue_fd);
}

static void set_rescue(struct sqlite_watch *watch, int fd) {
    if (watch->rescue_fd >= 0)
        close(watch->rescue_fd);
    watch->rescue_fd = fd;
}

static void publish(struct sqlite_watch *watch, const char *cause) {
    bool is_only_copy =
        watch->state == FILES_DISPLACED && watch->needs_rescue && !is_rescued(watch) &&
        !watch->is_backed_up &&
        (is_unlinked(watch->files[DATABASE].fd) || is_unlinked(watch->files[LOG].fd));
    pthread_mutex_lock(&watch->fault_lock);
    snprintf(watch->fault.cause, sizeof watch->fault.cause, "%s", cause);
    watch->fault.is_only_copy = is_only_copy;
    pthread_mutex_unlock(&watch->fault_lock);
}

static void recover(struct sqlite_watch *watch) {
    if (watch->has_tried_rescue) {
        unlinkat(watch->directory_fd, STATE_DIR_RESCUED, 0);
        fsync(watch->directory_fd); /* it is about to be out of date */
    }
    set_rescue(watch, -1);
    watch->needs_rescue = watch->has_tried_rescue = watch->is_backed_up = false;
    publish(watch, "");
    log_warning("store: the database's files are in place again");
}

static enum file_state check_files(struct sqlite_watch *watch, bool has_checkpointed, char *cause) {
    enum file_state before = watch->state;
    int damaged = find_damaged(watch, has_checkpointed);
    int which = damaged < FILE_COUNT ? damaged : find_displaced(watch);
    if (which == FILE_COUNT) {
        watch->state = FILES_IN_PLACE;
        if (before != FILES_IN_PLACE)
            recover(watch);
        return watch->state;
    }
    watch->state = damaged < FILE_COUNT ? FILES_DAMAGED : FILES_DISPLACED;
    watch->file_at_fault = which;
    watch->needs_rescue = which != INDEX && (damaged < FILE_COUNT || !are_together(watch));
    if (before == FILES_IN_PLACE)
        watch->rescue_due_ns = monotonic_ns() + RESCUE_AFTER_NS;
    describe(watch, which, cause);
    if (strcmp(cause, watch->fault.cause) != 0)
        log_error("store: %s, so nothing more is saved or confirmed; %s", cause,
                  cure_for(watch, which));
    publish(watch, cause);
    return watch->state;
}

enum file_state sqlite_watch_enter(struct sqlite_watch *watch, char problem[STORE_PROBLEM_SIZE]) {
    if (!watch)
        return FILES_IN_PLACE;
    pthread_mutex_lock(&watch->use_lock);
    return check_files(watch, false, problem);
}

enum file_state sqlite_watch_leave(struct sqlite_watch *watch, bool has_checkpointed,
                                   char problem[STORE_PROBLEM_SIZE]) {
    if (!watch)
        return FILES_IN_PLACE;
    enum file_state state = check_files(watch, has_checkpointed, problem);
    pthread_mutex_unlock(&watch->use_lock);
    return state;
}

enum file_state sqlite_watch_check(struct sqlite_watch *watch, char problem[STORE_PROBLEM_SIZE]) {
    sqlite_watch_enter(watch, problem);
    return sqlite_watch_leave(watch, false, problem);
}

void sqlite_watch_read_fault(struct sqlite_watch *watch, struct file_fault *fault) {
    pthread_mutex_lock(&watch->fault_lock);
    *fault = watch->fault;
    pthread_mutex_unlock(&watch->fault_lock);
}

/* ---- Copies */

bool sqlite_watch_copy(struct sqlite_watch *watch, int fd, struct copy_progress *progress,
                       char problem[STORE_PROBLEM_SIZE]) {
    char cause[STORE_PROBLEM_SIZE];
    enum file_state before = sqlite_watch_check(watch, cause);
    bool is_copied = before != FILES_DAMAGED && sqlite_copy(watch->reader, fd, progress, problem);
    sqlite3_db_release_memory(watch->reader);

    enum file_state after = sqlite_watch_enter(watch, cause);
    watch->is_backed_up |= is_copied && before == FILES_DISPLACED && after == FILES_DISPLACED;
    sqlite_watch_leave(watch, false, cause);
    if (before == FILES_DAMAGED || after == FILES_DAMAGED)
        return PROBLEM(problem, "%.900s; nestd's log says what it could rescue", cause);
    return is_copied;
}

static int create_beside(struct sqlite_watch *watch, const char *name) {
    if (is_unlinked(watch->directory_fd) &&
        (mkdir(watch->directory, 0700) == 0 || errno == EEXIST)) {
        close(watch->directory_fd);
        watch->directory_fd = open(watch->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    return openat(watch->directory_fd, name, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

/* Since this was last asked. */
static int count_pages_read(sqlite3 *handle) {
    int count = 0, unused;
    sqlite3_db_status(handle, SQLITE_DBSTATUS_CACHE_MISS, &count, &unused, true);
    return count;
}

/* From the writer's connection, whose cache may have pages that the files have lost. Mixed with
 * those of an older copy, they could pass every check and still pay for a sale twice. */
static bool copy_what_is_held(struct sqlite_watch *watch, int fd, char *problem) {
    count_pages_read(watch->handle);
    if (!sqlite_copy(watch->handle, fd, &(struct copy_progress){0}, problem))
        return false;
    if (watch->state != FILES_DAMAGED)
        return true;
    if (watch->file_at_fault == DATABASE && count_pages_read(watch->handle) > 0)
        return PROBLEM(problem, "not all of it is in memory");
    return sqlite_copy_check(fd, problem);
}

static bool write_rescue(struct sqlite_watch *watch, char *problem) {
    int fd = create_beside(watch, RESCUE_DRAFT);
    if (fd < 0)
        return PROBLEM(problem, "%s", strerror(errno));
    int directory = watch->directory_fd;
    bool is_written = copy_what_is_held(watch, fd, problem) &&
                      ((renameat(directory, RESCUE_DRAFT, directory, STATE_DIR_RESCUED) == 0 &&
                        fsync(directory) == 0) ||
                       PROBLEM(problem, "%s", strerror(errno)));
    sqlite3_db_release_memory(watch->handle); /* it may have read pages that are not ours */
    unlinkat(directory, RESCUE_DRAFT, 0);
    set_rescue(watch, fd);
    if (!is_written)
        set_rescue(watch, -1);
    return is_written;
}

/* After a failure an empty file still keeps a start from replaying our log on another's file. */
static void rescue(struct sqlite_watch *watch) {
    char problem[STORE_PROBLEM_SIZE];
    bool is_first_try = !watch->has_tried_rescue;
    bool can_retry = watch->state != FILES_DAMAGED;
    watch->has_tried_rescue = true;
    bool is_written = write_rescue(watch, problem);
    watch->rescue_due_ns = can_retry ? monotonic_ns() + RESCUE_AGAIN_NS : UINT64_MAX;
    if (is_written) {
        log_error("store: rescued the whole game as " STATE_DIR_RESCUED
                  "; to go on from it, stop nestd and run: " STATE_DIR_RESCUE_CURE,
                  watch->directory);
    } else if (is_first_try) {
        int fd = create_beside(watch, STATE_DIR_RESCUED);
        if (fd >= 0)
            close(fd);
        log_error("store: cannot rescue the game into %s: %s; %s", watch->directory, problem,
                  can_retry ? "make room there, or run nestctl backup to another disk; nestd will "
                              "not exit while it has the only copy"
                            : "stop nestd, and restore a backup into an empty state directory; or "
                              "if the file was only touched, remove " STATE_DIR_RESCUED);
    }
}

static enum file_state rescue_if_due(struct sqlite_watch *watch, uint64_t now_ns) {
    char cause[STORE_PROBLEM_SIZE];
    if (sqlite_watch_enter(watch, cause) != FILES_IN_PLACE && watch->needs_rescue &&
        !is_rescued(watch) && now_ns >= watch->rescue_due_ns)
        rescue(watch);
    return sqlite_watch_leave(watch, false, cause);
}

void sqlite_watch_rescue_if_due(struct sqlite_watch *watch) {
    rescue_if_due(watch, monotonic_ns());
}

/* ---- Opening and closing */

static bool open_files(struct sqlite_watch *watch, const char *path) {
    static const char *const suffixes[] = {[DATABASE] = "", [LOG] = "-wal", [INDEX] = "-shm"};
    /* If the database is a link, its log is beside the file that it leads to. */
    const char *resolved = sqlite3_db_filename(watch->handle, "main");
    bool are_open = true;
    for (int i = 0; i < FILE_COUNT; i++) {
        struct watched_file *file = &watch->files[i];
        snprintf(file->path, sizeof file->path, "%s%s", i == DATABASE ? path : resolved,
                 suffixes[i]);
        file->fd = open(file->path, O_RDONLY | O_CLOEXEC);
        are_open &= file->fd >= 0;
    }
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    snprintf(watch->directory, sizeof watch->directory, "%s", dirname(copy));
    watch->directory_fd = open(watch->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return are_open && watch->directory_fd >= 0;
}

static bool open_reader(struct sqlite_watch *watch, const char *path, char *problem) {
    return (sqlite3_open_v2(path, &watch->reader, SQLITE_OPEN_READONLY, NULL) == SQLITE_OK &&
            sqlite3_busy_timeout(watch->reader, BUSY_MS) == SQLITE_OK &&
            sqlite3_exec(watch->reader, "PRAGMA schema_version", NULL, NULL, NULL) == SQLITE_OK) ||
           sqlite_file_explain(watch->reader, problem);
}

/* The check at start-up may have taken minutes. */
static bool begin_watching(struct sqlite_watch *watch, const char *path, char *problem) {
    if (!open_files(watch, path))
        return PROBLEM(problem, "%s: cannot watch it and its log: %s", path, strerror(errno));
    int has_moved = false;
    sqlite3_file_control(watch->handle, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    if (has_moved || !read_index(watch, &watch->index) || find_damaged(watch, true) != FILE_COUNT)
        return PROBLEM(problem, "%s: was changed during start-up; start again", path);
    return open_reader(watch, path, problem);
}

struct sqlite_watch *sqlite_watch_create(sqlite3 *handle, const char *path,
                                         char problem[STORE_PROBLEM_SIZE]) {
    struct sqlite_watch *watch = calloc(1, sizeof *watch);
    if (!watch) {
        PROBLEM(problem, "%s: out of memory", path);
        return NULL;
    }
    watch->handle = handle;
    watch->rescue_fd = -1;
    pthread_mutex_init(&watch->use_lock, NULL);
    pthread_mutex_init(&watch->fault_lock, NULL);
    if (begin_watching(watch, path, problem))
        return watch;
    sqlite3_close(watch->reader);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite_watch_destroy(watch);
    return NULL;
}

bool sqlite_watch_finish(struct sqlite_watch *watch) {
    if (!watch)
        return true;
    sqlite3_close(watch->reader);
    return rescue_if_due(watch, UINT64_MAX - 1) == FILES_IN_PLACE;
}

void sqlite_watch_destroy(struct sqlite_watch *watch) {
    if (!watch)
        return;
    for (int i = 0; i < FILE_COUNT; i++)
        if (watch->files[i].fd >= 0)
            close(watch->files[i].fd);
    if (watch->directory_fd >= 0)
        close(watch->directory_fd);
    set_rescue(watch, -1);
    pthread_mutex_destroy(&watch->use_lock);
    pthread_mutex_destroy(&watch->fault_lock);
    free(watch);
}
