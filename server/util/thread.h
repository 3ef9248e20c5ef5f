/* Starting a thread that leaves signals to the event loop's. */
#ifndef SERVER_UTIL_THREAD_H
#define SERVER_UTIL_THREAD_H

#include <pthread.h>
#include <signal.h>

/* 0, or an errno. A thread that may be left behind must never block inside stdio, as exit waits
 * for the lock of every stream. */
static inline int thread_start(pthread_t *thread, const char *name, void *(*run)(void *),
                               void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error == 0)
        pthread_setname_np(*thread, name);
    return error;
}

#endif
