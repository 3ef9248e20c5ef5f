#include "server/record/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "server/record/format.h"
#include "server/util/log.h"

/* Only what nestd named is counted or removed, so an operator keeps a file by renaming it. */
#define OUR_NAMES "[0-9][0-9][0-9][0-9][0-9][0-9][0-9][0-9]T*Z-*" RECORD_SUFFIX

/* Making room clears this share of the total, so that the directory is not read for every block. */
enum { CLEARED_ONE_IN = 16 };

/* A file server's clock may be this far ahead of ours. */
enum { SKEW_MAX_SECONDS = 3600 };

struct listed_file {
    struct timespec written;
    bool is_from_future; /* written before the clock was set back, so not the newest at all */
    uint64_t size;
    char name[RECORD_NAME_SIZE];
};

/* By the last write, which leaves the files of open rooms to the end. */
static int oldest_first(const void *first, const void *second) {
    const struct listed_file *a = first;
    const struct listed_file *b = second;
    if (a->is_from_future != b->is_from_future)
        return a->is_from_future ? -1 : 1;
    if (a->written.tv_sec != b->written.tv_sec)
        return a->written.tv_sec < b->written.tv_sec ? -1 : 1;
    if (a->written.tv_nsec != b->written.tv_nsec)
        return a->written.tv_nsec < b->written.tv_nsec ? -1 : 1;
    return strcmp(a->name, b->name);
}

/* Adds a struct listed_file to `list` for each recording, and returns their total size. */
static uint64_t list_recordings(DIR *stream, struct writer *list) {
    uint64_t total_bytes = 0;
    time_t latest = time(NULL) + SKEW_MAX_SECONDS;
    for (const struct dirent *entry; (entry = readdir(stream));) {
        struct stat status;
        if (strlen(entry->d_name) >= RECORD_NAME_SIZE ||
            fnmatch(OUR_NAMES, entry->d_name, 0) != 0 ||
            fstatat(dirfd(stream), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        struct listed_file listed = {.written = status.st_mtim, .size = (uint64_t)status.st_size};
        listed.is_from_future = status.st_mtime > latest;
        memcpy(listed.name, entry->d_name, strlen(entry->d_name));
        writer_raw(list, &listed, sizeof listed);
        total_bytes += listed.size;
    }
    return total_bytes;
}

static void remove_oldest(struct record_directory *directory, DIR *stream,
                          const struct writer *list, uint64_t wanted_total_bytes) {
    struct listed_file *files = (void *)list->bytes;
    size_t count = list->size / sizeof *files;
    if (count > 0)
        qsort(files, count, sizeof *files, oldest_first);
    for (size_t i = 0; i < count && directory->total_bytes > wanted_total_bytes; i++) {
        if (unlinkat(dirfd(stream), files[i].name, 0) == 0) {
            directory->total_bytes -= files[i].size;
            directory->files_removed++;
        }
    }
}

/* Counts again before it removes anything, since an operator may have made room already. */
static const char *make_room(struct record_directory *directory, const struct record_file *file,
                             size_t size) {
    uint64_t most = file->total_max_bytes;
    if (directory->total_bytes + size <= most && strcmp(directory->path, file->directory) == 0)
        return NULL;
    DIR *stream = opendir(file->directory);
    if (!stream)
        return strerror(errno);

    struct writer list = {0};
    if (strcmp(directory->path, file->directory) != 0)
        log_info("recordings go to %s", file->directory);
    (void)snprintf(directory->path, sizeof directory->path, "%s", file->directory);
    directory->total_bytes = list_recordings(stream, &list);
    uint64_t target_bytes = most - most / CLEARED_ONE_IN;
    if (directory->total_bytes + size > most && size <= target_bytes)
        remove_oldest(directory, stream, &list, target_bytes - size);
    free(list.bytes);
    closedir(stream);
    return directory->total_bytes + size <= most
               ? NULL
               : "no room can be made within record.total_megabytes";
}

/* The database may be on the same disk, and its need is the greater. */
static bool leaves_enough_free(const struct record_file *file, size_t size) {
    struct statvfs disk;
    return statvfs(file->directory, &disk) != 0 || disk.f_blocks == 0 ||
           (uint64_t)disk.f_bavail * disk.f_frsize >= file->keep_free_bytes + size;
}

/* The file is open only for this, so that rooms hold no descriptors. Returns 0, or an errno. */
static int write_to_file(struct record_directory *directory, struct record_file *file,
                         const uint8_t *bytes, size_t size) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", file->directory, file->name) >= (int)sizeof path)
        return ENAMETOOLONG;
    int how = file->size == 0 ? O_CREAT | O_EXCL : O_APPEND;
    int descriptor = open(path, how | O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    if (descriptor < 0)
        return errno;

    int error = 0;
    for (size_t done = 0; done < size && error == 0;) {
        ssize_t written = write(descriptor, bytes + done, size - done);
        if (written > 0) {
            done += (size_t)written;
            file->size += (size_t)written;
            directory->total_bytes += (size_t)written;
        } else {
            error = written < 0 ? errno : ENOSPC;
        }
    }
    if (close(descriptor) != 0 && error == 0)
        error = errno;
    if (file->size == 0)
        unlink(path);
    return error;
}

const char *record_directory_append(struct record_directory *directory, struct record_file *file,
                                    const uint8_t *bytes, size_t size) {
    if (file->size == 0 && mkdir(file->directory, 0700) != 0 && errno != EEXIST)
        return strerror(errno);
    const char *problem = make_room(directory, file, size);
    if (problem)
        return problem;
    if (!leaves_enough_free(file, size))
        return "the disk has less than record.keep_free_megabytes left";
    int error = write_to_file(directory, file, bytes, size);
    if (error == ENOENT && file->size > 0)
        return "the file was removed while in use, by hand or to keep within "
               "record.total_megabytes";
    return error == 0 ? NULL : strerror(error);
}
