/* Threads beside the event loop: starting one, waiting with a deadline, and one-off tasks. */
#ifndef SERVER_UTIL_THREAD_H
#define SERVER_UTIL_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* 0, or an errno. The thread leaves every signal to the event loop. One that may be left behind
 * must never block inside stdio, as exit waits for the lock of every stream. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

/* As pthread_cond_wait and pthread_join, but false at the deadline, which is on monotonic_ns. */
bool thread_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, uint64_t deadline_ns);
bool thread_join_until(pthread_t thread, uint64_t deadline_ns);

/* One piece of slow work, on a thread of its own, whose end the event loop can wait for. */
struct thread_task {
    void (*work)(void *argument);
    void *argument;
    pthread_t thread;
    int done_fd; /* becomes readable when the work is over */
};

/* 0, or an errno. */
int thread_task_start(struct thread_task *task, const char *name, void (*work)(void *),
                      void *argument);

/* Stop watching `done_fd` first. It waits only if the work is not yet over. */
void thread_task_join(struct thread_task *task);

#endif
