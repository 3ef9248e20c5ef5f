#include "server/control/paths.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool join(char path[PATH_MAX], const char *directory, const char *rest) {
    return snprintf(path, PATH_MAX, "%s%s", directory, rest) < PATH_MAX;
}

/* systemd gives a list, with colons between. */
static bool first_directory_of(const char *variable, char path[PATH_MAX]) {
    const char *list = getenv(variable);
    int length = list ? (int)strcspn(list, ":") : 0;
    return length > 0 && snprintf(path, PATH_MAX, "%.*s", length, list) < PATH_MAX;
}

bool paths_default_state_directory(char path[PATH_MAX]) {
    if (first_directory_of("STATE_DIRECTORY", path))
        return true;
    /* The XDG specification says to ignore a relative path. */
    const char *state_home = getenv("XDG_STATE_HOME");
    if (state_home && state_home[0] == '/')
        return join(path, state_home, "/nestd");
    const char *home = getenv("HOME");
    return home && home[0] != '\0' && join(path, home, "/.local/state/nestd");
}

bool paths_socket_in(const char *directory, char path[PATH_MAX]) {
    return join(path, directory, "/control.sock");
}

bool paths_socket(const char *state_directory, char path[PATH_MAX]) {
    char runtime[PATH_MAX];
    return paths_socket_in(
        first_directory_of("RUNTIME_DIRECTORY", runtime) ? runtime : state_directory, path);
}
