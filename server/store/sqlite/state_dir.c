#include "server/store/sqlite/state_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/sqlite/database.h"
#include "server/store/sqlite/file.h"
#include "server/store/sqlite/watch.h"

#define PID_FILE "nestd.pid"

enum { FILE_PATH_SIZE = PATH_MAX + sizeof STATE_DIR_DATABASE, JSON_MAX_BYTES = 1 << 20 };

struct state_dir {
    char *path;
    int fd; /* of the directory, and it carries the lock: no file's removal can undo that */
    bool is_locked;
    struct database *database;
    struct sqlite_watch *watch; /* the database's, if it is SQLite's */
};

/* A new directory lasts through a power cut only once its parent has been synced. */
static bool make_directory(const char *path, mode_t mode) {
    if (mkdir(path, mode) != 0)
        return errno == EEXIST;
    char parent[PATH_MAX + sizeof "/.."];
    snprintf(parent, sizeof parent, "%s/..", path);
    int fd = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
    return true;
}

static bool make_with_parents(const char *path) {
    char part[PATH_MAX];
    for (size_t i = 1; i < strnlen(path, sizeof part); i++) {
        if (path[i] != '/' || path[i + strspn(path + i, "/")] == '\0')
            continue;
        snprintf(part, sizeof part, "%.*s", (int)i, path);
        if (!make_directory(part, 0755))
            return false;
    }
    return make_directory(path, 0700);
}

static bool enter(struct state_dir *dir, const char *path, char *problem) {
    if (make_with_parents(path))
        dir->path = realpath(path, NULL);
    if (dir->path)
        dir->fd = open(dir->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir->fd >= 0 && faccessat(dir->fd, ".", W_OK | X_OK, AT_EACCESS) == 0)
        return true;
    return PROBLEM(problem,
                   "%s: cannot be the state directory: %s; choose a directory that this user can "
                   "write to with --state-dir",
                   path, strerror(errno));
}

/* 0 if it cannot be told. */
static long read_holder_pid(const struct state_dir *dir) {
    char text[24] = "";
    int fd = openat(dir->fd, PID_FILE, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    return size > 0 ? strtol(text, NULL, 10) : 0;
}

static bool lock(struct state_dir *dir, char *problem) {
    dir->is_locked = flock(dir->fd, LOCK_EX | LOCK_NB) == 0;
    if (!dir->is_locked && errno != EWOULDBLOCK)
        return PROBLEM(problem, "%s: cannot lock the state directory: %s; use a local disk",
                       dir->path, strerror(errno));
    if (!dir->is_locked) {
        char holder[40] = "";
        long pid = read_holder_pid(dir);
        if (pid > 0)
            snprintf(holder, sizeof holder, " (process %ld)", pid);
        return PROBLEM(problem,
                       "%s: the state directory is in use by another nestd%s; stop that one, or "
                       "give this one its own with --state-dir",
                       dir->path, holder);
    }

    /* It only serves that message, so a full disk is no reason to stop here. */
    int fd = openat(dir->fd, PID_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (fd >= 0) {
        dprintf(fd, "%ld\n", (long)getpid());
        close(fd);
    }
    return true;
}

static void remove_scratch(const struct state_dir *dir) {
    DIR *entries = opendir(dir->path);
    if (!entries)
        return;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (strncmp(entry->d_name, STATE_DIR_SCRATCH, strlen(STATE_DIR_SCRATCH)) == 0)
            unlinkat(dir->fd, entry->d_name, 0);
    closedir(entries);
}

/* SQLite would replay an old log over a restored backup, and ruin it. */
static bool has_foreign_log(const struct state_dir *dir, int database_fd) {
    struct stat log;
    uint8_t format = SQLITE_FILE_WITHOUT_LOG;
    return fstatat(dir->fd, STATE_DIR_LOG, &log, 0) == 0 && log.st_size > 0 &&
           pread(database_fd, &format, 1, SQLITE_FILE_FORMAT_OFFSET) >= 0 &&
           format == SQLITE_FILE_WITHOUT_LOG;
}

/* Whatever is now under the database's name may be older, or not belong with the log. */
static bool has_no_rescue(const struct state_dir *dir, char *problem) {
    struct stat rescued;
    if (fstatat(dir->fd, STATE_DIR_RESCUED, &rescued, 0) != 0)
        return true;
    if (rescued.st_size == 0)
        return PROBLEM(problem,
                       "%s: the database changed under the last run, which could not rescue it; "
                       "restore a backup into an empty state directory, or if the files are as "
                       "they were again, remove " STATE_DIR_RESCUED,
                       dir->path);
    return PROBLEM(problem,
                   "%s: the database changed under the last run, which rescued the game; restore "
                   "a backup into an empty state directory, or to go on from the "
                   "rescue, run: " STATE_DIR_RESCUE_CURE,
                   dir->path, dir->path);
}

/* SQLite gives its other files the mode of this one. It must not have the file open yet: closing
 * any descriptor of a file drops all of a process's locks on it. */
bool state_dir_prepare_database(const struct state_dir *dir, char problem[STORE_PROBLEM_SIZE]) {
    int fd = openat(dir->fd, STATE_DIR_DATABASE, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return PROBLEM(problem,
                       "%s/" STATE_DIR_DATABASE ": cannot open: %s; it must be a file that this "
                       "user can read and write",
                       dir->path, strerror(errno));
    fchmod(fd, 0600); /* a restored copy may be looser, and it holds the key */
    bool is_mixed = has_foreign_log(dir, fd);
    close(fd);
    if (is_mixed)
        return PROBLEM(problem,
                       "%s/" STATE_DIR_LOG
                       ": this log is left from an earlier database; if you replaced "
                       "or removed " STATE_DIR_DATABASE " on purpose, remove the log too",
                       dir->path);
    return true;
}

static const char *database_path(const struct state_dir *dir, char path[FILE_PATH_SIZE]) {
    snprintf(path, FILE_PATH_SIZE, "%s/" STATE_DIR_DATABASE, dir->path);
    return path;
}

/* SQLite would remove the log of a file that has no pages. */
bool state_dir_peek(const struct state_dir *dir, struct stored_game *game,
                    char problem[STORE_PROBLEM_SIZE]) {
    enum { SMALLEST_PAGE_BYTES = 512 };
    char path[FILE_PATH_SIZE];
    struct stat file;
    *game = (struct stored_game){0};
    if (fstatat(dir->fd, STATE_DIR_DATABASE, &file, 0) != 0 || file.st_size < SMALLEST_PAGE_BYTES)
        return true;
    return state_dir_prepare_database(dir, problem) &&
           sqlite_file_peek(database_path(dir, path), &sqlite_schema, game, problem);
}

bool state_dir_open_database(struct state_dir *dir, uint8_t key[SERVER_KEY_BYTES],
                             char problem[STORE_PROBLEM_SIZE]) {
    char path[FILE_PATH_SIZE];
    if (state_dir_prepare_database(dir, problem))
        dir->database = sqlite_database_open(database_path(dir, path), key, problem);
    if (dir->database)
        dir->watch = sqlite_database_watch(dir->database);
    return dir->database != NULL;
}

struct state_dir *state_dir_open(const char *path, char problem[STORE_PROBLEM_SIZE]) {
    struct state_dir *dir = calloc(1, sizeof *dir);
    if (!dir) {
        PROBLEM(problem, "%s: out of memory", path);
        return NULL;
    }
    dir->fd = -1;
    if (enter(dir, path, problem) && lock(dir, problem) && has_no_rescue(dir, problem)) {
        remove_scratch(dir);
        return dir;
    }
    state_dir_close(dir);
    return NULL;
}

void state_dir_adopt_database(struct state_dir *dir, struct database *database) {
    dir->database = database;
}

struct database *state_dir_database(const struct state_dir *dir) {
    return dir->database;
}

bool state_dir_has_fault(const struct state_dir *dir, struct file_fault *fault) {
    *fault = (struct file_fault){0};
    if (dir->watch)
        sqlite_watch_read_fault(dir->watch, fault);
    return fault->cause[0] != '\0';
}

bool state_dir_is_in_place(const struct state_dir *dir) {
    char cause[STORE_PROBLEM_SIZE];
    return sqlite_watch_check(dir->watch, cause) == FILES_IN_PLACE;
}

const char *state_dir_path(const struct state_dir *dir) {
    return dir->path;
}

/* ---- Other files */

bool state_dir_has(const struct state_dir *dir, const char *name) {
    return faccessat(dir->fd, name, F_OK, AT_EACCESS) == 0;
}

static uint8_t *read_whole(FILE *file, size_t max_bytes, size_t *size) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0)
        return NULL;
    *size = (size_t)status.st_size;
    errno = EFBIG;
    uint8_t *bytes = *size <= max_bytes ? malloc(*size + 1) : NULL;
    if (bytes && fread(bytes, 1, *size, file) != *size) {
        free(bytes);
        return NULL;
    }
    return bytes;
}

static FILE *open_file(const struct state_dir *dir, const char *name, int flags) {
    int fd = openat(dir->fd, name, flags | O_NONBLOCK | O_CLOEXEC, 0600);
    FILE *file = fd >= 0 ? fdopen(fd, flags == O_RDONLY ? "r" : "w") : NULL;
    if (fd >= 0 && !file)
        close(fd);
    return file;
}

uint8_t *state_dir_read(const struct state_dir *dir, const char *name, size_t max_bytes,
                        size_t *size) {
    FILE *file = open_file(dir, name, O_RDONLY);
    if (!file)
        return NULL;
    uint8_t *bytes = read_whole(file, max_bytes, size);
    int error = errno;
    (void)fclose(file);
    errno = error;
    return bytes;
}

bool state_dir_write(const struct state_dir *dir, const char *name, const uint8_t *bytes,
                     size_t size) {
    char draft[NAME_MAX];
    snprintf(draft, sizeof draft, STATE_DIR_SCRATCH "%s", name);
    FILE *file = open_file(dir, draft, O_WRONLY | O_CREAT | O_TRUNC);
    if (!file)
        return false;
    bool is_written = fwrite(bytes, 1, size, file) == size && fflush(file) == 0 &&
                      fsync(fileno(file)) == 0 && renameat(dir->fd, draft, dir->fd, name) == 0 &&
                      fsync(dir->fd) == 0;
    int error = errno;
    (void)fclose(file);
    unlinkat(dir->fd, draft, 0);
    errno = error;
    return is_written;
}

bool state_dir_read_json(const struct state_dir *dir, const char *name, int newest, json_t **object,
                         char problem[STORE_PROBLEM_SIZE]) {
    size_t size;
    uint8_t *bytes = state_dir_read(dir, name, JSON_MAX_BYTES, &size);
    *object = NULL;
    if (!bytes)
        return errno == ENOENT ||
               PROBLEM(problem, "%s/%s: cannot read it: %s; put that right, or remove it",
                       dir->path, name, strerror(errno));
    json_t *file = json_loadb((const char *)bytes, size, 0, NULL);
    free(bytes);
    json_int_t version = json_integer_value(json_object_get(file, "version"));
    if (version >= 1 && version <= newest) {
        *object = file;
        return true;
    }
    json_decref(file);
    return PROBLEM(problem, "%s/%s: is %s remove it", dir->path, name,
                   version > newest ? "from a newer nestd; upgrade nestd, or" : "damaged;");
}

bool state_dir_write_json(const struct state_dir *dir, const char *name, json_t *object) {
    char *text = json_dumps(object, JSON_INDENT(2));
    json_decref(object);
    if (!text)
        return false;
    size_t length = strlen(text);
    text[length] = '\n';
    bool is_written = state_dir_write(dir, name, (const uint8_t *)text, length + 1);
    free(text);
    return is_written;
}

bool state_dir_remove(const struct state_dir *dir, const char *name) {
    return unlinkat(dir->fd, name, 0) == 0 ? fsync(dir->fd) == 0 : errno == ENOENT;
}

bool state_dir_retire(const struct state_dir *dir, const char *name, const char *new_name) {
    if (new_name)
        return renameat(dir->fd, name, dir->fd, new_name) == 0;
    return unlinkat(dir->fd, name, 0) == 0;
}

void state_dir_close(struct state_dir *dir) {
    if (!dir)
        return;
    if (dir->database)
        dir->database->close(dir->database);
    if (dir->is_locked)
        unlinkat(dir->fd, PID_FILE, 0);
    if (dir->fd >= 0)
        close(dir->fd);
    free(dir->path);
    free(dir);
}
