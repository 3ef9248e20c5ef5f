/* What the code that a client is built from takes from POSIX, and Windows lacks. */
#ifndef PROTO_PORTABLE_H
#define PROTO_PORTABLE_H

#ifdef _WIN32
#include <string.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#ifndef strcasecmp
#define strcasecmp _stricmp
#define strncasecmp _strnicmp
#endif
#else
#include <strings.h>
#include <sys/param.h>
#endif

#endif
