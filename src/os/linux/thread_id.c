/* A thread's id is that of its processor-time clock. Finding it takes no system call, and it ends with the thread. */
#include <errno.h>
#include <pthread.h>
#include <time.h>

#include "os/thread.h"

cushim_thread_id cushim_thread_self(void)
{
    clockid_t clock = 0;
    pthread_getcpuclockid(pthread_self(), &clock);
    return clock;
}

bool cushim_thread_has_ended(cushim_thread_id thread)
{
    return clock_gettime(thread, &(struct timespec){0}) != 0 && errno == EINVAL;
}
