#include "server/http/files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *type_of(const char *path) {
    static const struct {
        const char *ending, *type;
    } types[] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".mjs", "text/javascript; charset=utf-8"},
        {".txt", "text/plain; charset=utf-8"},
        {".json", "application/json"},
        {".map", "application/json"},
        {".webmanifest", "application/manifest+json"},
        {".wasm", "application/wasm"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".jpeg", "image/jpeg"},
        {".webp", "image/webp"},
        {".ico", "image/x-icon"},
        {".ogg", "audio/ogg"},
        {".mp3", "audio/mpeg"},
        {".woff2", "font/woff2"},
    };
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < sizeof types / sizeof *types; i++)
        if (strcasecmp(ending, types[i].ending) == 0)
            return types[i].type;
    return "application/octet-stream";
}

/* O_NONBLOCK is for a FIFO, which would otherwise wait for a writer. */
int files_open(const char *directory, const char *path) {
    char copy[PATH_MAX];
    if (path[0] != '/' || snprintf(copy, sizeof copy, "%s", path + 1) >= (int)sizeof copy)
        return -1;
    int file = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (char *rest = copy; rest && file >= 0;) {
        const char *name = strsep(&rest, "/");
        int parent = file;
        file = name[0] == '.'
                   ? -1
                   : openat(parent, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        close(parent);
    }
    struct stat status;
    if (file < 0 ||
        (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && fcntl(file, F_SETFL, 0) == 0))
        return file;
    close(file);
    return -1;
}

static const char *header(struct MHD_Connection *connection, const char *name) {
    const char *value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value ? value : "";
}

/* One that is older than its original has been left behind by an edit. */
static int open_gzipped(const char *directory, const char *path, struct stat *status) {
    char name[PATH_MAX + sizeof ".gz"];
    (void)snprintf(name, sizeof name, "%s.gz", path);
    struct stat zipped;
    int file = files_open(directory, name);
    if (file >= 0 && fstat(file, &zipped) == 0 && zipped.st_mtime >= status->st_mtime) {
        *status = zipped;
        return file;
    }
    if (file >= 0)
        close(file);
    return -1;
}

/* Browsers ask every time, so that a page and its scripts are never of different versions. */
const char *files_answer(const char *directory, const char *path, struct MHD_Connection *connection,
                         unsigned *status, struct MHD_Response **response) {
    char name[PATH_MAX], tag[80];
    struct stat found;
    int length = snprintf(name, sizeof name, "%s%s", path,
                          path[strlen(path) - 1] == '/' ? "index.html" : "");
    int file = length < (int)sizeof name ? files_open(directory, name) : -1;
    if (file < 0)
        return strcmp(path, "/") == 0
                   ? "the game's page is not installed on this server; see web.directory"
                   : "no such file";
    fstat(file, &found);
    int gzipped = strstr(header(connection, "Accept-Encoding"), "gzip")
                      ? open_gzipped(directory, name, &found)
                      : -1;
    if (gzipped >= 0) {
        close(file);
        file = gzipped;
    }
    (void)snprintf(tag, sizeof tag, "\"%llx.%lx-%llx\"", (long long)found.st_mtime,
                   found.st_mtim.tv_nsec, (long long)found.st_size);
    *status =
        strstr(header(connection, "If-None-Match"), tag) ? MHD_HTTP_NOT_MODIFIED : MHD_HTTP_OK;
    *response = MHD_create_response_from_fd64((uint64_t)found.st_size, file);
    if (!*response) {
        close(file);
        return NULL;
    }
    MHD_add_response_header(*response, "Content-Type", type_of(name));
    MHD_add_response_header(*response, "Cache-Control", "no-cache");
    MHD_add_response_header(*response, "ETag", tag);
    MHD_add_response_header(*response, "Vary", "Accept-Encoding");
    if (gzipped >= 0)
        MHD_add_response_header(*response, "Content-Encoding", "gzip");
    return NULL;
}
