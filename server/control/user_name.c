#include "server/control/user_name.h"

#include <pwd.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server/util/thread.h"

/* So that threads do not pile up behind a directory server that has stopped answering. */
enum { LOOKUPS_MAX = 16 };

enum { ENTRY_MAX_BYTES = 16 * 1024 };

struct question {
    uid_t uid;
    int socket;
};

static atomic_int lookups_running;

static void *answer(void *argument) {
    struct question question = *(struct question *)argument;
    free(argument);
    char strings[ENTRY_MAX_BYTES];
    struct passwd entry;
    struct passwd *found = NULL;
    if (getpwuid_r(question.uid, &entry, strings, sizeof strings, &found) == 0 && found)
        send(question.socket, found->pw_name, strnlen(found->pw_name, USER_NAME_SIZE - 1),
             MSG_NOSIGNAL);
    close(question.socket);
    lookups_running--;
    return NULL;
}

static bool start_lookup(uid_t uid, int socket) {
    struct question *question = malloc(sizeof *question);
    if (!question)
        return false;
    *question = (struct question){uid, socket};
    pthread_t thread;
    if (thread_start(&thread, "user name", answer, question) != 0) {
        free(question);
        return false;
    }
    lookups_running++;
    pthread_detach(thread);
    return true;
}

int user_name_ask(uid_t uid) {
    int ends[2];
    if (lookups_running >= LOOKUPS_MAX ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    if (start_lookup(uid, ends[1]))
        return ends[0];
    close(ends[0]);
    close(ends[1]);
    return -1;
}
