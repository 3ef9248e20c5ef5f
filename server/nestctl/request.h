/* nestctl's end of the control socket. Each call says on stderr why it failed. */
#ifndef SERVER_NESTCTL_REQUEST_H
#define SERVER_NESTCTL_REQUEST_H

#include <jansson.h>

/* Connects to the socket at `path`, or else in `state_directory`; with neither, to the first of the
 * usual places where a nestd runs. -1 on failure. */
int request_connect(const char *path, const char *state_directory);

/* Sends the request, with `given` unless that is -1, and shows any progress on a terminal. Returns
 * the reply, which has a "result" or an "error", or NULL. Sets `file` if one came too. */
json_t *request_send(int socket, const json_t *request, int given, int *file);

#endif
