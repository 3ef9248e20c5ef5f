/* Keeps Agones, the fleet manager on Kubernetes, told how this server is doing. */
#ifndef SERVER_OPS_AGONES_H
#define SERVER_OPS_AGONES_H

#include <stdbool.h>

#define AGONES_PORT_VARIABLE "AGONES_SDK_HTTP_PORT"

/* Whether the environment names a sidecar. */
bool agones_is_wanted(void);

#endif
