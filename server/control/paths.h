/* Where nestd keeps its state and its control socket, and so where nestctl looks for them. */
#ifndef SERVER_CONTROL_PATHS_H
#define SERVER_CONTROL_PATHS_H

#include <limits.h>
#include <stdbool.h>

/* $STATE_DIRECTORY, or else $XDG_STATE_HOME/nestd, or else ~/.local/state/nestd. False if the
 * environment names none of them, or the path is too long. */
bool paths_default_state_directory(char path[PATH_MAX]);

/* False if the path is too long. */
bool paths_socket_in(const char *directory, char path[PATH_MAX]);

/* In $RUNTIME_DIRECTORY, or else in the state directory. False if the path is too long. */
bool paths_socket(const char *state_directory, char path[PATH_MAX]);

#endif
