/* A Unix user's name, without waiting for it: the lookup may have to ask a directory server. */
#ifndef SERVER_CONTROL_USER_NAME_H
#define SERVER_CONTROL_USER_NAME_H

#include <sys/types.h>

enum { USER_NAME_SIZE = 64 };

/* A non-blocking descriptor on which the name arrives in one piece, or nothing if the user has
 * none. The caller may close it at any time. -1 if no lookup can be begun now. */
int user_name_ask(uid_t uid);

#endif
