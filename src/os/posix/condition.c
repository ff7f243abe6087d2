/* Waiting for another thread: for a condition, or for a function that runs once. */
#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "os/clock.h"
#include "os/lock.h"

_Static_assert(sizeof(pthread_cond_t) <= sizeof(cushim_condition), "the condition must fit");
_Static_assert(sizeof(pthread_once_t) <= sizeof(cushim_once) && PTHREAD_ONCE_INIT == 0, "it must fit, and start at 0");

void cushim_condition_create(cushim_condition *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init((pthread_cond_t *)condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

void cushim_condition_wake_all(cushim_condition *condition)
{
    pthread_cond_broadcast((pthread_cond_t *)condition);
}

void cushim_condition_wait(cushim_condition *condition, cushim_mutex *mutex)
{
    pthread_cond_wait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex);
}

bool cushim_condition_wait_until(cushim_condition *condition, cushim_mutex *mutex, int64_t deadline_ns)
{
    struct timespec deadline = {deadline_ns / CUSHIM_SECOND_NS, deadline_ns % CUSHIM_SECOND_NS};
    return pthread_cond_timedwait((pthread_cond_t *)condition, (pthread_mutex_t *)mutex, &deadline) != ETIMEDOUT;
}

void cushim_run_once(cushim_once *once, void (*function)(void))
{
    pthread_once((pthread_once_t *)once, function);
}
