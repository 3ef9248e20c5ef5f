/* Secret files, which systemd can pass to a service that may not read them where they are. */
#ifndef SERVER_UTIL_CREDENTIAL_H
#define SERVER_UTIL_CREDENTIAL_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A relative `file` is looked for in $CREDENTIALS_DIRECTORY first. */
static inline void credential_locate(const char *file, char path[PATH_MAX]) {
    const char *credentials = getenv("CREDENTIALS_DIRECTORY");
    if (file[0] != '/' && credentials && credentials[0] != '\0') {
        (void)snprintf(path, PATH_MAX, "%s/%s", credentials, file);
        if (access(path, F_OK) == 0)
            return;
    }
    (void)snprintf(path, PATH_MAX, "%s", file);
}

#endif
