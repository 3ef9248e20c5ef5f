/* Serves a directory's files, and nothing outside it. Reads the disk, so not for the loop. */
#ifndef SERVER_HTTP_FILES_H
#define SERVER_HTTP_FILES_H

#include <microhttpd.h>
#include <stdbool.h>

/* Opens the regular file at `path`, which starts with a slash. No name on the way may begin with a
 * dot, or be a symbolic link. -1 if there is none. */
int files_open(const char *directory, const char *path);

/* A path that ends in a slash means its index.html. FILE.gz stands in for FILE if the client takes
 * gzip. Returns NULL, or why there is no such file. */
const char *files_answer(const char *directory, const char *path, struct MHD_Connection *connection,
                         unsigned *status, struct MHD_Response **response);

#endif
