/* Starting threads, and running code when they end or fork. */
#include <pthread.h>
#include <signal.h>

#include "os/fork.h"
#include "os/thread.h"

bool cushim_thread_start(cushim_thread *thread, size_t stack_size, void *(*run)(void *), void *data)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t native;
    bool started = pthread_create(&native, &attributes, run, data) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (started)
        *thread = (cushim_thread)native;
    return started;
}

void cushim_thread_join(cushim_thread thread)
{
    pthread_join((pthread_t)thread, NULL);
}

bool cushim_thread_key_create(cushim_thread_key *key, void (*at_end)(void *))
{
    pthread_key_t native;
    if (pthread_key_create(&native, at_end) != 0)
        return false;
    *key = (cushim_thread_key)native;
    return true;
}

void *cushim_thread_key_get(cushim_thread_key key)
{
    return pthread_getspecific(key);
}

bool cushim_thread_key_set(cushim_thread_key key, void *value)
{
    return pthread_setspecific(key, value) == 0;
}

bool cushim_fork_add_handlers(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return pthread_atfork(before, in_parent, in_child) == 0;
}
