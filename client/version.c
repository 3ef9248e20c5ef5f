/* Which release this is, for callers that load the library at run time. */
#include "config.h"

#include "client/nestclient.h"

const char *nest_version(void) {
    return PACKAGE_VERSION;
}
