/* SQLite's backup interface does the copying. It writes only to a database that SQLite has opened,
 * and a sandboxed daemon may have no path to the file, so a VFS opens a descriptor by its number.
 *
 * Offsets are those of https://sqlite.org/fileformat.html. */
#include "server/store/sqlite/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/store/sqlite/file.h"

#define VFS_NAME "nestd-descriptor"

/* Each step is synced, so that a save never queues behind much of the copy for the disk. */
enum { STEP_PAGES = 2048 };

enum { PAGE_MAX_BYTES = 65536, FILE_HEADER_BYTES = 100, FIRST_TRUNK_OFFSET = 32 };

struct target {
    sqlite3_file file;
    int fd, error;
    bool can_tell_trees; /* a page's first byte says whether it is a b-tree's */
    uint8_t page[PAGE_MAX_BYTES];
};

static size_t two_bytes(const uint8_t *at) {
    return (size_t)at[0] << 8 | at[1];
}

static size_t four_bytes(const uint8_t *at) {
    return two_bytes(at) << 16 | two_bytes(at + 2);
}

/* False with errno set. */
static bool write_all(int fd, const uint8_t *bytes, size_t size, off_t offset) {
    for (ssize_t put; size > 0; bytes += put, size -= (size_t)put, offset += put)
        if ((put = pwrite(fd, bytes, size, offset)) < 0)
            return false;
    return true;
}

/* ---- Unused space. Even with secure_delete, a row that moves to another page can leave a copy. */

static void clear_gaps(uint8_t *page, size_t size, size_t header_offset) {
    enum { INDEX_BRANCH = 2, TABLE_BRANCH = 5, INDEX_LEAF = 10, TABLE_LEAF = 13 };
    const uint8_t *header = page + header_offset;
    bool is_leaf = header[0] == INDEX_LEAF || header[0] == TABLE_LEAF;
    if (!is_leaf && header[0] != INDEX_BRANCH && header[0] != TABLE_BRANCH)
        return;
    size_t gap = header_offset + (is_leaf ? 8 : 12) + 2 * two_bytes(header + 3);
    size_t cells = two_bytes(header + 5) != 0 ? two_bytes(header + 5) : PAGE_MAX_BYTES;
    if (gap > cells || cells > size)
        return;
    memset(page + gap, 0, cells - gap);

    /* Each free block begins with the offset of the next and its own length. */
    for (size_t block = two_bytes(header + 1), end = cells; block >= end && block + 4 <= size;
         block = two_bytes(page + block)) {
        end = block + two_bytes(page + block + 2);
        if (end < block + 4 || end > size)
            return;
        memset(page + block + 4, 0, end - block - 4);
    }
}

/* A trunk holds the number of the next trunk, a count, and the numbers of so many free pages. */
static bool clear_free_pages(struct target *target, size_t size, size_t page_count) {
    static const uint8_t zeros[PAGE_MAX_BYTES];
    uint8_t *page = target->page;
    if (pread(target->fd, page, 4, FIRST_TRUNK_OFFSET) < 0)
        return false;
    size_t trunk = four_bytes(page);
    for (size_t left = page_count; trunk > 1 && trunk <= page_count && left > 0; left--) {
        off_t offset = (off_t)(trunk - 1) * (off_t)size;
        if (pread(target->fd, page, size, offset) < 0)
            return false;
        size_t used = 8;
        for (size_t count = four_bytes(page + 4); count > 0 && used < size; count--, used += 4) {
            size_t leaf = four_bytes(page + used);
            if (leaf > 1 && leaf <= page_count &&
                !write_all(target->fd, zeros, size, (off_t)(leaf - 1) * (off_t)size))
                return false;
        }
        if (!write_all(target->fd, zeros, size - used, offset + (off_t)used))
            return false;
        trunk = four_bytes(page);
    }
    return true;
}

/* ---- The VFS. Nobody else has the file, so it needs no locks and no journal. */

static int fail(struct target *target) {
    target->error = errno;
    return SQLITE_IOERR;
}

static int target_read(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
    struct target *target = (struct target *)file;
    ssize_t got = pread(target->fd, bytes, (size_t)size, offset);
    if (got < 0)
        return fail(target);
    memset((uint8_t *)bytes + got, 0, (size_t)(size - got));
    return got == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

/* SQLite writes a database in whole pages. */
static int target_write(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    struct target *target = (struct target *)file;
    memcpy(target->page, bytes, (size_t)size);
    if (offset == 0)
        memset(target->page + SQLITE_FILE_FORMAT_OFFSET, SQLITE_FILE_WITHOUT_LOG, 2);
    if (target->can_tell_trees)
        clear_gaps(target->page, (size_t)size, offset == 0 ? FILE_HEADER_BYTES : 0);
    return write_all(target->fd, target->page, (size_t)size, offset) ? SQLITE_OK : fail(target);
}

static int target_truncate(sqlite3_file *file, sqlite3_int64 size) {
    struct target *target = (struct target *)file;
    return ftruncate(target->fd, size) == 0 ? SQLITE_OK : fail(target);
}

static int target_size(sqlite3_file *file, sqlite3_int64 *size) {
    struct target *target = (struct target *)file;
    struct stat status;
    if (fstat(target->fd, &status) != 0)
        return fail(target);
    *size = status.st_size;
    return SQLITE_OK;
}

static int target_nothing(sqlite3_file *file) {
    (void)file;
    return 0;
}

static int target_ignore(sqlite3_file *file, int flags) {
    (void)file, (void)flags;
    return SQLITE_OK;
}

static int target_control(sqlite3_file *file, int operation, void *argument) {
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
                    int *granted) {
    static const sqlite3_io_methods methods = {
        .iVersion = 1,
        .xClose = target_nothing,
        .xRead = target_read,
        .xWrite = target_write,
        .xTruncate = target_truncate,
        .xSync = target_ignore,
        .xFileSize = target_size,
        .xLock = target_ignore,
        .xUnlock = target_ignore,
        .xFileControl = target_control,
        .xSectorSize = target_nothing,
        .xDeviceCharacteristics = target_nothing,
    };
    (void)vfs;
    if (!(flags & SQLITE_OPEN_MAIN_DB))
        return SQLITE_CANTOPEN;
    *(struct target *)file = (struct target){{&methods}, .fd = (int)strtol(name, NULL, 10)};
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

static int vfs_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists) {
    (void)vfs, (void)name, (void)flags;
    *exists = 0;
    return SQLITE_OK;
}

static int vfs_full_name(sqlite3_vfs *vfs, const char *name, int size, char *full) {
    (void)vfs;
    sqlite3_snprintf(size, full, "%s", name);
    return SQLITE_OK;
}

static void register_vfs(void) {
    static sqlite3_vfs vfs;
    vfs = *sqlite3_vfs_find(NULL);
    vfs.zName = VFS_NAME;
    vfs.szOsFile = sizeof(struct target);
    vfs.xOpen = vfs_open;
    vfs.xAccess = vfs_access;
    vfs.xFullPathname = vfs_full_name;
    sqlite3_vfs_register(&vfs, false);
}

/* The handle is to be closed even after a failure. */
static bool open_descriptor(int fd, sqlite3 **handle, char *problem) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    char name[16];
    snprintf(name, sizeof name, "%d", fd);
    return (sqlite3_open_v2(name, handle, SQLITE_OPEN_READWRITE, VFS_NAME) == SQLITE_OK &&
            sqlite3_exec(*handle, "PRAGMA journal_mode = OFF", NULL, NULL, NULL) == SQLITE_OK) ||
           PROBLEM(problem, "cannot open the copy: %s", sqlite3_errmsg(*handle));
}

/* ---- Copying */

static int copy_pages(sqlite3 *source, sqlite3 *copy, struct target *target, int64_t page_bytes,
                      struct copy_progress *progress) {
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", source, "main");
    int code = backup ? SQLITE_OK : sqlite3_errcode(copy);
    while (code == SQLITE_OK) {
        code = progress->is_cancelled ? SQLITE_INTERRUPT : sqlite3_backup_step(backup, STEP_PAGES);
        if (code == SQLITE_OK && fdatasync(target->fd) != 0)
            code = fail(target);
        /* Or the copy would push the live database out of the page cache. */
        posix_fadvise(target->fd, 0, 0, POSIX_FADV_DONTNEED);
        progress->bytes =
            page_bytes * (sqlite3_backup_pagecount(backup) - sqlite3_backup_remaining(backup));
    }
    sqlite3_backup_finish(backup);
    return code;
}

/* `shape` stays at its row, which holds the source at one moment. */
static bool copy_snapshot(sqlite3_stmt *shape, sqlite3 *copy, struct copy_progress *progress,
                          char *problem) {
    int64_t page_bytes = sqlite3_column_int64(shape, 0);
    int64_t page_count = sqlite3_column_int64(shape, 1);
    progress->total_bytes = page_bytes * page_count;
    struct target *target;
    sqlite3_file_control(copy, "main", SQLITE_FCNTL_FILE_POINTER, &target);
    /* Other pages begin with a page's number, or with auto_vacuum may be pointer maps. */
    target->can_tell_trees = page_count < 2 << 24 && sqlite3_column_int(shape, 2) == 0;

    int code = copy_pages(sqlite3_db_handle(shape), copy, target, page_bytes, progress);
    if (code == SQLITE_DONE && !(clear_free_pages(target, (size_t)page_bytes, (size_t)page_count) &&
                                 fsync(target->fd) == 0))
        code = fail(target);
    if (target->error != 0)
        return PROBLEM(problem, "cannot write the copy: %s", strerror(target->error));
    if (code == SQLITE_INTERRUPT)
        return PROBLEM(problem, "the copy was cut short");
    return code == SQLITE_DONE ||
           PROBLEM(problem, "cannot read the database: %s", sqlite3_errstr(code));
}

bool sqlite_copy(sqlite3 *source, int fd, struct copy_progress *progress,
                 char problem[STORE_PROBLEM_SIZE]) {
    sqlite3 *copy = NULL;
    sqlite3_stmt *shape = NULL;
    bool is_copied = false;
    if (sqlite3_prepare_v2(source,
                           "SELECT page_size, page_count, auto_vacuum FROM pragma_page_size, "
                           "pragma_page_count, pragma_auto_vacuum, sqlite_schema",
                           -1, &shape, NULL) != SQLITE_OK ||
        sqlite3_step(shape) != SQLITE_ROW)
        PROBLEM(problem, "cannot read the database: %s", sqlite3_errmsg(source));
    else if (open_descriptor(fd, &copy, problem))
        is_copied = copy_snapshot(shape, copy, progress, problem);
    sqlite3_close(copy);
    sqlite3_finalize(shape);
    return is_copied;
}

bool sqlite_copy_check(int fd, char problem[STORE_PROBLEM_SIZE]) {
    sqlite3 *copy;
    sqlite3_stmt *row = NULL;
    bool is_intact =
        open_descriptor(fd, &copy, problem) &&
        sqlite3_prepare_v2(copy, "PRAGMA integrity_check(1)", -1, &row, NULL) == SQLITE_OK &&
        sqlite3_step(row) == SQLITE_ROW &&
        sqlite3_stricmp((const char *)sqlite3_column_text(row, 0), "ok") == 0;
    sqlite3_finalize(row);
    sqlite3_close(copy);
    return is_intact || PROBLEM(problem, "what is left of it is corrupt");
}
