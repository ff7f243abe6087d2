/* In glibc and in musl, a mutex whose bytes are all zero is an initialised one. */
#include <pthread.h>

#include "os/lock.h"

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(cushim_mutex), "the mutex must fit");

void cushim_mutex_lock(cushim_mutex *mutex)
{
    pthread_mutex_lock((pthread_mutex_t *)mutex);
}

bool cushim_mutex_try_lock(cushim_mutex *mutex)
{
    return pthread_mutex_trylock((pthread_mutex_t *)mutex) == 0;
}

void cushim_mutex_unlock(cushim_mutex *mutex)
{
    pthread_mutex_unlock((pthread_mutex_t *)mutex);
}

void cushim_mutex_destroy(cushim_mutex *mutex)
{
    pthread_mutex_destroy((pthread_mutex_t *)mutex);
}
