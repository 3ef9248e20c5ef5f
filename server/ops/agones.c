#include "server/ops/agones.h"

#include <stdlib.h>

bool agones_is_wanted(void) {
    const char *port = getenv(AGONES_PORT_VARIABLE);
    return port && port[0] != '\0';
}
