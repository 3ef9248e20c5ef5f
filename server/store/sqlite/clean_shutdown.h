/* The clean-shutdown marker: a file beside the database, saying that it was closed just now with no
 * sign of damage. A start that finds one is no worse off than if there had been no stop, and need
 * not read the whole file. Nothing here fails: without a marker the database is checked. */
#ifndef SERVER_STORE_SQLITE_CLEAN_SHUTDOWN_H
#define SERVER_STORE_SQLITE_CLEAN_SHUTDOWN_H

#include <stdbool.h>

#define CLEAN_SHUTDOWN_SUFFIX "-voucher" /* the released name on disk */

/* Once the file is closed, and has no log. */
void clean_shutdown_mark(const char *database_path);

/* True if there is one from the last minute, and nothing has written to the file since. Either way
 * there is none afterwards. */
bool clean_shutdown_take(const char *database_path);

#endif
