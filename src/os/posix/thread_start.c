#include <pthread.h>
#include <signal.h>

#include "os/thread.h"

bool cushim_thread_start(cushim_thread *thread, size_t stack_size, enum cushim_thread_signals signals,
                         void *(*run)(void *), void *data)
{
    sigset_t blocked, before;
    sigfillset(&blocked);
    if (signals == CUSHIM_OWN_FAULTS_ONLY) {
        sigdelset(&blocked, SIGSEGV);
        sigdelset(&blocked, SIGBUS);
    }
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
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
