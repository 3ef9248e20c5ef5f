/* One piece of slow work, on a thread of its own, whose end the event loop can wait for. */
#ifndef SERVER_UTIL_THREAD_TASK_H
#define SERVER_UTIL_THREAD_TASK_H

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "server/util/thread.h"

struct thread_task {
    void (*work)(void *argument);
    void *argument;
    pthread_t thread;
    int done_fd; /* becomes readable when the work is over */
};

static inline void *thread_task_run(void *argument) {
    struct thread_task *task = argument;
    task->work(task->argument);
    eventfd_write(task->done_fd, 1);
    return NULL;
}

/* 0, or an errno. */
static inline int thread_task_start(struct thread_task *task, const char *name,
                                    void (*work)(void *), void *argument) {
    *task = (struct thread_task){work, argument, .done_fd = eventfd(0, EFD_CLOEXEC)};
    if (task->done_fd < 0)
        return errno;
    int error = thread_start(&task->thread, name, thread_task_run, task);
    if (error != 0)
        close(task->done_fd);
    return error;
}

/* Stop watching `done_fd` first. It waits only if the work is not yet over. */
static inline void thread_task_join(struct thread_task *task) {
    pthread_join(task->thread, NULL);
    close(task->done_fd);
}

#endif
