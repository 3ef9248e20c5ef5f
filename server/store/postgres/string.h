/* A libpq connection string, taken apart so that no message need repeat a password. */
#ifndef SERVER_STORE_POSTGRES_STRING_H
#define SERVER_STORE_POSTGRES_STRING_H

#include <libpq-fe.h>

#include "server/store/database.h"

/* For PQconninfoFree. NULL, with a problem that quotes nothing, if the string is malformed, or if a
 * slip in it may have put some of the password where an error would show it. */
PQconninfoOption *postgres_string_parse(const char *text, char problem[STORE_PROBLEM_SIZE]);

/* Copies a message from libpq as one line, with the string's passwords blotted out. */
void postgres_string_censor(const PQconninfoOption *options, const char *message, char *line,
                            size_t size);

#endif
