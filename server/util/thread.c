#include "server/util/thread.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "server/util/monotonic.h"

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error == 0)
        pthread_setname_np(*thread, name);
    return error;
}

static struct timespec timespec_of(uint64_t ns) {
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns) {
    struct timespec deadline = timespec_of(deadline_ns);
    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &deadline) == 0;
}

bool thread_join_until(pthread_t thread, uint64_t deadline_ns) {
    struct timespec deadline = timespec_of(deadline_ns);
    return pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) == 0;
}

static void *run_task(void *argument) {
    struct thread_task *task = argument;
    task->work(task->argument);
    eventfd_write(task->done_fd, 1);
    return NULL;
}

int thread_task_start(struct thread_task *task, const char *name, void (*work)(void *),
                      void *argument) {
    *task = (struct thread_task){work, argument, .done_fd = eventfd(0, EFD_CLOEXEC)};
    if (task->done_fd < 0)
        return errno;
    int error = thread_start(&task->thread, name, run_task, task);
    if (error != 0)
        close(task->done_fd);
    return error;
}

void thread_task_join(struct thread_task *task) {
    pthread_join(task->thread, NULL);
    close(task->done_fd);
}
