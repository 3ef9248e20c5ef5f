#include "server/store/sqlite/progress.h"

#include <pthread.h>
#include <sqlite3.h>

#include "server/util/supervisor.h"

/* It follows the usual VFS's struct for the file, whose other methods thus work unchanged. */
struct detour {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *usual;
};

static sqlite3_vfs *usual_vfs, vfs;

static const sqlite3_io_methods *usual_methods(const sqlite3_file *file) {
    return ((const struct detour *)file->pMethods)->usual;
}

static int read_page(sqlite3_file *file, void *bytes, int size, sqlite3_int64 offset) {
    supervisor_report_progress();
    return usual_methods(file)->xRead(file, bytes, size, offset);
}

static int write_page(sqlite3_file *file, const void *bytes, int size, sqlite3_int64 offset) {
    int code = usual_methods(file)->xWrite(file, bytes, size, offset);
    if (code == SQLITE_OK)
        supervisor_report_progress();
    return code;
}

static int open_file(sqlite3_vfs *self, const char *name, sqlite3_file *file, int flags,
                     int *granted) {
    (void)self;
    int code = usual_vfs->xOpen(usual_vfs, name, file, flags, granted);
    if (code != SQLITE_OK)
        return code;
    struct detour *detour = (void *)((char *)file + usual_vfs->szOsFile);
    *detour = (struct detour){*file->pMethods, file->pMethods};
    detour->methods.xRead = read_page;
    detour->methods.xWrite = write_page;
    file->pMethods = &detour->methods;
    return SQLITE_OK;
}

static void register_vfs(void) {
    usual_vfs = sqlite3_vfs_find(NULL);
    vfs = *usual_vfs;
    vfs.zName = "nestd-progress";
    vfs.szOsFile += (int)sizeof(struct detour);
    vfs.xOpen = open_file;
    sqlite3_vfs_register(&vfs, 0);
}

const char *sqlite_progress_vfs(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return vfs.zName;
}
